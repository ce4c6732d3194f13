"""Plumbing that every layer uses. It knows nothing of pictures."""
