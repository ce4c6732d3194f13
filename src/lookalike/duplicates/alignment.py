"""Lay one grey picture exactly over another, by Gauss-Newton steps on shift and scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.duplicates import geometry
from lookalike.duplicates.geometry import Placements
from lookalike.kernels import helper, kernel

Greys = NDArray[np.float32]

_REACH = 2.2
"""The radius of the smoothing, in cells of the coarser picture. Less would let aliasing in."""
_MOST_STEPS = 5
_LEAST_OVERLAP = 0.15


class Aligned(NamedTuple):
    """The pairs that could be aligned."""

    kept: NDArray[np.intp]
    placements: Placements
    views: Greys
    """(pairs, 2, cells, cells): what both pictures show of their overlap."""


def align(
    fixed: Greys, moving: Greys, placements: Placements, stages: Sequence[tuple[int, float]]
) -> Aligned:
    """Improve rough placements of square pictures.

    Each stage gives the cells a side to work at, and the correlation that a pair needs to go on.
    """
    placements = placements.astype(np.float64)
    transposed = geometry.is_transposed(placements)
    moving = np.where(transposed[:, None, None], moving.swapaxes(1, 2), moving)
    lines = np.stack([geometry.scales(placements), placements[:, :2, 2]], axis=2).copy()
    kept = np.arange(len(placements))
    for cells, least in stages:
        views = np.empty((len(kept), 2, cells, cells), np.float32)
        correlations = np.zeros(len(kept))
        # A coarse stage can be misled, so it has to show a clear gain to move a pair.
        gain = 1.0 if cells == stages[-1][0] else 0.6
        _align(frozen(fixed), frozen(moving), kept, lines, gain, views, correlations)
        passed = correlations > least
        kept = kept[passed]
    improved = placements[kept]
    improved[:, :2, :2] = (improved[:, :2, :2] != 0) * lines[kept, :, :1]
    improved[:, :2, 2] = lines[kept, :, 1]
    return Aligned(kept, improved, views[passed])


@kernel
def _align(
    fixed: Greys,
    moving: Greys,
    pairs: NDArray[np.intp],
    lines: NDArray[np.float64],
    gain: float,
    views: Greys,
    correlations: NDArray[np.float64],
) -> None:
    """`lines` holds, for rows and for columns, the scale and the shift from moving to fixed.

    They change only if that leaves less than `gain` times the difference that there was.
    """
    cells, size = views.shape[2], max(fixed.shape[1], moving.shape[1])
    spans = np.empty((2, 2, 3))
    half, turned = np.empty(cells * size, np.float32), np.empty(cells * size, np.float32)
    system = np.empty((4, 5))
    best = np.empty(4)
    for at in range(len(pairs)):
        line, view = lines[pairs[at]], views[at]
        numbers, to_beat, is_last = line.reshape(-1), -2.0, False
        for steps in range(_MOST_STEPS + 2):
            correlation = -1.0
            if _overlap(line, fixed.shape[1], moving.shape[1], cells, spans):
                _view(fixed[pairs[at]], spans[0], half, turned, view[0])
                _view(moving[pairs[at]], spans[1], half, turned, view[1])
                correlation = _solve_step(view[0], view[1], system)
            correlations[at] = correlation
            if is_last:
                break
            is_best = correlation > to_beat
            if is_best:
                to_beat = correlation if steps else 1 - (1 - correlation) * gain
                for i in range(4):
                    best[i] = numbers[i]
            is_hopeful = steps < _MOST_STEPS and correlation > (0.7 if steps else 0)
            if is_hopeful and _take_step(system, spans[0], cells, line):
                continue
            if is_best or to_beat < 0.6:
                break
            is_last = True
            for i in range(4):
                numbers[i] = best[i]


@helper
def _take_step(
    system: NDArray[np.float64], span: NDArray[np.float64], cells: int, line: NDArray[np.float64]
) -> bool:
    """Move by the solved step, unless it is too small to matter."""
    if not max(abs(system[0, 4]), abs(system[1, 4]), abs(system[2, 4]), abs(system[3, 4])) > 0.04:
        return False
    for axis in range(2):
        start, stop = span[axis, 0], span[axis, 1]
        shift = system[2 * axis, 4] * (stop - start) / cells
        growth = system[2 * axis + 1, 4] * 2 / cells
        line[axis, 1] += shift + growth * (line[axis, 1] - (start + stop) / 2)
        line[axis, 0] *= 1 + growth
    return True


@helper
def _overlap(
    line: NDArray[np.float64], fixed: int, moving: int, cells: int, spans: NDArray[np.float64]
) -> bool:
    """For each picture and axis: where the overlap starts and stops, and how far to smooth."""
    for axis in range(2):
        scale, shift = line[axis, 0], line[axis, 1]
        start, stop = max(0, min(shift, shift + scale)), min(1, max(shift, shift + scale))
        if not stop - start > _LEAST_OVERLAP * max(1, abs(scale)):
            return False
        cell = max(1 / fixed, abs(scale) / moving)
        reach = max(_REACH * cell, 1.6 * (stop - start) / cells)
        inset = min(0.4 * reach, (stop - start) / 8)
        start, stop = start + inset, stop - inset
        spans[0, axis, 0], spans[0, axis, 1], spans[0, axis, 2] = start, stop, reach
        spans[1, axis, 0], spans[1, axis, 1] = (start - shift) / scale, (stop - shift) / scale
        spans[1, axis, 2] = reach / abs(scale)
    return True


@kernel
def _view(
    picture: Greys, span: NDArray[np.float64], half: Greys, turned: Greys, out: Greys
) -> None:
    """A smoothed part of a picture. Both passes run along rows, which vectorises."""
    size, cells = len(picture), len(out)
    rows = half[: cells * size].reshape(cells, size)
    _resample_rows(picture.reshape(-1), size, span[0], rows)
    _transpose(rows, turned)
    columns = half[: cells * cells].reshape(cells, cells)
    _resample_rows(turned, size, span[1], columns)
    _transpose(columns, out.reshape(-1))


@helper
def _transpose(source: Greys, out: Greys) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            out[np.uint64(column * source.shape[0] + row)] = source[row, column]


@helper
def _resample_rows(source: Greys, size: int, span: NDArray[np.float64], out: Greys) -> None:
    cells, width = out.shape
    reach = span[2] * size
    for row in range(cells):
        centre = (span[0] + (span[1] - span[0]) * (row + 0.5) / cells) * size - 0.5
        for i in range(width):
            out[row, i] = 0
        total = np.float32(1e-9)
        for tap in range(max(0, int(centre - reach + 1)), min(size, int(centre + reach) + 1)):
            weight = np.float32((1 - ((tap - centre) * (1 / reach)) ** 2) ** 4)
            total += weight
            for i in range(width):
                out[row, i] += weight * source[np.uint64(tap * width + i)]
        for i in range(width):
            out[row, i] *= np.float32(1) / total


@kernel
def _solve_step(fixed: Greys, moving: Greys, system: NDArray[np.float64]) -> float:
    """Leave the step, in cells, in the last column of `system`. Returns the views' correlation."""
    cells = len(fixed)
    sum_f = sum_m = squares_f = squares_m = products = 0.0
    for y in range(cells):
        for x in range(cells):
            f, m = np.float64(fixed[y, x]), np.float64(moving[y, x])
            sum_f, sum_m, products = sum_f + f, sum_m + m, products + f * m
            squares_f, squares_m = squares_f + f * f, squares_m + m * m
    mean_f, mean_m = sum_f / cells**2, sum_m / cells**2
    spread_f, spread_m = squares_f - sum_f * mean_f + 1e-3, squares_m - sum_m * mean_m + 1e-3
    correlation = (products - sum_f * mean_m) / np.sqrt(spread_f * spread_m)
    gain = np.sqrt(spread_f / spread_m)
    # A caption has no partner, so large differences count for less.
    usual = (2.002 - 2 * correlation) * spread_f / cells**2
    system[:] = 0
    for y in range(1, cells - 1):
        v = (2 * y + 1) / cells - 1
        dd = da = aa = de = ae = dau = aau = aauu = aeu = 0.0
        for x in range(1, cells - 1):
            u = (2 * x + 1) / cells - 1
            down = fixed[y + 1, x] - fixed[y - 1, x] + gain * (moving[y + 1, x] - moving[y - 1, x])
            across = (
                fixed[y, x + 1] - fixed[y, x - 1] + gain * (moving[y, x + 1] - moving[y, x - 1])
            )
            error = gain * (moving[y, x] - mean_m) - (fixed[y, x] - mean_f)
            tolerance = usual + 0.003 * (down * down + across * across)
            weight = (tolerance / (tolerance + error * error)) ** 2
            d, a = weight * down, weight * across
            dd, da, aa = dd + d * down, da + d * across, aa + a * across
            de, ae, aeu = de + d * error, ae + a * error, aeu + a * error * u
            dau, aau, aauu = dau + d * across * u, aau + a * across * u, aauu + a * across * u * u
        for i, by in enumerate((1.0, v)):
            for j, term in enumerate((dd, dd * v, da, dau, 4 * de)):
                system[i, j] += by * term
        for j, (shift, growth) in enumerate(
            ((da, dau), (da * v, dau * v), (aa, aau), (aau, aauu), (4 * ae, 4 * aeu))
        ):
            system[2, j] += shift
            system[3, j] += growth
    _eliminate(system)
    return correlation  # type: ignore[no-any-return]


@helper
def _eliminate(system: NDArray[np.float64]) -> None:
    """Gauss-Jordan, damped so that a direction without any structure stays put."""
    damping = 1e-3 * (system[0, 0] + system[2, 2]) + 1e-9
    for pivot in range(4):
        scale = 1 / (system[pivot, pivot] + damping)
        for j in range(5):
            system[pivot, j] *= scale
        for i in range(4):
            factor = system[i, pivot] * (i != pivot)
            for j in range(pivot + 1, 5):
                system[i, j] -= factor * system[pivot, j]
