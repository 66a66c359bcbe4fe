"""Files to pixels and labels."""
