"""The figure of the Edge Histogram."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from lookalike.descriptors import Description
from lookalike.descriptors.standard.ehd import EDGE_TYPES, EdgeHistogram, EdgeMetric
from lookalike.figures._pixels import working_pixels
from lookalike.images.reading import ImageSource

BAR_COLORS = ("#56b4e9", "#e69f00", "#2fc79b", "#e58fc0", "#f0e442")
"""One for each edge type, far enough apart for colour-blind readers."""

_SIDE, _LEAST_SIDE, _SUB_IMAGES = 768, 256, 4
_FULL_BAR = 0.565  # The largest share that the descriptor can hold.


def edge_shares(value: Description) -> NDArray[np.float64]:
    """The share of blocks with each type of edge: (4 rows, 4 columns, 5 types)."""
    metric = EdgeMetric(matching="local")
    shares: NDArray[np.float64] = metric.vector(value) * metric.unit()
    return shares.reshape(_SUB_IMAGES, _SUB_IMAGES, len(EDGE_TYPES))


def edges(image: ImageSource) -> Image.Image:
    """Each of the 4x4 sub-images under its histogram.

    The bars are vertical, horizontal, 45 degree, 135 degree and non-directional edges.
    """
    pixels = working_pixels(image)
    rows, columns, _ = pixels.shape
    width, height = (max(_LEAST_SIDE, _SIDE * n // max(rows, columns)) for n in (columns, rows))
    grey = Image.fromarray(pixels).convert("L").resize((width, height))
    figure = ImageOps.colorize(grey, "#101114", "#6a6d75")
    draw = ImageDraw.Draw(figure)
    across, down = width / _SUB_IMAGES, height / _SUB_IMAGES
    slot = across / (len(EDGE_TYPES) + 2)
    for (row, column, kind), share in np.ndenumerate(edge_shares(EdgeHistogram().describe(pixels))):
        left, bottom = column * across + (kind + 1.1) * slot, (row + 0.92) * down
        top = bottom - share / _FULL_BAR * 0.84 * down
        draw.rectangle((left, top, left + 0.8 * slot, bottom), BAR_COLORS[kind])
    for line in range(1, _SUB_IMAGES):
        draw.line((line * across, 0, line * across, height), "#9a9da5", 2)
        draw.line((0, line * down, width, line * down), "#9a9da5", 2)
    return figure
