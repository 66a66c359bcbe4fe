"""A collection to its influence graph and its clusters of styles."""
