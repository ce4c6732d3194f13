"""The boxes that AVIF and JPEG XL files are made of, and what the AVIF decoder misses in them."""

import re
from collections.abc import Iterator

_NCLX = re.compile(rb"\0\0\0\x13colrnclx\0(.)\0(.)", re.DOTALL)


def avif_color_codes(data: bytes) -> tuple[int, int] | None:
    """The code points of the primaries and of the transfer curve."""
    match = _NCLX.search(data, *_inside(data, b"meta", 0, len(data)))
    return (ord(match[1]), ord(match[2])) if match else None


def with_one_property_map(data: bytes) -> bytes:
    """An AVIF file with its `ipma` boxes joined: early encoders wrote one for each layer.

    The length stays the same, because the file holds absolute offsets.
    """
    start, stop = _inside(data, b"meta", 0, len(data))
    properties = boxes(data, *_inside(data, b"iprp", start + 4, stop))
    maps = [(body, end) for kind, body, end in properties if kind == b"ipma"]
    versions = {data[body : body + 4] for body, _ in maps}
    if len(maps) < 2 or len(versions) > 1:
        return data
    first, last = maps[0][0] - 8, maps[-1][1]
    count = sum(int.from_bytes(data[body + 4 : body + 8]) for body, _ in maps)
    header = [(last - first).to_bytes(4), b"ipma", versions.pop(), count.to_bytes(4)]
    joined = b"".join([*header, *(data[body + 8 : end] for body, end in maps)])
    return data[:first] + joined.ljust(last - first, b"\0") + data[last:]


def _inside(data: bytes, wanted: bytes, start: int, stop: int) -> tuple[int, int]:
    found = ((body, end) for kind, body, end in boxes(data, start, stop) if kind == wanted)
    return next(found, (0, 0))


def boxes(data: bytes, start: int = 0, stop: int | None = None) -> Iterator[tuple[bytes, int, int]]:
    """Each box's type, and where its body starts and ends."""
    stop = len(data) if stop is None else min(stop, len(data))
    while (body := start + 8) <= stop:
        size = int.from_bytes(data[start : start + 4]) or stop - start
        if size == 1:
            size, body = int.from_bytes(data[body : body + 8]), body + 8
        yield data[start + 4 : start + 8], body, start + size
        start = max(start + size, body)
