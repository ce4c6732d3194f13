"""Palette: 32 colours with their shares, accents included. Search by colour reads it."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.descriptors._hue import hmmd_bins
from lookalike.descriptors._luv import SRGB, to_squeezed_bytes
from lookalike.descriptors.base import Descriptor, Fields, Metric, Pixels, Records, integers
from lookalike.kernels import helper, kernel, rounding_kernel

Floats = NDArray[np.float32]

SIZE = 32
_DTYPE = np.dtype([("colors", "u1", (SIZE, 3)), ("roots", "u1", SIZE)])
_MOST_SAMPLES = 1 << 15

# A vector is four runs of 32 bytes: L*, u*, v* and the root of the share.
U_RUN, V_RUN, ROOT_RUN = SIZE, 2 * SIZE, 3 * SIZE


@dataclass(frozen=True, kw_only=True)
class PaletteMetric(Metric):
    """The mean L*u*v* distance from a pixel's colour to the other palette, taken both ways."""

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        return np.hstack([to_squeezed_bytes(records["colors"]), records["roots"]])

    def measure(
        self, descriptor: Descriptor, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        distances = np.empty(len(rows))
        _palette_scan(query, vectors, rows, distances)
        return distances

    def typical(self, descriptor: Descriptor) -> float:
        return 13.0


@dataclass(frozen=True, kw_only=True)
class Palette(Descriptor):
    """Colours chosen to leave no part of the picture far from them all. Not MPEG-7."""

    name: ClassVar[str] = "palette"
    metric_type: ClassVar[type[Metric]] = PaletteMetric
    sees_opacity: ClassVar[bool] = True

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        if pixels.shape[2] == 4:  # What is transparent has no colour.
            pixels = pixels[are_opaque(pixels), None, :3]
        step = math.isqrt((pixels.size // 3 - 1) // _MOST_SAMPLES) + 1
        sample = frozen(pixels[::step])
        means, counts = np.zeros((256, 3), np.uint16), np.zeros(256, np.int32)
        _average_bins(sample.ravel(), step, means, counts)
        record = np.zeros(4 * SIZE, np.uint8)
        _choose(means, SRGB.convert(means), counts, record)
        return record.tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {"Colors": record["colors"].ravel().tolist(), "ShareRoots": record["roots"].tolist()}

    def from_fields(self, fields: Fields) -> bytes:
        colors = integers(fields, "Colors", 3 * SIZE, 0, 255)
        return bytes(colors + integers(fields, "ShareRoots", SIZE, 0, 255))


def are_opaque(pixels: Pixels) -> NDArray[np.bool_]:
    """Those of four channels that count: the opaque ones, or else the least transparent."""
    return pixels[..., 3] >= 0.9 * pixels[..., 3].max()


@kernel
def _average_bins(
    samples: NDArray[np.uint8],
    step: int,
    means: NDArray[np.uint16],
    counts: NDArray[np.int32],
) -> None:
    """The mean colour of each bin, from one pixel in every `step`, taken in shifting phase."""
    bins, sums = hmmd_bins(samples), np.zeros((256, 4), np.int32)
    for run in range(max(1, len(bins) // step)):
        i = np.uint64(min(run * step + ((run * 0x9E37 & 0xFFFF) * step >> 16), len(bins) - 1))
        for channel in range(3):
            sums[bins[i], channel] += samples[np.uint64(3) * i + np.uint64(channel)]
        sums[bins[i], 3] += 1
    for cell in range(256):
        counts[cell] = sums[cell, 3]
        for channel in range(3):
            means[cell, channel] = sums[cell, channel] / max(counts[cell], 1) + 0.5


@kernel
def _choose(
    means: NDArray[np.uint16], planes: Floats, counts: NDArray[np.int32], record: NDArray[np.uint8]
) -> None:
    """Again and again, take the bin whose pixels are worst served. Each bin joins the nearest."""
    gaps, owners = np.empty(256, np.float32), np.zeros(256, np.int32)
    for cell in range(256):
        gaps[cell] = 1e6
    for place in range(SIZE):
        chosen, greatest = 0, 0.0
        for cell in range(256):
            # The root of the count lets a small accent outbid another shade of the background.
            need = gaps[cell] * math.sqrt(counts[cell])
            if need > greatest:
                chosen, greatest = cell, need
        if not greatest:
            break
        for channel in range(3):
            record[3 * place + channel] = means[chosen, channel]
        lightness, u, v = planes[0, chosen], planes[1, chosen], planes[2, chosen]
        for cell in range(256):
            dl, du, dv = planes[0, cell] - lightness, planes[1, cell] - u, planes[2, cell] - v
            gap = math.sqrt(dl * dl + du * du + dv * dv)
            owners[cell] = place if gap < gaps[cell] else owners[cell]
            gaps[cell] = min(gap, gaps[cell])
    totals, everything = np.zeros(SIZE, np.int32), 0
    for cell in range(256):
        totals[owners[cell]] += counts[cell]
        everything += counts[cell]
    for place in range(SIZE):
        record[3 * SIZE + place] = 255 * math.sqrt(totals[place] / everything) + 0.5


@rounding_kernel
def _palette_scan(query: Vectors, vectors: Vectors, rows: Rows, out: Distances) -> None:
    for position in range(len(rows)):
        other = vectors[rows[position]]
        out[position] = (_mean_gap(query, other) + _mean_gap(other, query)) / 2


@helper
def _mean_gap(first: Vectors, second: Vectors) -> float:
    total = 0.0
    for i in range(SIZE):
        least = np.int32(1 << 24)
        for j in range(SIZE):
            dl = np.int32(first[i]) - np.int32(second[j])
            du = np.int32(first[U_RUN + i]) - np.int32(second[U_RUN + j])
            dv = np.int32(first[V_RUN + i]) - np.int32(second[V_RUN + j])
            unused = (second[ROOT_RUN + j] == 0) << 24
            least = min(least, np.int32(dl * dl + du * du + dv * dv + unused))
        total += math.sqrt(least) / 2 * (first[ROOT_RUN + i] / 255) ** 2
    return total
