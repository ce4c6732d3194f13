"""The exact nearest rows of arrays, and their neighbour graph."""
