"""Handle calls, from the side of the caller."""
