"""Pictures for browsers. Each is decoded and encoded anew, which leaves all metadata behind."""

import io

from fastapi import HTTPException
from PIL import Image

from lookalike.descriptors.base import Pixels
from lookalike.errors import ImageError
from lookalike.images.reading import read_hashed, read_picture
from lookalike.index import Index
from lookalike.store.entry import Entry
from lookalike.web.uploads import Upload


def pixels_of(index: Index, picture: Entry | Upload, side: int) -> Pixels:
    """A picture within a size. A file has to hold what was indexed, and not what replaced it."""
    if isinstance(picture, Upload):
        return read_picture(picture.data, side).pixels
    if not picture.is_file:
        if thumbnail := index.thumbnail(picture):
            return read_picture(thumbnail, side).pixels
        raise HTTPException(404, f"{picture.path} was indexed without a file")
    try:
        decoded, digest = read_hashed(picture.path, side)
    except ImageError as error:
        raise HTTPException(410, str(error)) from None
    if digest != picture.content_hash:
        raise HTTPException(410, f"{picture.path} has changed: refresh its folder")
    return decoded.pixels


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
