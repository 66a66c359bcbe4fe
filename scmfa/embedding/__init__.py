"""A dataset to its vectors, through the cache."""
