"""Rough paintings as queries."""

import math

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.descriptors.grid import Grid, GridMetric
from lookalike.images.reading import ImageSource, read_with_alpha
from lookalike.search.terms import Probe, Term

_SIDE = 256
_PLAIN_GREY = 110  # About the mean of all photographs.


def sketch_probe(painting: ImageSource) -> Probe:
    """What a search for this painting measures."""
    metric = GridMetric()
    return Probe(Term(Grid(), metric), metric.sketch(read_with_alpha(painting, _SIDE)), 1.0)


def typical_of_sketch(probe: Probe) -> float:
    """Its distance from unrelated photographs. Flat, vivid paint is far from all of them."""
    plain = probe.term.metric.vectors(Grid(), np.full(1, _PLAIN_GREY, Grid().dtype))
    (from_plain,) = probe.measure(frozen(plain), frozen(np.arange(1)))
    # Two photographs each stray from the plain one, so one strays by their distance over root 2.
    return math.hypot(from_plain, probe.term.typical / math.sqrt(2))
