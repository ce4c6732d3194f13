"""Decode one picture, at full size or within a bound."""

import contextlib
import errno
import io
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import BinaryIO

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from lookalike.common.fields import Metadata
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.color import embedded_profile, flattened, to_eight_bits, to_srgb
from lookalike.images.dates import date_taken
from lookalike.images.formats import HEAD_BYTES, RAW, Format, load_plugin, sniff
from lookalike.images.heic import choose_thumbnail
from lookalike.images.jpeg import for_an_eighth, with_end_marker
from lookalike.images.limits import BYTES_A_PIXEL, DECODING, MAX_PIXELS, check_size
from lookalike.images.opening import open_image
from lookalike.images.tags import tags_of

LOADER_VERSION = 2
"""Raised whenever the same file would give other pixels, so that indexes recompute."""

WORKING_SIZE = 384

SIZE_FOR_SLOW = 896
"""What a slow descriptor sees at least. Decoding is cheap beside it, and a network notices blur."""

_BARE_JPEG_BYTES, _BARE_JPEG_SIDE = 1 << 18, 1024
_METADATA_OR_SCAN = re.compile(rb"\xff[\xd8\xda\xe1-\xef]")
_OUT_OF_MEMORY = re.compile(
    "(out of|insufficient) memory|memory allocation|bad_alloc", re.IGNORECASE
)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, slots=True)
class Facts:
    """What is known of a picture besides its look. Zero and the empty text mean unknown."""

    width: int = 0
    """In pixels, at full size and upright, as is `height`."""
    height: int = 0
    format: str = ""
    taken: datetime | None = None
    metadata: Metadata = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Picture:
    """Decoded pixels: (rows, columns, 3), upright, sRGB and contiguous."""

    pixels: NDArray[np.uint8]
    facts: Facts
    opacity: NDArray[np.uint8] | None = None
    """(rows, columns), if transparent parts have been laid over white or black."""


def identify(stream: BinaryIO) -> Format:
    """The format of a file, which is left at its start."""
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    if format_ := sniff(head):
        return format_
    raise ImageError("not a picture in a format that is known" if head else "the file is empty")


