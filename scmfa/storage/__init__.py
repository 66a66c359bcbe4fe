"""The workspace: its database, its cache, and model and index files."""
