"""Pixels to local descriptors."""
