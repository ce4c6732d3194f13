"""Order a shortlist by how strongly its neighbour graph ties each picture to the query."""

import math
from collections.abc import Sequence

import numpy as np

from lookalike.common.arrays import Distances, Vectors, frozen
from lookalike.nearest.diffusion import Graph
from lookalike.nearest.parts import Positions
from lookalike.nearest.top import Ranking, joined
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe

SHORTLIST = 1000

# A picture's own tie is 1 at the distance _CLOSE + _NEAREST * (the least distance).
_CLOSE, _NEAREST, _OWN_TIE_FALLOFF = 0.1, 0.4, 8
_LEAST_TIE, _LEAST_TIE_TO_DISLIKED = 1e-4, 1e-2
_HALFWAY_TIE = 0.25  # A picture at the shortlist's rim, tied this strongly, ends halfway in.

type Examples = Sequence[Sequence[Probe]]
"""For each of some pictures, a probe for each of the method's terms."""


def scan_count(count: int | None) -> int | None:
    """How many pictures the scan has to find."""
    return count and max(count, SHORTLIST)


def reranked(
    collection: Searchable,
    scanned: Ranking,
    count: int | None,
    *,
    liked: Examples,
    disliked: Examples,
    judged: Sequence[int],
    typical: float,
) -> Ranking:
    """The shortlist in its new order, within its old distances, and then whatever lay beyond it."""
    positions, distances = scanned.first(SHORTLIST)
    if not len(positions):
        return scanned
    centre = min(0, distances[0])  # Disliked pictures can make a distance negative.
    rim, shares = distances[-1] - centre, np.zeros(len(positions))
    # An example that is in the shortlist would be in the graph twice.
    if (is_new := ~np.isin(positions, judged)).any():
        scores = _scores(collection, positions[is_new], liked, disliked, typical)
        shares[is_new] = rim * scores / (scores + rim / typical / _HALFWAY_TIE)
    head = collection.in_order(Ranking(positions, centre + shares), count)
    tail = Ranking(scanned.positions[SHORTLIST:], scanned.distances[SHORTLIST:])
    return joined(head, tail).first(count)


def _scores(
    collection: Searchable,
    positions: Positions,
    liked: Examples,
    disliked: Examples,
    typical: float,
) -> Distances:
    """Each picture's distance over its tie to the liked pictures."""
    columns = [frozen(collection.vectors_at(positions, probe.term)) for probe in liked[0]]
    examples, rows = [*liked, *disliked], frozen(np.arange(len(positions)))
    gaps = np.array(
        [
            [
                probe.measure(vectors, rows) * (probe.factor / typical)
                for probe, vectors in zip(probes, columns, strict=True)
            ]
            for probes in examples
        ]
    )
    graph = Graph.of(_points(examples, columns, gaps[0]))

    def remoteness(sources: range, least_tie: float) -> Distances:
        each = gaps[sources].sum(axis=1) + 1e-12
        distances: Distances = np.mean(each**-2, axis=0) ** -0.5  # Near to any one is near.
        # What is close keeps a tie of its own, even where the graph has no path to it.
        close = _CLOSE + _NEAREST * distances.min()
        own_tie = (close / distances) ** _OWN_TIE_FALLOFF
        distances /= graph.ties(sources)[len(examples) :] + own_tie + least_tie
        return distances

    scores = remoteness(range(len(liked)), _LEAST_TIE)
    if disliked:
        ratio = scores / remoteness(range(len(liked), len(examples)), _LEAST_TIE_TO_DISLIKED)
        scores *= (1 + 3 * ratio) ** 2
    return scores


def _points(examples: Examples, columns: Sequence[Vectors], gaps: Distances) -> Vectors:
    """The examples and then the shortlist, in one Euclidean space."""
    spaces: list[Vectors] = [
        probes[0].term.metric.graph_points(
            probes[0].term.descriptor, np.vstack([*(probe.query for probe in probes), vectors])
        )
        for probes, vectors in zip(zip(*examples, strict=True), columns, strict=True)
    ]
    if len(spaces) == 1:
        return spaces[0]
    # Each term gets the share of the squared distance that it has of the method's own.
    scaled = []
    for space, own_gaps in zip(spaces, gaps, strict=True):
        offsets = np.subtract(space, space[0], dtype=np.float32)
        spread = np.einsum("ij,ij->", offsets, offsets) / len(offsets)
        offsets *= math.sqrt(own_gaps.mean() / max(spread, 1e-30))
        scaled.append(offsets)
    return np.hstack(scaled)
