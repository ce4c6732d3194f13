"""HEIC: a phone's file holds a thumbnail, which decodes a hundred times as fast as the picture."""

from typing import BinaryIO

from PIL import Image

from lookalike.images.boxes import boxes

_LEAST_SIDE = 320
"""An iPhone's. It serves for a fifth more, and its ranking is measured in docs/formats.md."""


def choose_thumbnail(image: Image.Image, bound: int) -> None:
    """Have an opened image load its thumbnail, if that can stand for `bound` pixels a side."""
    side = max(_LEAST_SIDE, bound * 5 // 6)
    if max(image.size) >= 2 * side and not image.has_transparency_data:
        # The plug-in refuses one of another shape, turn, crop or colour profile.
        width, height = (max(1, each * side // max(image.size) - 1) for each in image.size)
        image.draft(None, (width, height))


def check_whole(stream: BinaryIO) -> None:
    """The decoder would make up the tiles that a cut-off file lacks."""
    data = stream.read()
    stream.seek(0)
    if any(end > len(data) for kind, _, end in boxes(data) if kind == b"mdat"):
        raise EOFError("its end is missing")
