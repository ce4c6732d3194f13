"""`Shards`: several indexes that answer as one, here or on the workers of a cluster."""

from lookalike.shards.shards import Shards

__all__ = ["Shards"]
