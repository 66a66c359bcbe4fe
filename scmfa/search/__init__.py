"""Index, recommend and search."""
