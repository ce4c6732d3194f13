"""What became of a picture's colours, from samples of two aligned views."""

import numpy as np
from numpy.typing import NDArray

from lookalike.descriptors.miniature import LUMA

_LEAST_TURN = np.radians(7)


class Colors:
    """Compares samples, (2, samples, 3), that were taken at the same spots."""

    def __init__(self, samples: NDArray[np.float32]) -> None:
        self._samples, self._greys = samples, (samples * LUMA).sum(axis=2)
        self._hues = (samples[..., 0] - self._greys) + 1j * (samples[..., 2] - self._greys)
        self._is_clipped = (samples > 250) | (samples < 4)
        is_sound = (samples < 245).all(axis=(0, 2))
        totals = self._greys[:, is_sound].sum(axis=1) + 100
        self._gain = totals[1] / totals[0]

    def is_another_variant(self) -> bool:
        """Whether a thing has another hue while all around it stays. A filter moves everything."""
        first, second = self._hues
        is_turned = (
            (np.abs(self._hues).min(axis=0) > 10)
            & (np.abs(np.angle(second * first.conjugate())) > _LEAST_TURN)
            & (np.abs(second - first) > 7)
            & (self._is_clipped[0] == self._is_clipped[1]).all(axis=1)
        )
        gaps = np.abs(self._samples[1] - self._samples[0]).max(axis=1)
        # Little happens to black in any filter.
        stays = gaps < np.where(self._greys[0] > 30, 3.5, 1)
        if stays.mean() < 0.3 or is_turned.mean() < 0.01:
            return False
        # Compression and coloured words turn hues too, but this way and that, or of all things.
        hue, steps = first[is_turned].mean(), (second - first)[is_turned]
        is_of_that_hue = np.abs(first - hue) < 0.35 * abs(hue)
        return bool(
            abs(steps.mean()) > 0.7 * np.abs(steps).mean()
            and (is_turned & is_of_that_hue).sum()
            > 0.4 * max(is_turned.sum(), is_of_that_hue.sum())
        )

    def are_changed(self) -> bool:
        """Whether they changed by more than a change of brightness."""
        expected = np.minimum(self._samples[0] * self._gain, 255)
        seen = np.minimum(self._samples[1], 255 * self._gain)
        # Compression errs this way and that. A filter moves like tones alike.
        bands = ((expected + seen) // 64).clip(0, 7).astype(np.intp) * 3 + np.arange(3)
        drift = np.abs(np.bincount(bands.ravel(), (seen - expected).ravel())).sum() / seen.size
        return bool(drift > 3.5 or self.poorer() is not None)

    def poorer(self) -> int | None:
        """The view that has lost its colours, to grey or to one tint."""
        bands = np.minimum(self._greys // 16, 15).astype(np.intp) + np.array([[0], [16]])
        sums = [
            np.bincount(bands.ravel(), part.ravel(), 32)
            for part in (self._hues.real, self._hues.imag)
        ]
        tints = (sums[0] + 1j * sums[1])[bands] / np.bincount(bands.ravel())[bands]
        variety = np.abs(self._hues - tints).mean(axis=1) + 0.1
        return int(variety.argmin()) if variety.min() < min(1.5, 0.35 * variety.max()) else None

    def more_clipped(self) -> int | None:
        """The view in which more has run into black or white."""
        shares = self._is_clipped.mean(axis=(1, 2)) + 0.005
        return int(shares.argmax()) if shares.max() > 1.5 * shares.min() else None
