"""`evaluate`: index a folder, rank it for every query, and measure the rankings."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.options import whole_number
from lookalike.common.paths import PathLike, real_path
from lookalike.common.progress import Progress, ProgressCallback, silent
from lookalike.common.threads import map_batches, worker_count
from lookalike.errors import UsageError
from lookalike.evaluation.cache import described
from lookalike.evaluation.files import RUN
from lookalike.evaluation.measures import interpolated_precisions, measure_query
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.ranking import Ranker
from lookalike.evaluation.reading import TruthSource, truth_file, truth_reader
from lookalike.evaluation.results import Evaluation
from lookalike.evaluation.scores import LEADERS, Scores
from lookalike.evaluation.trec import DEPTH, TrecFolder, identifiers, run_lines
from lookalike.evaluation.truth import Question, Truth
from lookalike.images.decode import WORKING_SIZE
from lookalike.index import Index
from lookalike.search.methods import DEFAULT_METHOD, Method, Threshold, parse_method

_BATCH_QUERIES = 25
_LEAST_WORKING_SIZE = 64


def evaluate(
    folder: PathLike,
    truth: TruthSource,
    methods: str | Iterable[str] = DEFAULT_METHOD,
    *,
    k: int = 20,
    working_size: int | None = None,
    trec: PathLike | None = None,
    trec_depth: int = DEPTH,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Evaluation:
    """Measure how well methods find the relevant pictures of a folder.

    Each query is left out of its own ranking and ground truth. The folder gets an index of its
    own in the user's cache folder, and no other index is touched.

    Args:
        folder: The collection, with all folders below it.
        truth: ``"folders"``, ``"hundreds"``, the path of a CSV file of ``image,label`` or of
            TREC qrels, or a mapping from the pictures' names to their labels.
        methods: One or more, as `Index.search` takes them.
        k: How many hits make the result set for precision, recall and F-measure. That of a
            threshold method is all that it accepts.
        working_size: The long side, in pixels, that larger pictures are reduced to before they
            are described. By default, that of any index.
        trec: A folder for a TREC run file of each method, and the qrels to match.
        trec_depth: How many hits of each query a run file holds.
        workers: The number of threads; by default, one for each core.
        progress: Called with a `Progress` now and then.

    Raises:
        FormatError: If the ground truth cannot be understood, or names an unknown picture.
    """
    names = [methods] if isinstance(methods, str) else methods
    parsed = {name: parse_method(name) for name in names}
    if not parsed:
        raise UsageError("there is no method to evaluate: name at least one")
    k, trec_depth = whole_number("k", k), whole_number("trec_depth", trec_depth)
    size = WORKING_SIZE if working_size is None else working_size
    size = whole_number("working_size", size, least=_LEAST_WORKING_SIZE)
    workers, progress = worker_count(workers), progress or silent
    root = os.fsdecode(real_path(folder))
    if not os.path.isdir(root):
        raise UsageError(f"there is no folder {root}: check the path")
    read_truth, source = truth_reader(truth), truth_file(truth)
    runs = None if trec is None else TrecFolder(trec, list(parsed), source)

    needs = {name: method.descriptors for name, method in parsed.items()}
    with described(root, size, needs, workers, progress) as (pictures, indexes):
        ground_truth = read_truth(pictures)
        if runs:
            runs.write_qrels(pictures, ground_truth)
        scores = {
            name: _Scorer(*indexes[name], ground_truth, k, trec_depth if runs else 0).score(
                name, method, runs.paths[name] if runs else None, workers, progress
            )
            for name, method in parsed.items()
        }
    return Evaluation(pictures, ground_truth, k, scores)


class _Answer(NamedTuple):
    """What is kept of one ranking."""

    measures: dict[str, float]
    curve: NDArray[np.float64]
    top: Numbers


class _Scorer:
    """Reduces each ranking to its measures at once, so that few are ever held."""

    def __init__(self, index: Index, pictures: Pictures, truth: Truth, k: int, depth: int) -> None:
        self._ranker = Ranker(index, pictures)
        self._pictures = pictures
        self._questions = truth.questions
        self._gtm = truth.gtm
        self._k = k
        self._depth = depth

    def score(
        self, name: str, method: Method, run: Path | None, workers: int, progress: ProgressCallback
    ) -> Scores:
        questions = self._questions
        batches = (
            questions[start : start + _BATCH_QUERIES]
            for start in range(0, len(questions), _BATCH_QUERIES)
        )
        results = map_batches(lambda batch: self._answer(method, batch), batches, workers)
        ids = identifiers(self._pictures) if run else []
        answers: list[_Answer] = []
        with closing(results), ExitStack() as stack:
            file = stack.enter_context(RUN.writing(run, text=True)) if run else None
            for batch, answered in results:
                for question, answer in zip(batch, answered, strict=True):
                    if file:
                        top = answer.top[: self._depth]
                        file.write(run_lines(name, ids, question.picture, top))
                    answers.append(answer._replace(top=answer.top[:LEADERS].copy()))
                progress(Progress(f"Ranking by {name}", len(answers), len(questions)))
        queries = [question.picture for question in questions]
        is_threshold = isinstance(method, Threshold)
        return Scores(
            {
                key: np.array([each.measures[key] for each in answers])
                for key in answers[0].measures
            },
            np.mean([answer.curve for answer in answers], axis=0),
            [answer.top for answer in answers],
            self._ranker.time_saved(method, queries, self._k) if is_threshold else None,
        )

    def _answer(self, method: Method, questions: Sequence[Question]) -> list[_Answer]:
        is_threshold = isinstance(method, Threshold)
        rankings = self._ranker.rankings(method, [question.picture for question in questions])
        answers = []
        for ranking, question in zip(rankings, questions, strict=True):
            is_relevant = np.zeros(len(self._pictures), np.bool_)
            is_relevant[question.members] = True
            ranks = np.flatnonzero(is_relevant[ranking]) + 1
            returned = len(ranking) if is_threshold else min(self._k, len(ranking))
            measures = measure_query(ranks, question.ng, self._gtm, self._k, returned)
            if is_threshold:
                measures["rejected"] = 1 - returned / (len(self._pictures) - 1)
            curve = interpolated_precisions(ranks, question.ng)
            answers.append(_Answer(measures, curve, ranking[: max(LEADERS, self._depth)].copy()))
        return answers
