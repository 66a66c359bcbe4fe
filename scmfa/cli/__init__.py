"""Arguments to the workflow, and results to the terminal."""
