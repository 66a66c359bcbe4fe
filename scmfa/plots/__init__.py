"""Finished results to pictures."""
