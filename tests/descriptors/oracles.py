"""Each formula in plain NumPy, written for reading. Only tables come from the package."""

import math

import numpy as np

from lookalike.descriptors.standard import _htd_tables, ehd, scd
from lookalike.descriptors.standard.frcfe import PALETTE

# Dominant colours


def luv(colors):
    """CIE L*u*v* from sRGB, with the D65 white."""
    level = np.asarray(colors, float) / 255
    light = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    matrix = np.array(
        [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.072175],
         [0.0193339, 0.119192, 0.9503041]]
    )  # fmt: skip
    xyz = light @ matrix.T
    lightness = np.where(
        xyz[..., 1] > 0.008856, 116 * np.cbrt(xyz[..., 1]) - 16, 903.3 * xyz[..., 1]
    )
    chroma = xyz[..., :2] * [4, 9] / np.maximum(xyz @ [1, 15, 3], 1e-30)[..., None]
    return np.concatenate(
        [lightness[..., None], 13 * lightness[..., None] * (chroma - [0.19783982, 0.4683363])], -1
    )


def gaps(first, second):
    return np.linalg.norm(luv(first)[:, None] - luv(second)[None], axis=2)


def nearest_fixed(pixels):
    return np.square(pixels.reshape(-1, 1, 3).astype(int) - PALETTE).sum(axis=2).argmin(axis=1)


def frcfe(pixels):
    """The colours and their shares."""
    labels = nearest_fixed(pixels)
    counts = np.bincount(labels, minlength=38)
    top = [i for i in np.argsort(-counts, kind="stable")[:8] if counts[i]]
    return [tuple(PALETTE[i].tolist()) for i in top], counts[top] / len(labels)


def quadratic(first, second, td, alpha, printed=False):
    """The square of the distance."""

    def overlap(a, b):
        gap = gaps(a.colors, b.colors)
        return np.array(a.shares) @ np.where(gap <= td, 1 - gap / (alpha * td), 0) @ b.shares

    own = [np.square(v.shares).sum() if printed else overlap(v, v) for v in (first, second)]
    return sum(own) - 2 * overlap(first, second)


