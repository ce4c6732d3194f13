"""A JPEG's scans: whether all are there, and which of them a reduced picture needs."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import simplejpeg
from PIL import Image

from lookalike.images.limits import room_for

_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN, _QUANTISATION, _PROGRESSIVE_FRAME, _ARITHMETIC_FRAMES = 0xDA, 0xDB, 0xC2, (0xC9, 0xCA)
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_UNREAD_STEP = 5
"""In zigzag order, a coefficient that the transforms for 1x1 and 2x2 pixels pass over."""


class _Segment(NamedTuple):
    marker: int
    body: bytes
    whole: memoryview
    """From its marker to the next: with the coded data, for a scan."""


def with_end_marker(stream: BinaryIO) -> BinaryIO | None:
    """The file with a marker added, if that makes it whole."""
    stream.seek(0)
    data = stream.read() + _END
    header, segments = Image.open(io.BytesIO(data), formats=["JPEG"]), list(_segments(data))
    channels = len(header.getbands())
    if any(each.marker in _ARITHMETIC_FRAMES for each in segments):
        return None  # Its decoder makes up what is missing.
    if not _are_finished(segments, channels):
        return None
    with room_for(header.size, 2 * channels):
        try:  # Where a scan ends early, this decoder objects. Pillow would fill in grey.
            space = "CMYK" if channels == 4 else "GRAY"
            simplejpeg.decode_jpeg(data, space, min_width=1, min_height=1, strict=True)
        except ValueError, KeyError:
            return None
    return io.BytesIO(data)


def for_an_eighth(data: bytes) -> bytes:
    """A progressive JPEG without the scans that add nothing to an eighth of its size.

    There a block is one pixel, its mean. Only a channel of half the resolution gives four.
    """
    segments = list(_segments(data))
    frame = next((each.body for each in segments if each.marker == _PROGRESSIVE_FRAME), None)
    if frame is None or not _are_finished(segments, frame[5]):
        return data
    sampling = {frame[at]: divmod(frame[at + 1], 16) for at in range(6, len(frame), 3)}
    across, down = map(max, zip(*sampling.values(), strict=True))
    coarse = {name for name, (h, v) in sampling.items() if 2 * h <= across and 2 * v <= down}
    if across > 2 and down > 2:  # It may be transformed to 4x4 pixels.
        return data
    kept: list[bytes | memoryview] = [_START]
    for marker, body, whole in segments:
        if marker == _QUANTISATION:
            kept.append(_without_smoothing(whole))
        elif marker != _SCAN or body[-3] == 0 or body[1] in coarse:
            kept.append(whole)
    return b"".join([*kept, _END])


def _without_smoothing(tables: memoryview) -> bytes:
    """The decoder guesses at missing scans and blurs the means, unless an early step is zero."""
    changed, at = bytearray(tables), 4
    while at < 2 + int.from_bytes(tables[2:4]):
        width = 1 + (changed[at] >> 4)
        step = at + 1 + _UNREAD_STEP * width
        changed[step : step + width] = bytes(width)
        at += 1 + 64 * width
    return bytes(changed)


def _segments(data: bytes) -> Iterator[_Segment]:
    """Those that another marker follows, up to the end of the first picture."""
    found = _MARKER.search(data, 2)
    while found and found[0] != _END:
        start, body = found.start(), found.end() + 2
        stop = max(body, found.end() + int.from_bytes(data[found.end() : body]))
        if found := _MARKER.search(data, stop):
            whole = memoryview(data)[start : found.start()]
            yield _Segment(data[start + 1], data[body:stop], whole)


def _are_finished(segments: list[_Segment], channels: int) -> bool:
    """Whether all coefficients get their last bit. No decoder notices a cut between two scans."""
    scans = (each.body for each in segments if each.marker == _SCAN and len(each.body) > 3)
    finished = sum(scan[0] * (scan[-2] - scan[-3] + 1) for scan in scans if not scan[-1] & 15)
    return finished >= 64 * channels
