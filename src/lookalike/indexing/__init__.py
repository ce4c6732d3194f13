"""Bring the index up to date: plan what changed, describe it in batches, and commit."""
