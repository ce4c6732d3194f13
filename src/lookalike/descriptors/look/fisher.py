"""Fisher vectors: how a picture's local descriptions depart from those of pictures at large."""

import math
from typing import NamedTuple

import numpy as np

from lookalike.descriptors.look.cells import Floats
from lookalike.kernels import helper, rounding_kernel


class Codebook(NamedTuple):
    """Typical local descriptions, in decorrelated coordinates. Sizes are multiples of four."""

    axes: Floats
    """(dimensions, channels)."""
    centres: Floats
    """(words, dimensions), as is `deviations`."""
    deviations: Floats
    shares: Floats
    """How common each word is."""


@rounding_kernel
def fisher_vector(places: Floats, codebook: Codebook) -> Floats:
    """For each word, the shift and the change of spread among the places nearest to it."""
    axes, centres, deviations, shares = codebook
    vector = np.zeros((len(centres), 2, len(axes)), np.float32)
    size, dimensions = places.shape[1], len(axes)
    points = np.empty((dimensions, size), np.float32)
    for dimension in range(dimensions):
        _combine(axes[dimension], places, points[dimension])

    scores, best, words = (
        np.empty(size, np.float32),
        np.empty(size, np.float32),
        np.zeros(size, np.int32),
    )
    for word in range(len(centres)):
        _combine(centres[word], points, scores)
        half_square = np.float32(0)
        for coordinate in centres[word]:
            half_square += np.float32(0.5) * coordinate * coordinate
        for i in range(size):
            is_better = word == 0 or scores[i] - half_square > best[i]
            best[i] = scores[i] - half_square if is_better else best[i]
            words[i] = word if is_better else words[i]

    counts = np.zeros(len(centres), np.int32)
    for i in range(size):
        nearest = np.uint32(words[i])
        counts[nearest] += 1
        for dimension in range(dimensions):
            offset = points[dimension, i] - centres[nearest, dimension]
            vector[nearest, 0, dimension] += offset
            vector[nearest, 1, dimension] += offset * offset

    # Square roots keep one large, even area from drowning the rest.
    total = np.float32(1e-9)
    for word in range(len(centres)):
        rarity = np.float32(1 / math.sqrt(shares[word]))
        for dimension in range(dimensions):
            precision = np.float32(1) / deviations[word, dimension]
            vector[word, 0, dimension] *= rarity * precision
            spread = vector[word, 1, dimension] * precision * precision - np.float32(counts[word])
            vector[word, 1, dimension] = rarity * np.float32(math.sqrt(0.5)) * spread
            total += abs(vector[word, 0, dimension]) + abs(vector[word, 1, dimension])
    flat = vector.reshape(vector.size)
    for i in range(len(flat)):
        flat[i] = math.copysign(math.sqrt(abs(flat[i]) / total), flat[i])
    return flat


@helper
def _combine(weights: Floats, rows: Floats, out: Floats) -> None:
    """Out = weights @ rows, four rows a pass. BLAS would bring threads of its own."""
    for i in range(len(out)):
        out[i] = 0
    for k in range(0, len(weights), 4):
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(len(out)):
            out[i] += a * rows[k, i] + b * rows[k + 1, i] + c * rows[k + 2, i] + d * rows[k + 3, i]
