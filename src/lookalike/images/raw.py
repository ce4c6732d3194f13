"""Camera RAW: the preview that the camera embedded, or else the sensor's data developed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import BinaryIO, NamedTuple

import rawpy
from PIL import ExifTags, Image, JpegImagePlugin

from lookalike.common.fields import Metadata
from lookalike.errors import ImageError
from lookalike.images.dates import date_in_info, date_taken, parse_date
from lookalike.images.limits import check_size, room_for
from lookalike.images.tags import tags_of
from lookalike.images.tiff import dates_in, is_dng

_LEAST_PREVIEW_SIDE = 384
_DEVELOPING_BYTES_A_PIXEL = 24
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


class Shot(NamedTuple):
    """A RAW file's picture, with the upright size of the sensor's."""

    image: Image.Image
    size: tuple[int, int]
    taken: datetime | None
    metadata: Metadata


@contextmanager
def open_raw(stream: BinaryIO, bound: int | None) -> Iterator[Shot]:
    """The picture may come reduced, but not to less than `bound` on its long side."""
    stream.seek(0)
    try:
        with rawpy.imread(stream) as raw:
            size, flip = (raw.sizes.width, raw.sizes.height), raw.sizes.flip
            check_size(*size)
            thumbnail = _thumbnail(raw)
            taken = _date_taken(stream, thumbnail)
            tags = tags_of(thumbnail) if thumbnail else {}
            preview = _as_preview(thumbnail, bound, min(_LEAST_PREVIEW_SIDE, max(size)))
            with room_for(preview.size) if preview else room_for(size, _DEVELOPING_BYTES_A_PIXEL):
                image = preview or _developed(raw, bound is not None and max(size) >= 2 * bound)
                # A preview may or may not repeat the camera's orientation. Neither is turned yet.
                image.getexif()[ExifTags.Base.Orientation] = _ORIENTATION_OF_FLIP[flip & 7]
                yield Shot(image, (size[1], size[0]) if flip & 4 else size, taken, tags)
    except rawpy.LibRawError as error:
        raise ImageError("a damaged RAW file, or one from a camera that is not known") from error


def _thumbnail(raw: rawpy.RawPy) -> Image.Image | None:
    try:
        data = raw.extract_thumb().data
        if isinstance(data, bytes):
            return JpegImagePlugin.JpegImageFile(io.BytesIO(data))
        return Image.fromarray(data)
    except rawpy.LibRawNonFatalError, NotImplementedError, SyntaxError:  # None, or no JPEG.
        return None


def _date_taken(stream: BinaryIO, thumbnail: Image.Image | None) -> datetime | None:
    """Not from `RawPy.other`, which unpacks the sensor's data and fails on new compressions."""
    taken = date_in_info(dates_in(stream))
    if not taken and thumbnail:
        taken = date_taken(thumbnail)
        # LibRaw gives a bare JPEG the shot's time as `DateTime`, which is all that CR3 and the
        # like show us. Only in a DNG, which editors rewrite, may that be the time of a change.
        if not taken and not is_dng(stream):
            with suppress(Exception):
                taken = parse_date(thumbnail.getexif()[ExifTags.Base.DateTime])
    return taken if taken and taken.year > 1970 else None


def _as_preview(
    image: Image.Image | None, bound: int | None, least_side: int
) -> Image.Image | None:
    if not image or max(image.size) < least_side:
        return None
    if bound:
        width, height = (max(1, side * bound // max(image.size)) for side in image.size)
        image.draft(None, (width, height))
    return image


def _developed(raw: rawpy.RawPy, at_half_size: bool) -> Image.Image:
    return Image.fromarray(raw.postprocess(use_camera_wb=True, half_size=at_half_size, user_flip=0))
