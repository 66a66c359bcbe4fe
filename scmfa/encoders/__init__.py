"""Local descriptors to one vector."""
