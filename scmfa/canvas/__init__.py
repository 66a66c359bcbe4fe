"""A photograph to the painting in it: found, and straightened."""
