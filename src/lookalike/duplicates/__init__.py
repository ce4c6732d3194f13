"""Find the copies in a collection: links from what is stored, then a close look at each pair."""
