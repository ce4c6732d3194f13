"""CIE L*u*v*, the space in which dominant colours are clustered and compared."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen
from lookalike.kernels import helper, kernel

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class LuvSpace:
    """A way from RGB to L*u*v*."""

    linearise: Callable[[Floats], Floats]
    """From 0-255 to linear light."""
    to_xyz: Floats
    white: tuple[float, float]
    """The chromaticity u', v' of white."""
    bin_centres: bool
    """Whether a coarse component stands for the middle of its bin, or for its lower edge."""

    def levels(self, bits: int) -> Floats:
        """The value from 0 to 255 that each code of a component stands for."""
        step = 256 / 2**bits
        offset = max(0, (step - 1) / 2) if self.bin_centres else 0
        return np.linspace(offset, 256 + offset, 2**bits, endpoint=False)

    def convert(self, codes: NDArray[np.integer], bits: int = 8) -> NDArray[np.float32]:
        """(colours, 3) RGB codes as three planes L*, u*, v*."""
        planes = np.empty((3, len(codes)), np.float32)
        flat = frozen(codes.astype(np.uint16).reshape(-1))
        _convert(flat, _linear_light(self, bits), self.to_xyz, self.white, planes)
        return planes


def _chromaticity(x: float, y: float, z: float) -> tuple[float, float]:
    return 4 * x / (x + 15 * y + 3 * z), 9 * y / (x + 15 * y + 3 * z)


_SRGB_TO_XYZ = np.array(
    [
        [0.4124564, 0.3575761, 0.1804375],
        [0.2126729, 0.7151522, 0.0721750],
        [0.0193339, 0.1191920, 0.9503041],
    ]
)
SRGB = LuvSpace(
    lambda c: np.where(c <= 255 * 0.04045, c / 255 / 12.92, ((c / 255 + 0.055) / 1.055) ** 2.4),
    _SRGB_TO_XYZ,
    _chromaticity(*_SRGB_TO_XYZ.sum(axis=1).tolist()),
    bin_centres=True,
)
XM = LuvSpace(
    lambda c: np.where(c <= 20, 0.0008715 * c, ((c + 25.245) / 280.245) ** 2.22),
    np.array(
        [
            [0.412453, 0.357580, 0.180423],
            [0.212671, 0.715160, 0.072169],
            [0.019334, 0.119193, 0.950227],
        ]
    ),
    _chromaticity(0.982, 1, 1.183),
    bin_centres=False,
)
"""The reference software's variant, with its own gamma and white."""

GREY_BYTE = 120
"""The byte of `to_squeezed_bytes` that stands for a u* or v* of 0."""

_HALVED_CHROMA = 100
_XYZ_TO_SRGB = np.linalg.inv(_SRGB_TO_XYZ)


def to_squeezed_bytes(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """(pictures, colours, 3) sRGB as (pictures, 3 * colours): runs of L*, u* and v* in half units.

    Chroma is squeezed, the more the higher it is. Colours that people type or paint are more
    vivid than any in a photograph, and differences among vivid colours matter least.
    """
    lightness, u, v = SRGB.convert(colors.reshape(-1, 3)).reshape(3, *colors.shape[:2])
    squeeze = 2 / (1 + np.sqrt(u * u + v * v) / _HALVED_CHROMA)
    codes = np.hstack([2 * lightness, GREY_BYTE + u * squeeze, GREY_BYTE + v * squeeze])
    return np.array(codes + 0.5, np.uint8)


def to_srgb(colors: Floats) -> Floats:
    """(colours, 3) L*u*v* as sRGB from 0 to 255."""
    rgb = np.empty_like(colors)
    _to_srgb(colors, SRGB.white, rgb)
    return rgb


@cache
def _linear_light(space: LuvSpace, bits: int) -> Floats:
    return space.linearise(space.levels(bits))


@kernel
def _convert(
    codes: NDArray[np.uint16],
    linear: Floats,
    to_xyz: Floats,
    white: tuple[float, float],
    planes: NDArray[np.float32],
) -> None:
    # Table look-ups get a loop of their own, so that the arithmetic below vectorises.
    for i in range(planes.shape[1]):
        for channel in range(3):
            planes[channel, i] = linear[codes[3 * i + channel]]
    xr, xg, xb = to_xyz[0, 0], to_xyz[0, 1], to_xyz[0, 2]
    yr, yg, yb = to_xyz[1, 0], to_xyz[1, 1], to_xyz[1, 2]
    zr, zg, zb = to_xyz[2, 0], to_xyz[2, 1], to_xyz[2, 2]
    for i in range(planes.shape[1]):
        red, green, blue = planes[0, i], planes[1, i], planes[2, i]
        x = xr * red + xg * green + xb * blue
        y = yr * red + yg * green + yb * blue
        z = zr * red + zg * green + zb * blue
        lightness = 116 * _cube_root(max(y, 0.008856)) - 16
        lightness = lightness if y > 0.008856 else 903.3 * y
        scale = 1 / max(x + 15 * y + 3 * z, 1e-30)
        planes[0, i] = lightness
        planes[1, i] = 13 * lightness * (4 * x * scale - white[0])
        planes[2, i] = 13 * lightness * (9 * y * scale - white[1])


@helper
def _cube_root(value: float) -> float:
    """Halley's method from value^(5/16). Unlike the library's, it vectorises and is portable."""
    fourth_root = math.sqrt(math.sqrt(value))
    root = fourth_root * math.sqrt(math.sqrt(fourth_root))
    for _ in range(2):
        cube = root * root * root
        root *= (cube + 2 * value) / (2 * cube + value)
    return root


@kernel
def _to_srgb(colors: Floats, white: tuple[float, float], rgb: Floats) -> None:
    for i in range(len(colors)):
        lightness = max(colors[i, 0], 1e-9)
        root = (lightness + 16) / 116
        y = lightness / 903.3 if lightness < 8 else root * root * root
        u = colors[i, 1] / (13 * lightness) + white[0]
        v = max(colors[i, 2] / (13 * lightness) + white[1], 1e-3)
        x, z = y * 9 * u / (4 * v), y * (12 - 3 * u - 20 * v) / (4 * v)
        for c in range(3):
            light = _XYZ_TO_SRGB[c, 0] * x + _XYZ_TO_SRGB[c, 1] * y + _XYZ_TO_SRGB[c, 2] * z
            light = min(max(light, 0.0), 1.0)
            gamma = 12.92 * light if light <= 0.0031308 else 1.055 * light ** (1 / 2.4) - 0.055
            rgb[i, c] = 255 * gamma
