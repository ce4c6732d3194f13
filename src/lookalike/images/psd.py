"""What Pillow gets wrong in the merged picture of a Photoshop file."""

from typing import Any, BinaryIO

from PIL import Image, ImageChops

_CHANNEL_COUNT = slice(12, 14)
_INFO_OF_RESOURCE = {1058: "exif", 1060: "xmp"}
_ROUNDING = 2


def merged_picture(opened: Any, stream: BinaryIO) -> Image.Image:
    """A file that Pillow has opened and not yet loaded, with its metadata and its true alpha."""
    stream.seek(0)
    channels = int.from_bytes(stream.read(_CHANNEL_COUNT.stop)[_CHANNEL_COUNT])
    # The table of row lengths also covers the channels that Pillow leaves out.
    shift = 2 * opened.height * (channels - len(opened.tile))
    opened.tile = [
        tile._replace(offset=tile.offset + shift) if tile.codec_name == "packbits" else tile
        for tile in opened.tile
    ]
    image: Image.Image = _without_matte(opened) if opened.mode == "RGBA" else opened
    image.info = opened.info | {
        _INFO_OF_RESOURCE[number]: body
        for number, _, body in opened.resources
        if number in _INFO_OF_RESOURCE
    }
    return image


def _without_matte(image: Image.Image) -> Image.Image:
    """The colours are stored over white. Where they are not, the channel is a saved selection."""
    *colors, alpha = image.split()
    inks = [ImageChops.invert(color) for color in colors]
    if any(any(ImageChops.subtract(ink, alpha).histogram()[_ROUNDING + 1 :]) for ink in inks):
        return Image.merge("RGB", colors)
    *inks, _ = Image.merge("RGBa", [*inks, alpha]).convert("RGBA").split()
    return Image.merge("RGBA", [*map(ImageChops.invert, inks), alpha])
