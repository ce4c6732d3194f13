"""Percentile bootstrap intervals for means over queries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000

_MOST_DRAWS_AT_ONCE = 1 << 18


class Estimate(NamedTuple):
    """A mean with its 95% interval."""

    value: float
    low: float
    high: float


def estimate_means(
    columns: NDArray[np.float64], weights: NDArray[np.float64] | None = None
) -> list[Estimate]:
    """The weighted mean of each column of a (queries, columns) array. The draws are seeded."""
    queries = len(columns)
    weights = np.ones(queries) if weights is None else weights
    generator = np.random.default_rng(0)
    step = max(1, _MOST_DRAWS_AT_ONCE // queries)
    means = []
    for start in range(0, RESAMPLES, step):
        draws = generator.integers(queries, size=(min(step, RESAMPLES - start), queries))
        drawn = weights * [np.bincount(draw, minlength=queries) for draw in draws]
        means.append(drawn @ columns / drawn.sum(axis=1, keepdims=True))
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5], axis=0)
    values = np.average(columns, axis=0, weights=weights)
    return [Estimate(*each) for each in np.column_stack([values, low, high]).tolist()]
