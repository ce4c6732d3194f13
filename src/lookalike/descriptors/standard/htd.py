"""Homogeneous Texture: the energy of 30 Gabor channels, five bands by six orientations."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.common.options import option
from lookalike.descriptors._resample import planes_of_size
from lookalike.descriptors.base import (
    Description,
    Descriptor,
    Fields,
    Metric,
    Pixels,
    Records,
    integers,
)
from lookalike.descriptors.standard._htd_tables import HIGHEST, LOWEST, NORMS, WEIGHTS
from lookalike.kernels import helper, kernel
from lookalike.nearest.embedding import Embedding

Floats = NDArray[np.float32]

_SIDE = 128
_FOLDED = _SIDE // 2 + 1  # Offsets from the centre pixel, 0 to 64.
_FREQUENCIES = 192  # From 0 up, in steps of a third of a cycle a picture.
_ANGLES, _RADII = 180, 64
_BANDS, _ORIENTATIONS = 5, 6
_CHANNELS = _BANDS * _ORIENTATIONS
_FIELDS = (("Average", 1), ("StandardDeviation", 1), ("Energy", 30), ("EnergyDeviation", 30))
# From a code to its value, weighted and over its norm.
_SLOPES, _INTERCEPTS = (HIGHEST - LOWEST) / 255 * WEIGHTS / NORMS, LOWEST * WEIGHTS / NORMS


@dataclass(frozen=True, kw_only=True)
class TextureMetric(Metric):
    """Weighted L1 on the values over their norms; optionally the least over six turns."""

    rotation_invariant: bool = option(False)

    def vectors(self, descriptor: HomogeneousTexture, records: Records) -> Vectors:
        return np.ascontiguousarray(records["codes"])

    def measure(
        self, descriptor: HomogeneousTexture, query: Vectors, vectors: Vectors, rows: Rows
    ) -> Distances:
        slopes, intercepts = _SLOPES[: len(query)], _INTERCEPTS[: len(query)]
        values = intercepts + slopes * query
        channels = values[2:].reshape(-1, _ORIENTATIONS)
        turns = np.array(
            [
                np.concatenate([values[:2], np.roll(channels, turn, axis=1).ravel()])
                for turn in range(_ORIENTATIONS if self.rotation_invariant else 1)
            ]
        )
        distances = np.empty(len(rows))
        _scan(turns, slopes, intercepts, vectors, rows, distances)
        return distances

    def embedding(self, descriptor: HomogeneousTexture) -> Embedding | None:
        slopes = _SLOPES[: descriptor.dtype.itemsize].astype(np.float32)
        return None if self.rotation_invariant else Embedding(lambda codes: codes * slopes, norm=1)

    def typical(self, descriptor: HomogeneousTexture) -> float:
        return 2.4 if descriptor.deviations else 1.2


@dataclass(frozen=True, kw_only=True)
class HomogeneousTexture(Descriptor):
    """The MPEG-7 Homogeneous Texture Descriptor, of the whole picture or of XM's corner."""

    name: ClassVar[str] = "htd"
    title: ClassVar[str] = "Homogeneous texture"
    metric_type: ClassVar[type[Metric]] = TextureMetric

    region: str = option("whole", choices=("whole", "corner"))
    deviations: bool = option(True)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype([("codes", "u1", 2 + _CHANNELS * (1 + self.deviations))])

    def extract(self, pixels: Pixels) -> bytes:
        if self.region == "corner":
            pixels = frozen(pixels[:_SIDE, :_SIDE])
        codes = np.empty(len(LOWEST), np.uint8)
        _extract(planes_of_size(pixels, _SIDE, _SIDE), *_tables(), codes)
        return codes[: self.dtype.itemsize].tobytes()

    def to_fields(self, record: Any) -> dict[str, Any]:
        average, deviation, *channels = record["codes"].tolist()
        values = (average, deviation, channels[:_CHANNELS], channels[_CHANNELS:])
        return {
            name: value for (name, _), value in zip(_FIELDS, values, strict=True) if value != []
        }

    def from_fields(self, fields: Fields) -> bytes:
        wanted = _FIELDS[: 3 + self.deviations]
        return b"".join(bytes(integers(fields, name, count, 0, 255)) for name, count in wanted)

    @classmethod
    def implied_options(cls, fields: Fields) -> dict[str, Any]:
        return {"deviations": "EnergyDeviation" in fields}

    def shared_with(self, other: Self) -> Self:
        return replace(self, deviations=self.deviations and other.deviations)

    def convert(self, value: Description) -> bytes | None:
        is_prefix = value.descriptor == replace(self, deviations=True)
        return value.data[: self.dtype.itemsize] if is_prefix else None


@cache
def _tables() -> tuple[Floats, Floats, Floats, Floats]:
    """The Fourier basis, the polar sampling points, and the radial and angular filter gains."""
    phases = 2 * np.pi * np.outer(np.arange(_FOLDED), np.arange(_FREQUENCIES)) / (3 * _SIDE)
    angles, radii = np.arange(_ANGLES), np.arange(_RADII)
    directions = np.array([np.sin(np.radians(angles)), np.abs(np.cos(np.radians(angles)))])
    half_widths = 2.0 ** np.arange(_BANDS)[:, None]
    radial = 2 ** (-2 * ((radii - (3 * half_widths - 1.5)) / half_widths) ** 2) * radii**2 / 16
    offsets = (angles + 90 - 30 * np.arange(_ORIENTATIONS)[:, None]) % 180 - 89.5
    angular = 2 ** (-2 * (offsets / 15) ** 2)
    # Gains this small change nothing, and their squares would be slow subnormal numbers.
    radial[radial < 1e-9] = angular[angular < 1e-9] = 0
    basis = np.array([np.cos(phases), np.sin(phases)])
    tables = (basis, 3 * directions, radial, angular)
    first, second, third, fourth = (table.astype(np.float32) for table in tables)
    return first, second, third, fourth


