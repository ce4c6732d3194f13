"""Tiles: a segment's pictures as one byte a dimension, in groups of 64 that lie close together.

The bytes are dimension-major. A scan can then reject a tile by its bounding box, or after the few
dimensions in which the query stands out most, and never read the rest.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors
from lookalike.nearest.embedding import Embedding

Floats = NDArray[np.float32]

TILE = 64
STAGE = 8
"""How many dimensions a scan adds up before it looks at the sums."""

_BOX_DIMENSIONS = 32
_CHUNK_ROWS = 8192
_SAMPLE_ROWS = 4096
_LEAST_TO_ROTATE = 64  # With fewer dimensions, whole bytes and sparse shares are worth more.


class Tiles(NamedTuple):
    """The summaries of one segment under one metric."""

    codes: NDArray[np.uint8]
    """(dimensions, tiles, 64)."""
    boxes: NDArray[np.uint8]
    """(2, leading dimensions, tiles): the least and the greatest codes."""
    totals: NDArray[np.uint16]
    """(tiles, 64): the sum of each picture's codes, wrapped around."""
    rows: NDArray[np.int32]
    """(tiles, 64): each picture's row in the segment; -1 for padding."""
    axes: Floats
    """(the embedding's dimensions, ours). Codes are ``point @ axes - origin``, rounded."""
    origin: Floats
    habits: Floats
    """(2, dimensions): the codes' means, and their deviations from those."""
    scale: float
    """Codes to one unit of the embedding."""
    rounding: float
    """The most that rounding has moved a picture, in codes."""

    @classmethod
    def unpack(cls, record: NDArray[Any]) -> Tiles | None:
        """None if some picture has no point in the embedding."""
        return cls(*(record[name][0] for name in cls._fields)) if record["scale"][0] else None


def tiles_dtype(vectors: Vectors, embedding: Embedding) -> np.dtype[Any]:
    """The one record that holds the tiles of these vectors."""
    given = embedding.points(vectors[:1]).shape[1]
    tiles, dimensions = -(-len(vectors) // TILE), -(-given // STAGE) * STAGE
    return np.dtype(
        [
            ("codes", "u1", (dimensions, tiles, TILE)),
            ("rows", "<i4", (tiles, TILE)),
            ("totals", "<u2", (tiles, TILE)),
            ("scale", "<f8"),
            ("rounding", "<f8"),
            ("axes", "<f4", (given, dimensions)),
            ("origin", "<f4", dimensions),
            ("habits", "<f4", (2, dimensions)),
            ("boxes", "u1", (2, min(dimensions, _BOX_DIMENSIONS), tiles)),
        ]
    )


def build_tiles(vectors: Vectors, embedding: Embedding) -> NDArray[Any]:
    """The record of `tiles_dtype`. Its arrangement affects speed alone, never a result."""
    record = np.zeros(1, tiles_dtype(vectors, embedding))
    axes, origin = record["axes"][0], record["origin"][0]

    def chunks() -> Iterator[Floats]:
        for start in range(0, len(vectors), _CHUNK_ROWS):
            yield embedding.points(vectors[start : start + _CHUNK_ROWS]).astype(np.float32)

    sample = embedding.points(vectors[:: -(-len(vectors) // _SAMPLE_ROWS)]).astype(np.float32)
    axes[:, : len(axes)] = _widest_first(np.nan_to_num(sample), embedding.norm).T
    extremes = np.vstack(
        [[(turned := chunk @ axes).min(axis=0), turned.max(axis=0)] for chunk in chunks()]
    )
    if np.isnan(extremes).any():
        return record
    # A step stays far above the error of float32, also where all pictures are alike.
    scale = 255 / max(np.ptp(extremes, axis=0).max(), np.abs(extremes).max() / 4, 1e-9)
    scale = np.floor(scale) if scale > 1 else scale  # Whole numbers then need no rounding.
    axes *= scale
    origin[:] = extremes.min(axis=0) * scale
    codes = np.empty((len(vectors), len(origin)), np.uint8)
    for number, chunk in enumerate(chunks()):
        exact = chunk @ axes - origin
        rounded = exact.round().clip(0, 255)
        codes[number * _CHUNK_ROWS :][: len(chunk)] = rounded
        errors = np.linalg.norm(exact - rounded, embedding.norm, axis=1)
        record["rounding"] = max(record["rounding"][0], errors.max())
    record["scale"] = scale

    some = codes[:: -(-len(codes) // _SAMPLE_ROWS)].astype(np.float32)
    deviations = np.mean(np.abs(some - some.mean(axis=0)) ** embedding.norm, axis=0) ** (
        1 / embedding.norm
    )
    record["habits"] = [some.mean(axis=0), deviations]
    order = _neighbourly_order(codes[:, :_BOX_DIMENSIONS].astype(np.float32))
    padding = record["rows"].size - len(order)
    record["rows"] = np.pad(order, (0, padding), constant_values=-1).reshape(-1, TILE)
    tiled = codes[np.pad(order, (0, padding), mode="edge").reshape(-1, TILE)]
    for start in range(0, len(tiled), 16):  # A few at a time, so that turning stays in the cache.
        record["codes"][0, :, start : start + 16] = tiled[start : start + 16].transpose(2, 0, 1)
    record["totals"] = tiled.sum(axis=2, dtype=np.uint16)
    leading = tiled[..., :_BOX_DIMENSIONS]
    record["boxes"] = [leading.min(axis=1).T, leading.max(axis=1).T]
    return record


def _widest_first(sample: Floats, norm: int) -> NDArray[np.float64]:
    """A map that keeps distances and brings the variance forward: a rotation if L2 allows one."""
    centred = sample - sample.mean(axis=0, dtype=np.float64)
    if norm == 2 and sample.shape[1] >= _LEAST_TO_ROTATE:
        return np.linalg.eigh(centred.T @ centred).eigenvectors.T[::-1]
    return np.eye(sample.shape[1])[np.argsort(-np.linalg.norm(centred, norm, axis=0))]


def _neighbourly_order(points: Floats) -> NDArray[np.intp]:
    """The rows in the order of a tree's leaves. Each branch is halved across its widest spread."""
    order = np.arange(len(points))
    pending = [order]
    while pending:
        rows = pending.pop()
        if len(rows) > TILE:
            sample = points[rows[:: 1 + len(rows) // 256]]
            sample -= sample.mean(axis=0)
            direction = sample[np.square(sample).sum(axis=1).argmax()]
            for _ in range(3):  # As 2-means would.
                direction = np.sign(sample @ direction) @ sample
            half = -(-len(rows) // (2 * TILE)) * TILE
            rows[:] = rows[(points[rows] @ direction).argpartition(half)]
            pending += [rows[:half], rows[half:]]
    return order
