"""Vikhar and Karde's thresholds: accept the pictures whose summary is near the query's."""

from collections.abc import Callable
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
from lookalike.search.searchable import Searchable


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


def _match_ratios(records: Records) -> Distances:
    return records["match_ratio"].astype(float)


MATCH_RATIO = Summary("match ratio", ColorLayout(), _match_ratios)
MATCH_WEIGHT = Summary("match weight", EdgeHistogram(), match_weights)


@dataclass(frozen=True)
class Threshold(Method):
    """Ranks only the pictures whose summaries are within a tolerance of the query's."""

    tolerances: tuple[tuple[Summary, float], ...] = ()

    def rank(
        self,
        collection: Searchable,
        example: Example,
        count: int | None,
        feedback: Feedback = NO_FEEDBACK,
    ) -> Outcome:
        centres = {summary: summary.of(example) for summary, _ in self.tolerances}
        bands = _Bands(
            tuple((each, centres[each] - by, centres[each] + by) for each, by in self.tolerances)
        )
        ranking = self.ranking(collection, example, count, feedback, bands)
        accepted, rejected = map(sum, zip(*collection.each(bands.tally), strict=True))
        thresholds = centres.get(MATCH_RATIO), centres.get(MATCH_WEIGHT)
        return Outcome(ranking, ThresholdCounts(accepted, rejected, *thresholds))


class _Bands(NamedTuple):
    """For each summary, the least and the greatest value that passes."""

    tests: tuple[tuple[Summary, float, float], ...]

    def rows(self, collection: Collection, part: Part) -> Rows:
        passed = np.zeros(len(part.copies), np.uint8)
        for summary, low, high in self.tests:
            passed[summary.band(collection, part, low, high)] += 1
        return frozen(np.flatnonzero((passed == len(self.tests)) & (part.copies > 0)))

    def tally(self, collection: Collection) -> tuple[int, int]:
        """How many entries are accepted, and how many rejected.

        One without a summary is neither, as an imported Color Layout lacks its match ratio.
        """
        accepted = sum(int(part.copies[part.rows].sum()) for part in collection.sifted(self))
        untestable = sum(
            int(part.copies[summary.band(collection, part, np.nan, np.nan)].sum())
            for summary, _, _ in self.tests
            for part in collection.parts
        )
        return accepted, collection.size - accepted - untestable
