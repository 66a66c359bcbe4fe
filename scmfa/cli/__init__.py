"""Arguments to the library, and results to the terminal."""
