"""Meaning: what a picture shows, as a vector that words can be compared with."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.common.progress import ProgressCallback
from lookalike.descriptors.base import (
    Description,
    Descriptor,
    Fields,
    Metric,
    Model,
    Pixels,
    Records,
    integers,
    source_file,
)
from lookalike.errors import FormatError
from lookalike.kernels import kernel
from lookalike.kernels.lanes import add, load, pair_products, store, widened
from lookalike.kernels.prefetch import prefetch
from lookalike.nearest.embedding import Embedding
from lookalike.siglip import hub, shelf
from lookalike.siglip.checkpoint import MOST_DIMENSIONS as DIMENSIONS
from lookalike.siglip.running import Encoders

_DTYPE = np.dtype([("vector", "i1", DIMENSIONS)])
_DEFAULT = Model(shelf.DEFAULT_IDENTITY, hub.pinned(hub.DEFAULT_MODEL))
_LANES, _PAIRED_LANES = 16, 32
_WIDTH = DIMENSIONS + 4
_QUERY_LENGTH = 12_000  # Products with it fit in 32 bits.

# The model's own logits for words that fit a picture perfectly, and for unrelated ones.
_PERFECT, _UNRELATED = 6.0, -17.0


@dataclass(frozen=True, kw_only=True)
class MeaningMetric(Metric):
    """The distance between two vectors that are scaled to length 1."""

    @property
    def vector_form(self) -> str:
        return "with its square"

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        """Each ends with its squared length as an int32, which spares a scan half its products."""
        vectors = records["vector"]
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
        return np.hstack([vectors, squares[:, None].view(np.int8)])

    def vector(self, value: Description) -> Vectors:
        """About as long as every other query, and exactly in the value's direction."""
        vector = value.records["vector"][0].astype(np.int16)
        vector = np.pad(vector, (0, _WIDTH - DIMENSIONS))
        return frozen(vector * int(_QUERY_LENGTH / max(1.0, float(np.linalg.norm(vector)))))

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        return _measured(query, vectors, rows, 2.0, -2.0, root=True)

    def embedding(self, descriptor: Descriptor) -> Embedding:
        return Embedding(
            _scaled, norm=2, unit=0
        )  # Tiles would double the column, and spare little.

    def graph_points(self, descriptor: Descriptor, vectors: Vectors) -> Vectors:
        return _scaled(vectors)

    def typical(self, descriptor: Descriptor) -> float:
        return 0.95


@dataclass(frozen=True, kw_only=True)
class WordsMetric(MeaningMetric):
    """How ill words fit a picture, by the model's own logit: 0 if perfectly, 1 if not at all."""

    scale: float
    bias: float

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        span = _PERFECT - _UNRELATED
        start, slope = (_PERFECT - self.bias) / span, -self.scale / span
        return _measured(query, vectors, rows, start, slope, root=False)

    def typical(self, descriptor: Descriptor) -> float:
        return 1.0


@dataclass(frozen=True, kw_only=True)
class Meaning(Descriptor):
    """SigLIP's vector, in 8 bits. Not MPEG-7."""

    name: ClassVar[str] = "meaning"
    version: ClassVar[int] = shelf.VERSION
    metric_type: ClassVar[type[Metric]] = MeaningMetric
    is_default: ClassVar[bool] = False
    is_slow: ClassVar[bool] = True
    has_choice_of_model: ClassVar[bool] = True

    model: Model = _DEFAULT

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        vector = _padded(self._encoders().of_picture(pixels))
        return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))

    def of_words(self, text: str) -> tuple[WordsMetric, Vectors]:
        """The metric and the query of a search by words."""
        encoders = self._encoders()
        metric = WordsMetric(scale=encoders.settings.logit_scale, bias=encoders.settings.logit_bias)
        vector = _scaled(_padded(encoders.of_text(text))[None])[0]
        return metric, frozen(np.rint(_QUERY_LENGTH * vector).astype(np.int16))

    def fetched(self, source: str | None, progress: ProgressCallback) -> Self:
        wanted = self.model.source if source is None else hub.source_of(source)
        known = {each.source: each.identity for each in (self.model, _DEFAULT)}
        # A folder that is named again may hold another model by now.
        is_a_named_folder = source is not None and Path(wanted).is_absolute()
        identity = None if is_a_named_folder else known.get(wanted)
        return replace(self, model=Model(*shelf.obtain(wanted, identity, progress)))

    def download_bytes(self) -> int:
        is_lacking = self.model == _DEFAULT and not shelf.is_ready(self.model.identity)
        return hub.DEFAULT_MODEL_BYTES * is_lacking

    def source_files(self) -> list[Path]:
        return [source_file(Meaning), *sorted(source_file(shelf).parent.glob("*.py"))]

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"Vector": record["vector"].tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        if not any(values := integers(fields, "Vector", DIMENSIONS, -127, 127)):
            raise FormatError("Vector holds only zeros")
        return np.array(values, np.int8).tobytes()

    def _encoders(self) -> Encoders:
        return shelf.encoders(*self.model)


def _padded(vector: Vectors) -> Vectors:
    return np.pad(vector, (0, DIMENSIONS - len(vector)))


def _scaled(vectors: Vectors) -> NDArray[np.float32]:
    points = vectors[:, :DIMENSIONS].astype(np.float32)
    points /= np.sqrt(np.einsum("ij,ij->i", points, points).clip(1e-30))[:, None]
    return points


def _measured(
    query: Vectors, vectors: Vectors, rows: Rows, start: float, slope: float, *, root: bool
) -> Distances:
    """A linear function of the cosine that stops at 0, or the root of that."""
    distances = np.empty(len(rows))
    _scan(query, vectors, vectors.view(np.int32).ravel(), rows, start, slope, root, distances)
    return distances


@kernel
def _scan(
    query: Vectors,
    vectors: Vectors,
    words: Vectors,
    rows: Rows,
    start: float,
    slope: float,
    root: bool,
    out: Distances,
) -> None:
    """Sums in integers, so that a distance is the same on every processor."""
    query_square = np.int64(0)
    for i in range(DIMENSIONS):
        query_square += np.int64(query[i]) ** 2
    pairs, sums = query.view(np.int32), np.zeros(_LANES, np.int32)
    zero = load(sums, 0, _LANES)
    for position in range(len(rows)):
        row, ahead = rows[position] * _WIDTH, rows[min(position + 4, len(rows) - 1)] * _WIDTH
        totals = zero
        for line in range(0, DIMENSIONS, 64):
            prefetch(vectors, ahead + line)
            for step in range(0, 64, _PAIRED_LANES):
                values = widened(load(vectors, row + line + step, _PAIRED_LANES))
                totals = add(totals, pair_products(values, load(pairs, (line + step) >> 1, _LANES)))
        store(sums, 0, totals)
        product = np.int32(0)
        for lane in range(_LANES):
            product = np.int32(product + sums[lane])
        cosine = product / math.sqrt(max(1.0, float(words[(row + DIMENSIONS) >> 2] * query_square)))
        distance = max(0.0, start + slope * cosine)
        out[position] = math.sqrt(distance) if root else distance
