"""Pairs that may be copies, found without comparing all pairs.

A *signature* is the 32 lowest DCT coefficients of a miniature. Mirroring and turning only change
their signs and order, so a table holds each in all eight orientations, in buckets by the signs of
its first coefficients. Each picture then asks for the signatures of its own likely crops, in the
buckets that the most doubtful signs could lead to. Buckets multiply with the collection, so a
question costs the same at any size.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Records
from lookalike.descriptors.miniature import SCENE_CELLS, SUBJECT_CELLS, cosines
from lookalike.duplicates import geometry
from lookalike.duplicates.geometry import Placements
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import add, bits_below, load, pair_products, spread, store, widened

Numbers = NDArray[np.intp]

_FREQUENCIES = sorted(itertools.product(range(6), repeat=2), key=lambda f: math.hypot(*f))[1:33]
_DOWN, _ACROSS = np.array(_FREQUENCIES).T
_LENGTH = len(_FREQUENCIES)
_UNIT = 127
_LEAST_SIMILARITY = int(0.8 * _UNIT**2)
_HUB_SIMILARITY = int(0.96 * _UNIT**2)
_NEAREST = 6
_BUCKET_SIZE = 48
_BLOCK = 16
_BLOCK_PAIR = 2 * _BLOCK
_DOUBTFUL_SIGNS = (6, 4)
"""How many signs are tried both ways: for a whole picture, and for a crop."""
_MOST_SCANNED = (8192, 2048)
"""Likewise, how much of a bucket is read. Only crowds of look-alikes fill one so far."""


class Signatures(NamedTuple):
    """One for each picture's subject, and one for its scene where that is another."""

    owners: Numbers
    is_scene: NDArray[np.bool_]
    values: NDArray[np.int8]
    """(signatures, crops, coefficients)"""


class Crops:
    """The crops that a picture is searched by. The first is the whole."""

    def __init__(self, least_side: float) -> None:
        boxes = [[0.0, 1.0, 0.0, 1.0]]
        for side, places in ((0.9, 3), (0.8, 4), (0.7, 5), (0.6, 6)):
            if side >= least_side + 0.1:
                spans = [(start, start + side) for start in np.linspace(0, 1 - side, places)]
                boxes += [[*down, *across] for down, across in itertools.product(spans, spans)]
        for side in (0.86, 0.75, 0.67):  # To another shape, about the centre.
            if side >= least_side:
                span = [0.5 - side / 2, 0.5 + side / 2]
                boxes += [[0, 1, *span], [*span, 0, 1]]
        self.placements = geometry.box_placements(boxes)
        self._projections = {
            "subject": np.hstack([_projection(box, SUBJECT_CELLS) for box in boxes]),
            "scene": np.hstack([_projection(box, SCENE_CELLS) for box in boxes]),
        }

    def signatures(self, numbers: Numbers, records: Records) -> Signatures:
        """The signatures of some pictures' crops."""
        margins = geometry.shares(geometry.scenes(records))[1] < 0.96
        values = []
        for name, cells in (("subject", records["subject"]), ("scene", records["scene"][margins])):
            projection = self._projections[name]
            flat = cells.reshape(len(cells), len(projection)).astype(np.float32)
            values.append((flat @ projection).reshape(len(cells), len(self.placements), _LENGTH))
        stacked = np.concatenate(values)
        stacked *= _UNIT / (np.sqrt(np.einsum("ijk,ijk->ij", stacked, stacked))[..., None] + 1e-2)
        owners = np.concatenate([numbers, numbers[margins]])
        is_scene = np.arange(len(owners)) >= len(numbers)
        return Signatures(owners, is_scene, np.rint(stacked).astype(np.int8))


