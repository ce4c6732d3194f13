"""`evaluate`: index a folder, rank it for every query, and measure the rankings."""

import os
from functools import partial

from lookalike.common.options import of_type, whole_number
from lookalike.common.paths import PathLike, check_path, real_path
from lookalike.common.progress import ProgressCallback, callback
from lookalike.common.threads import worker_count
from lookalike.descriptors import Descriptor
from lookalike.descriptors.meaning import Meaning
from lookalike.errors import UsageError
from lookalike.evaluation.cache import Described, described
from lookalike.evaluation.contenders import Several, choose, input_files
from lookalike.evaluation.names import Preview
from lookalike.evaluation.ranking import Ranker
from lookalike.evaluation.reading import TruthReader, TruthSource
from lookalike.evaluation.results import Evaluation
from lookalike.evaluation.scoring import Rank, Rankings, Scorer
from lookalike.evaluation.trec import DEPTH, TrecFolder
from lookalike.images.decode import WORKING_SIZE
from lookalike.search.methods import Method, Threshold
from lookalike.search.methods.combined import Combined

_LEAST_WORKING_SIZE = 64


def evaluate(
    folder: PathLike,
    truth: TruthSource,
    methods: Several | None = None,
    *,
    runs: Several = (),
    vectors: Several = (),
    metric: str | None = None,
    meaning: bool = False,
    model: PathLike | None = None,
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
        truth: ``"folders"``, ``"hundreds"``, the path of a CSV file of ``image,label``, of
            ``image,caption`` or of TREC qrels, or a mapping from the pictures' names to their
            labels. Captions are searched for by words, which is the method ``"meaning"``.
        methods: One or more, as `Index.search` takes them, or paths of your own results:
            ``.run``, ``.trec``, ``.txt`` or ``.npz``. By default, ``"combined"``.
        runs: One or more TREC run files, to set beside the methods.
        vectors: One or more ``.npz`` files, likewise. Each matrix in them is a method.
        metric: How vectors are compared: ``"cosine"`` (the default), ``"dot"``, ``"l2"`` or
            ``"l1"``. For one file, write ``"FILE:metric=l2"``.
        meaning: Whether ``combined`` is measured as in an index that stores ``meaning``.
        model: As `meaning`, with another model: its name on Hugging Face, or a folder.
        k: How many hits make the result set for precision, recall and F-measure. That of a
            threshold method is all that it accepts.
        working_size: The long side, in pixels, that larger pictures are reduced to before they
            are described. By default, that of any index.
        trec: A folder for a TREC run file of each method, and the qrels to match.
        trec_depth: How many hits of each query a run file holds.
        workers: The number of threads; by default, one for each core.
        progress: Called with a `Progress` now and then.

    Raises:
        FormatError: If a file cannot be understood, or names an unknown picture.
    """
    reader = TruthReader(truth)
    by_words = Meaning.name if reader.has_captions and methods is None else methods
    contenders = choose(by_words, runs, vectors, metric)
    if reader.has_captions and list(contenders) != [Meaning.name]:
        raise UsageError("captions are searched for by words: name no method but meaning")
    model = None if model is None else check_path(model, "model")
    meaning = of_type("meaning", meaning, bool, "True or False") or model is not None
    k, trec_depth = whole_number("k", k), whole_number("trec_depth", trec_depth)
    size = WORKING_SIZE if working_size is None else working_size
    size = whole_number("working_size", size, least=_LEAST_WORKING_SIZE)
    workers, progress = worker_count(workers), callback(progress)
    root = os.fsdecode(real_path(folder))
    if not os.path.isdir(root):
        raise UsageError(f"there is no folder {root}: check the path")
    inputs = input_files(reader.path, contenders)
    output = None if trec is None else TrecFolder(trec, list(contenders), inputs)
    ours = {name: each for name, each in contenders.items() if isinstance(each, Method)}
    theirs = {name: each for name, each in contenders.items() if not isinstance(each, Method)}
    files = Preview(root)
    for each in (reader, *theirs.values()):
        each.check(files)

    needs = {name: _needs(method, meaning) for name, method in ours.items()}
    with described(root, size, needs, model, workers, progress) as (pictures, indexes):
        ground_truth = reader.read(pictures)
        rankings = {name: each.rankings(pictures, ground_truth) for name, each in theirs.items()}
        rankings |= {
            name: _searched(indexes[name], method, reader.has_captions)
            for name, method in ours.items()
        }
        if output:
            output.write_qrels(pictures, ground_truth)
        scorer = Scorer(pictures, ground_truth, k, trec_depth if output else 0, workers, progress)
        scores = {
            name: scorer.score(name, rankings.pop(name), output.paths[name] if output else None)
            for name in contenders
        }
    return Evaluation(pictures, ground_truth, k, scores)


def _needs(method: Method, with_meaning: bool) -> list[Descriptor]:
    if isinstance(method, Combined) and (
        with_meaning if method.meaning is None else method.meaning
    ):
        return [*method.descriptors, Meaning()]
    return method.descriptors


def _searched(source: Described, method: Method, by_words: bool) -> Rankings:
    ranker = Ranker(source.index, source.pictures)
    rank: Rank = partial(ranker.rankings_by_words if by_words else ranker.rankings, method)
    if isinstance(method, Threshold):
        return Rankings(lambda: rank, is_set=True, time_saved=partial(ranker.time_saved, method))
    return Rankings(lambda: rank)
