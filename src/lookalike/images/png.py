"""What Pillow is too strict about in a PNG file, and what it passes over."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image, PngImagePlugin

from lookalike.images.nclx import SRGB_PRIMARIES, profile_for

_SIGNATURE_BYTES, _HEADER_BYTES, _CHECKSUM_BYTES = 8, 8, 4


def without_bad_side_chunks(stream: BinaryIO) -> BinaryIO:
    """The file less the optional chunks that are damaged or too large, which viewers pass over."""
    reader, bad = PngImagePlugin.PngStream(stream), []
    for kind, start, length in _chunks(stream):
        if kind == b"IDAT":
            continue
        try:
            is_known = hasattr(reader, f"chunk_{kind.decode()}")
            reader.crc(kind, reader.call(kind, start, length) if is_known else stream.read(length))
        except (OSError, SyntaxError, ValueError) as error:
            if getattr(error, "errno", None):  # The disk is at fault.
                raise
            if kind[:1].islower():
                bad.append((start - _HEADER_BYTES, start + length + _CHECKSUM_BYTES))
    stream.seek(0)
    if not bad:
        return stream
    kept = []
    for start, stop in bad:
        kept.append(stream.read(start - stream.tell()))
        stream.seek(stop)
    return io.BytesIO(b"".join([*kept, stream.read()]))


def coded_profile(stream: BinaryIO) -> dict[str, bytes | None]:
    """What a `cICP` chunk changes in an image's `info`. Codes that we know outrank a profile."""
    for kind, _, length in _chunks(stream):
        if kind == b"IDAT":
            break
        if kind == b"cICP" and length == 4:
            primaries, transfer, _, is_full_range = stream.read(length)
            profile = profile_for(primaries, transfer, is_full_range=bool(is_full_range))
            if profile or primaries == SRGB_PRIMARIES:
                return {"icc_profile": profile}
    return {}


def apply_deep_color_key(image: Image.Image, stream: BinaryIO) -> None:
    """Pillow scales samples to 8 bits, but not the one colour that stands for transparent."""
    key, layout = image.info.get("transparency"), image.tile[0].args  # type: ignore[attr-defined]
    if key is not None and layout == "RGB;16B":
        is_shown = (np.asarray(image) != [part >> 8 for part in key]).any(axis=2)
        with Image.open(stream, formats=["PNG"]) as low_bytes:
            low_bytes.tile = [tile._replace(args="RGB;16L") for tile in low_bytes.tile]
            is_shown |= (np.asarray(low_bytes) != [part & 255 for part in key]).any(axis=2)
        del image.info["transparency"]
        image.putalpha(Image.fromarray(is_shown))


def _chunks(stream: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """The type, start and length of each body up to a second frame, with the stream at it."""
    reader = PngImagePlugin.ChunkStream(stream)
    stream.seek(_SIGNATURE_BYTES)
    with suppress(struct.error, SyntaxError):  # The decoder will tell if pixels are missing.
        while (chunk := reader.read())[0] not in (b"IEND", b"fdAT"):
            yield chunk
            stream.seek(chunk[1] + chunk[2] + _CHECKSUM_BYTES)
