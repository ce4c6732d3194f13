"""JPEG XL, through the plug-in's decoder. Its Pillow class fails from Pillow 13.1 on."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import brotli
import pillow_jxl
from PIL import ExifTags, Image

from lookalike.errors import ImageError
from lookalike.images.boxes import boxes
from lookalike.images.jxl_header import BARE_SIGNATURE, read_header
from lookalike.images.limits import room_for

_MOST_METADATA_BYTES = 16 << 20
_TIFF_START = re.compile(rb"II\*\0|MM\0\*")


@contextmanager
def open_jxl(data: bytes, bytes_a_pixel: int) -> Iterator[Image.Image]:
    """The decoded picture, with the memory for it held."""
    header = read_header(data)
    with room_for(header.size, bytes_a_pixel):
        image = _decoded(data)
        if header.is_premultiplied and image.mode in ("LA", "RGBA"):
            image.paste(Image.merge(f"{image.mode[:-1]}a", image.split()).convert(image.mode))
        yield image


def _decoded(data: bytes) -> Image.Image:
    try:
        result: Any = pillow_jxl.Decoder()(data)  # Its declared type is out of date.
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if type(error).__name__ not in ("PanicException", "RuntimeError"):
            raise
        raise ImageError("a damaged, cut-off or unsupported JXL file") from error
    is_jpeg, layout, content, profile, _ = result
    image: Image.Image
    if is_jpeg:  # The file that it was made from, rebuilt with its metadata.
        image = Image.open(io.BytesIO(content), formats=["JPEG"])
    else:
        mode = "F" if layout.mode == "F;16" else layout.mode  # Half floats come widened.
        image = Image.frombytes(mode, (layout.width, layout.height), content)
        image.info.update(_metadata(data))
        with suppress(Exception):  # The decoder has turned it. Broken tags turn nothing.
            image.getexif()[ExifTags.Base.Orientation] = 1
    image.info.setdefault("icc_profile", profile)
    return image


def _metadata(data: bytes) -> Iterator[tuple[str, bytes]]:
    """EXIF and XMP, which the reference encoder compresses by default."""
    if data.startswith(BARE_SIGNATURE):
        return
    for kind, start, stop in boxes(data):
        is_compressed = kind == b"brob"
        if is_compressed:
            kind, start = data[start : start + 4], start + 4
        if kind in (b"Exif", b"xml "):
            with suppress(brotli.error):
                body = data[start:stop]
                if is_compressed:
                    unpacker = brotli.Decompressor()
                    body = unpacker.process(body, output_buffer_limit=_MOST_METADATA_BYTES)
                if kind == b"xml ":
                    yield "xmp", body
                elif tiff := _TIFF_START.search(body):  # Not all writers put its offset first.
                    yield "exif", body[tiff.start() :]
