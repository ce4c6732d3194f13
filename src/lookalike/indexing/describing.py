"""Describe one picture that need not be in an index."""

from typing import Any

from lookalike.common.arrays import frozen
from lookalike.descriptors import Description, parse_descriptor
from lookalike.descriptors.swatches import Swatch, Swatches, swatches_of
from lookalike.images.decode import WORKING_SIZE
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
    parsed, picture = parse_descriptor(descriptor, **options), read_picture(image)
    return parsed.describe(frozen(picture.pixels), picture.opacity)


def colors(image: ImageSource, *, with_backdrop: bool = False) -> list[Swatch]:
    """A picture's colours with their everyday names and shares, the largest first.

    Transparent pixels are no colour. A plain backdrop is set aside, unless `with_backdrop`.
    """
    picture = read_picture(image, WORKING_SIZE)
    value = Swatches().describe(frozen(picture.pixels), picture.opacity)
    return swatches_of(value.records[0], with_backdrop=with_backdrop)
