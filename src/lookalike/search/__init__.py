"""Rank the pictures of an index: by example, by colour or by sketch."""
