"""Pictures for browsers. Each is decoded and encoded anew, which leaves all metadata behind."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from fastapi import HTTPException
from PIL import Image

from lookalike.descriptors.base import Pixels
from lookalike.errors import ImageError
from lookalike.images.decode import decode
from lookalike.images.reading import open_source, read_picture
from lookalike.index import Index
from lookalike.index.door import Region, region_of
from lookalike.sources.files import content_hash
from lookalike.store.entry import Entry
from lookalike.web.uploads import Upload


def pixels_of(index: Index, picture: Entry | Upload, side: int) -> Pixels:
    """A picture within a size."""
    if isinstance(picture, Upload):
        return read_picture(picture.data, side).pixels
    if not picture.is_file and (thumbnail := index.thumbnail(picture)):
        return read_picture(thumbnail, side).pixels
    with _unchanged(picture) as stream:
        return decode(stream, side).pixels


def original_of(picture: Entry | Upload) -> bytes:
    """A picture's file."""
    if isinstance(picture, Upload):
        return picture.data
    with _unchanged(picture) as stream:
        return stream.read()


def part_of(picture: Entry | Upload, region: Region) -> Pixels:
    """What a search by a region sees."""
    data = original_of(picture)
    return region_of(data, read_picture(data, 1).facts, region)


@contextmanager
def _unchanged(entry: Entry) -> Iterator[BinaryIO]:
    """A file has to hold what was indexed, and not what replaced it."""
    if not entry.is_file:
        raise HTTPException(404, f"{entry.path} was indexed without a file")
    try:
        with open_source(entry.path) as stream:
            if content_hash(stream) != entry.content_hash:
                raise HTTPException(410, f"{entry.path} has changed: refresh its folder")
            stream.seek(0)
            yield stream
    except ImageError as error:
        raise HTTPException(410, str(error)) from None


def jpeg(pixels: Pixels, quality: int) -> bytes:
    """Pixels as a JPEG file."""
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=quality, subsampling=0)
    return stream.getvalue()


def png(figure: Image.Image) -> bytes:
    """A figure as a PNG file."""
    stream = io.BytesIO()
    figure.save(stream, "PNG", compress_level=1)
    return stream.getvalue()
