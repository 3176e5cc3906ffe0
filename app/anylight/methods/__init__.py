"""The three methods, which turn views into vectors."""
