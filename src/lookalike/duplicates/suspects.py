"""A picture that is under comparison, and the reading of its file."""

import math
import threading
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.common.arrays import Array
from lookalike.descriptors.base import Pixels, Records
from lookalike.duplicates import geometry
from lookalike.images.decode import Facts, decode
from lookalike.images.frames import Contents, contents, read_frames
from lookalike.images.reading import open_source, read_picture
from lookalike.store.entry import Entry


class Reading(NamedTuple):
    """A picture's pixels, which may have an opacity, and what its file says."""

    pixels: Pixels
    contents: Contents


class Suspect:
    """Keeps what it has read. Any thread may use it.

    Args:
        source: A path, a file's bytes, or pixels. None if there is only the miniature.
    """

    def __init__(
        self, source: str | bytes | Pixels | None, facts: Facts, miniature: Records
    ) -> None:
        self.source, self.facts, self.miniature = source, facts, miniature
        self.boxes = geometry.boxes(miniature)
        self.size = np.array(
            [facts.width, facts.height] if facts.width else miniature["size"][::-1]
        )
        self._readings: dict[int, Reading] = {}
        self._lock = threading.Lock()

    @classmethod
    def of(cls, entry: Entry, miniature: Records) -> Suspect:
        """An indexed picture."""
        return cls(
            entry.file, Facts(entry.width, entry.height, entry.format, entry.taken), miniature
        )

    def read(self, bound: int) -> Reading:
        """Halved for as long as that leaves about `bound` pixels on the long side.

        Any other reduction would move fine detail a little to and fro, which looks like parallax.
        """
        side = int(self.size.max())
        bound = -(-side >> max(0, math.floor(math.log2(side / (0.85 * bound)))))
        with self._lock:
            if bound not in self._readings:
                self._readings = dict(sorted(self._readings.items())[:2])
                self._readings[bound] = self._read(bound)
            return self._readings[bound]

    def frames(self, numbers: list[int], bound: int) -> Iterator[Pixels]:
        """Some later pages or frames."""
        assert isinstance(self.source, str | bytes)
        with open_source(self.source) as stream:
            yield from (
                each.pixels for each in read_frames(stream, numbers, bound, keep_alpha=True)
            )

    def _read(self, bound: int) -> Reading:
        if isinstance(self.source, str | bytes):
            with open_source(self.source) as stream:
                picture = decode(stream, bound, keep_alpha=True, trusts_thumbnail=False)
                return Reading(picture.pixels, contents(stream))
        assert self.source is not None
        return Reading(read_picture(self.source, bound).pixels, Contents())


def is_see_through(pixels: Pixels) -> bool:
    """Whether any of a picture is transparent."""
    return pixels.shape[2] == 4 and bool(pixels[..., 3].min() < 128)


def opaque(first: Pixels, second: Pixels) -> tuple[Pixels, Pixels]:
    """Transparency takes the colour that the other picture has there, or else grey."""
    return _laid_over(first, second), _laid_over(second, first)


def _laid_over(pixels: Pixels, other: Pixels) -> Pixels:
    if pixels.shape[2] == 3:
        return pixels
    ground: Array = np.full(3, 128)
    if not is_see_through(other):
        clear = (
            cv2.resize(pixels[..., 3], other.shape[1::-1], interpolation=cv2.INTER_NEAREST) < 128
        )
        ground = np.median(other[clear, :3], axis=0) if clear.any() else np.full(3, 255)
    opacity = pixels[..., 3:] / np.float32(255)
    return np.rint(ground + (pixels[..., :3] - ground) * opacity).astype(np.uint8)
