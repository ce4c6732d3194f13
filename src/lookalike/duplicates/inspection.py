"""A closer look at the files, for the pairs that miniatures cannot decide."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lookalike.duplicates.alignment import Aligned, Greys, align
from lookalike.duplicates.detail import mismatch, smoothed
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.rules import Strictness
from lookalike.errors import ImageError
from lookalike.images.reading import read_picture
from lookalike.store.entry import Entry

_PHOTO_CELLS, _PRINT_CELLS = 96, 640
_PHOTO_BOUND, _PRINT_BOUND = 384, 1536
_LEAST_PIXELS = 32
"""A smaller subject, such as the moon at night, shows no more than its miniature did."""
_NOISE = 1.5
_CAPTION_PENALTY = 2
"""Any pair looks better without its worst part, so the rest has to agree this much better."""
_BENEFIT = 3
"""How much the limit eases for a pair whose miniatures agree beyond doubt."""
_RICH = 0.65
_BLOCK = 10
_MOST_CACHED = 32

Source = tuple[str, tuple[float, ...]]
"""A file, and the box of its subject in shares of its sides."""


class Suspect(NamedTuple):
    """A picture: one of its entries, and its stored miniature."""

    entry: Entry
    record: Any

    @property
    def source(self) -> Source:
        """Where to read the subject."""
        return self.entry.path, tuple(self.record["subject_box"] / self.record["size"].repeat(2))

    @property
    def may_be_print(self) -> bool:
        """Whether it may hold text or line art, which a miniature is too coarse to read."""
        flat, sharp = self.record["flat"], self.record["sharp"]
        return bool(
            self.is_surely_print or (flat > 100 and sharp > 1) or (flat > 40 and sharp > 70)
        )

    @property
    def is_surely_print(self) -> bool:
        """Whether it is nearly all flat, or is an even grey from afar and sharp from near."""
        flat, sharp = self.record["flat"], self.record["sharp"]
        darkest, lightest = self.record["levels"].tolist()
        return bool((flat > 195 and sharp > 1) or (lightest - darkest < 70 and sharp > 40))


class Inspector:
    """Reads files, and keeps the last few."""

    def __init__(self, level: Strictness) -> None:
        self._level = level
        self._subject = lru_cache(_MOST_CACHED)(_read_subject)
        self._has_print = lru_cache(_MOST_CACHED)(self._shows_print)

    def are_copies(
        self, first: Suspect, second: Suspect, placement: Placements, *, is_sure: bool
    ) -> bool:
        """Whether two files agree, given where the second lies in the first.

        `is_sure` says that the miniatures agree beyond doubt, which settles it for photographs.
        """
        is_timed_apart = _are_separate_shots(first, second)
        is_sure = is_sure and not is_timed_apart
        try:
            is_print = first.is_surely_print or (
                (first.may_be_print or second.may_be_print) and self._has_print(first.source)
            )
            if is_sure and not is_print:
                return True
            bound = _PRINT_BOUND if is_print else _PHOTO_BOUND
            subjects = [self._subject(each.source, bound) for each in (first, second)]
        except ImageError:
            return False
        pixels = min(min(subject.size) for subject in subjects)
        if pixels < _LEAST_PIXELS and not is_sure:
            return False
        _, placements, views = _aligned(subjects, placement, min(_PHOTO_CELLS, pixels * 2 // 3))
        if not len(views):
            return False
        found = mismatch(views, _NOISE)
        least = found.overall[0]
        # What differs in part of two separate exposures is something that moved.
        if self._level.allows_captions and not is_timed_apart:
            least = min(least, _CAPTION_PENALTY * found.beside_caption[0])
        # In a smooth picture, much of the detail is the compression's own.
        ease = _BENEFIT if is_sure else np.clip(_RICH / found.richness[0], 1, _BENEFIT)
        if least > self._level.most_fine_mismatch * ease:
            return False
        if not is_print:
            return True
        _, _, views = _aligned(subjects, placements[0], min(_PRINT_CELLS, pixels))
        return bool(len(views)) and not _reads_differently(views[0])

    def _shows_print(self, source: Source) -> bool:
        subject = self._subject(source, _PRINT_BOUND)
        is_print, is_busy = _print_blocks(_square(subject, min(_PRINT_CELLS, *subject.size)))
        return bool(is_print.sum() > 0.03 * is_busy.sum())


def _are_separate_shots(first: Suspect, second: Suspect) -> bool:
    """Whether the camera gave two times. That is no proof, because people correct dates."""
    times = first.entry.taken, second.entry.taken
    return None not in times and times[0] != times[1]


def _read_subject(source: Source, bound: int) -> Image.Image:
    path, box = source
    image = Image.fromarray(read_picture(path, bound).pixels).convert("L")
    top, bottom, left, right = np.rint(box * np.repeat(image.size[::-1], 2)).astype(int).tolist()
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _square(subject: Image.Image, size: int) -> Greys:
    size = max(size, 2 * _BLOCK)
    return np.asarray(subject.resize((size, size), Image.Resampling.LANCZOS), np.float32)[None]


def _aligned(subjects: list[Image.Image], placement: Placements, size: int) -> Aligned:
    fixed, moving = (_square(subject, size) for subject in subjects)
    return align(fixed, moving, placement[None], [(fixed.shape[1] * 7 // 8, 0.3)])


def _reads_differently(views: Greys) -> bool:
    """Whether print has changed anywhere. On a photograph, print may be added but not replaced."""
    detail = views - smoothed(smoothed(views))
    energies = _blocks(detail * detail).mean(axis=-1)
    gain = np.sqrt((energies[0].sum() + 1) / (energies[1].sum() + 1))
    errors = _blocks(np.square(detail[0] - gain * detail[1])).mean(axis=-1)
    has_changed = errors > 0.2 * (energies[0] + gain**2 * energies[1]) + 4
    is_print, is_busy = _print_blocks(views)
    if (is_print.sum(axis=(1, 2)) > 0.3 * is_busy.sum(axis=(1, 2))).all():
        return bool(has_changed.any())
    return bool((has_changed & is_print.all(axis=0)).sum() > max(2, 0.2 * has_changed.sum()))


def _print_blocks(views: Greys) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The blocks with thin strokes on a plain ground, and those that show anything at all."""
    blocks = _blocks(views)
    ordered = np.sort(blocks, axis=-1)
    low, high, third = ordered[..., 0], ordered[..., -1], _BLOCK**2 // 3
    ground = np.minimum(ordered[..., third] - low, high - ordered[..., -third])
    squares = blocks.reshape(*low.shape, _BLOCK, _BLOCK)
    # Across a stroke the grey goes there and back; across an outline, only there.
    travel = np.maximum(
        *(np.abs(np.diff(squares, axis=axis)).sum(axis=axis).max(axis=-1) for axis in (-1, -2))
    )
    contrast = high - low
    return (contrast > 30) & (ground < 0.1 * contrast) & (travel > 1.6 * contrast), contrast > 12


def _blocks(cells: Greys) -> NDArray[np.float32]:
    """The cells in blocks: (..., rows, columns, cells of a block)."""
    windows = np.lib.stride_tricks.sliding_window_view(cells, (_BLOCK, _BLOCK), axis=(-2, -1))
    tiles = windows[..., ::_BLOCK, ::_BLOCK, :, :]
    return tiles.reshape(*tiles.shape[:-2], -1)
