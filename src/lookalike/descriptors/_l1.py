"""The L1 distance on integer vectors, which most descriptors match by."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from lookalike.common.arrays import Distances, Rows, Vectors
from lookalike.descriptors.base import Metric
from lookalike.kernels import kernel
from lookalike.kernels.prefetch import prefetch_row
from lookalike.nearest.embedding import Embedding


@dataclass(frozen=True, kw_only=True)
class L1Metric(Metric):
    """Sums in integers, so that a distance is the same on every processor."""

    @abstractmethod
    def unit(self) -> float:
        """The distance that a difference of one stands for."""

    def measure(self, descriptor: Any, query: Vectors, vectors: Vectors, rows: Rows) -> Distances:
        distances = np.empty(len(rows))
        _l1_scan(query, vectors, rows, self.unit(), distances)
        return distances

    def embedding(self, descriptor: Any) -> Embedding:
        return Embedding(lambda vectors: vectors, norm=1, unit=self.unit())


@kernel
def _l1_scan(query: Vectors, vectors: Vectors, rows: Rows, unit: float, out: Distances) -> None:
    for position in range(len(rows)):
        prefetch_row(vectors, rows, position + 8, vectors.strides[0])
        vector = vectors[rows[position]]
        total = np.int32(0)
        for i in range(len(query)):
            total = np.int32(total + abs(np.int32(np.int32(query[i]) - np.int32(vector[i]))))
        out[position] = total * unit