def decode(
    stream: BinaryIO,
    bound: int | None = None,
    *,
    keep_alpha: bool = False,
    trusts_thumbnail: bool = True,
) -> Picture:
    """The first frame of a file, with at most `bound` pixels on its long side.

    An editor may have left a thumbnail as it was, so no verdict on a file may rest on one.
    """
    format_ = identify(stream)
    if format_.name == "tiff":
        from lookalike.images.tiff import holds_sensor_data

        format_ = RAW if holds_sensor_data(stream) else format_
    load_plugin(format_)
    try:
        if format_.name == "jpeg":
            try:
                return _decode_bare_jpeg(stream, bound) or _decode_jpeg(stream, bound)
            except OSError:
                if mended := with_end_marker(stream):
                    return _decode_jpeg(mended, bound)
                raise
        if format_ is RAW:
            return _decode_raw(stream, bound)
        with open_image(stream, format_) as image:
            if format_.name == "heic" and bound and trusts_thumbnail:
                full_size = image.size
                choose_thumbnail(image, bound)
                if image.size != full_size:
                    return _finish(image, image, full_size, bound, format_.name)
            return from_pillow(image, bound, format_.name, keep_alpha=keep_alpha)
    except LookalikeError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(f"more than the limit of {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise ImageError(f"a damaged or unsupported {format_.name.upper()} file") from error
    except Exception as error:  # Decoders report damage with errors of every kind.
        detail = " ".join(str(error).split()) or type(error).__name__
        if _OUT_OF_MEMORY.search(detail):
            raise MemoryError from error
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # The disk is at fault, not the file.
        raise ImageError(f"a damaged or cut-off {format_.name.upper()} file ({detail})") from error


def from_pillow(
    image: Image.Image, bound: int | None, format_name: str = "", *, keep_alpha: bool = False
) -> Picture:
    """An opened image as a picture."""
    image.load()  # Some plug-ins turn the picture as they load it, and then drop the tag.
    return _finish(image, image, image.size, bound, format_name, keep_alpha)


def fitted(size: tuple[int, int], bound: int | None) -> tuple[int, int]:
    """The size, shrunk if need be to `bound` on its long side."""
    if bound is None or max(size) <= bound:
        return size
    width, height = (max(1, round(side * bound / max(size))) for side in size)
    return width, height


def _decode_bare_jpeg(stream: BinaryIO, bound: int | None) -> Picture | None:
    """A small JPEG without metadata, whose header Pillow would parse with the GIL held."""
    data = stream.read(_BARE_JPEG_BYTES)
    marker = _METADATA_OR_SCAN.search(data, 2)
    if len(data) < _BARE_JPEG_BYTES and marker and marker[0] == b"\xff\xda":
        with contextlib.suppress(ValueError, KeyError):
            height, width, colorspace, _ = simplejpeg.decode_jpeg_header(data)
            if colorspace == "YCbCr" and max(width, height) <= min(
                bound or MAX_PIXELS, _BARE_JPEG_SIDE
            ):
                return Picture(simplejpeg.decode_jpeg(data), Facts(width, height, "jpeg"))
    return None


def _decode_raw(stream: BinaryIO, bound: int | None) -> Picture:
    from lookalike.images.raw import open_raw

    with open_raw(stream, bound) as shot:
        facts = Facts(*shot.size, "raw", shot.taken, shot.metadata)
        return Picture(from_pillow(shot.image, bound).pixels, facts)


def _decode_jpeg(stream: BinaryIO, bound: int | None) -> Picture:
    """Let the decoder scale by up to 8. simplejpeg gives Pillow's pixels, a third faster."""
    header = Image.open(stream, formats=["JPEG"])
    full_size = header.size
    check_size(*full_size)
    header.draft(None, fitted(full_size, bound))
    cost = header.width * header.height * BYTES_A_PIXEL
    if header.info.get("progressive"):  # All coefficients are held, whatever the scale.
        cost += full_size[0] * full_size[1] * 2 * len(header.getbands())
    with DECODING.reserve(cost):
        stream.seek(0)
        if header.mode != "RGB" or not isinstance(stream, io.BytesIO):  # A long file is streamed.
            return _finish(header, header, full_size, bound, "jpeg")
        data = stream.read()
        try:
            if header.info.get("progressive") and header.size == _eighth(full_size):
                data = for_an_eighth(data)
            pixels = simplejpeg.decode_jpeg(data, min_width=header.width, min_height=header.height)
        except ValueError:  # It refuses harmless oddities too. Pillow refuses only real damage.
            return _finish(header, header, full_size, bound, "jpeg")
        if pixels.shape[1::-1] != header.size:  # Tiny sides match more than one scale.
            return _finish(header, header, full_size, bound, "jpeg")
        is_ready = fitted(full_size, bound) == header.size and not header.info.get("icc_profile")
        if is_ready and _orientation(header) not in _TURNS:
            return Picture(pixels, Facts(*full_size, "jpeg", date_taken(header), tags_of(header)))
        return _finish(Image.fromarray(pixels), header, full_size, bound, "jpeg")


def _eighth(size: tuple[int, int]) -> tuple[int, int]:
    return -(-size[0] // 8), -(-size[1] // 8)


def _finish(
    image: Image.Image,
    header: Image.Image,
    full_size: tuple[int, int],
    bound: int | None,
    format_name: str,
    keep_alpha: bool = False,
) -> Picture:
    """Turn, shrink and convert `image` as the metadata of `header` asks."""
    orientation, taken = _orientation(header), date_taken(header)
    profile = embedded_profile(header)
    image, opacity = to_eight_bits(image), None
    if image.mode in ("LA", "RGBA", "LAB"):  # Before shrinking, which would mix hidden pixels in.
        image, profile = to_srgb(image, profile), None
        if image.mode == "RGBA" and not keep_alpha:
            image, opacity = flattened(image), image.getchannel("A")
    full_size = (full_size[1], full_size[0]) if 5 <= orientation <= 8 else full_size

    def placed(layer: Image.Image) -> Image.Image:
        layer = layer.transpose(_TURNS[orientation]) if orientation in _TURNS else layer
        if (size := fitted(full_size, bound)) != layer.size:
            is_thumbnail = size > layer.size
            kind = Image.Resampling.LANCZOS if is_thumbnail else Image.Resampling.HAMMING
            return layer.resize(size, kind, reducing_gap=2.0)
        return layer

    return Picture(
        np.asarray(to_srgb(placed(image), profile)),
        Facts(*full_size, format_name, taken, tags_of(header)),
        np.asarray(placed(opacity)) if opacity and opacity.getextrema()[0] != 255 else None,
    )


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Like a viewer, we pass over broken tags.
        return 1
