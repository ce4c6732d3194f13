"""How far two aligned views disagree in their fine detail, whatever their brightness."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.duplicates.alignment import Greys

_CAPTION_SHARE = 0.3


class Mismatch(NamedTuple):
    """For each pair: 0 if the detail is the same, about 1 if it is unrelated."""

    overall: Greys
    beside_caption: Greys
    """Without the band of rows, or of columns, that disagrees most."""
    richness: Greys
    """The share of the views that has any detail to judge by."""


def mismatch(views: Greys, noise: float) -> Mismatch:
    """Compare views whose detail is lost in noise below a level, in greys."""
    detail = views - smoothed(views)
    floor = np.maximum(0.02 * views.std(axis=(2, 3), keepdims=True), noise)
    # Every part gets a like say, so that one strong edge cannot vouch for the whole picture.
    detail /= np.sqrt(smoothed(detail * detail) + floor * floor)
    errors = np.square(detail[:, 0] - detail[:, 1])
    energies = np.square(detail).sum(axis=1) + 1e-3
    error, energy = errors.sum(axis=(1, 2)), energies.sum(axis=(1, 2))
    beside = error / energy
    for axis in (1, 2):
        rest = energy[:, None] - _bands(energies.sum(axis))
        ratios = (error[:, None] - _bands(errors.sum(axis))) / rest
        beside = np.minimum(beside, np.where(rest > 0.4 * energy[:, None], ratios, 1).min(axis=1))
    return Mismatch(error / energy, beside, energy / (2 * views.shape[2] * views.shape[3]))


def smoothed(views: Greys) -> Greys:
    """The mean of each cell's 3x3 neighbourhood."""
    for _ in range(2):
        total = views.copy()
        total[..., 1:, :] += views[..., :-1, :]
        total[..., :-1, :] += views[..., 1:, :]
        # At an edge, a plain slope must not look like detail.
        edges = slice(None, None, views.shape[-2] - 1)
        total[..., edges, :] = 3 * views[..., edges, :]
        views = total.swapaxes(-1, -2)
    return views / np.float32(9)


def _bands(sums: NDArray[np.float32]) -> NDArray[np.float32]:
    width = round(_CAPTION_SHARE * sums.shape[1])
    running = np.zeros((len(sums), sums.shape[1] + 1), np.float32)
    sums.cumsum(axis=1, out=running[:, 1:])
    return running[:, width:] - running[:, :-width]
