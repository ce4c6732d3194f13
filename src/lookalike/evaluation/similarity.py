"""Whole rankings of plain vectors, one query at a time, so that memory stays linear."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.evaluation.pictures import Numbers, Pictures

METRICS = ("cosine", "dot", "l2", "l1")
"""The first is the default."""

_CHUNK_VALUES = 1 << 16


class VectorRanker:
    """Ranks the pictures `numbers`, whose finite `vectors` come in the same order."""

    def __init__(
        self, pictures: Pictures, numbers: Numbers, vectors: NDArray[Any], metric: str
    ) -> None:
        self._pictures = pictures
        self._metric = metric
        # Rounding depends on a row's place. Sorted and unique, no name has a say in that place.
        distinct, rows = np.unique(vectors, axis=0, return_inverse=True)
        self._points = distinct.astype(np.float64, copy=False)
        # A power of two changes no digit, and keeps squares from overflowing.
        _, exponent = np.frexp(max(self._points.max(), -self._points.min()))
        np.ldexp(self._points, -exponent, out=self._points)
        lengths = np.sqrt(np.vecdot(self._points, self._points))
        self._lengths = np.where(lengths > 0, lengths, 1)
        self._row_of = np.full(len(pictures), -1)
        self._row_of[numbers] = rows
        self._by_content = np.array(
            sorted(numbers.tolist(), key=lambda n: (pictures.entries[n].content_hash, n))
        )

    def __call__(self, queries: Sequence[int]) -> Iterator[Numbers]:
        """Each query's ranking, with ties by content hash. One without a vector finds nothing."""
        rows = self._row_of[self._by_content]
        for query in queries:
            if (row := self._row_of[query]) < 0:
                yield np.empty(0, np.intp)
            else:
                order = self._distances(self._points[row])[rows].argsort(kind="stable")
                yield self._pictures.others(self._by_content[order], query)

    def _distances(self, query: NDArray[np.float64]) -> NDArray[np.float64]:
        """Numbers that rise with the distance."""
        if self._metric in ("cosine", "dot"):
            products: NDArray[np.float64] = self._points @ -query
            return products / self._lengths if self._metric == "cosine" else products
        step = max(1, _CHUNK_VALUES // len(query))
        gaps = (self._points[at : at + step] - query for at in range(0, len(self._points), step))
        if self._metric == "l2":
            return np.concatenate([np.vecdot(gap, gap) for gap in gaps])
        return np.concatenate([np.abs(gap, out=gap).sum(axis=1) for gap in gaps])
