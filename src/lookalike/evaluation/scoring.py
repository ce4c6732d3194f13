"""From rankings, whoever made them, to each query's measures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.threads import map_batches
from lookalike.evaluation.files import RUN
from lookalike.evaluation.measures import interpolated_precisions, measure_caption, measure_query
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.scores import LEADERS, Scores
from lookalike.evaluation.trec import identifiers, run_lines
from lookalike.evaluation.truth import Question, Truth

_BATCH_QUERIES = 25

type Rank = Callable[[Sequence[Any]], Iterable[Numbers]]
"""From pictures' numbers, or captions, to rankings without the query itself. Threads share it."""


@dataclass(frozen=True)
class Rankings:
    """One method's answers. `time_saved`, `gaps` and `notes` go into its `Scores`."""

    prepare: Callable[[], Rank]
    """Called when the method's turn has come, so that only one at a time takes up memory."""
    is_set: bool = False
    """Whether the result set is the whole ranking, as a threshold's is."""
    time_saved: Callable[[Sequence[int], int], float] | None = None
    gaps: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()


def tally(what: str, names: Sequence[str]) -> list[str]:
    """A note on how many names there are of some kind, unless there are none."""
    return [f"{what}: {len(names):,}, such as {names[0]}."] if names else []


class _Answer(NamedTuple):
    """What is kept of one ranking."""

    measures: dict[str, float]
    curve: NDArray[np.float64]
    top: Numbers


@dataclass(frozen=True)
class Scorer:
    """Reduces each ranking to its measures at once, so that few are ever held."""

    pictures: Pictures
    truth: Truth
    k: int
    depth: int
    """Of a run file."""
    workers: int
    progress: ProgressCallback

    def score(self, name: str, rankings: Rankings, run: Path | None) -> Scores:
        """Measure one method, and write its run file if there is a path for it."""
        questions, rank = self.truth.questions, rankings.prepare()

        def answer_all(batch: Sequence[Question]) -> list[_Answer]:
            pairs = zip(batch, rank([each.caption or each.picture for each in batch]), strict=True)
            return [self._answer(*pair, rankings.is_set) for pair in pairs]

        batches = batched(questions, _BATCH_QUERIES, strict=False)
        results = map_batches(answer_all, batches, self.workers)
        ids = identifiers(self.pictures) if run else []
        answers: list[_Answer] = []
        with closing(results), ExitStack() as stack:
            file = stack.enter_context(RUN.writing(run, text=True)) if run else None
            for batch, answered in results:
                for question, answer in zip(batch, answered, strict=True):
                    if file:
                        file.write(run_lines(name, ids, question, answer.top[: self.depth]))
                    answers.append(answer._replace(top=answer.top[:LEADERS].copy()))
                self.progress(Progress(f"Ranking by {name}", len(answers), len(questions)))
        queries = [question.picture for question in questions]
        return Scores(
            {
                key: np.array([each.measures[key] for each in answers])
                for key in answers[0].measures
            },
            np.mean([answer.curve for answer in answers], axis=0),
            [answer.top for answer in answers],
            rankings.time_saved(queries, self.k) if rankings.time_saved else None,
            rankings.gaps,
            rankings.notes,
        )

    def _answer(self, question: Question, ranking: Numbers, is_set: bool) -> _Answer:
        is_relevant = np.zeros(len(self.pictures), np.bool_)
        is_relevant[question.members] = True
        ranks = np.flatnonzero(is_relevant[ranking]) + 1
        returned = len(ranking) if is_set else min(self.k, len(ranking))
        measures = measure_query(ranks, question.ng, self.truth.gtm, self.k, returned)
        if question.caption:
            measures |= measure_caption(ranks)
        if is_set:
            measures["rejected"] = 1 - returned / (len(self.pictures) - 1)
        curve = interpolated_precisions(ranks, question.ng)
        return _Answer(measures, curve, ranking[: max(LEADERS, self.depth)].copy())
