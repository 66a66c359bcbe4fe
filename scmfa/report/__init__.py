"""Results to plots and HTML."""
