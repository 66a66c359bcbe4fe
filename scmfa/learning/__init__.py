"""Vectors to an embedding, and the embedding to a label."""
