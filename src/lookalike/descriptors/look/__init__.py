"""Look: 256 bytes of colour, texture and layout, which the default method searches by."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors
from lookalike.common.options import option
from lookalike.descriptors.base import Descriptor, Fields, Metric, Pixels, Records, integers
from lookalike.descriptors.look.features import features
from lookalike.descriptors.look.model import BLOCKS, DIMENSIONS, LENGTH, Model
from lookalike.errors import UsageError
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import add, load, pair_products, subtract, total, widened
from lookalike.kernels.prefetch import prefetch_row
from lookalike.nearest.embedding import Embedding

ASPECTS = {
    "color": ("histogram", "surfaces"),
    "texture": ("covariance", "patterns"),
    "layout": ("orientations",),
}
"""The statistics that each weight scales."""

_RUN = 16  # Every aspect is made of such runs.
_DTYPE = np.dtype([("vector", "i1", DIMENSIONS)])
_SHARES = {aspect: sum(BLOCKS[name].share for name in names) for aspect, names in ASPECTS.items()}
_COLOR_END, _TEXTURE_END, _ = (BLOCKS[names[-1]].stop for names in ASPECTS.values())


@dataclass(frozen=True, kw_only=True)
class LookMetric(Metric):
    """Euclidean, with a weight for each aspect, and scaled so that unrelated pictures are at 1."""

    color: float = option(1.0, between=(0, 10))
    texture: float = option(1.0, between=(0, 10))
    layout: float = option(1.0, between=(0, 10))

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.color, self.texture, self.layout) < 0.001:
            raise UsageError("color, texture and layout all weigh 0: raise at least one")

    @cached_property
    def strength(self) -> float:
        """What the aspects weigh together: 1 by default."""
        total = sum(getattr(self, aspect) * share for aspect, share in _SHARES.items())
        return float(total / sum(_SHARES.values()))

    @cached_property
    def weights(self) -> dict[str, float]:
        """Each aspect's share in the squared distance."""
        shares = {aspect: getattr(self, aspect) * share for aspect, share in _SHARES.items()}
        return {aspect: share / sum(shares.values()) for aspect, share in shares.items()}

    @cached_property
    def factors(self) -> tuple[float, float, float]:
        """What a squared difference of one counts for, in each aspect."""
        color, texture, layout = (
            self.weights[aspect] / share / (2 * LENGTH**2) for aspect, share in _SHARES.items()
        )
        return color, texture, layout

    @cached_property
    def vector_form(self) -> str:
        return "stored"

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        return np.ascontiguousarray(records["vector"])

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _scan(query, vectors, rows, self.factors, distances)
        return distances

    def embedding(self, descriptor: Descriptor) -> Embedding:
        return Embedding(lambda vectors: vectors, norm=2, unit=math.sqrt(min(self.factors)))

    def typical(self, descriptor: Descriptor) -> float:
        return 1.0

    def aspects(self) -> Mapping[str, tuple[Metric, float]]:
        silent = dict.fromkeys(ASPECTS, 0.0)
        return {
            name: (LookMetric(**silent | {name: 1.0}), share)
            for name, share in self.weights.items()
            if share
        }

    def graph_points(self, descriptor: Descriptor, vectors: Vectors) -> NDArray[np.int16]:
        sizes = np.diff([0, _COLOR_END, _TEXTURE_END, DIMENSIONS])
        gains = np.sqrt(np.divide(self.factors, max(self.factors))).repeat(sizes)
        return np.multiply(vectors, np.round(16 * gains).astype(np.int16), dtype=np.int16)


@dataclass(frozen=True, kw_only=True)
class Look(Descriptor):
    """Five hand-made statistics, each compressed and brought to a fixed length. Not MPEG-7."""

    name: ClassVar[str] = "look"
    metric_type: ClassVar[type[Metric]] = LookMetric

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        model = Model.shipped()
        return model.compress(features(pixels, model.surfaces, model.patterns)).tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"Vector": record["vector"].tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        return np.array(integers(fields, "Vector", DIMENSIONS, -127, 127), np.int8).tobytes()


@kernel
def _scan(
    query: Vectors,
    vectors: Vectors,
    rows: Rows,
    factors: tuple[float, float, float],
    out: Distances,
) -> None:
    for position in range(len(rows)):
        prefetch_row(vectors, rows, position + 8, DIMENSIONS)
        row = rows[position] * DIMENSIONS
        color = _squares(query, vectors, row, 0, _COLOR_END)
        texture = _squares(query, vectors, row, _COLOR_END, _TEXTURE_END)
        layout = _squares(query, vectors, row, _TEXTURE_END, DIMENSIONS)
        out[position] = math.sqrt(factors[0] * color + factors[1] * texture + factors[2] * layout)


@helper
def _squares(query: Vectors, vectors: Vectors, row: int, start: int, stop: int) -> Any:
    sums = _run_of_squares(query, vectors, row, start)
    for run in range(start // _RUN + 1, stop // _RUN):
        sums = add(sums, _run_of_squares(query, vectors, row, run * _RUN))
    return total(sums)


@helper
def _run_of_squares(query: Vectors, vectors: Vectors, row: int, at: int) -> Any:
    gaps = subtract(widened(load(vectors, row + at, _RUN)), widened(load(query, at, _RUN)))
    return pair_products(gaps, gaps)
