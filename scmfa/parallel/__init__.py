"""Functions to results, on threads or on a cluster."""
