"""Undo whatever was done to all of a picture's colours, so that only local changes are left.

One view's colours are predicted from the other's by a few terms: a colour matrix, curves, uneven
light and sharpness. They are too few to explain anything that happened in one place.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Rows
from lookalike.duplicates.overlay import Overlay
from lookalike.kernels import helper, rounding_kernel

Planes = NDArray[np.float32]

_TERMS = 17
_SAMPLES = 1024
_ROUNDS = 5
_CLOSE = 3.0
"""A misfit, summed over red, green and blue, that is not worth improving on."""
_CLIPPED = 4
"""How near to black or white a sample may have been cut off."""
_SOFTENING = np.array([0.02, 0.23, 0.5, 0.23, 0.02], np.float32)
_SCATTERED = np.sort(np.arange(_SAMPLES) * 0.6180339887 % 1)


class Tones(NamedTuple):
    """Two softened views, (2, 3, rows, columns), of which one has taken on the other's colours."""

    planes: Planes
    samples: Planes
    """(2, samples, 3): colours of both as they were."""
    places: Rows
    """Where each sample was taken, counting along the rows."""


def match_tones(overlay: Overlay) -> Tones:
    """The richer view predicts the other: colour can be taken out, but not put back."""
    planes = np.empty((2, 3, *overlay.is_shared.shape), np.float32)
    for pixels, out in zip(overlay.views, planes, strict=True):
        for channel, plane in zip(cv2.split(pixels), out, strict=True):
            cv2.sepFilter2D(channel, cv2.CV_32F, _SOFTENING, _SOFTENING, plane)
    shared = np.flatnonzero(overlay.is_shared)
    places = shared[(_SCATTERED * len(shared)).astype(np.intp)]
    samples = np.ascontiguousarray(planes.reshape(2, 3, -1)[:, :, places])
    weights = np.zeros((2, 3, _TERMS), np.float32)
    source, misfit = 0, _fit(planes[0], places, samples[1], weights[0])
    if misfit > _CLOSE:
        spreads = samples.std(axis=2).sum(axis=1) + 1
        back = _fit(planes[1], places, samples[0], weights[1])
        source = int(back / spreads[0] < misfit / spreads[1])
    _predict(planes[source], weights[source])
    return Tones(planes, samples.swapaxes(1, 2), places)


@rounding_kernel
def _expand(terms: Planes) -> None:
    """From red, green, blue, sharpening, x and y in the first six rows, to all of the terms."""
    single, count = np.float32, terms.shape[1]
    for channel in range(3):
        for at in range(count):
            value = terms[channel, at] * single(1 / 255) - single(0.5)
            terms[channel, at], terms[6 + channel, at] = value, value * value
            terms[9 + channel, at] = value * value * value
    for at in range(count):
        grey = (
            single(0.3) * terms[0, at] + single(0.59) * terms[1, at] + single(0.11) * terms[2, at]
        )
        terms[12, at], terms[16, at] = grey * grey, grey + single(0.5)
    for term, one, other in ((13, 4, 4), (14, 4, 5), (15, 5, 5)):
        for at in range(count):
            terms[term, at] = terms[16, at] * terms[one, at] * terms[other, at]
    for term in (4, 5):
        for at in range(count):
            terms[term, at] *= terms[16, at]
    for at in range(count):
        terms[16, at] = 1


@rounding_kernel
def _combine(terms: Planes, weights: Planes, out: Planes) -> None:
    for at in range(len(out)):
        out[at] = 0
    for term in range(_TERMS):
        weight = weights[term]
        for at in range(len(out)):
            out[at] += weight * terms[term, at]


