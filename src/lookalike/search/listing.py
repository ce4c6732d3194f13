"""From a ranking of pictures to hits, each with its similarity and what that is made of."""

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances
from lookalike.nearest.top import Ranking
from lookalike.search.hits import Hit
from lookalike.search.searchable import Searchable
from lookalike.search.terms import Probe


def hits_of(
    collection: Searchable,
    ranking: Ranking,
    sides: dict[str, Probe],
    typical: float,
    is_weak: NDArray[np.bool_] | None = None,
) -> list[Hit]:
    """One hit for each entry of each ranked picture."""
    if not len(ranking.positions):
        return []
    similarities = _similarity(ranking.distances / typical)
    parts = np.ones((len(sides), len(similarities)))
    for row, side in enumerate(sides.values() if len(sides) > 1 else []):
        own = collection.measure(ranking.positions, side)
        parts[row] = side.term.weight * _similarity(own / side.term.typical)
        if side.term.descriptor.is_slow:
            parts[row] *= collection.present(ranking.positions, side.term.descriptor)
    parts *= similarities / parts.sum(axis=0)
    return [
        Hit(entry.path, distance, similarity, dict(zip(sides, shares, strict=True)), entry, weak)
        for entries, distance, similarity, shares, weak in zip(
            collection.entries(ranking.positions),
            ranking.distances.tolist(),
            similarities.tolist(),
            parts.T.tolist(),
            [False] * len(similarities) if is_weak is None else is_weak.tolist(),
            strict=True,
        )
        for entry in entries
    ]


def _similarity(relative_distances: Distances) -> Distances:
    similarities: Distances = np.exp2(-4 * relative_distances.clip(0, 10) ** 2)
    return similarities
