"""`Index`: the one door to a collection, for programs, the command and the web page."""

from lookalike.index.index import Index

__all__ = ["Index"]
