"""Vikhar and Karde's thresholds: accept the pictures whose summary is near the query's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike.common.arrays import frozen
from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Distances, Records, Rows
from lookalike.descriptors.standard.cld import ColorLayout
from lookalike.descriptors.standard.ehd import EdgeHistogram, match_weights
from lookalike.errors import MissingDescriptorError
from lookalike.search.collection import Collection, Part
from lookalike.search.queries.example import Example


@dataclass(frozen=True, slots=True)
class ThresholdCounts:
    """What a threshold method did. A test that the method does not make is None."""

    accepted: int
    rejected: int
    color_threshold: float | None = None
    """CTh: the query's own match ratio."""
    edge_threshold: float | None = None
    """ETh: the query's own match weight."""


class Summary(NamedTuple):
    """One number a picture, computed from a descriptor's stored values."""

    name: str
    descriptor: Descriptor
    compute: Callable[[Records], Distances]

    def of(self, example: Example) -> float:
        """The summary of an example."""
        value = float(self.compute(example.value(self.descriptor).records)[0])
        if np.isnan(value):
            raise MissingDescriptorError(
                "the query's Color Layout has no match ratio beside it:"
                " use the method cld or threshold-ehd"
            )
        return value

    def band(self, collection: Collection, part: Part, low: float, high: float) -> Rows:
        """The rows from `low` to `high`, found in a sorted column without touching the others.

        NaN for both gives the pictures that have no such summary.
        """

        def sorted_with_rows(records: Records) -> Distances:
            values = self.compute(records)
            order = values.argsort()
            return np.array([values[order], order])

        values, rows = collection.column(part, self.descriptor, self.name, sorted_with_rows)
        first = np.searchsorted(values, low, side="left")
        stop = np.searchsorted(values, high, side="right")
        band: Rows = rows[first:stop].astype(np.intp)
        return band


MATCH_RATIO = Summary(
    "match ratio", ColorLayout(), lambda records: records["match_ratio"].astype(float)
)
MATCH_WEIGHT = Summary("match weight", EdgeHistogram(), match_weights)


def accepted_rows(
    collection: Collection, part: Part, tests: dict[Summary, tuple[float, float]]
) -> Rows:
    """The rows that pass every test, each given as a threshold and its tolerance."""
    passed = np.zeros(len(part.copies), np.uint8)
    for summary, (centre, tolerance) in tests.items():
        passed[summary.band(collection, part, centre - tolerance, centre + tolerance)] += 1
    return frozen(np.flatnonzero((passed == len(tests)) & (part.copies > 0)))


def untestable_entries(collection: Collection, summaries: Iterable[Summary]) -> int:
    """How many entries lack a summary, as an imported Color Layout lacks its match ratio."""
    return sum(
        int(part.copies[summary.band(collection, part, np.nan, np.nan)].sum())
        for summary in summaries
        for part in collection.parts
    )