class Table:
    """Whole pictures' signatures, in every orientation."""

    def __init__(self, signatures: Signatures) -> None:
        self._owners, self._is_scene, values = signatures
        oriented = np.stack([_oriented(values[:, 0], way) for way in geometry.ORIENTATIONS], axis=1)
        oriented = oriented.reshape(-1, _LENGTH)
        self._bits = max(_DOUBTFUL_SIGNS[0], (len(oriented) // _BUCKET_SIZE).bit_length() - 1)
        buckets = np.zeros(len(oriented), np.int32)
        for bit in range(self._bits):
            buckets |= (oriented[:, bit] > 0).astype(np.int32) << bit
        self._items = buckets.argsort(kind="stable").astype(np.int32)
        self._starts = np.append(0, np.bincount(buckets, minlength=1 << self._bits).cumsum())
        padded = np.pad(self._items, (0, -len(self._items) % _BLOCK))
        pairs = oriented.view(np.int16)[padded].reshape(-1, _BLOCK, _LENGTH // 2)
        # In blocks, and within each by pairs of coefficients, so that a lane is an item.
        self._values = frozen(pairs.swapaxes(1, 2)).view(np.int8)

    def nearest(self, asking: Signatures) -> tuple[Numbers, Numbers, Numbers]:
        """For each hit: the row of `asking`, the crop that matched, and the item of the table."""
        hits = np.full((len(asking.owners), _NEAREST + 1, 3), -1, np.int64)
        _search(
            asking.values.astype(np.int16),
            asking.owners,
            self._values,
            self._items,
            self._owners,
            self._starts,
            self._bits,
            hits,
        )
        hits[(hits[:, :-1, 0] == hits[:, -1:, 0]).any(axis=1), -1] = -1
        rows, slots = np.nonzero(hits[..., 0] >= 0)
        return rows, hits[rows, slots, 1], hits[rows, slots, 0]

    def identify(self, items: Numbers) -> tuple[Numbers, NDArray[np.bool_], Placements]:
        """Each item's picture, whether it is that picture's scene, and its orientation."""
        return (
            self._owners[items >> 3],
            self._is_scene[items >> 3],
            geometry.ORIENTATIONS[items & 7],
        )


def _projection(box: list[float], cells: int) -> NDArray[np.float32]:
    """From a miniature's cells to the signature of a box in it."""
    axes = []
    for start, stop in (box[:2], box[2:]):
        places = start + (stop - start) * (np.arange(64) + 0.5) / 64
        waves = np.cos(np.pi * np.outer(places, np.arange(cells)))
        waves[:, 1:] *= np.sqrt(2)
        axes.append(cosines(6, 64) @ waves @ cosines(cells, cells))
    # Photographs have most of their energy in the lowest frequencies, which say the least.
    weights = np.hypot(_DOWN, _ACROSS) ** 0.8
    projection = np.einsum("fy,fx,f->yxf", axes[0][_DOWN], axes[1][_ACROSS], weights)
    return projection.reshape(cells * cells, _LENGTH).astype(np.float32)  # type: ignore[no-any-return]


def _oriented(values: NDArray[np.int8], orientation: Placements) -> NDArray[np.int8]:
    if geometry.is_transposed(orientation):
        values = values[:, [_FREQUENCIES.index((across, down)) for down, across in _FREQUENCIES]]
    down, across = geometry.scales(orientation)
    signs: NDArray[np.int8] = (down**_DOWN * across**_ACROSS).astype(np.int8)
    return values * signs


@kernel
def _search(
    queries: NDArray[np.int16],
    askers: Numbers,
    values: NDArray[np.int8],
    items: NDArray[np.int32],
    owners: Numbers,
    starts: Numbers,
    bits: int,
    hits: NDArray[np.int64],
) -> None:
    """Fill `hits` with (item, crop, similarity): the nearest, and last a hub.

    The hub is the first item among the very near. It ties together a crowd of copies, whose
    nearest neighbours alone could form islands.
    """
    doubtful = np.empty(_DOUBTFUL_SIGNS[0], np.int64)
    similarities, pairs = np.zeros(_BLOCK, np.int32), queries.view(np.int32)
    zero = load(similarities, 0, _BLOCK)
    for row in range(len(queries)):
        found, least = hits[row], _LEAST_SIMILARITY
        for crop in range(queries.shape[1]):
            query, signs = queries[row, crop], _DOUBTFUL_SIGNS[min(crop, 1)]
            home = _home_bucket(query, bits, doubtful[:signs])
            for flips in range(1 << signs):
                bucket = home
                for sign in range(signs):
                    bucket ^= (flips >> sign & 1) << doubtful[sign]
                start = starts[bucket]
                stop = min(starts[bucket + 1], start + _MOST_SCANNED[min(crop, 1)])
                for first in range(start - start % _BLOCK, stop, _BLOCK):
                    totals = zero
                    for k in range(_LENGTH // 2):
                        theirs = widened(
                            load(values, first * _LENGTH + _BLOCK_PAIR * k, _BLOCK_PAIR)
                        )
                        totals = add(
                            totals, pair_products(theirs, spread(pairs[row, crop, k], zero))
                        )
                    if bits_below(spread(least, zero), totals):
                        store(similarities, 0, totals)
                        for i in range(max(first, start), min(first + _BLOCK, stop)):
                            similarity = similarities[i - first]
                            if similarity > least and owners[items[i] >> 3] != askers[row]:
                                least = _note(found, items[i], crop, similarity)


@helper
def _home_bucket(query: NDArray[np.int16], bits: int, doubtful: NDArray[np.int64]) -> int:
    bucket = taken = 0
    for bit in range(bits):
        bucket |= (query[bit] > 0) << bit
    for sign in range(len(doubtful)):
        weakest = 1 << 20
        for bit in range(bits):
            # A shift disturbs the higher frequencies more.
            strength = abs(query[bit]) * (48 - bit)
            if strength < weakest and not taken >> bit & 1:
                weakest, doubtful[sign] = strength, bit
        taken |= 1 << doubtful[sign]
    return bucket


@helper
def _note(found: NDArray[np.int64], item: int, crop: int, similarity: int) -> int:
    """Keep a hit if it is among the best. Returns the similarity that the next has to beat."""
    hub = found[_NEAREST]
    if similarity > _HUB_SIMILARITY and not crop and not 0 <= hub[0] < item:
        hub[0], hub[1] = item, crop
    place = 0
    for slot in range(_NEAREST):
        if found[slot, 0] == item:
            place = slot
            break
        if found[slot, 2] < found[place, 2]:
            place = slot
    if similarity > found[place, 2]:
        found[place, 0], found[place, 1], found[place, 2] = item, crop, similarity
    weakest = found[0, 2]
    for slot in range(_NEAREST):
        weakest = min(weakest, found[slot, 2])
    return max(_LEAST_SIMILARITY, weakest if crop else min(weakest, _HUB_SIMILARITY))