@rounding_kernel
def _fit(source: Planes, places: Rows, wanted: Planes, weights: Planes) -> float:
    """Least squares in which samples that fit badly count less each round. Returns the misfit."""
    count, (rows, columns), single = len(places), source.shape[1:], np.float32
    terms, green = np.empty((_TERMS + 1, count), single), source[1]
    for at in range(count):
        y, x = places[at] // columns, places[at] % columns
        around = green[y - 1, x] + green[y + 1, x] + green[y, x - 1] + green[y, x + 1]
        terms[3, at] = (4 * green[y, x] - around) / 255
        terms[4, at], terms[5, at] = x / columns - 0.5, y / rows - 0.5
        for channel in range(3):
            terms[channel, at] = source[channel, y, x]
    _expand(terms)
    misses, guesses = np.empty(count, single), np.empty((3, count), single)
    trust, system, usual = np.empty(count, single), np.empty((_TERMS, _TERMS + 1)), 0.0
    for channel in range(3):
        weights[channel, channel], weights[channel, 16] = 255, 127.5
    for round_ in range(_ROUNDS + 1):
        misses[:] = 0
        for channel in range(3):
            _combine(terms, weights[channel], guesses[channel])
            for at in range(count):
                guess = min(max(guesses[channel, at], single(0)), single(255))
                misses[at] += abs(guess - wanted[channel, at])
        before, usual = usual, _typical(misses, 1.5)
        if round_ == _ROUNDS or (round_ and usual > 0.9 * before and usual < 3 * _CLOSE):
            break
        for channel in range(3):
            for at in range(count):
                value, gap = wanted[channel, at], wanted[channel, at] - guesses[channel, at]
                is_cut = ((value > 255 - _CLIPPED) & (gap < 0)) | ((value < _CLIPPED) & (gap > 0))
                doubt = single(1) + (misses[at] / single(2 * usual + 4)) ** 2
                trust[at], terms[_TERMS, at] = single(not is_cut) / (doubt * doubt), gap
            _take_step(terms, trust, system, weights[channel])
    return _typical(misses, 5.0)


@helper
def _typical(misses: Planes, reach: float) -> float:
    """The mean, in which nothing counts for more than `reach` times itself."""
    level = 1000.0
    for _ in range(3):
        limit, total = np.float32(reach * level), np.float32(0)
        for at in range(len(misses)):
            total += min(misses[at], limit)
        level = float(total) / len(misses)
    return level


@rounding_kernel
def _take_step(terms: Planes, trust: Planes, system: NDArray[np.float64], weights: Planes) -> None:
    """Fit the row after the terms. Damping leaves as it is what the samples leave open."""
    for i in range(_TERMS):
        for j in range(i, _TERMS + 1):
            total = np.float32(0)
            for at in range(len(trust)):
                total += trust[at] * terms[i, at] * terms[j, at]
            system[i, j] = total + 0.003 * (i == j)
        for j in range(i):
            system[i, j] = system[j, i]
    for pivot in range(_TERMS):
        for i in range(_TERMS):
            factor = system[i, pivot] / system[pivot, pivot] * (i != pivot)
            for j in range(pivot + 1, _TERMS + 1):
                system[i, j] -= factor * system[pivot, j]
    for i in range(_TERMS):
        weights[i] += system[i, _TERMS] / system[i, i]


@rounding_kernel
def _predict(planes: Planes, weights: Planes) -> None:
    """In place."""
    (rows, columns), single = planes.shape[1:], np.float32
    terms, green = np.zeros((_TERMS, columns), single), planes[1].copy()
    for y in range(rows):
        above, row, below = green[max(y - 1, 0)], green[y], green[min(y + 1, rows - 1)]
        for x in range(columns - 2):
            around = above[x + 1] + below[x + 1] + row[x] + row[x + 2]
            terms[3, x + 1] = (single(4) * row[x + 1] - around) * single(1 / 255)
        for x in range(columns):
            terms[4, x], terms[5, x] = single(x) / single(columns) - single(0.5), y / rows - 0.5
        for channel in range(3):
            for x in range(columns):
                terms[channel, x] = planes[channel, y, x]
        _expand(terms)
        for channel in range(3):
            line = planes[channel, y]
            _combine(terms, weights[channel], line)
            for x in range(columns):
                line[x] = min(max(line[x], single(0)), single(255))
