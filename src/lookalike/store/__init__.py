"""The catalogue, which is the only source of truth, and the scan columns derived from it."""
