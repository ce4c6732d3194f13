"""The figure of the threshold methods."""

import io
from collections.abc import Iterable

import numpy as np
from PIL import Image

from lookalike.descriptors.standard.cld import ColorLayout
from lookalike.descriptors.standard.ehd import EdgeHistogram, match_weights
from lookalike.figures._pixels import working_pixels
from lookalike.images.reading import ImageSource


def thresholds(
    query: ImageSource,
    images: Iterable[ImageSource],
    *,
    color_tolerance: float,
    edge_tolerance: float,
) -> Image.Image:
    """Each picture's MR and MW against the query's CTh and ETh, with the accepted ones marked."""
    from matplotlib.figure import Figure

    centre = np.array(_summaries(query))
    points = np.array([_summaries(image) for image in images]).reshape(-1, 2)
    accepted = (abs(points - centre) <= (color_tolerance, edge_tolerance)).all(axis=1)

    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(centre[0] - color_tolerance, centre[0] + color_tolerance, alpha=0.1)
    axes.axhspan(centre[1] - edge_tolerance, centre[1] + edge_tolerance, alpha=0.1)
    for name, chosen, color in (("rejected", ~accepted, "#999999"), ("accepted", accepted, "C0")):
        ratios, weights = points[chosen].T
        axes.scatter(ratios, weights, s=14, color=color, label=f"{chosen.sum():,} {name}")
    axes.scatter(centre[0], centre[1], s=90, color="C1", marker="*", label="CTh and ETh")
    axes.set(xlabel="Match ratio MR", ylabel="Match weight MW")
    axes.legend()
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return Image.open(stream).convert("RGB")


def _summaries(image: ImageSource) -> tuple[float, float]:
    pixels = working_pixels(image)
    ratio = ColorLayout().describe(pixels).records["match_ratio"][0]
    return float(ratio), float(match_weights(EdgeHistogram().describe(pixels).records)[0])
