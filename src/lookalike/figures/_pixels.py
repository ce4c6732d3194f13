"""The pixels that a figure is made from."""

from lookalike.common.arrays import frozen
from lookalike.descriptors.base import Pixels
from lookalike.images.decode import WORKING_SIZE
from lookalike.images.reading import ImageSource, read_picture


def working_pixels(image: ImageSource) -> Pixels:
    """A picture as an index sees it, so that a figure shows what a search compares."""
    return frozen(read_picture(image, WORKING_SIZE).pixels)
