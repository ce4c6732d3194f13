"""Rough paintings as queries."""

from lookalike.descriptors.grid import Grid, GridMetric
from lookalike.images.reading import ImageSource, read_with_alpha
from lookalike.search.terms import Probe, Term

_SIDE = 256


def sketch_probe(painting: ImageSource) -> Probe:
    """What a search for this painting measures."""
    metric = GridMetric()
    return Probe(Term(Grid(), metric), metric.sketch(read_with_alpha(painting, _SIDE)), 1.0)
