"""Which of two copies came from the other, as far as their files tell."""

from collections.abc import Iterator

import cv2
import numpy as np

from lookalike.common.arrays import Array
from lookalike.descriptors.base import Pixels
from lookalike.duplicates import geometry
from lookalike.duplicates.findings import Flaw
from lookalike.duplicates.framing import Framing
from lookalike.duplicates.suspects import Suspect
from lookalike.images.decode import WORKING_SIZE

Pair = tuple[Suspect, Suspect]

_LARGER = 1.08
_MOST_ZOOM = 1.7
_PATCH = 512
_FORMATS_OF_CAMERAS = ("raw", "heic", "jpeg")
"""Each is exported as those after it."""
_LOSSLESS = ("png", "tiff", "bmp", "psd", "qoi", "tga", "pnm", "pcx", "sgi")


def flaws_of_files(pair: Pair, framing: Framing) -> Iterator[tuple[int, Flaw]]:
    """The flaws that do not lie in what the pictures show, each with its side."""
    readings = [each.read(WORKING_SIZE) for each in pair]
    has_camera = [
        reading.contents.is_from_camera or each.facts.format == "raw"
        for each, reading in zip(pair, readings, strict=True)
    ]
    if has_camera[0] != has_camera[1]:
        yield has_camera.index(False), Flaw.NO_CAMERA
    spans = np.abs(geometry.area(geometry.placed(framing.regions))) * [e.size.prod() for e in pair]
    larger, zoom = int(spans.argmax()), float(np.sqrt(spans.max() / spans.min()))
    if zoom > _LARGER:
        is_vouched_for = has_camera[larger] and not has_camera[1 - larger]
        if is_vouched_for or not framing.is_square:
            yield 1 - larger, Flaw.SMALLER
        else:
            yield from _by_detail(pair, framing, larger, zoom)
    elif pair[0].facts.format != pair[1].facts.format:
        are_equal = np.array_equal(readings[0].pixels[..., :3], readings[1].pixels[..., :3])
        yield from _by_format([each.facts.format for each in pair], all(has_camera), are_equal)


def _by_format(formats: list[str], by_camera: bool, are_equal: bool) -> Iterator[tuple[int, Flaw]]:
    """A lossless file came first, unless it holds just what a lossy one or a camera's does."""
    is_lossless = [name in _LOSSLESS for name in formats]
    order = [(*_FORMATS_OF_CAMERAS, name).index(name) for name in formats]
    if order[0] != order[1] and (by_camera or min(order) < _FORMATS_OF_CAMERAS.index("jpeg")):
        yield int(order[1] > order[0]), Flaw.CONVERTED
    elif is_lossless[0] != is_lossless[1]:
        yield is_lossless.index(are_equal), Flaw.CONVERTED


def _by_detail(
    pair: Pair, framing: Framing, larger: int, zoom: float
) -> Iterator[tuple[int, Flaw]]:
    """An enlargement has nothing finer than its source, and has blurred the finest of that."""
    bounds = {1 - larger: 1.0, larger: min(1, _MOST_ZOOM / zoom)}
    pictures = [
        each.read(round(each.size.max() * bounds[at])).pixels for at, each in enumerate(pair)
    ]
    corners = geometry.placed(framing.regions) * [[each.shape[1::-1]] for each in pictures]
    seen = float(np.ptp(corners[larger], axis=0).max() / np.ptp(corners[1 - larger], axis=0).max())
    part = min(1, _PATCH / np.ptp(corners[1 - larger], axis=0).max())
    small = _bands(pictures[1 - larger], corners[1 - larger], part, 1)
    large = _bands(pictures[larger], corners[larger], part, seen)
    kept, beyond = (large[1] / large[0]) / (small[1] / small[0]), large[2] / large[1]
    if kept < 0.93 and beyond < (0.2 if kept < 0.55 else 0.12):
        yield larger, Flaw.ENLARGED
    else:
        yield 1 - larger, Flaw.LESS_DETAIL if zoom > 1.3 and beyond > 0.06 else Flaw.SMALLER


def _bands(pixels: Pixels, corners: Array, part: float, zoom: float) -> Array:
    """The power of a region's middle: at coarse, fine, and finer than the smaller one's scale."""
    middle, reach = corners.mean(axis=0), part * np.ptp(corners, axis=0) / 2
    (left, top), (right, bottom) = np.rint([middle - reach, middle + reach]).clip(0).astype(int)
    patch = pixels[top:bottom, left:right, 1].astype(np.float32)
    if min(patch.shape) < 16:
        return np.ones(3)
    window = np.outer(*map(np.hanning, patch.shape)) ** 0.5
    power = np.square(np.abs(np.fft.rfft2((patch - cv2.blur(patch, (31, 31))) * window)))
    down, across = np.abs(np.fft.fftfreq(len(patch))), np.fft.rfftfreq(patch.shape[1])
    scales = 2 * zoom * np.maximum.outer(down, across)
    bands = np.digitize(scales, [0.15, 0.4, 0.6, 0.92, 1.03, 1.3]).ravel()
    means = np.bincount(bands, power.ravel(), 7) / np.maximum(np.bincount(bands, minlength=7), 1)
    return means[1::2] + 1e-6
