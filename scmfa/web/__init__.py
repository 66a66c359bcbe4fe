"""The front end, and the report that is written with it."""
