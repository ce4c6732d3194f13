"""The header of a JPEG XL file (ISO/IEC 18181), which its decoder shows too late or not at all."""

from typing import NamedTuple

from lookalike.images.boxes import boxes

BARE_SIGNATURE = b"\xff\x0a"
"""The start of a code stream that has no container."""

_HEADER_BYTES = 256
_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))

# A number is a 2-bit choice among four forms. Each is an offset, and a count of bits to add to it.
_Forms = tuple[tuple[int, int], ...]
_SIDE = (1, 9), (1, 13), (1, 18), (1, 30)
_SMALL_COUNT = (0, 0), (1, 0), (2, 4), (1, 12)
_CHANNEL_TYPE = (0, 0), (1, 0), (2, 4), (18, 6)
_SAMPLE_BITS = (8, 0), (10, 0), (12, 0), (1, 6)
_SHIFT = (0, 0), (3, 0), (4, 0), (1, 3)
_NAME_LENGTH = (0, 0), (0, 4), (16, 5), (48, 10)


class Header(NamedTuple):
    """What has to be known besides the pixels."""

    size: tuple[int, int]
    is_premultiplied: bool


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def number(self, forms: _Forms) -> int:
        offset, count = forms[self.take(2)]
        return offset + self.take(count)


def read_header(data: bytes) -> Header:
    """The header of a bare code stream, or of one in a container."""
    start = 0
    if not data.startswith(BARE_SIGNATURE):
        offsets = {b"jxlc": 0, b"jxlp": 4}
        start = next(
            (body + offsets[kind] for kind, body, _ in boxes(data) if kind in offsets), len(data)
        )
    bits = _Bits(data[start + 2 : start + _HEADER_BYTES])
    return Header(_size(bits), _is_premultiplied(bits))


def _size(bits: _Bits) -> tuple[int, int]:
    def side() -> int:
        return 8 * (1 + bits.take(5)) if is_small else bits.number(_SIDE)

    is_small = bits.take(1)
    height = side()
    ratio = _RATIOS[bits.take(3)]
    return height * ratio[0] // ratio[1] if ratio else side(), height


def _is_premultiplied(bits: _Bits) -> bool:
    """Whether the first extra channel is associated alpha. Taken as no for an animation."""
    if bits.take(1):  # Everything has its default.
        return False
    if bits.take(1) and bits.take(6) >> 3:  # After the orientation: a preview, frames or the like.
        return False
    _skip_depth(bits)
    bits.take(1)
    if not bits.number(_SMALL_COUNT) or bits.take(1) or bits.number(_CHANNEL_TYPE):
        return False
    _skip_depth(bits)
    bits.number(_SHIFT)
    bits.take(8 * bits.number(_NAME_LENGTH))
    return bool(bits.take(1))


def _skip_depth(bits: _Bits) -> None:
    is_float = bits.take(1)
    bits.number(_SAMPLE_BITS)
    bits.take(4 * is_float)
