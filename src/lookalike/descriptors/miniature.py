"""Miniature: the picture in a few hundred bytes, without its frame. Copies are found by it.

Two boxes are found. The *scene* is the picture without any added frame, and the *subject* is the
scene without its plain margins. A frame that merges with the background hides the first, and a
caption in a margin moves the second, but hardly any edit spoils both.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors, frozen
from lookalike.descriptors._l1 import L1Metric
from lookalike.descriptors._resample import planes_of_size
from lookalike.descriptors.base import Descriptor, Fields, Metric, Pixels, Records, integers
from lookalike.errors import FormatError
from lookalike.kernels import helper, kernel

SUBJECT_CELLS, SCENE_CELLS, COLOR_CELLS = 24, 9, 3
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

DTYPE = np.dtype(
    [
        ("size", "<u2", 2),  # Rows and columns of the pixels that were described.
        ("scene_box", "<u2", 4),  # Top, bottom, left and right, in those pixels.
        ("subject_box", "<u2", 4),
        ("levels", "u1", 2),  # The greys that 0 and 255 stand for in `subject`.
        ("flat", "u1"),  # Of 255: the subject's pixels that equal their neighbours,
        ("sharp", "u1"),  # and those that differ much. Both are many in text and graphics.
        ("subject", "u1", (SUBJECT_CELLS, SUBJECT_CELLS)),
        ("scene", "u1", (SCENE_CELLS, SCENE_CELLS)),
        ("color", "u1", (2, COLOR_CELLS, COLOR_CELLS)),  # Halves of R - Y and B - Y, plus 128.
    ]
)

Box = list[int]

_FINE = 2 * SUBJECT_CELLS
_LARGEST_SIDE = 65_535
_LEAST_SIDE = 16
_PLAIN = 9.0
"""The variance of the greys in a plain line, at most."""
_UNLIKE = 8
_RINGING = 8
"""How far a JPEG's ripples reach from an edge."""
_MOST_FRAMES = 3


def cosines(count: int, cells: int) -> NDArray[np.float64]:
    """The first rows of the orthonormal DCT."""
    rows = np.cos(np.pi * np.outer(np.arange(count), np.arange(cells) + 0.5) / cells)
    unit: NDArray[np.float64] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return unit


def _low_pass(cells: int) -> NDArray[np.float32]:
    """Scales down without the aliasing of plain means, which would differ from crop to crop."""
    matrix: NDArray[np.float64] = (
        cosines(cells, cells).T @ cosines(cells, _FINE) * np.sqrt(cells / _FINE)
    )
    return matrix.astype(np.float32)


_TO_SUBJECT, _TO_SCENE, _TO_COLOR = map(_low_pass, (SUBJECT_CELLS, SCENE_CELLS, COLOR_CELLS))
_TO_LUMA_AND_COLOR = np.array([LUMA, *((np.eye(3)[[0, 2]] - LUMA) / 2)], np.float32)


@dataclass(frozen=True, kw_only=True)
class MiniatureMetric(L1Metric):
    """The mean difference in grey between the scenes' 9x9 cells."""

    def vectors(self, descriptor: Descriptor, records: Records) -> Vectors:
        return np.ascontiguousarray(records["scene"]).reshape(len(records), SCENE_CELLS**2)

    def unit(self) -> float:
        return 1 / SCENE_CELLS**2

    def typical(self, descriptor: Descriptor) -> float:
        return 62.0


