"""Pictures that are alike as a whole, found without comparing all pairs.

A *signature* is the 32 lowest DCT coefficients of a miniature. Mirroring and turning only change
their signs and order, so a table holds each in all eight orientations, in buckets by the signs of
its first coefficients. A picture asks in the buckets that its most doubtful signs could lead to.
Buckets multiply with the collection, so a question costs the same at any size.

This finds the copies that have too few landmarks: plain, tiny or covered with words.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Rows, frozen
from lookalike.descriptors.base import Records
from lookalike.descriptors.miniature import cosines
from lookalike.duplicates import geometry
from lookalike.duplicates.geometry import SCENE, Placements
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import add, bits_below, load, pair_products, spread, store, widened

Signatures = NDArray[np.int8]
"""(pictures, 2, 32): of the scene and the subject. Zeros stand for none."""

_FREQUENCIES = sorted(itertools.product(range(6), repeat=2), key=lambda f: math.hypot(*f))[1:33]
_DOWN, _ACROSS = np.array(_FREQUENCIES).T
_LENGTH = len(_FREQUENCIES)
_UNIT = 127
_LEAST_SIMILARITY = int(0.85 * _UNIT**2)
_HUB_SIMILARITY = int(0.96 * _UNIT**2)
_TURNING_COST = int(0.01 * _UNIT**2)
"""A picture that looks the same upside down is likelier to have been left upright."""
_LEAST_CONTRAST = 3
_NEAREST = 6
_BUCKET_SIZE = 48
_BLOCK = 16
_BLOCK_PAIR = 2 * _BLOCK
_DOUBTFUL_SIGNS = 6
"""How many signs are tried both ways."""
_MOST_SCANNED = 8192
"""How much of a bucket is read. Only crowds of look-alikes fill one so far."""
_BATCH = 4096


class Hits(NamedTuple):
    """Pairs of signatures that are alike."""

    asking: Rows
    """Each is twice its picture's number, plus 1 for the subject."""
    found: Rows
    """Likewise, times eight, plus its orientation."""

    @property
    def pictures(self) -> tuple[Rows, Rows]:
        """The numbers of the picture that asked, and of the one that was found."""
        return self.asking >> 1, self.found >> 4

    def placements(self, asking: Records, found: Records) -> Placements:
        """Where each found picture lies in the one that asked, given their miniatures."""
        rows = np.arange(len(asking))
        here = geometry.boxes(asking)[rows, SCENE + (self.asking & 1)]
        there = geometry.boxes(found)[rows, SCENE + (self.found >> 3 & 1)]
        placements: Placements = (
            here @ geometry.ORIENTATIONS[self.found & 7] @ geometry.inverse(there)
        )
        return placements


def signatures(records: Records) -> Signatures:
    """Those of miniatures. A blank one has none, and a scene only where it has plain margins."""
    values = np.zeros((len(records), 2, _LENGTH), np.int8)
    for start in range(0, len(records), _BATCH):
        batch = records[start : start + _BATCH]
        for at, name in enumerate(("scene", "subject")):
            cells = batch[name].reshape(len(batch), -1).astype(np.float32)
            found = cells @ _projection(batch[name].shape[1])
            found *= _UNIT / (np.linalg.norm(found, axis=1, keepdims=True) + 1e-2)
            values[start : start + _BATCH, at] = np.rint(found)
    scene, subject = (np.diff(records[box])[:, ::2] for box in ("scene_box", "subject_box"))
    values[(subject >= 0.96 * scene).all(axis=1), 0] = 0
    values[np.diff(records["levels"].astype(int))[:, 0] < _LEAST_CONTRAST] = 0
    return values


def scan(asking: Signatures, others: Signatures) -> Hits:
    """Every one of the others that is like the one asking picture. It needs no table."""
    turned = _in_every_orientation(asking[0]).astype(np.float32)
    flat, found = others.reshape(-1, _LENGTH), [np.empty(0, np.intp)]
    for start in range(0, len(flat), _BATCH):
        similarities = flat[start : start + _BATCH].astype(np.float32) @ turned.T
        found.append(start * len(turned) + np.flatnonzero(similarities > _LEAST_SIMILARITY))
    other, own = np.divmod(np.concatenate(found), len(turned))
    return Hits(own >> 3, other << 3 | _UNDOING[own & 7])


