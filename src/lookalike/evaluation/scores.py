"""What an evaluation found: by method, by class and by query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.common.options import unknown
from lookalike.evaluation.bootstrap import Estimate, estimate_means
from lookalike.evaluation.measures import RECALL_LEVELS, relevance_rank
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.truth import Truth

Row = dict[str, Any]

LEADERS = 8
"""How many hits of each query are kept, for the report."""

_OF_ONE_QUERY = {"anmrr": "nmrr", "anmrr_k_plus_1": "nmrr_k_plus_1", "map": "average_precision"}


@dataclass(frozen=True)
class Scores:
    """One method's results, in the order of the queries."""

    measures: dict[str, NDArray[np.float64]]
    """Each query's values, under the name of their mean."""
    curve: NDArray[np.float64]
    """The mean interpolated precision at recall 0, 0.1 and so on to 1."""
    leaders: list[Numbers]
    time_saved: float | None
    """None unless the method is one of ours with thresholds."""
    gaps: Mapping[str, int]
    """For the user's own results: how many queries or pictures they lack, by JSON key."""
    notes: Sequence[str]
    """What the reader of the figures should know about those results."""


@dataclass(frozen=True, repr=False)
class Scoreboard:
    """The measures of one or more methods, on one folder and one ground truth."""

    pictures: Pictures
    truth: Truth
    k: int
    scores: dict[str, Scores]
    """By method."""

    def __repr__(self) -> str:
        methods = ", ".join(self.scores)
        return f"<{type(self).__name__} of {methods} on {len(self.truth.questions)} queries>"

    def mean(self, method: str, measure: str) -> Estimate:
        """A measure's mean over the queries, such as ``"map"``, with its 95% interval."""
        self._values(method, measure)  # Refuses unknown names.
        return self._means[method][measure]

    def difference(
        self, first: str, second: str, measure: str, *, equal_classes: bool = False
    ) -> Estimate:
        """The first method's mean less the second's, with an interval from paired queries.

        With `equal_classes`, each class counts the same, whatever its number of queries.
        """
        gaps = self._values(first, measure) - self._values(second, measure)
        if not equal_classes and first != second:
            return self._differences[first, second][measure]
        weights = np.empty(len(gaps))
        for places in self.truth.classes.values():
            weights[places] = 1 / len(places)
        return estimate_means(gaps[:, None], weights)[0]

    def rows(self, by: str = "method") -> list[Row]:
        """Flat rows, as for pandas: one a method, or one a method and ``class`` or ``query``."""
        makers = {"method": self._method_rows, "class": self._class_rows, "query": self._query_rows}
        if by not in makers:
            raise unknown("kind of row", by, makers)
        return [{"method": method} | row for method in self.scores for row in makers[by](method)]

    def to_list(self, *, per_query: bool = False) -> list[Row]:
        """Everything about each method, ready for JSON."""
        documents = self.rows()
        for document, (method, scores) in zip(documents, self.scores.items(), strict=True):
            document["precision_recall_curve"] = [
                {"recall": recall, "precision": precision}
                for recall, precision in np.column_stack([RECALL_LEVELS, scores.curve]).tolist()
            ]
            document["minus"] = {
                second: {measure: gap._asdict() for measure, gap in gaps.items()}
                for (first, second), gaps in self._differences.items()
                if first == method
            }
            document["notes"] = list(scores.notes)
            document["per_class"] = self._class_rows(method)
            if per_query:
                document["per_query"] = self._query_rows(method)
        return documents

    def _values(self, method: str, measure: str) -> NDArray[np.float64]:
        if method not in self.scores:
            raise unknown("evaluated method", method, self.scores)
        if measure not in self.scores[method].measures:
            raise unknown("measure", measure, self.scores[method].measures)
        return self.scores[method].measures[measure]

    @cached_property
    def _means(self) -> dict[str, dict[str, Estimate]]:
        return {method: _estimates(scores.measures) for method, scores in self.scores.items()}

    @cached_property
    def _differences(self) -> dict[tuple[str, str], dict[str, Estimate]]:
        differences = {}
        for first, second in combinations(self.scores, 2):
            ours, theirs = self.scores[first].measures, self.scores[second].measures
            gaps = _estimates({key: ours[key] - theirs[key] for key in ours if key in theirs})
            differences[first, second] = gaps
            differences[second, first] = {
                key: Estimate(-gap.value, -gap.high, -gap.low) for key, gap in gaps.items()
            }
        return differences

    def _method_rows(self, method: str) -> list[Row]:
        means, saved = self._means[method], self.scores[method].time_saved
        row: Row = {measure: mean.value for measure, mean in means.items()}
        if saved is not None:
            row["time_saved"] = saved
        row["result_set"] = "accepted" if "rejected" in means else f"first {self.k}"
        row |= {"queries": len(self.truth.questions), "pictures": len(self.pictures)}
        row |= self.scores[method].gaps
        for measure, mean in means.items():
            row |= {f"{measure}_low": mean.low, f"{measure}_high": mean.high}
        return [row]

    def _class_rows(self, method: str) -> list[Row]:
        measures = self.scores[method].measures
        return [
            {"class": label, "queries": len(places)}
            | {measure: float(values[places].mean()) for measure, values in measures.items()}
            for label, places in self.truth.classes.items()
        ]

    def _query_rows(self, method: str) -> list[Row]:
        measures, gtm = self.scores[method].measures, self.truth.gtm
        keys = [_OF_ONE_QUERY.get(measure, measure) for measure in measures]
        table = np.column_stack(list(measures.values())).tolist()
        return [
            {"query": each.name(self.pictures), "class": each.label, "ng": each.ng}
            | {"k": relevance_rank(each.ng, gtm)}
            | dict(zip(keys, values, strict=True))
            for each, values in zip(self.truth.questions, table, strict=True)
        ]


def _estimates(columns: dict[str, NDArray[np.float64]]) -> dict[str, Estimate]:
    return dict(zip(columns, estimate_means(np.column_stack(list(columns.values()))), strict=True))
