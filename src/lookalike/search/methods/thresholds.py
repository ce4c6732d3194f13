"""Vikhar and Karde's thresholds: accept the pictures whose summary is near the query's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lookalike.common.arrays import Distances, Rows, frozen
from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Records
from lookalike.descriptors.standard.cld import ColorLayout
from lookalike.descriptors.standard.ehd import EdgeHistogram, match_weights
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.parts import Part
from lookalike.search.collection import Collection
from lookalike.search.hits import ThresholdCounts
from lookalike.search.methods.base import Method, Outcome
from lookalike.search.queries.example import NO_FEEDBACK, Example, Feedback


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


@dataclass(frozen=True)
class Threshold(Method):
    """Ranks only the pictures whose summaries are within a tolerance of the query's."""

    tolerances: tuple[tuple[Summary, float], ...] = ()

    def rank(
        self,
        collection: Collection,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        tests = {
            summary: (summary.of(example), tolerance) for summary, tolerance in self.tolerances
        }
        among = [_accepted_rows(collection, part, tests) for part in collection.parts]
        accepted = sum(
            int(part.copies[rows].sum()) for part, rows in zip(collection.parts, among, strict=True)
        )
        thresholds = {summary: centre for summary, (centre, _) in tests.items()}
        counts = ThresholdCounts(
            accepted,
            collection.size - accepted - _untestable_entries(collection, tests),
            thresholds.get(MATCH_RATIO),
            thresholds.get(MATCH_WEIGHT),
        )
        return Outcome(self.ranking(collection, example, count, feedback, among), counts)


def _accepted_rows(
    collection: Collection, part: Part, tests: dict[Summary, tuple[float, float]]
) -> Rows:
    """The rows that pass every test, each given as a threshold and its tolerance."""
    passed = np.zeros(len(part.copies), np.uint8)
    for summary, (centre, tolerance) in tests.items():
        passed[summary.band(collection, part, centre - tolerance, centre + tolerance)] += 1
    return frozen(np.flatnonzero((passed == len(tests)) & (part.copies > 0)))


def _untestable_entries(collection: Collection, summaries: Iterable[Summary]) -> int:
    """How many entries lack a summary, as an imported Color Layout lacks its match ratio."""
    return sum(
        int(part.copies[summary.band(collection, part, np.nan, np.nan)].sum())
        for summary in summaries
        for part in collection.parts
    )
