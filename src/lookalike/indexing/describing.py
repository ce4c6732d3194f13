"""Describe one picture, at full size."""

from typing import Any

from lookalike.common.arrays import frozen
from lookalike.descriptors import Description, parse_descriptor
from lookalike.images.reading import ImageSource, read_picture


def describe(image: ImageSource, descriptor: str, **options: Any) -> Description:
    """One descriptor's value for a picture, seen at full size as the standard asks.

    Args:
        image: A path, the bytes of a file, a Pillow image or a uint8 array.
        descriptor: A name such as ``"ehd"``, or a key such as ``"csd:bins=64"``.
        options: The descriptor's extraction options, such as ``bins=64``.

    Examples:
        >>> import numpy as np
        >>> describe(np.zeros((8, 8, 3), np.uint8), "frcfe").to_dict()["Value"]
        [{'Percentage': 31, 'Index': [0, 0, 0]}]
    """
    return parse_descriptor(descriptor, **options).describe(frozen(read_picture(image).pixels))
