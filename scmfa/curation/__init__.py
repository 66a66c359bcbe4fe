"""A curator's own work on a collection: corrections and shortlists."""
