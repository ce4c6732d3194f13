"""Whole rankings from the search engine, as the numbers of a folder's pictures."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from lookalike.errors import StoreError
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.index import Index
from lookalike.index.door import example_of
from lookalike.nearest.parts import Positions
from lookalike.search import engine
from lookalike.search.collection import Collection
from lookalike.search.filters import EVERYTHING
from lookalike.search.methods import Method
from lookalike.search.queries.words import words_probe
from lookalike.search.scan import nearest

_TIMED_QUERIES = 100


class Ranker:
    """Ranks an index that holds just these pictures. Threads may share it."""

    def __init__(self, index: Index, pictures: Pictures) -> None:
        self._index = index
        self._pictures = pictures
        contents = [(entry.picture_id, entry.path) for entry in pictures.entries]
        self._by_content = np.array(sorted(range(len(contents)), key=contents.__getitem__))
        self._ids, self._starts, self._copies = np.unique(
            [contents[number][0] for number in self._by_content],
            return_index=True,
            return_counts=True,
        )

    def rankings(self, method: Method, queries: Sequence[int]) -> Iterator[Numbers]:
        """For each query, what `Index.search` would return with ``k=None``."""
        with self._collection(method) as collection:
            method = method.fitted(collection.snapshot)
            for query in queries:
                example = example_of(collection.snapshot, self._pictures.entries[query])
                positions = engine.rank(collection, method, example, None).ranking.positions
                yield self._pictures.others(self._numbers(collection, positions), query)

    def rankings_by_words(self, method: Method, captions: Sequence[str]) -> Iterator[Numbers]:
        """For each caption, what `Index.search_text` would return with ``k=None``."""
        with self._collection(method) as collection:
            for caption in captions:
                probe = words_probe(collection.snapshot, caption)
                yield self._numbers(collection, nearest(collection, [probe], None).positions)

    def time_saved(self, threshold: Method, queries: Sequence[int], k: int) -> float:
        """The share of a search's time that its thresholds save: negative if they cost time."""
        sample = queries[:: -(-len(queries) // _TIMED_QUERIES)]
        contenders = (threshold, Method(threshold.terms))
        times: dict[Method, list[float]] = {method: [] for method in contenders}
        with self._collection(threshold) as collection:
            for turn, query in enumerate(sample):
                example = example_of(collection.snapshot, self._pictures.entries[query])
                # The second search finds the caches warm, so they take turns to go first.
                for method in contenders[:: -1 if turn % 2 else 1]:
                    start = time.perf_counter()
                    engine.rank(collection, method, example, k)
                    times[method].append(time.perf_counter() - start)
        with_thresholds, without = map(statistics.median, times.values())
        return 1 - with_thresholds / without

    @contextmanager
    def _collection(self, method: Method) -> Iterator[Collection]:
        """A snapshot for one thread. Another run may add descriptors meanwhile, but no pictures."""
        with self._index.snapshot() as snapshot:
            collection = Collection(snapshot, EVERYTHING, method.fitted(snapshot).descriptors)
            ids = [
                snapshot.picture_records(collection.segment(part))["id"][part.rows]
                for part in collection.parts
            ]
            is_same = collection.size == len(self._pictures)
            if not is_same or not np.array_equal(np.concatenate(ids), self._ids):
                folder = self._pictures.folder
                raise StoreError(f"{folder} changed during the evaluation: run it again")
            yield collection

    def _numbers(self, collection: Collection, positions: Positions) -> Numbers:
        """Each picture's entries, in the order of their paths."""
        slots = self._ids.searchsorted(collection.picture_field(positions, "id"))
        copies = self._copies[slots]
        offsets = np.repeat(self._starts[slots] - (copies.cumsum() - copies), copies)
        numbers: Numbers = self._by_content[offsets + np.arange(len(offsets))]
        return numbers
