"""What a file holds besides its first picture: further pages or frames, and a camera's marks."""

from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from PIL import ExifTags, Image

from lookalike.images.decode import Picture, from_pillow, identify
from lookalike.images.formats import load_plugin
from lookalike.images.limits import room_for

_SEQUENCES = ("gif", "png", "webp", "avif", "tiff")
"""Further pictures in other formats are depth maps, layers, or other sizes of the first."""
_REDUCED = 1
"""The bit of a TIFF page's `NewSubfileType` that marks a thumbnail."""


class Contents(NamedTuple):
    """What a file's headers tell."""

    later_frames: tuple[int, ...] = ()
    is_from_camera: bool = False
    """Whether it names the camera that took it."""
    subsecond: str = ""
    """The digits that follow the second in which it was taken."""


def contents(stream: BinaryIO) -> Contents:
    """Like a viewer, we pass over broken metadata."""
    format_, found = identify(stream), Contents()
    load_plugin(format_)
    with suppress(Exception), Image.open(stream, formats=[format_.pillow_name]) as image:
        with suppress(Exception):
            if format_.name != "png" or "exif" in image.info:  # Or else all of it is decoded.
                exif = image.getexif()
                digits = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.SubsecTimeOriginal, "")
                is_named = ExifTags.Base.Make in exif or ExifTags.Base.Model in exif
                found = Contents((), is_named, str(digits).strip("\0 ").rstrip("0"))
        if format_.name in _SEQUENCES:
            found = found._replace(later_frames=tuple(_later_frames(image)))
    return found


def read_frames(
    stream: BinaryIO, numbers: list[int], bound: int, *, keep_alpha: bool
) -> Iterator[Picture]:
    """Some of a file's later frames, by rising number. A damaged one ends them early."""
    format_ = identify(stream)
    with suppress(Exception), Image.open(stream, formats=[format_.pillow_name]) as image:
        for number in numbers:
            image.seek(number)
            with room_for(image.size, format_.bytes_a_pixel):
                picture = from_pillow(image, bound, keep_alpha=keep_alpha)
            yield picture


def _later_frames(image: Image.Image) -> Iterator[int]:
    width, height = image.size
    for number in range(1, getattr(image, "n_frames", 1)):
        if image.format == "TIFF":
            image.seek(number)
            is_marked = image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _REDUCED
            is_reduced = abs(image.height - image.width * height / width) < 2
            if is_marked or (is_reduced and image.width <= min(width / 2, 320)):
                continue
        yield number
