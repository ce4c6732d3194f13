"""The experiments of the two papers that Lookalike builds on, repeated on Wang's Corel-1k.

Ibrahim, Al-Zou'bi, Sahawneh and Makhadmeh compare FRCFE with GLA. Vikhar and Karde put
thresholds on Color Layout and Edge Histogram.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from lookalike.common.paths import PathLike
from lookalike.common.progress import ProgressCallback
from lookalike.evaluation.reading import truth_file
from lookalike.evaluation.results import Evaluation
from lookalike.evaluation.running import evaluate
from lookalike.evaluation.tables import Table, with_interval

COLOR_GROUPS = Path(__file__).with_name("wang-colour-groups.csv")
"""Wang's flowers and buses by colour, and its dinosaurs. The groups are model-labelled."""

WANG_CLASSES = (
    *("Africa", "beach", "buildings", "buses", "dinosaurs"),
    *("elephants", "flowers", "horses", "mountains", "food"),
)

_FORMS = {"printed": ("gla:form=printed", "frcfe:form=printed"), "full": ("gla", "frcfe")}
_THRESHOLDS = ("threshold-cld", "threshold-ehd", "threshold")


class Claim(NamedTuple):
    """Something that a paper says, and what was measured."""

    claim: str
    evidence: str
    verdict: str
    """``held``, ``failed``, or ``unclear`` if the interval of the difference holds 0."""


@dataclass(frozen=True)
class Experiments:
    """Three evaluations, and what they make of the papers' claims."""

    whole_classes: Evaluation
    color_groups: Evaluation
    thresholds: Evaluation

    @property
    def sections(self) -> dict[str, Evaluation]:
        """Each evaluation under its title."""
        return {
            "GLA against FRCFE, on whole classes": self.whole_classes,
            "GLA against FRCFE, on groups of one colour": self.color_groups,
            "Thresholds on CLD, on EHD and on both": self.thresholds,
        }

    def claims(self) -> list[Claim]:
        """The claims of the first paper, then those of the second."""
        return [*self._dominant_color_claims(), *self._threshold_claims()]

    def claim_table(self) -> Table:
        """`claims`, as a table."""
        title = "The papers' claims. ANMRR is in the first paper's form, as a mean of class means"
        return Table(title, ["Claim", "Evidence", "Verdict"], list(map(list, self.claims())))

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        evaluations = {name: evaluation.to_list() for name, evaluation in vars(self).items()}
        return evaluations | {"claims": [claim._asdict() for claim in self.claims()]}

    def save_report(self, path: PathLike) -> None:
        """Write one self-contained HTML page. It replaces an earlier report, and no other file."""
        from lookalike.evaluation.report import save_report

        save_report(path, "Two papers, repeated", self.sections, lead=self.claim_table())

    def _dominant_color_claims(self) -> Iterator[Claim]:
        truths = {"whole classes": self.whole_classes, "colour groups": self.color_groups}
        for truth, evaluation in truths.items():
            for form, (gla, frcfe) in _FORMS.items():
                claim = f"FRCFE beats GLA: {truth}, {form} distance"
                yield _contest(claim, evaluation, frcfe, gla, "anmrr_k_plus_1")

    def _threshold_claims(self) -> Iterator[Claim]:
        *singles, both = _THRESHOLDS
        for single in singles:
            claim = f"Both thresholds beat {single}"
            yield _contest(claim, self.thresholds, both, single, "f_measure")
        row = self.thresholds.rows()[-1]
        for claim, key, evidence in (
            ("Thresholds shrink the search", "rejected", f"{row['rejected']:.0%} rejected"),
            ("Thresholds save time", "time_saved", f"{1 - row['time_saved']:.2f} times as long"),
        ):
            yield Claim(claim, evidence, "held" if row[key] > 0 else "failed")


def repeat_papers(
    folder: PathLike,
    groups: PathLike | None = None,
    *,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Experiments:
    """Run both papers' experiments.

    Args:
        folder: Wang's pictures, 0.jpg to 999.jpg.
        groups: A ground truth of pictures with one colour, in place of `COLOR_GROUPS`.
        workers: The number of threads; by default, one for each core.
        progress: Called with a `Progress` now and then.
    """
    groups = COLOR_GROUPS if groups is None else groups
    truth_file(groups)  # A wrong path is refused before the first run, not after it.
    dominant = [method for pair in _FORMS.values() for method in pair]
    runs = (("hundreds", dominant), (groups, dominant), ("hundreds", _THRESHOLDS))
    whole, grouped, thresholds = (
        evaluate(folder, truth, methods, workers=workers, progress=progress)
        for truth, methods in runs
    )
    return Experiments(_with_class_names(whole), grouped, _with_class_names(thresholds))


def _with_class_names(evaluation: Evaluation) -> Evaluation:
    names = {str(number): f"{number} {name}" for number, name in enumerate(WANG_CLASSES)}
    if evaluation.truth.classes.keys() != names.keys():
        return evaluation
    questions = [each._replace(label=names[each.label]) for each in evaluation.truth.questions]
    return replace(evaluation, truth=replace(evaluation.truth, questions=questions))


def _contest(claim: str, evaluation: Evaluation, winner: str, loser: str, measure: str) -> Claim:
    """Judge the claim that one method beats another."""
    rows = evaluation.rows("class")
    ours, theirs = (
        fmean(row[measure] for row in rows if row["method"] == method) for method in (winner, loser)
    )
    gap = evaluation.difference(winner, loser, measure, equal_classes=True)
    name, lower_wins = ("F", False) if measure == "f_measure" else ("ANMRR", True)
    if gap.low <= 0 <= gap.high:
        verdict = "unclear"
    else:
        verdict = "held" if (gap.high < 0) == lower_wins else "failed"
    evidence = f"{name} {ours:.3f} against {theirs:.3f}: {with_interval(gap, '+')}"
    return Claim(claim, evidence, verdict)
