"""Open a file for decoding, within the limits, and mend what its decoder gets wrong."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, BinaryIO

from PIL import Image

from lookalike.errors import ImageError
from lookalike.images.formats import Format
from lookalike.images.limits import room_for

# Pillow remarks on odd metadata without naming the file. `catch_warnings` is not safe in threads.
warnings.filterwarnings("ignore", module=r"PIL\.|pillow_(heif|jxl)", append=True)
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


@contextmanager
def _open_jxl(stream: BinaryIO, format_: Format) -> Iterator[Image.Image]:
    from lookalike.images.jxl import read_header

    header = read_header(stream.read())
    with room_for(header.size, format_.bytes_a_pixel):
        try:
            opened: Any = Image.open(stream, formats=[format_.pillow_name])
        except BaseException as error:
            # A panic in Rust is no `Exception`, and its class cannot be imported.
            if type(error).__name__ not in ("PanicException", "RuntimeError"):
                raise
            raise ImageError("a damaged, cut-off or unsupported JXL file") from error
        # The plug-in decodes as it opens, and its own `load` fails from Pillow 13.1 on.
        image = Image.frombytes(opened.mode, opened.size, opened._data)
        image.info, image.format = opened.info, "JPEG" if opened.jpeg else opened.format
        del opened
        if header.is_premultiplied and image.mode in ("LA", "RGBA"):
            straight = Image.merge(f"{image.mode[:-1]}a", image.split()).convert(image.mode)
            image.paste(straight)
        yield image


_OPENERS = {"png": _open_png, "tiff": _open_tiff, "avif": _open_avif, "jxl": _open_jxl}
