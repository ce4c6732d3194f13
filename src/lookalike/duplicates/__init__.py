"""Find the copies in a collection: candidates from stored miniatures, then proof for each pair."""
