"""The local app: an HTTP API over the package's own functions, for the front end that the report uses too."""