class Table:
    """Pictures' signatures, in every orientation."""

    def __init__(self, values: Signatures) -> None:
        flat = values.reshape(-1, _LENGTH)
        present = np.flatnonzero(flat.any(axis=1))
        oriented = _in_every_orientation(flat[present])
        self._bits = max(_DOUBTFUL_SIGNS, (len(oriented) // _BUCKET_SIZE).bit_length() - 1)
        signs = np.packbits(oriented > 0, axis=1, bitorder="little").view("<i4")[:, 0]
        buckets = signs & ((1 << self._bits) - 1)
        order = buckets.argsort(kind="stable")
        self._items = (present[order >> 3] << 3 | order & 7).astype(np.int32)
        self._starts = np.append(0, np.bincount(buckets, minlength=1 << self._bits).cumsum())
        padded = np.pad(order, (0, -len(order) % _BLOCK))
        pairs = oriented.view(np.int16)[padded].reshape(-1, _BLOCK, _LENGTH // 2)
        # In blocks, and within each by pairs of coefficients, so that a lane is an item.
        self._values = frozen(pairs.swapaxes(1, 2)).view(np.int8)

    def nearest(self, numbers: Rows, values: Signatures) -> Hits:
        """A few other pictures that are like each of some."""
        rows, sheets = np.nonzero(values.any(axis=2))
        askers, hits = 2 * numbers[rows] + sheets, np.full((len(rows), _NEAREST + 1, 2), -1)
        queries = values[rows, sheets].astype(np.int16)
        _search(queries, askers, self._values, self._items, self._starts, self._bits, hits)
        rows, slots = np.nonzero(hits[..., 0] >= 0)
        return Hits(askers[rows], hits[rows, slots, 0])


def _projection(cells: int) -> NDArray[np.float32]:
    """From a miniature's cells to its signature."""
    waves = cosines(6, cells)
    # Photographs have most of their energy in the lowest frequencies, which say the least.
    weights = np.hypot(_DOWN, _ACROSS) ** 0.8
    projection = np.einsum("fy,fx,f->yxf", waves[_DOWN], waves[_ACROSS], weights)
    return projection.reshape(cells * cells, _LENGTH).astype(np.float32)  # type: ignore[no-any-return]


def _in_every_orientation(values: NDArray[np.int8]) -> NDArray[np.int8]:
    swapped = values[:, [_FREQUENCIES.index((across, down)) for down, across in _FREQUENCIES]]
    oriented = np.empty((len(values), 8, _LENGTH), np.int8)
    for at, orientation in enumerate(geometry.ORIENTATIONS):
        across, down = orientation[:2, :2].sum(axis=1).astype(np.int8)
        oriented[:, at] = (values if orientation[0, 0] else swapped) * (
            down**_DOWN * across**_ACROSS
        ).astype(np.int8)
    return oriented.reshape(-1, _LENGTH)


_UNDOING = np.array([0, 1, 2, 3, 4, 6, 5, 7])
"""The inverse of each orientation. Only the quarter turns are not their own."""


@kernel
def _search(
    queries: NDArray[np.int16],
    askers: Rows,
    values: NDArray[np.int8],
    items: NDArray[np.int32],
    starts: Rows,
    bits: int,
    hits: NDArray[np.int64],
) -> None:
    """Fill `hits` with (item, similarity): the nearest, and last a hub.

    The hub is the first item among the very near. It ties together a crowd of copies, whose
    nearest neighbours alone could form islands.
    """
    doubtful = np.empty(_DOUBTFUL_SIGNS, np.int64)
    similarities, pairs = np.zeros(_BLOCK, np.int32), queries.view(np.int32)
    zero = load(similarities, 0, _BLOCK)
    for row in range(len(queries)):
        found, least = hits[row], _LEAST_SIMILARITY
        home = _home_bucket(queries[row], bits, doubtful)
        for flips in range(1 << _DOUBTFUL_SIGNS):
            bucket = home
            for sign in range(_DOUBTFUL_SIGNS):
                bucket ^= (flips >> sign & 1) << doubtful[sign]
            start = starts[bucket]
            stop = min(starts[bucket + 1], start + _MOST_SCANNED)
            for first in range(start - start % _BLOCK, stop, _BLOCK):
                totals = zero
                for k in range(_LENGTH // 2):
                    theirs = widened(load(values, first * _LENGTH + _BLOCK_PAIR * k, _BLOCK_PAIR))
                    totals = add(totals, pair_products(theirs, spread(pairs[row, k], zero)))
                if bits_below(spread(least, zero), totals):
                    store(similarities, 0, totals)
                    for i in range(max(first, start), min(first + _BLOCK, stop)):
                        similarity = similarities[i - first] - _TURNING_COST * (items[i] & 7 > 0)
                        if similarity > least and items[i] >> 4 != askers[row] >> 1:
                            least = _note(found, items[i], similarity)


@helper
def _home_bucket(query: NDArray[np.int16], bits: int, doubtful: NDArray[np.int64]) -> int:
    bucket = taken = 0
    for bit in range(bits):
        bucket |= (query[bit] > 0) << bit
    for sign in range(len(doubtful)):
        weakest = 1 << 20
        for bit in range(bits):
            # An edit disturbs the higher frequencies more.
            strength = abs(query[bit]) * (48 - bit)
            if strength < weakest and not taken >> bit & 1:
                weakest, doubtful[sign] = strength, bit
        taken |= 1 << doubtful[sign]
    return bucket


@helper
def _note(found: NDArray[np.int64], item: int, similarity: int) -> int:
    """Keep a hit if it is among the best. Returns the similarity that the next has to beat."""
    hub = found[_NEAREST]
    if similarity > _HUB_SIMILARITY and not 0 <= hub[0] <= item:
        hub[0] = item
    place = 0
    for slot in range(_NEAREST):
        if found[slot, 0] >> 4 == item >> 4:
            place = slot
            break
        if found[slot, 1] < found[place, 1]:
            place = slot
    if similarity > found[place, 1]:
        found[place, 0], found[place, 1] = item, similarity
    weakest = found[0, 1]
    for slot in range(_NEAREST):
        weakest = min(weakest, found[slot, 1])
    return max(_LEAST_SIMILARITY, min(weakest, _HUB_SIMILARITY))
