"""Open a file for decoding, within the limits, and mend what its decoder gets wrong."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from PIL import Image

from lookalike.images.formats import Format
from lookalike.images.heic import check_whole
from lookalike.images.limits import room_for

# Pillow remarks on odd metadata without naming the file. `catch_warnings` is not safe in threads.
warnings.filterwarnings("ignore", module=r"PIL\.|pillow_heif", append=True)
logging.getLogger("PIL").addHandler(logging.NullHandler())


def open_image(stream: BinaryIO, format_: Format) -> AbstractContextManager[Image.Image]:
    """The first frame, with the memory for decoding it held."""
    return _OPENERS.get(format_.name, _open_plain)(stream, format_)


@contextmanager
def _open_plain(stream: BinaryIO, format_: Format) -> Iterator[Image.Image]:
    with (
        Image.open(stream, formats=[format_.pillow_name]) as image,
        room_for(image.size, format_.bytes_a_pixel),
    ):
        yield image


@contextmanager
def _open_png(stream: BinaryIO, format_: Format) -> Iterator[Image.Image]:
    from lookalike.images.png import apply_deep_color_key, coded_profile, without_bad_side_chunks

    stream = without_bad_side_chunks(stream)
    profile = coded_profile(stream)
    with _open_plain(stream, format_) as image:
        image.info.update(profile.items())
        apply_deep_color_key(image, stream)
        yield image


def _open_tiff(stream: BinaryIO, format_: Format) -> AbstractContextManager[Image.Image]:
    from lookalike.images.tiff import open_unusual, suits_pillow

    return _open_plain(stream, format_) if suits_pillow(stream) else open_unusual(stream)


@contextmanager
def _open_avif(stream: BinaryIO, format_: Format) -> Iterator[Image.Image]:
    from lookalike.images.boxes import avif_color_codes, with_one_property_map

    data = with_one_property_map(stream.read())
    with _open_plain(io.BytesIO(data), format_) as image:
        if codes := avif_color_codes(data):  # Under the names that the HEIC decoder gives them.
            names = ("color_primaries", "transfer_characteristics")
            image.info["nclx_profile"] = dict(zip(names, codes, strict=True))
        yield image


def _open_heic(stream: BinaryIO, format_: Format) -> AbstractContextManager[Image.Image]:
    check_whole(stream)
    return _open_plain(stream, format_)


def _open_jxl(stream: BinaryIO, format_: Format) -> AbstractContextManager[Image.Image]:
    from lookalike.images.jxl import open_jxl

    return open_jxl(stream.read(), format_.bytes_a_pixel)


@contextmanager
def _open_psd(stream: BinaryIO, format_: Format) -> Iterator[Image.Image]:
    from lookalike.images.psd import merged_picture

    with _open_plain(stream, format_) as image:
        yield merged_picture(image, stream)


@contextmanager
def _open_icns(stream: BinaryIO, format_: Format) -> Iterator[Image.Image]:
    """The largest icon. Only its own header tells its true size and its transparent colour."""
    from PIL.IcnsImagePlugin import IcnsFile

    image = IcnsFile(stream).getimage()
    with room_for(image.size, format_.bytes_a_pixel):
        yield image


def _open_cursor(stream: BinaryIO, format_: Format) -> AbstractContextManager[Image.Image]:
    """A cursor is an icon by another number, and only Pillow's icon reader knows masks and PNG."""
    with suppress(OSError):
        if Image.open(stream, formats=[format_.pillow_name]).mode in ("LA", "RGBA"):
            return _open_plain(stream, format_)
    stream.seek(4)
    return _open_plain(io.BytesIO(b"\0\0\1\0" + stream.read()), replace(format_, pillow_name="ICO"))


_OPENERS = {
    "png": _open_png,
    "tiff": _open_tiff,
    "avif": _open_avif,
    "heic": _open_heic,
    "jxl": _open_jxl,
    "psd": _open_psd,
    "icns": _open_icns,
    "cur": _open_cursor,
}
