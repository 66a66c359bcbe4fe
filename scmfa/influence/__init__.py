"""Vectors to graphs and clusters."""
