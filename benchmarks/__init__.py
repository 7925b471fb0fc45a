"""Each module times one thing beside its peer, and returns a table."""
