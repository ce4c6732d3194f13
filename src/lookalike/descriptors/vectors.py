"""A descriptor from a function that returns a vector, and the name of a metric."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.common.options import unknown, whole_number
from lookalike.descriptors.base import (
    Descriptor,
    Fields,
    Metric,
    Model,
    Pixels,
    Records,
    source_file,
)
from lookalike.errors import FormatError, UsageError
from lookalike.kernels import rounding_kernel
from lookalike.nearest.embedding import Embedding

_METRICS = ("l2", "l1", "cosine")
_PROBES = 12


@dataclass(frozen=True, kw_only=True)
class _VectorMetric(Metric):
    def vectors(self, descriptor: _VectorDescriptor, records: Records) -> Vectors:
        vectors: Vectors = records["vector"]
        if descriptor.metric_name != "cosine":
            return vectors
        lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
        return (vectors / np.maximum(lengths, 1e-300)).astype(np.float32)

    def measure(
        self, descriptor: _VectorDescriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _scan(query, vectors, rows, self.embedding(descriptor).norm, distances)
        return distances

    def embedding(self, descriptor: _VectorDescriptor) -> Embedding:
        return Embedding(lambda vectors: vectors, 1 if descriptor.metric_name == "l1" else 2)

    def typical(self, descriptor: _VectorDescriptor) -> float:
        return descriptor.typical or _typical_of_probes(descriptor)


@dataclass(frozen=True, kw_only=True)
class _VectorDescriptor(Descriptor):
    metric_type: ClassVar[type[Metric]] = _VectorMetric
    function: ClassVar[Callable[[Any], ArrayLike]]
    metric_name: ClassVar[str]
    dimensions: ClassVar[int | None]
    typical: ClassVar[float | None]

    @property
    def dtype(self) -> np.dtype[Any]:
        size = self.dimensions or _size_of_a_probe(self)
        return np.dtype([("vector", "<f4", (size,))])

    def extract(self, pixels: Pixels) -> bytes:
        return self.extract_many([pixels])[0]

    def extract_many(self, pictures: Sequence[Pixels]) -> list[bytes]:
        function = type(self).function
        found = function(list(pictures)) if self.batch_size > 1 else list(map(function, pictures))
        vectors = np.asarray(found, "<f4")
        if not vectors.size or len(vectors) != len(pictures) or not np.isfinite(vectors).all():
            raise UsageError(f"{self.name} has to return finite numbers, one vector a picture")
        return [vector.tobytes() for vector in vectors]

    def source_files(self) -> list[Path]:
        function = type(self).function
        return [source_file(function if inspect.isroutine(function) else type(function))]

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"Vector": record["vector"].tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        values, (size,) = fields.get("Vector"), self.dtype["vector"].shape
        if not isinstance(values, list) or len(values) != size:
            raise FormatError(f"Vector has to hold {size} numbers")
        if not all(isinstance(each, int | float) and abs(each) < 3e38 for each in values):
            raise FormatError("Vector holds something other than finite numbers")
        return np.array(values, "<f4").tobytes()


def vector_descriptor(
    name: str,
    function: Callable[[Any], ArrayLike],
    metric: Literal["l2", "l1", "cosine"] = "l2",
    *,
    title: str = "",
    version: int = 1,
    model: str | None = None,
    dimensions: int | None = None,
    typical: float | None = None,
    batch_size: int = 1,
    slow: bool = False,
) -> type[Descriptor]:
    """A descriptor for an entry point, or for `register_descriptor`.

    Args:
        name: What indexes and methods call it.
        function: From a read-only (rows, columns, 3) uint8 array to a vector. Several threads
            call it at once.
        metric: ``"cosine"`` is the Euclidean distance between vectors scaled to length 1.
        title: What the page calls it.
        version: Raise it when the function changes, and indexes compute the values again.
        model: Names the weights behind the function. Another name has the same effect.
        dimensions: The vector's length. Without it, the function is called once to find out.
        typical: The distance between unrelated photographs, which is its unit in a mix. Without
            it, the median between some drawn pictures is taken.
        batch_size: Above 1, the function gets a list of up to so many pictures, and returns a
            vector for each.
        slow: Store it only when asked, and fill it behind the other descriptors.
    """
    if metric not in _METRICS:
        raise unknown("metric", metric, _METRICS)
    if not callable(function):
        raise UsageError(f"function must be a function, not {function!r:.60}")
    if typical is not None and not (isinstance(typical, int | float) and 0 < typical < math.inf):
        raise UsageError(f"typical must be a number above 0, not {typical!r:.60}")
    attributes = {
        "name": name,
        "title": title,
        "version": whole_number("version", version),
        "function": function,
        "metric_name": metric,
        "dimensions": None if dimensions is None else whole_number("dimensions", dimensions),
        "typical": typical,
        "batch_size": whole_number("batch_size", batch_size),
        "is_slow": slow,
        "is_default": not slow,
        "model": None if model is None else Model(model),
        "__annotations__": {"model": Model | None},
    }
    kind = type("VectorDescriptor", (_VectorDescriptor,), attributes)
    return dataclass(frozen=True, kw_only=True)(kind)


def _probe(seed: int) -> Pixels:
    """Patches of colour at several scales, with a tint and a contrast of its own."""
    chance = np.random.default_rng(seed)
    picture = np.zeros((128, 192, 3)) + chance.uniform(60, 190) + chance.normal(0, 20, 3)
    for side in (64, 16, 4, 1):
        patches = chance.normal(0, [chance.uniform(2, 35)], (128 // side, 192 // side, 1))
        patches = patches + chance.normal(0, side / 4, (*patches.shape[:2], 3))
        picture += patches.repeat(side, axis=0).repeat(side, axis=1)
    return frozen(picture.clip(0, 255).astype(np.uint8))


@cache
def _size_of_a_probe(descriptor: Descriptor) -> int:
    return len(descriptor.extract(_probe(0))) // 4


@cache
def _typical_of_probes(descriptor: Descriptor) -> float:
    values = [descriptor.describe(_probe(seed)) for seed in range(_PROBES)]
    gaps = [_VectorMetric().between(a, b) for i, a in enumerate(values) for b in values[:i]]
    return float(np.median(gaps)) or 1.0


@rounding_kernel
def _scan(
    query: NDArray[np.float32], vectors: NDArray[np.float32], rows: Rows, norm: int, out: Distances
) -> None:
    for position in range(len(rows)):
        vector, total = vectors[rows[position]], 0.0
        for i in range(len(query)):
            gap = np.float64(query[i] - vector[i])
            total += gap * gap if norm == 2 else abs(gap)
        out[position] = math.sqrt(total) if norm == 2 else total
