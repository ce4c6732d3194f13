"""Pictures whose colours and shares are known."""

import numpy as np
from PIL import ImageColor


def banded(**shares):
    """Upright bands of CSS colours, by percent of the width, on grey."""
    pixels, left = np.full((60, 100, 3), 128, np.uint8), 0
    for color, percent in shares.items():
        pixels[:, left : left + percent] = ImageColor.getrgb(color)
        left += percent
    return pixels
