"""Self-contained studies of the three sources."""
