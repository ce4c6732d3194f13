"""One module for each kind of query."""
