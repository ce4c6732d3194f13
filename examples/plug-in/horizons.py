"""A descriptor for Lookalike: how a picture's colour changes from its top to its foot."""

import numpy as np
from PIL import Image

import lookalike


def bands(pixels):
    """The mean colours of 16 bands, from a (rows, columns, 3) array."""
    return np.asarray(Image.fromarray(pixels).resize((1, 16), Image.Resampling.BOX)).ravel()


horizon = lookalike.vector_descriptor("horizon", bands, "l1", title="Colour by height")
