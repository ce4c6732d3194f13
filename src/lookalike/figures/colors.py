"""Figures of the colour descriptors."""

import numpy as np
from PIL import Image, ImageDraw

from lookalike.descriptors import parse_descriptor
from lookalike.descriptors.base import Pixels
from lookalike.descriptors.standard.cld import GRID
from lookalike.descriptors.standard.dominant import DominantColors
from lookalike.errors import UsageError
from lookalike.figures._pixels import working_pixels
from lookalike.images.reading import ImageSource

_BAR_SIZE = 384, 48


def reduced(image: ImageSource, descriptor: str = "frcfe") -> Image.Image:
    """The picture painted in the colours that ``frcfe`` or ``gla`` gives its pixels."""
    pixels = working_pixels(image)
    return Image.fromarray(_dominant_colors(pixels, descriptor).reduce(pixels))


def palette(image: ImageSource, descriptor: str = "frcfe") -> Image.Image:
    """A bar of the dominant colours, each as wide as its share among them."""
    value = _dominant_colors(working_pixels(image), descriptor)
    bar = Image.new("RGB", _BAR_SIZE)
    draw, left = ImageDraw.Draw(bar), 0.0
    for color, share in zip(value.colors, value.shares, strict=True):
        draw.rectangle((round(left), 0, *bar.size), color)
        left += share / sum(value.shares) * bar.width
    return bar


def layout(image: ImageSource) -> Image.Image:
    """The 8x8 mean colours that Color Layout transforms, in the picture's own shape."""
    picture = Image.fromarray(working_pixels(image))
    cells = picture.resize((GRID, GRID), Image.Resampling.BOX)
    width, height = np.maximum(picture.size, GRID).tolist()
    return cells.resize((width, height), Image.Resampling.NEAREST)


def _dominant_colors(pixels: Pixels, descriptor: str) -> DominantColors:
    value = parse_descriptor(descriptor).describe(pixels)
    if not isinstance(value, DominantColors):
        raise UsageError(f"{descriptor} has no dominant colours: use frcfe or gla")
    return value
