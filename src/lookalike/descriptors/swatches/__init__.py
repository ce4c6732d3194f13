"""Swatches: how much of a picture's subject has each everyday colour name. Not MPEG-7."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors, frozen
from lookalike.descriptors._l1 import L1Metric
from lookalike.descriptors._luv import SRGB, to_squeezed_bytes
from lookalike.descriptors.base import Descriptor, Fields, Metric, Pixels, Records, integers
from lookalike.descriptors.color_words import (
    RANGE_HEIGHT,
    RANGE_SHAPE,
    RANGE_WIDTH,
    color_words,
    ranges,
)
from lookalike.descriptors.swatches.subject import BACKDROP, SUBJECT, sample, separate
from lookalike.kernels import kernel

_BASIC = "black white grey red orange yellow green blue purple pink brown".split()  # noqa: SIM905
NAMES = (*_BASIC, "navy", "beige")

# Of each name, and last of the backdrop: a mean colour and a share in 255ths. The names' shares are
# of the subject, and the backdrop's is of all that is opaque.
_DTYPE = np.dtype([("shares", "u1", len(NAMES) + 1), ("colors", "u1", (len(NAMES) + 1, 3))])
_LEAST_SHARE = 0.02
_BITS = 5


class Swatch(NamedTuple):
    """One colour of a picture."""

    name: str
    """One of 13 everyday names."""
    hex: str
    """The mean of the pixels that have this name, as in ``#cc0000``."""
    share: float


@dataclass(frozen=True, kw_only=True)
class SwatchesMetric(L1Metric):
    """The share of a subject that would have to change its colour's name."""

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        return np.ascontiguousarray(records["shares"][:, :-1])

    def unit(self) -> float:
        return 1 / 510

    def typical(self, descriptor: Descriptor) -> float:
        return 0.6


@dataclass(frozen=True, kw_only=True)
class Swatches(Descriptor):
    """Transparent pixels are no colour, and a plain backdrop with its shadows is set aside."""

    name: ClassVar[str] = "swatches"
    metric_type: ClassVar[type[Metric]] = SwatchesMetric
    sees_opacity: ClassVar[bool] = True

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        cells, record = sample(pixels), np.zeros(_DTYPE.itemsize, np.uint8)
        _add_up(cells, separate(cells), _names(), record)
        return record.tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"Shares": record["shares"].tolist(), "Colors": record["colors"].ravel().tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        shares = integers(fields, "Shares", len(NAMES) + 1, 0, 255)
        return bytes(shares + integers(fields, "Colors", 3 * len(shares), 0, 255))


def swatches_of(record: Any, *, with_backdrop: bool) -> list[Swatch]:
    """The colours in a stored value, the largest first."""
    shares, colors = record["shares"] / 255, record["colors"].astype(float)
    if with_backdrop and shares[-1]:
        name = _names()[tuple(record["colors"][-1] >> 8 - _BITS)]
        shares[:-1] *= 1 - shares[-1]
        colors[name] = np.average(colors[[name, -1]], axis=0, weights=shares[[name, -1]])
        shares[name] += shares[-1]
    return [
        Swatch(NAMES[at], "#" + bytes(map(round, colors[at])).hex(), round(float(shares[at]), 3))
        for at in np.argsort(-shares[:-1], kind="stable")
        if shares[at] >= _LEAST_SHARE
    ]


def main_colors(records: Records) -> NDArray[np.int8]:
    """The number of each one's largest name, or -1 for a record of zeros."""
    shares = records["shares"][:, :-1]
    return np.where(shares.any(axis=1), shares.argmax(axis=1), -1).astype(np.int8)


@cache
def _names() -> NDArray[np.uint8]:
    """The number of the name for each cell of red, green and blue."""
    levels = np.linspace(2, 253, 1 << _BITS)
    rgb = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1).reshape(-1, 3)
    planes = to_squeezed_bytes(rgb[:, None].astype(np.uint8)) // [RANGE_HEIGHT, *[RANGE_WIDTH] * 2]
    words = [color_words()[name] for name in _BASIC]
    fits = ranges(tuple(word.word or 0 for word in words))
    fits = fits[:, np.ravel_multi_index(tuple(planes.T), RANGE_SHAPE)]
    lightness, u, v = SRGB.convert(rgb.astype(np.uint8))
    chroma, hue = np.hypot(u, v), np.degrees(np.arctan2(v, u))
    names = fits.argmax(axis=0)
    is_neutral = (np.ptp(rgb, axis=1) < 12 + 0.04 * rgb.max(axis=1)) | ~fits.any(axis=0)
    neutral = np.select([lightness < 26, lightness > 80], [0, 1], 2)
    names = np.where(is_neutral | (names < 3), neutral, names)
    names[(names == NAMES.index("blue")) & (lightness < 23)] = NAMES.index("navy")
    is_sandy = (hue > 35) & (hue < 90) & (lightness > 62) & (chroma < 45) & ~is_neutral
    names[is_sandy] = NAMES.index("beige")
    return frozen(names.astype(np.uint8).reshape((1 << _BITS,) * 3))


@kernel
def _add_up(cells: Pixels, roles: Pixels, names: NDArray[np.uint8], record: Pixels) -> None:
    count = len(record) // 4
    sums = np.zeros((count, 4), np.int64)
    for y in range(len(cells)):
        for x in range(cells.shape[1]):
            if roles[y, x] in (SUBJECT, BACKDROP):
                name = names[cells[y, x, 0] >> 3, cells[y, x, 1] >> 3, cells[y, x, 2] >> 3]
                place = count - 1 if roles[y, x] == BACKDROP else np.int64(name)
                sums[place, 3] += 1
                for channel in range(3):
                    sums[place, channel] += cells[y, x, channel]
    subject = sums[:-1, 3].sum()
    for place in range(count):
        whole = subject + sums[-1, 3] * (place == count - 1)
        record[place] = 255 * sums[place, 3] / max(whole, 1) + 0.5
        for channel in range(3):
            record[count + 3 * place + channel] = (
                sums[place, channel] / max(sums[place, 3], 1) + 0.5
            )
