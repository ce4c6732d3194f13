"""An evaluation as tables of text, for the terminal and the report alike."""

from typing import NamedTuple

from lookalike.evaluation.bootstrap import Estimate
from lookalike.evaluation.measures import CAPTION_CUTS, relevance_rank
from lookalike.evaluation.scores import Scoreboard

SET_MEASURES = {"precision": "Precision", "recall": "Recall", "f_measure": "F-measure"}


class Table(NamedTuple):
    """The first column holds text, and the others figures."""

    title: str
    headings: list[str]
    rows: list[list[str]]


def overview(evaluation: Scoreboard) -> str:
    """What was evaluated, on one line."""
    truth, pictures = evaluation.truth, len(evaluation.pictures)
    counts = (
        f"Ground truth: {truth.source}. Queries: {len(truth.questions):,}."
        f" Classes: {len(truth.classes):,}. Pictures: {pictures:,}."
        f" Distractors among them: {pictures - truth.count_involved():,}."
    )
    if not truth.lonely:
        return counts
    first = evaluation.pictures.names[truth.lonely[0]]
    return f"{counts} Without a relevant partner: {len(truth.lonely):,}, such as {first}."


def notes(evaluation: Scoreboard) -> list[str]:
    """What the user's own results lack, or hold to no purpose."""
    scores = evaluation.scores
    return [f"{method}: {note}" for method in scores for note in scores[method].notes]


def summary_tables(evaluation: Scoreboard) -> list[Table]:
    """The rankings, the result sets, and with several methods their differences."""
    tables = [_rankings(evaluation), _result_sets(evaluation)]
    if evaluation.truth.has_captions:
        tables.insert(0, _recalls(evaluation))
    return [*tables, _differences(evaluation)] if len(evaluation.scores) > 1 else tables


def class_table(evaluation: Scoreboard) -> Table:
    """Each class under each method."""
    columns = {"anmrr": "ANMRR", "map": "mAP", **SET_MEASURES}
    rows = evaluation.rows("class")
    classes = len(evaluation.truth.classes)
    return Table(
        "By class",
        ["Class", "Queries", "Method", *columns.values()],
        [
            [row["class"], str(row["queries"]), row["method"], *(f"{row[c]:.3f}" for c in columns)]
            for place in range(classes)
            for row in rows[place::classes]
        ],
    )


def query_table(evaluation: Scoreboard) -> Table:
    """Each query's NG, K and NMRR, with the means below."""
    truth, pictures = evaluation.truth, evaluation.pictures
    columns = [scores.measures["anmrr"] for scores in evaluation.scores.values()]
    rows = [
        [each.name(pictures), each.label, str(each.ng), str(relevance_rank(each.ng, truth.gtm))]
        + [f"{column[place]:.3f}" for column in columns]
        for place, each in enumerate(truth.questions)
    ]
    rows.append(["ANMRR", "", "", "", *(f"{column.mean():.3f}" for column in columns)])
    return Table("NMRR by query", ["Query", "Class", "NG", "K", *evaluation.scores], rows)


def with_interval(estimate: Estimate, sign: str = "") -> str:
    """A figure with its interval in brackets."""
    value, low, high = (f"{each:{sign}z.3f}" for each in estimate)
    return f"{value} [{low}, {high}]"


def _recalls(evaluation: Scoreboard) -> Table:
    return Table(
        "Captions whose picture is among the first hits, with 95% intervals",
        ["Method", *(f"Recall@{cut}" for cut in CAPTION_CUTS)],
        [
            [
                method,
                *(with_interval(evaluation.mean(method, f"recall_at_{n}")) for n in CAPTION_CUTS),
            ]
            for method in evaluation.scores
        ],
    )


def _rankings(evaluation: Scoreboard) -> Table:
    return Table(
        "Rankings, with 95% intervals. Lower is better for ANMRR, and higher for the others",
        ["Method", "ANMRR", "ANMRR (K+1)", "mAP", f"P@{evaluation.k}"],
        [
            [
                method,
                with_interval(evaluation.mean(method, "anmrr")),
                f"{evaluation.mean(method, 'anmrr_k_plus_1').value:.3f}",
                with_interval(evaluation.mean(method, "map")),
                f"{evaluation.mean(method, f'precision_at_{evaluation.k}').value:.3f}",
            ]
            for method in evaluation.scores
        ],
    )


def _result_sets(evaluation: Scoreboard) -> Table:
    rows = evaluation.rows()
    has_thresholds = any("rejected" in row for row in rows)
    shares = {"rejected": "Rejected", "time_saved": "Time saved"} if has_thresholds else {}
    return Table(
        "Result sets",
        ["Method", "Set", *SET_MEASURES.values(), *shares.values()],
        [
            [row["method"], row["result_set"], *(f"{row[key]:.3f}" for key in SET_MEASURES)]
            + [f"{row[key]:z.0%}" if key in row else "" for key in shares]
            for row in rows
        ],
    )


def _differences(evaluation: Scoreboard) -> Table:
    first, *others = evaluation.scores
    columns = {"anmrr": "ANMRR", "map": "mAP", "f_measure": "F-measure"}
    return Table(
        f"Differences from {first}, with 95% intervals from paired queries",
        ["Method", *columns.values()],
        [
            [other, *(with_interval(evaluation.difference(other, first, c), "+") for c in columns)]
            for other in others
        ],
    )
