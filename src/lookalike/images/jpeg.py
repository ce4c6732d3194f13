"""Tell a JPEG that lacks only its end marker from one that is cut off."""

import io
import re
from typing import BinaryIO

import simplejpeg
from PIL import Image

from lookalike.images.limits import room_for

_END, _SCAN = b"\xff\xd9", b"\xff\xda"
_ARITHMETIC_FRAME = re.compile(rb"\xff[\xc9\xca]\0[\x0b\x11\x14]\x08")
_SCAN_HEADER = re.compile(
    rb"\xff\xda\0(\x08\x01..|\x0a\x02.{4}|\x0c\x03.{6}|\x0e\x04.{8})(...)", re.DOTALL
)


def with_end_marker(stream: BinaryIO) -> BinaryIO | None:
    """The file with a marker added, if that makes it whole."""
    stream.seek(0)
    data = stream.read() + _END
    mended = io.BytesIO(data)
    header = Image.open(mended, formats=["JPEG"])
    first_scan = data.rfind(_SCAN, 0, mended.tell())  # Not that of a thumbnail.
    channels = len(header.getbands())
    if _ARITHMETIC_FRAME.search(data, 0, first_scan):  # Its decoder makes up what is missing.
        return None
    if _finished_coefficients(data, first_scan) < 64 * channels:
        return None
    with room_for(header.size, 2 * channels):
        try:  # Where a scan ends early, this decoder objects. Pillow would fill in grey.
            space = "CMYK" if channels == 4 else "GRAY"
            simplejpeg.decode_jpeg(data, space, min_width=1, min_height=1, strict=True)
        except ValueError, KeyError:
            return None
    mended.seek(0)
    return mended


def _finished_coefficients(data: bytes, start: int) -> int:
    """How many get their last bit. No decoder notices a cut that falls between two scans."""
    return sum(
        channels[1] * (last - first + 1)
        for channels, (first, last, bits) in _SCAN_HEADER.findall(data, start)
        if not bits & 15
    )
