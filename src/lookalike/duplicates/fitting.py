"""From two pictures' landmarks to a rough placement: the affine map that most of them agree on."""

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Rows, frozen
from lookalike.descriptors.landmarks import Marks, arrow_of, bits_apart, is_flipped, place_of
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.votes import agree, squared
from lookalike.kernels import helper, kernel

Map = tuple[complex, complex, complex]
"""It takes z to a z + b conj(z) + c."""

LEAST_SUPPORT = 4

_MOST_BITS_APART = 10
MOST_MATCHES = 96
_SEEDS = 12
_TOLERANCES = (0.05, 0.03, 0.02)
"""In each round, and with the long side of the picture that shows things smaller as 1."""


def fit(first: Marks, second: Marks, sizes: NDArray[np.float64]) -> tuple[Placements, Rows]:
    """For each pair: a placement, and how many landmarks support it, or 0.

    Args:
        sizes: (2, pairs, 2): the rows and columns of the first pictures, and of the second.
    """
    placements, support = np.tile(np.eye(3), (len(second), 1, 1)), np.zeros(len(second), np.intp)
    _fit(frozen(first), frozen(second), placements, support)
    sides = sizes[..., ::-1] / sizes.max(axis=-1, keepdims=True)
    placements[:, :2] /= sides[0, :, :, None]
    placements[:, :, :2] *= sides[1, :, None, :]
    return placements, support


@kernel
def _fit(first: Marks, second: Marks, placements: Placements, support: Rows) -> None:
    mine, theirs = np.empty(MOST_MATCHES, np.int64), np.empty(MOST_MATCHES, np.int64)
    nearest, agrees = np.empty(second.shape[1], np.int64), np.empty(MOST_MATCHES, np.bool_)
    is_spent = np.empty(MOST_MATCHES, np.bool_)
    for pair in range(len(second)):
        count = _match(first[min(pair, len(first) - 1)], second[pair], nearest, mine, theirs)
        is_spent[:] = False
        for seed in range(min(count, _SEEDS)):
            if is_spent[seed]:
                continue
            found = 0
            for at in range(count):
                agrees[at] = at == seed or agree(mine[seed], theirs[seed], mine[at], theirs[at])
                found += agrees[at]
            a = b = c = 0j
            for tolerance in _TOLERANCES:
                if found >= 3:
                    a, b, c = _least_squares(mine[:count], theirs, agrees)
                    found = _select(mine[:count], theirs, (a, b, c), tolerance, agrees)
            if found < max(LEAST_SUPPORT, support[pair] + 1):
                continue
            a, b, c = _least_squares(mine[:count], theirs, agrees)
            if 0.2 * max(squared(a), squared(b)) > min(squared(a), squared(b)):
                support[pair], out = found, placements[pair]
                out[0, 0], out[0, 1], out[0, 2] = (a + b).real, (b - a).imag, c.real
                out[1, 0], out[1, 1], out[1, 2] = (a + b).imag, (a - b).real, c.imag
                for at in range(count):
                    is_spent[at] |= agrees[at]


@helper
def _match(first: Marks, second: Marks, nearest: Marks, mine: Marks, theirs: Marks) -> int:
    """Pair each of the second's landmarks with its nearest, the closest pairs first."""
    for at in range(len(second)):
        best = 1 << 30
        for other in range(len(first)):
            best = min(best, bits_apart(second[at], first[other]) << 16 | other)
        nearest[at] = best if second[at] and first[best & 0xFFFF] else 1 << 30
    count = 0
    for apart in range(_MOST_BITS_APART + 1):
        for at in range(len(second)):
            if nearest[at] >> 16 == apart and count < len(mine):
                mine[count], theirs[count] = first[nearest[at] & 0xFFFF], second[at]
                count += 1
    return count


@helper
def _least_squares(mine: Marks, theirs: Marks, agrees: NDArray[np.bool_]) -> Map:
    """The landmarks' arrows count too, which settles a map from few places or from one line."""
    count = spread = 0.0
    sum_z = sum_w = skew = plain = mirrored = 0j
    for at in range(len(mine)):
        if agrees[at]:
            z, w, dz, dw = (
                place_of(theirs[at]),
                place_of(mine[at]),
                arrow_of(theirs[at]),
                arrow_of(mine[at]),
            )
            count, sum_z, sum_w, skew = count + 1, sum_z + z, sum_w + w, skew + z * z
            spread += squared(z) + squared(dz)
            plain, mirrored = plain + w * z.conjugate(), mirrored + w * z
            if is_flipped(mine[at] ^ theirs[at]):
                mirrored += dw * dz
            else:
                plain += dw * dz.conjugate()
    mean_z, mean_w = sum_z * (1 / count), sum_w * (1 / count)
    spread, skew = spread - count * squared(mean_z), skew - sum_z * mean_z
    plain, mirrored = plain - sum_w * mean_z.conjugate(), mirrored - sum_w * mean_z
    scale = 1 / (spread * spread - squared(skew))
    a = (plain * spread - mirrored * skew.conjugate()) * scale
    b = (mirrored * spread - plain * skew) * scale
    return a, b, mean_w - a * mean_z - b * mean_z.conjugate()


@helper
def _select(
    mine: Marks, theirs: Marks, moving: Map, tolerance: float, agrees: NDArray[np.bool_]
) -> int:
    a, b, c = moving
    limit, found = tolerance**2 * min(1, squared(a) + squared(b)) ** 0.5, 0
    for at in range(len(mine)):
        z, dz, dw = place_of(theirs[at]), arrow_of(theirs[at]), arrow_of(mine[at])
        lies_there = squared(a * z + b * z.conjugate() + c - place_of(mine[at])) < limit
        agrees[at] = lies_there and squared(a * dz + b * dz.conjugate() - dw) < 0.5 * squared(dw)
        found += agrees[at]
    return found
