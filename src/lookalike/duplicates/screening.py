"""What stored miniatures say of a pair. It spares reading the files of most that are no copies."""

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Records
from lookalike.descriptors.miniature import SUBJECT_CELLS
from lookalike.duplicates import geometry
from lookalike.duplicates.geometry import SUBJECT, Placements
from lookalike.kernels import helper, rounding_kernel

Greys = NDArray[np.float32]

_MOST_CELLS, _LEAST_CELLS = 18, 4


def screen(first: Records, second: Records, placements: Placements) -> tuple[Greys, Greys]:
    """For each pair: how well the slopes of its miniatures agree, up to 1; and its overshoot.

    The overshoot is 0 if one picture lies within the other.
    """
    here, there = geometry.boxes(first), geometry.boxes(second)
    forth = geometry.inverse(here[:, SUBJECT]) @ placements @ there[:, SUBJECT]
    corners = geometry.placed(forth)
    spans = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1).clip(0, 1)
    likeness = np.zeros(len(placements), np.float32)
    back = geometry.inverse(forth)
    _correlate(frozen(first["subject"]), frozen(second["subject"]), back, spans, likeness)
    overshoots = geometry.overshoots(here, there, placements).min(axis=(1, 2))
    return likeness, overshoots.astype(np.float32)


def is_grey(record: Records) -> bool:
    """Whether a miniature has no colour."""
    return bool(np.abs(record["color"].astype(int) - 128).max() <= 1)


def is_print(record: Records) -> bool:
    """Whether a picture is nearly all flat, or is an even grey from afar and sharp from near."""
    darkest, lightest = record["levels"].tolist()
    return bool(record["flat"] > 195 or (lightest - darkest < 70 and record["sharp"] > 40))


def may_be_print(record: Records) -> bool:
    """Whether a picture may hold text or line art that only shows at a larger size."""
    flat, sharp = record["flat"], record["sharp"]
    return is_print(record) or bool((flat > 100 and sharp > 1) or (flat > 40 and sharp > 70))


def have_like_colors(first: Records, second: Records, share: float) -> bool:
    """A grey copy passes, but the same thing in another colour does not.

    The smaller the `share` of one that the other shows, the less their colours can say.
    """
    colors = np.stack([first["color"], second["color"]]).astype(np.float32) - 128
    means, spread, unseen = colors.mean(axis=(2, 3)), colors.std(axis=(2, 3)).max(), 1 - share**0.5
    # A tint moves the whole picture. A product in another colour moves its middle alone.
    middles = colors[..., 1, 1] - means
    return (is_grey(first) or is_grey(second)) or bool(
        _hue_gap(means) < 4 + 30 * unseen and _hue_gap(middles) < 2 + 12 * spread * unseen
    )


def _hue_gap(pair: Greys) -> float:
    """How far two colours are apart, beyond what a change of light or saturation explains."""
    lengths = np.linalg.norm(pair, axis=1) + 1e-3
    gain = np.sqrt(np.clip(lengths[0] / lengths[1], 0.5, 2))
    return float(np.linalg.norm(pair[0] / gain - pair[1] * gain) - 0.12 * lengths.sum())


@rounding_kernel
def _correlate(
    first: NDArray[np.uint8],
    second: NDArray[np.uint8],
    back: Placements,
    spans: NDArray[np.float64],
    likeness: Greys,
) -> None:
    views = np.empty((3, _MOST_CELLS, _MOST_CELLS), np.float32)
    for pair in range(len(first)):
        to, left, top = back[pair], spans[pair, 0, 0], spans[pair, 0, 1]
        width, height = spans[pair, 1, 0] - left, spans[pair, 1, 1] - top
        # No finer than the coarser miniature.
        columns = int(_MOST_CELLS * width * min(1, np.hypot(to[0, 0], to[1, 0]) / abs(to[2, 2])))
        rows = int(_MOST_CELLS * height * min(1, np.hypot(to[0, 1], to[1, 1]) / abs(to[2, 2])))
        if not min(width, height) > 0.05:
            continue
        columns, rows = max(columns, _LEAST_CELLS), max(rows, _LEAST_CELLS)
        views[:] = 0
        for row in range(2 * rows):
            y = top + height * (row + 0.5) / (2 * rows)
            for column in range(2 * columns):
                x = left + width * (column + 0.5) / (2 * columns)
                scale = 1 / (to[2, 0] * x + to[2, 1] * y + to[2, 2])
                u = (to[0, 0] * x + to[0, 1] * y + to[0, 2]) * scale
                v = (to[1, 0] * x + to[1, 1] * y + to[1, 2]) * scale
                if 0 <= u <= 1 and 0 <= v <= 1:
                    views[0, row >> 1, column >> 1] += _grey_at(first[pair], x, y)
                    views[1, row >> 1, column >> 1] += _grey_at(second[pair], u, v)
                    views[2, row >> 1, column >> 1] += 1
        likeness[pair] = _slopes_agree(views, rows, columns)


@helper
def _grey_at(cells: NDArray[np.uint8], x: float, y: float) -> float:
    x = min(max(x * SUBJECT_CELLS - 0.5, 0), SUBJECT_CELLS - 1.001)
    y = min(max(y * SUBJECT_CELLS - 0.5, 0), SUBJECT_CELLS - 1.001)
    left, top, one = np.uint32(x), np.uint32(y), np.uint32(1)
    right, lower = x - left, y - top
    above = cells[top, left] * (1 - right) + cells[top, left + one] * right
    below = cells[top + one, left] * (1 - right) + cells[top + one, left + one] * right
    return above + lower * (below - above)  # type: ignore[no-any-return]


@helper
def _slopes_agree(views: Greys, rows: int, columns: int) -> float:
    """Slopes count by their roots, so that one strong edge cannot vouch for the whole picture."""
    products = first = second = 1e-6
    for y in range(rows - 1):
        for x in range(columns - 1):
            if views[2, y, x] + views[2, y + 1, x] + views[2, y, x + 1] == 12:
                ax, ay = views[0, y, x + 1] - views[0, y, x], views[0, y + 1, x] - views[0, y, x]
                bx, by = views[1, y, x + 1] - views[1, y, x], views[1, y + 1, x] - views[1, y, x]
                a, b = ax * ax + ay * ay, bx * bx + by * by
                weight_a, weight_b = 1 / np.sqrt(a + 400), 1 / np.sqrt(b + 400)
                products += (ax * bx + ay * by) * np.sqrt(weight_a * weight_b)
                first, second = first + a * weight_a, second + b * weight_b
    return products / np.sqrt((first + 1) * (second + 1))  # type: ignore[no-any-return]
