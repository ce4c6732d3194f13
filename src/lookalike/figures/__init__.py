"""The papers' figures. Each is a Pillow image, which a notebook shows as it is."""

from lookalike.figures.colors import layout, palette, reduced
from lookalike.figures.edges import edges
from lookalike.figures.panels import overview, thumbnail
from lookalike.figures.thresholds import thresholds

__all__ = ["edges", "layout", "overview", "palette", "reduced", "thresholds", "thumbnail"]
