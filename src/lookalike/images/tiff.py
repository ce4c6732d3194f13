"""The TIFF files that Pillow cannot open, and those that are camera RAW inside."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import tifffile
from PIL import ExifTags, Image

from lookalike.errors import ImageError
from lookalike.images.color import scaled_to_bytes
from lookalike.images.limits import BYTES_A_PIXEL, room_for

logging.getLogger("tifffile").addHandler(logging.NullHandler())

_KIND = tifffile.PHOTOMETRIC
_COLOR_MODES = {
    _KIND.MINISWHITE: "L",
    _KIND.MINISBLACK: "L",
    _KIND.RGB: "RGB",
    _KIND.SEPARATED: "CMYK",
}
_SONY_RAW_COMPRESSION = 32767


def holds_sensor_data(stream: BinaryIO) -> bool:
    """Whether this is DNG, NEF, ARW or the like, whose first page may be a mere thumbnail."""
    try:
        with _first_page(stream) as first:
            return first.is_dng or any(
                page.keyframe.photometric in (_KIND.CFA, _KIND.LINEAR_RAW)
                or page.keyframe.compression == _SONY_RAW_COMPRESSION
                for page in (first, *(first.pages or ()))
            )
    except Exception:  # Decoding it as a TIFF will say what is wrong.
        return False


@contextmanager
def open_unusual(stream: BinaryIO) -> Iterator[Image.Image]:
    """The first page with 8-bit samples, whether it holds floats, deep alpha or extra channels."""
    with _first_page(stream) as page:
        mode = _COLOR_MODES.get(_KIND(page.photometric))
        if mode is None or page.dtype is None or page.dtype.kind not in "uif":
            raise ImageError("a kind of TIFF file that is not supported")
        depth = page.samplesperpixel * page.imagedepth * (page.dtype.itemsize + 5)
        with room_for((page.imagewidth, page.imagelength), depth + BYTES_A_PIXEL):
            image = _eight_bit_image(page, mode)
            image.info["icc_profile"] = page.iccprofile
            exif = image.getexif()
            exif[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
            yield image


@contextmanager
def _first_page(stream: BinaryIO) -> Iterator[tifffile.TiffPage]:
    stream.seek(0)
    with tifffile.TiffFile(stream, name="picture") as file:
        yield file.pages.first


def _eight_bit_image(page: tifffile.TiffPage, mode: str) -> Image.Image:
    # Samples lie either in planes of their own or side by side: one of the two axes is 1 long.
    planes = np.moveaxis(page.asarray(squeeze=False, maxworkers=1)[:, 0], -1, 0)
    planes = planes.reshape(-1, page.imagelength, page.imagewidth)
    white = None if planes.dtype.kind == "f" else np.iinfo(planes.dtype).max
    colors = scaled_to_bytes(planes[: len(mode)], white)
    if page.photometric == _KIND.MINISWHITE:
        colors = 255 - colors
    bands = list(colors)
    if mode != "CMYK" and page.extrasamples and page.extrasamples[0]:
        bands.append(scaled_to_bytes(planes[len(mode)], white))
        mode += "a" if page.extrasamples[0] == tifffile.EXTRASAMPLE.ASSOCALPHA else "A"
    image = Image.merge(mode, [Image.fromarray(band) for band in bands])
    return image.convert(mode.upper()) if mode.endswith("a") else image
