"""The TIFF files that Pillow cannot read, and those that are camera RAW inside."""

import ctypes
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image, TiffImagePlugin, _imaging

from lookalike.errors import ImageError
from lookalike.images.color import scaled_to_bytes
from lookalike.images.dates import EXIF_DATES
from lookalike.images.limits import BYTES_A_PIXEL, room_for

logging.getLogger("tifffile").addHandler(logging.NullHandler())
# Pillow's libtiff prints a line for each bad row, without the file's name. Pillow raises as well.
with suppress(OSError, AttributeError):
    ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler(None)

_KIND = tifffile.PHOTOMETRIC
_COLOR_MODES = {
    _KIND.MINISWHITE: "L",
    _KIND.MINISBLACK: "L",
    _KIND.RGB: "RGB",
    _KIND.SEPARATED: "CMYK",
}
_SONY_RAW_COMPRESSION = 32767
_PLAIN_OR_DEFLATED = ("raw", "tiff_deflate", "tiff_adobe_deflate")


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


def is_dng(stream: BinaryIO) -> bool:
    """Whether a RAW file is in Adobe's format, and not in a camera maker's own."""
    with suppress(Exception), _first_page(stream) as page:
        return page.is_dng
    return False


def dates_in(stream: BinaryIO) -> dict[str, Any]:
    """The entries of an image's `info` that may hold a date, for a file that Pillow cannot open."""
    with suppress(Exception), _first_page(stream) as page:
        exif = page.tags.valueof("ExifTag") or {}
        dates = {
            name: exif.get(tag.name) or page.tags.valueof(tag.value)
            for name, tag in EXIF_DATES.items()
        }
        return dates | {"xmp": page.tags.valueof("XMP")}
    return {}


def suits_pillow(stream: BinaryIO) -> bool:
    """Pillow refuses floating-point colour, and garbles deep planes and some 32-bit samples."""
    stream.seek(0)
    try:
        image = TiffImagePlugin.TiffImageFile(stream)
    except SyntaxError:
        return False
    bits = max(image.tag_v2.get(ExifTags.Base.BitsPerSample, [1]))
    is_planar = image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2 and image.mode != "I;16"
    is_risky = bits > 16 or (bits == 16 and is_planar)
    return not (is_risky and image.info["compression"] in _PLAIN_OR_DEFLATED)


@contextmanager
def open_unusual(stream: BinaryIO) -> Iterator[Image.Image]:
    """The first page with 8-bit samples, whether it holds floats, deep alpha or extra channels."""
    with _first_page(stream) as page:
        mode = _COLOR_MODES.get(_KIND(page.photometric))
        if mode is None or page.dtype is None or page.dtype.kind not in "uif":
            raise ImageError("a kind of TIFF file that is not supported")
        depth = page.samplesperpixel * page.imagedepth * (3 * page.dtype.itemsize + 5)
        with room_for((page.imagewidth, page.imagelength), depth + BYTES_A_PIXEL):
            image = _eight_bit_image(page, mode)
            image.info["icc_profile"] = page.iccprofile
            image.info.update(dates_in(stream).items())
            exif = image.getexif()
            exif[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
            yield image


@contextmanager
def _first_page(stream: BinaryIO) -> Iterator[tifffile.TiffPage]:
    stream.seek(0)
    with tifffile.TiffFile(stream, name="picture") as file:
        if not file.pages:
            raise ImageError("a damaged or cut-off TIFF file")
        yield file.pages.first


def _samples(page: tifffile.TiffPage) -> NDArray[Any]:
    """(planes, rows, columns, samples side by side), in which the first or the last is 1."""
    is_predicted = page.predictor == tifffile.PREDICTOR.FLOATINGPOINT and not page.is_tiled
    if is_predicted:  # Photo editors' default for floats, which tifffile alone cannot undo.
        page.predictor = tifffile.PREDICTOR.NONE
    samples: NDArray[Any] = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    if not is_predicted:
        return samples
    # A row holds differences of bytes: first each sample's highest, then each one's next.
    stored = samples.astype(samples.dtype.newbyteorder(page.parent.byteorder)).view(np.uint8)
    rows = samples.shape[:2]
    summed = stored.reshape(*rows, -1, samples.shape[3]).cumsum(axis=2, dtype=np.uint8)
    in_order = np.ascontiguousarray(summed.reshape(*rows, samples.itemsize, -1).swapaxes(2, 3))
    return in_order.view(samples.dtype.newbyteorder(">")).reshape(samples.shape)


def _eight_bit_image(page: tifffile.TiffPage, mode: str) -> Image.Image:
    planes = np.moveaxis(_samples(page), -1, 0).reshape(-1, page.imagelength, page.imagewidth)
    white = np.iinfo(planes.dtype).max if planes.dtype.kind == "u" else None
    colors = scaled_to_bytes(planes[: len(mode)], white)
    if page.photometric == _KIND.MINISWHITE:
        colors = 255 - colors
    bands = list(colors)
    if mode != "CMYK" and page.extrasamples and page.extrasamples[0]:
        bands.append(scaled_to_bytes(planes[len(mode)], white))
        mode += "a" if page.extrasamples[0] == tifffile.EXTRASAMPLE.ASSOCALPHA else "A"
    image = Image.merge(mode, [Image.fromarray(band) for band in bands])
    return image.convert(mode.upper()) if mode.endswith("a") else image