def coherency(pixels, colors):
    rows, columns, _ = pixels.shape
    near = (gaps(pixels.reshape(-1, 3), colors) ** 2 < 255).reshape(rows, columns, -1)
    agreeing = pairs = 0
    for y, x in np.ndindex(rows, columns):
        around = near[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        pairs += around[..., 0].size - 1
        if near[y, x].any():
            agreeing += around[..., near[y, x].argmax()].sum() - 1
    share = agreeing / pairs if pairs else 1
    return 1 if share < 0.7 else 2 + math.floor(29 * (share - 0.7) / 0.3 + 0.5)


# Color Layout


def grid_means(plane):
    for axis in (0, 1):
        plane = plane.repeat(8 if plane.shape[axis] < 8 else 1, axis)
    row, column = (8 * np.arange(side) // side for side in plane.shape)
    cell = (8 * row[:, None] + column).ravel()
    return (np.bincount(cell, plane.ravel()) / np.bincount(cell)).reshape(8, 8)


def cld(pixels):
    """The 64 codes of Y, of Cb and of Cr."""
    red, green, blue = np.moveaxis(pixels.astype(float), 2, 0)
    luma = ((0.299 * red + 0.587 * green) + 0.114 * blue) / 256
    planes = (
        219 * luma + 16.5,
        (224 * 0.564) * (blue / 256 - luma) + 128.5,
        (224 * 0.713) * (red / 256 - luma) + 128.5,
    )
    k, j = np.indices((8, 8))
    exact = np.cos((2 * j + 1) * k * np.pi / 16) * np.where(k, 0.5, 8**-0.5)
    basis = np.where(abs(exact) < 0.1, exact.round(8), exact.round(7))
    zigzag = [
        (row, diagonal - row)
        for diagonal in range(15)
        for row in range(8)[:: 1 if diagonal % 2 else -1]
        if 0 <= diagonal - row < 8
    ]
    channels = []
    for is_luma, plane in zip((True, False, False), planes, strict=True):
        spectrum = np.floor(basis @ (np.floor(grid_means(np.floor(plane))) @ basis.T) + 0.499999)
        dc, *ac = (int(spectrum[place]) for place in zigzag)
        channels.append([_dc(dc // 8, is_luma)] + [_ac(int(c / 2) if is_luma else c) for c in ac])
    return channels


def _dc(value, is_luma):
    if is_luma:
        rows = [(0, 0, 4), (64, 16, 2), (96, 32, 1), (160, 96, 2), (192, 112, 4)]
    else:
        rows = [(64, 0, 4), (96, 8, 2), (112, 16, 1), (144, 48, 2), (160, 56, 4)]
        value = min(max(value, 64), 191)
    start, base, step = max(row for row in rows if row[0] <= value)
    return (base + (value - start) // step) // (2 if is_luma else 1)


def _ac(value):
    size = abs(min(max(value, -256), 239))
    size = size if size < 64 else 32 + size // 2 if size < 128 else 64 + size // 4
    return (132 + (size if value > 0 else -size)) // 8


def cld_distance(first, second, counts, leading):
    return sum(
        math.sqrt(np.square(np.subtract(a, b))[:count] @ [*weights, *[1] * (count - 3)])
        for a, b, count, weights in zip(cld(first), cld(second), counts, leading, strict=True)
    )


# Edge Histogram

EDGE_LEVELS = ehd._LEVELS / 1e6


def edge_histogram(pixels, blocks=1100, threshold=11):
    grey = pixels.sum(axis=2) // 3
    height, width = grey.shape
    half = max(1, math.isqrt(height * width // blocks) // 2)
    down, across = height // (2 * half), width // (2 * half)
    quarters = grey[: 2 * half * down, : 2 * half * across].reshape(down, 2, half, across, 2, half)
    (p, q), (r, s) = (quarters.sum(axis=(2, 5)) / half**2).transpose(1, 3, 0, 2)
    strengths = np.abs(
        [(p + r) - (q + s), (p + q) - (r + s), 2**0.5 * (p - s), 2**0.5 * (q - r),
         2 * (((p - q) - r) + s)]
    )  # fmt: skip
    kinds = np.where(strengths.max(axis=0) >= threshold, strengths.argmax(axis=0), 5)
    y, x = 2 * half * np.indices((down, across))
    sub_image = 4 * (4 * y // height) + 4 * x // width
    shares = [[np.mean(kinds[sub_image == i] == kind) for kind in range(5)] for i in range(16)]
    midpoints = (EDGE_LEVELS[:, :-1] + EDGE_LEVELS[:, 1:]) / 2
    return (np.array(shares)[..., None] > midpoints).sum(axis=2).ravel().tolist()


def edge_distances(first, second):
    """By kind of matching, between two lists of codes."""
    a, b = (EDGE_LEVELS[range(5), np.reshape(codes, (4, 4, 5))] for codes in (first, second))
    gap = a - b
    squares = [gap[y : y + 2, x : x + 2] for y, x in ((0, 0), (0, 2), (2, 0), (2, 2), (1, 1))]
    groups = [*gap.mean(axis=0), *gap.mean(axis=1), *np.mean(squares, axis=(1, 2))]
    parts = {
        "local": np.abs(gap).sum(),
        "semi-global": np.abs(groups).sum(),
        "global": 5 * np.abs(gap.mean(axis=(0, 1))).sum(),
    }
    return parts | {"all": sum(parts.values())}


# Scalable Color and Color Structure


def _hue(pixels):
    """The greatest component, the chroma and the hue position. A grey's position is 0."""
    red, green, blue = np.moveaxis(pixels.astype(np.int32), 2, 0)
    most = np.maximum(np.maximum(red, green), blue)
    chroma = most - np.minimum(np.minimum(red, green), blue)
    positions = [(green - blue) % np.maximum(6 * chroma, 1), 2 * chroma + blue - red]
    return (
        most,
        chroma,
        np.select([most == red, most == green], positions, 4 * chroma + red - green),
    )


def hsv_bins(pixels):
    most, chroma, position = _hue(pixels)
    hue = 255 * np.where(position, position, 6 * chroma) // np.maximum(6 * chroma, 1) // 16
    return 64 * (most // 64) + 16 * (255 * chroma // np.maximum(most, 1) // 64) + hue


def scalable_color(pixels, count, discarded):
    histogram = np.bincount(hsv_bins(pixels).ravel(), minlength=256)
    amplitudes = np.floor(2047 * histogram / histogram.sum() + 0.49999)
    z = np.minimum(15, np.floor(15 * (amplitudes / 818.8) ** 0.4 + 0.5)).astype(int)
    index, spent = np.arange(256), 0
    for stride in (1, 16, 64, 2, 32, 128, 4, 8):
        spent |= stride
        low = index[index & spent == 0]
        z[low], z[low + stride] = z[low] + z[low + stride], z[low + stride] - z[low]
    group = np.select([index & bit > 0 for bit in (1, 16, 64, 2)], [4, 3, 2, 1], 0)
    limit = 2**scd._MAGNITUDE_BITS - 1
    values = (z[group.argsort(kind="stable")] - scd._OFFSETS).clip(-limit, limit)
    if discarded:
        is_kept = discarded < scd._MAGNITUDE_BITS
        values = np.where(is_kept, np.trunc(values / 2**discarded), values >= 0)
    return values[:count].tolist()


_LEAST_DIFF = np.array([0, 6, 20, 60, 110], np.int32)
_HMMD = {  # Hue levels, sum levels and first bin, for each subspace.
    256: ([1, 4, 16, 16, 16], [32, 8, 4, 4, 4], [224, 192, 128, 64, 0]),
    128: ([1, 4, 8, 8, 8], [16, 4, 4, 4, 4], [112, 96, 64, 32, 0]),
    64: ([1, 4, 4, 8, 8], [8, 4, 4, 2, 1], [56, 40, 24, 8, 0]),
    32: ([1, 4, 4, 4, 4], [8, 4, 4, 1, 1], [24, 8, 8, 4, 0]),
}


def hmmd_bins(pixels, bins=256):
    most, chroma, position = _hue(pixels)
    subspace = (np.searchsorted(_LEAST_DIFF, np.arange(256), side="right") - 1)[chroma]
    least = _LEAST_DIFF[subspace]
    hues, sums, _ = np.array(_HMMD[256], np.int32).take(subspace, axis=1)
    i = (120 * position + chroma) // np.maximum(2 * chroma, 1) % 360 * hues // 360
    j = np.minimum(sums - 1, ((2 * most - chroma + 1) // 2 - least // 2) * sums // (255 - least))
    new_hues, new_sums, first = np.array(_HMMD[bins], np.int32).take(subspace, axis=1)
    return first + i * new_hues // hues * new_sums + j * new_sums // sums


def color_structure(pixels, bins):
    height, width, _ = pixels.shape
    k = 2 ** max(0, math.floor(math.log2(height * width) / 2 - 7.5))
    samples = pixels[: height - k + 1 : k, : width - k + 1 : k]
    cells, merged = hmmd_bins(samples), hmmd_bins(samples, bins)
    windows = np.lib.stride_tricks.sliding_window_view(cells, np.minimum(cells.shape, 8))
    ordered = np.sort(windows.reshape(-1, windows[0, 0].size), axis=1)
    counts = np.bincount(ordered[np.diff(ordered, prepend=-1) > 0], minlength=256)
    totals = np.zeros(bins)
    for cell, merged_bin in set(zip(cells.flat, merged.flat, strict=True)):
        totals[merged_bin] += counts[cell]
    rows = [(0, 1e-12, 0, 1), (1e-12, 0.037, 1, 25), (0.037, 0.08, 26, 20),
            (0.08, 0.195, 46, 35), (0.195, 0.32, 81, 35), (0.32, 1, 116, 140)]  # fmt: skip
    values = []
    for share in np.minimum(totals / len(ordered), 1):
        start, stop, base, levels = max(row for row in rows if row[0] <= share)
        values.append(min(255, math.floor(base + (share - start) * (levels / (stop - start)))))
    return values


# Homogeneous Texture


def scaled_by_area(pixels, side=128):
    def weights(length):
        edges, pixel = np.linspace(0, length, side + 1)[:, None], np.arange(length)
        return np.diff((edges - pixel).clip(0, 1), axis=0) * side / length

    return weights(pixels.shape[0]) @ pixels.mean(axis=2) @ weights(pixels.shape[1]).T


def texture(grey):
    """The 62 codes of 128x128 grey levels."""
    spectrum = np.fft.fft2(np.roll(np.pad(grey, (0, 256)), (-64, -64), (0, 1)))
    angle, radius = np.arange(180)[:, None], np.arange(1, 64)
    u, v = 3 * radius * np.sin(np.radians(angle)), 3 * radius * np.cos(np.radians(angle))
    left, top = np.floor(u).astype(int), np.floor(v).astype(int)
    sampled = sum(
        spectrum[y, x] * (1 - abs(v - y)) * (1 - abs(u - x))
        for y in (top, top + 1)
        for x in (left, left + 1)
    )
    power = abs(sampled) ** 2 * radius**2 / 16
    responses = np.array(
        [
            power
            * 2 ** (-2 * ((radius - centre) / half_width) ** 2)
            * 2 ** (-2 * (((angle + 90 - 30 * turn) % 180 - 89.5) / 15) ** 2)
            for centre, half_width in ((1.5, 1), (4.5, 2), (10.5, 4), (22.5, 8), (46.5, 16))
            for turn in range(6)
        ]
    )
    mean = responses.sum(axis=(1, 2)) / 11520
    deviation = np.sqrt(np.square(responses).sum(axis=(1, 2)) / 11520 - mean**2)
    values = np.r_[grey.mean(), grey.std(), np.log1p(mean), np.log1p(deviation)]
    low, high = _htd_tables.LOWEST, _htd_tables.HIGHEST
    return np.trunc(255 * (values - low) / (high - low)).clip(0, 255)


def texture_distance(first, second):
    """Between two lists of codes."""
    weights = np.r_[0.28, 0.22, np.repeat([0.42, 1, 1, 0.08, 1, 0.32, 1, 1, 1, 1], 6)]
    step = (_htd_tables.HIGHEST - _htd_tables.LOWEST) / 255 / _htd_tables.NORMS
    return np.abs(np.subtract(first, second)) @ (weights * step)[: len(first)]