@kernel
def _extract(
    planes: Floats,
    basis: Floats,
    steps: Floats,
    radial: Floats,
    angular: Floats,
    codes: NDArray[np.uint8],
) -> None:
    """The spectrum is that of the picture's four even and odd parts, each a real transform."""
    parts = np.zeros((4, _FOLDED, _FOLDED), np.float32)
    total = squares = 0
    for y in range(_SIDE):
        for x in range(_SIDE):
            grey = int((planes[0, y, x] + planes[1, y, x] + planes[2, y, x]) / 3 + 0.001)
            total, squares = total + grey, squares + grey * grey
            dy, dx = y - _SIDE // 2, x - _SIDE // 2
            odd_in_y = -grey if dy < 0 else grey
            parts[0, abs(dy), abs(dx)] += grey
            parts[1, abs(dy), abs(dx)] += -grey if dx < 0 else grey
            parts[2, abs(dy), abs(dx)] += odd_in_y
            parts[3, abs(dy), abs(dx)] += -odd_in_y if dx < 0 else odd_in_y
    mean = total / _SIDE**2
    codes[0] = _code(mean, 0)
    codes[1] = _code(math.sqrt(max(0.0, squares / _SIDE**2 - mean * mean)), 1)

    spectra = np.zeros((4, _FREQUENCIES, _FREQUENCIES), np.float32)
    halfway = np.zeros((4, _FOLDED, _FREQUENCIES), np.float32)
    for part in range(4):
        _add_product(parts[part].T, basis[part % 2], halfway[part])
        _add_product(basis[part // 2], halfway[part], spectra[part])

    moments = np.zeros((4, _ORIENTATIONS, _RADII), np.float32)
    sums, square_sums, power = moments[0], moments[1], moments[2, 0]
    for angle in range(_ANGLES):
        _sample_ray(spectra, steps[0, angle], steps[1, angle], angle > 90, power)
        for orientation in range(_ORIENTATIONS):
            for radius in range(_RADII):
                response = power[radius] * angular[orientation, angle]
                sums[orientation, radius] += response
                square_sums[orientation, radius] += response * response

    for channel in range(_CHANNELS):
        band, orientation = channel // _ORIENTATIONS, channel % _ORIENTATIONS
        energy = squared = 0.0
        for radius in range(1, _RADII):
            gain = np.float64(radial[band, radius])
            energy += gain * sums[orientation, radius] / (_ANGLES * _RADII)
            squared += gain * gain * square_sums[orientation, radius] / (_ANGLES * _RADII)
        deviation = math.sqrt(max(0.0, squared - energy * energy))
        codes[2 + channel] = _code(math.log1p(energy), 2 + channel)
        codes[2 + _CHANNELS + channel] = _code(math.log1p(deviation), 2 + _CHANNELS + channel)


@helper
def _add_product(left: Floats, right: Floats, out: Floats) -> None:
    """Out += left.T @ right, five rows of `right` a pass. BLAS would bring threads of its own."""
    for row in range(len(out)):
        target = out[row]
        for k in range(0, _FOLDED, 5):
            a, b, c = left[k, row], left[k + 1, row], left[k + 2, row]
            d, e = left[k + 3, row], left[k + 4, row]
            for i in range(_FREQUENCIES):
                first = a * right[k, i] + b * right[k + 1, i]
                second = c * right[k + 2, i] + d * right[k + 3, i]
                target[i] += first + second + e * right[k + 4, i]


@helper
def _sample_ray(
    spectra: Floats, step_u: float, step_v: float, v_is_negative: bool, power: Floats
) -> None:
    """The squared magnitude of the bilinearly interpolated spectrum along one direction."""
    sign = np.float32(-1 if v_is_negative else 1)
    for radius in range(_RADII):
        u, v = np.float32(radius) * step_u, np.float32(radius) * step_v
        real = _bilinear(spectra[0], v, u) - sign * _bilinear(spectra[3], v, u)
        imaginary = _bilinear(spectra[1], v, u) + sign * _bilinear(spectra[2], v, u)
        power[radius] = real * real + imaginary * imaginary


@helper
def _bilinear(grid: Floats, y: np.float32, x: np.float32) -> np.float32:
    row, column, one = np.uint64(np.int32(y)), np.uint64(np.int32(x)), np.uint64(1)
    down, right = y - np.float32(np.int32(y)), x - np.float32(np.int32(x))
    upper = grid[row, column] + right * (grid[row, column + one] - grid[row, column])
    lower = grid[row + one, column] + right * (
        grid[row + one, column + one] - grid[row + one, column]
    )
    return np.float32(upper + down * (lower - upper))


@helper
def _code(value: float, position: int) -> int:
    return int(
        min(
            max(255 * (value - LOWEST[position]) / (HIGHEST[position] - LOWEST[position]), 0.0),
            255.0,
        )
    )


@kernel
def _scan(
    turns: Distances,
    slopes: Distances,
    intercepts: Distances,
    vectors: Vectors,
    rows: Rows,
    out: Distances,
) -> None:
    for position in range(len(rows)):
        codes = vectors[rows[position]]
        least = math.inf
        for turn in range(len(turns)):
            distance = 0.0
            for i in range(len(codes)):
                distance += abs(turns[turn, i] - (intercepts[i] + slopes[i] * codes[i]))
            least = min(least, distance)
        out[position] = least
