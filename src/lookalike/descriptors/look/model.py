"""The shipped constants that compress five statistics to 256 bytes.

tools/fit_look.py derives them from unlabelled photographs.
"""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.look.cells import Floats
from lookalike.descriptors.look.fisher import Codebook
from lookalike.kernels import rounding_kernel

MODEL_FILE = Path(__file__).with_name("model.npz")
LENGTH = 256
"""The Euclidean length of every vector."""


class Block(NamedTuple):
    """One statistic's place in the vector."""

    start: int
    stop: int
    share: float
    """Its part of the vector's squared length."""


BLOCKS = {
    "histogram": Block(0, 64, 0.17),
    "surfaces": Block(64, 112, 0.14),
    "covariance": Block(112, 176, 0.34),
    "patterns": Block(176, 224, 0.23),
    "orientations": Block(224, 256, 0.12),
}
DIMENSIONS = 256


_ENDS = np.array([block.stop for block in BLOCKS.values()])
_LENGTHS = LENGTH * np.sqrt([block.share for block in BLOCKS.values()])


class Model:
    """Two codebooks, and for each statistic its mean and the axes that it is projected on."""

    def __init__(self, arrays: Mapping[str, Floats]) -> None:
        def joined(part: str) -> Floats:
            return np.concatenate(
                [arrays[f"{name} {part}"] for name in BLOCKS], None, dtype=np.float32
            )

        self.surfaces, self.patterns = (
            Codebook(
                *(arrays[f"{name} codebook {part}"].astype(np.float32) for part in Codebook._fields)
            )
            for name in ("surfaces", "patterns")
        )
        self._sizes = np.array([len(arrays[f"{name} mean"]) for name in BLOCKS])
        self._means, self._axes = joined("mean"), joined("axes")

    @classmethod
    @cache
    def shipped(cls) -> Self:
        """The model that comes with the package."""
        with np.load(MODEL_FILE) as arrays:
            return cls(arrays)

    def compress(self, features: Mapping[str, Floats]) -> NDArray[np.int8]:
        """One vector, in which each statistic has its fixed length."""
        joined = np.concatenate([features[name] for name in BLOCKS], dtype=np.float32)
        return _project(joined, self._means, self._sizes, self._axes)


@rounding_kernel
def _project(
    features: Floats, means: Floats, sizes: NDArray[np.int64], axes: Floats
) -> NDArray[np.int8]:
    """The statistics lie end to end, as do their means and all their axes."""
    coordinates, vector = np.empty(DIMENSIONS, np.float32), np.empty(DIMENSIONS, np.int8)
    start = 0
    for block in range(len(sizes)):
        squares = np.float32(1e-30)
        for axis in range(start, _ENDS[block]):
            total = np.float32(0)
            for i in range(sizes[block]):
                total += axes[i] * (features[i] - means[i])
            coordinates[axis], squares, axes = total, squares + total * total, axes[sizes[block] :]
        for axis in range(start, _ENDS[block]):
            code = math.floor(coordinates[axis] * _LENGTHS[block] / math.sqrt(squares) + 0.5)
            vector[axis] = min(max(code, -127), 127)
        start, features, means = _ENDS[block], features[sizes[block] :], means[sizes[block] :]
    return vector
