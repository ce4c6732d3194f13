"""The shipped constants that compress five statistics to 256 bytes.

tools/fit_look.py derives them from unlabelled photographs.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lookalike._jit import rounding_kernel
from lookalike.descriptors.look.cells import Floats
from lookalike.descriptors.look.fisher import Codebook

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


@dataclass(frozen=True)
class Model:
    """Two codebooks, and for each statistic its mean and the axes that it is projected on."""

    arrays: Mapping[str, Floats]

    @classmethod
    @cache
    def shipped(cls) -> Self:
        """The model that comes with the package."""
        with np.load(MODEL_FILE) as arrays:
            return cls({name: array.astype(np.float32) for name, array in arrays.items()})

    def codebook(self, name: str) -> Codebook:
        """The codebook of `surfaces` or of `patterns`."""
        return Codebook(*(self.arrays[f"{name} codebook {field}"] for field in Codebook._fields))

    def compress(self, features: Mapping[str, Floats]) -> NDArray[np.int8]:
        """One vector, in which each statistic has its fixed length."""
        vector = np.empty(DIMENSIONS, np.int8)
        for name, (start, stop, share) in BLOCKS.items():
            mean, axes = self.arrays[f"{name} mean"], self.arrays[f"{name} axes"]
            _project(features[name], mean, axes, LENGTH * math.sqrt(share), vector[start:stop])
        return vector


@rounding_kernel
def _project(
    feature: Floats, mean: Floats, axes: Floats, length: float, out: NDArray[np.int8]
) -> None:
    coordinates, squares = np.empty(len(out), np.float32), np.float32(1e-30)
    for axis in range(len(out)):
        total = np.float32(0)
        for i in range(len(feature)):
            total += axes[axis, i] * (feature[i] - mean[i])
        coordinates[axis] = total
        squares += total * total
    for axis in range(len(out)):
        out[axis] = min(
            max(math.floor(coordinates[axis] * length / math.sqrt(squares) + 0.5), -127), 127
        )
