"""A query for copies needs the picture itself, besides its descriptions."""

from typing import Any

import numpy as np
from PIL import Image

from lookalike.duplicates.tracing import Query
from lookalike.images.decode import Facts
from lookalike.images.reading import drained, read_picture
from lookalike.index.door import Likeness, example_of, example_of_picture
from lookalike.sources.places import is_file
from lookalike.store.catalogue import Catalogue


def query_of(catalogue: Catalogue, picture: Likeness) -> Query:
    """An entry stands for its file, as that is now."""
    given: Any = drained(picture)
    example = example_of(catalogue, given)
    if example.pixels is None and example.file and is_file(example.file):
        example = example_of_picture(catalogue, example.file, None)
    if example.pixels is None:
        entry = next(iter(catalogue.entries([example.entry_id or 0])), None)
        return Query(example, None, Facts(entry.width, entry.height) if entry else Facts())
    if isinstance(given, np.ndarray | Image.Image):
        read = read_picture(given)
        return Query(example, read.pixels, read.facts)
    source = example.file or bytes(given)
    return Query(example, source, read_picture(source, 1).facts)
