"""An ICC profile for the colour codes (ITU-T H.273) that HEIC, AVIF and PNG may carry."""

import struct
from functools import cache

import numpy as np
from numpy.typing import NDArray

SRGB_PRIMARIES = 1

_LINEAR, _PQ, _HLG = 8, 16, 18
_HDR_WHITE_NITS = 203  # As in ITU-R BT.2408.
_D50 = (0.9642, 1.0, 0.8249)

# Red, green and blue in XYZ, adapted to D50.
_SRGB = (0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)
_P3 = (0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
_BT2020 = (0.6735, 0.2790, -0.0019), (0.1657, 0.6753, 0.0300), (0.1250, 0.0456, 0.7969)
_WIDE_PRIMARIES = {9: _BT2020, 11: _P3, 12: _P3}


@cache
def profile_for(primaries: int, transfer: int, *, is_full_range: bool = True) -> bytes | None:
    """None for the codes that viewers show as sRGB."""
    if is_full_range and primaries not in _WIDE_PRIMARIES and transfer not in (_LINEAR, _PQ, _HLG):
        return None
    signal = np.linspace(0, 1, 256) if is_full_range else np.interp(range(256), (16, 235), (0, 1))
    light = _light(signal, transfer)
    curve = struct.pack(">4s4xI256H", b"curv", 256, *np.rint(light * 65535).astype(int))
    tags = {b"wtpt": _xyz(_D50), b"rTRC": curve, b"gTRC": curve, b"bTRC": curve}
    colorants = map(_xyz, _WIDE_PRIMARIES.get(primaries, _SRGB))
    tags.update(zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants, strict=True))
    table, end = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        table += struct.pack(">4sII", name, end, len(body))
        end += len(body)
    header = struct.pack(
        ">I4xB3x12s12x4s28x12s48x", end, 2, b"mntrRGB XYZ ", b"acsp", _xyz(_D50)[8:]
    )
    return header + table + b"".join(tags.values())


def _xyz(color: tuple[float, float, float]) -> bytes:
    return struct.pack(">4s4x3i", b"XYZ ", *(round(part * 65536) for part in color))


def _light(signal: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    """Linear light, with 1 for diffuse white. Brighter highlights are cut off."""
    if transfer == _LINEAR:
        light = signal
    elif transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        light = ratio ** (16384 / 2610) * 10_000 / _HDR_WHITE_NITS
    elif transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2 * 1000 / _HDR_WHITE_NITS
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.minimum(light, 1)