@dataclass(frozen=True, kw_only=True)
class Miniature(Descriptor):
    """Small grey pictures of the subject and the scene, with the places that they came from."""

    name: ClassVar[str] = "miniature"
    metric_type: ClassVar[type[Metric]] = MiniatureMetric
    brings: ClassVar[tuple[str, ...]] = ("landmarks",)

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPE

    def extract(self, pixels: Pixels) -> bytes:
        if (step := -(-max(pixels.shape) // _LARGEST_SIDE)) > 1:
            pixels = frozen(pixels[::step, ::step])
        scene_box, subject_box = _boxes(pixels)
        subject = _planes(pixels, subject_box)
        scene = subject if scene_box == subject_box else _planes(pixels, scene_box)
        grey = _TO_SUBJECT @ subject[0] @ _TO_SUBJECT.T
        darkest, lightest = max(0, int(grey.min())), min(255, int(grey.max()) + 1)
        cells = np.concatenate(
            [
                (grey - darkest) * (255 / max(1, lightest - darkest)),
                _TO_SCENE @ scene[0] @ _TO_SCENE.T,
                _TO_COLOR @ subject[1:] @ _TO_COLOR.T + 128,
            ],
            axis=None,
        )
        texture = _texture(pixels.reshape(-1), pixels.shape[1], *subject_box)
        data: bytes = (
            np.array([*pixels.shape[:2], *scene_box, *subject_box], "<u2").tobytes()
            + bytes([darkest, lightest, *texture])
            + np.minimum(np.maximum(cells + 0.5, 0), 255).astype(np.uint8).tobytes()
        )
        return data

    def to_fields(self, record: Any) -> dict[str, Any]:
        return {_field(name): record[name].ravel().tolist() for name in DTYPE.names or ()}

    def from_fields(self, fields: Fields) -> bytes:
        record = np.zeros(1, DTYPE)
        for name in DTYPE.names or ():
            part = record[name]
            part.flat[:] = integers(fields, _field(name), part.size, 0, np.iinfo(part.dtype).max)
        for name in ("scene_box", "subject_box"):
            starts, stops = record[name].reshape(2, 2).T
            if (starts >= stops).any() or (stops > record["size"]).any():
                raise FormatError(f"{_field(name)} is empty, or lies outside the picture")
        return record.tobytes()


def _field(name: str) -> str:
    return name.title().replace("_", "")


def _planes(pixels: Pixels, box: Box) -> NDArray[np.float32]:
    top, bottom, left, right = box
    planes = planes_of_size(frozen(pixels[top:bottom, left:right]), _FINE, _FINE)
    return (_TO_LUMA_AND_COLOR @ planes.reshape(3, -1)).reshape(planes.shape)


def _boxes(pixels: Pixels) -> tuple[Box, Box]:
    """The scene and the subject."""
    samples, width = pixels.reshape(-1), pixels.shape[1]
    scene = [0, len(pixels), 0, width]
    for _ in range(_MOST_FRAMES):
        box = np.array(scene)
        if _peel(samples, width, box, True) < 2 or not _is_roomy(box.tolist()):
            break
        scene = box.tolist()
    box, subject = np.array(scene), None
    while subject != box.tolist():
        subject = box.tolist()
        _peel(samples, width, box, False)
    return scene, subject if subject and _is_roomy(subject) else scene


def _is_roomy(box: Box) -> bool:
    return min(box[1] - box[0], box[3] - box[2]) >= _LEAST_SIDE


@helper
def _grey(samples: NDArray[np.uint8], pixel: int) -> int:
    at = np.uint64(3 * pixel)
    red, green, blue = samples[at], samples[at + np.uint64(1)], samples[at + np.uint64(2)]
    return (77 * np.int64(red) + 150 * np.int64(green) + 29 * np.int64(blue)) >> 8  # type: ignore[return-value]


@kernel
def _line(
    samples: NDArray[np.uint8], first: int, step: int, count: int, grey: float
) -> tuple[float, float, float]:
    """A row's or column's mean, its variance, and the share of it that is unlike a grey."""
    total = squares = unlike = 0
    for i in range(count):
        value = _grey(samples, first + i * step)
        total += value
        squares += value * value
        unlike += abs(value - grey) > _UNLIKE
    mean = total / count
    return mean, squares / count - mean * mean, unlike / count


@kernel
def _peel(samples: NDArray[np.uint8], width: int, box: NDArray[np.int64], one_grey: bool) -> int:
    """Take the plain lines off each side of a box. Returns how many sides then start abruptly."""
    abrupt = 0
    for side in range(4):
        inward, ends = 1 - 2 * (side & 1), side & 2
        across, along = (1, width) if ends else (width, 1)
        count, room = box[3 - ends] - box[2 - ends], box[ends + 1] - box[ends]
        first = (box[side] - (side & 1)) * across + box[2 - ends] * along
        peeled, rough, grey, worst = 0, 0, 0.0, _PLAIN
        for depth in range(room if count else 0):
            mean, spread, unlike = _line(
                samples, first + inward * depth * across, along, count, grey
            )
            grey = grey if depth else mean
            spread += one_grey * (mean - grey) ** 2
            if not rough and spread <= _PLAIN:
                peeled = depth + 1
                continue
            if not peeled or rough > _RINGING:
                break
            # The first line of a framed picture stands out from the ripples before it.
            if unlike > 0.4 and spread > 5 * worst:
                peeled, abrupt = depth, abrupt + 1
                break
            rough, worst = rough + 1, max(worst, spread / (1 if rough else 4))
        box[side] += inward * peeled
    return abrupt


@kernel
def _texture(
    samples: NDArray[np.uint8], width: int, top: int, bottom: int, left: int, right: int
) -> tuple[int, int]:
    """Of 255, the shares of flat and of sharp places in a box."""
    flat = sharp = 0
    count = 1
    for row in range(top, bottom - 1, 3):
        for column in range(left, right - 1, 3):
            pixel = row * width + column
            grey = _grey(samples, pixel)
            change = max(
                abs(grey - _grey(samples, pixel + 1)), abs(grey - _grey(samples, pixel + width))
            )
            flat += change <= 1
            sharp += change > 24
            count += 1
    return 255 * flat // count, 255 * sharp // count
