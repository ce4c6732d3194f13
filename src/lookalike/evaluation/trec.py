"""TREC's formats: qrels in and out, and runs out.

White space parts their fields, so names are percent-encoded, as in a URL.
"""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from lookalike.common.paths import PathLike, real_path
from lookalike.errors import FormatError, UsageError
from lookalike.evaluation.files import QRELS, RUN, Inputs, check_output
from lookalike.evaluation.names import Names
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.truth import Question, Truth

DEPTH = 1000
"""TREC's custom for the length of a query's run."""

OUR_TAG = "lookalike:"
"""Starts the last field of our own runs. The method follows."""

_QRELS_NAME = "lookalike.qrels"
_JUDGEMENT = re.compile(r"(\S+)\s+(?:Q?[0-9.]+)\s+(\S+)\s+([-+]?[0-9]+(?:\.[0-9]+)?)")


def is_qrels(file_name: str, text: str) -> bool:
    """Whether a ground truth file holds qrels, and not a table of labels."""
    if file_name.lower().endswith(".csv"):
        return False
    _, first = next(numbered(io.StringIO(text)), (0, ""))
    return "qrel" in file_name.lower() or _JUDGEMENT.fullmatch(first) is not None


def read_qrels(text: str, pictures: Names) -> dict[int, Numbers]:
    """For each query, the pictures with a grade above 0."""
    number_of = cache(partial(number_of_word, pictures))
    judged: defaultdict[int, dict[int, bool]] = defaultdict(dict)
    for number, line in numbered(io.StringIO(text)):
        try:
            if not (fields := _JUDGEMENT.fullmatch(line)):
                raise FormatError(
                    f"{line!r:.200} is not a judgement: write QUERY 0 PICTURE GRADE,"
                    " with %20 for a space in a name"
                )
            query, picture, is_relevant = *map(number_of, fields.group(1, 2)), float(fields[3]) > 0
            if judged[query].setdefault(picture, is_relevant) != is_relevant:
                raise FormatError(f"{fields[2]!r} is judged both ways for {fields[1]!r}: keep one")
        except FormatError as error:
            raise FormatError(f"line {number}: {error}") from None
    return {
        query: np.array([number for number in grades if grades[number]], np.intp)
        for query, grades in judged.items()
    }


def number_of_word(pictures: Names, word: str) -> int:
    """The picture that a field stands for, whether it is percent-encoded or not."""
    decoded = unquote(word, errors="surrogateescape")
    return pictures.number_of(decoded if pictures.matches(decoded) else word)


class TrecFolder:
    """The folder for one evaluation's run files, and for the qrels that go with them."""

    def __init__(self, path: PathLike, methods: Sequence[str], inputs: Inputs) -> None:
        folder = Path(os.fsdecode(real_path(path)))
        self._qrels = folder / _QRELS_NAME
        self.paths = {method: folder / f"{quote(method, safe='+=')}.run" for method in methods}
        """Each method's run file."""
        if os.path.isdir(folder):
            check_output(self._qrels, QRELS, inputs)
            for run in self.paths.values():
                check_output(run, RUN, inputs)
        elif os.path.exists(folder):
            raise UsageError(f"{folder} is a file: give a folder for the TREC files")

    def write_qrels(self, pictures: Pictures, truth: Truth) -> None:
        """Write the ground truth under the names that the runs use."""
        self._qrels.parent.mkdir(parents=True, exist_ok=True)
        ids = identifiers(pictures)
        with QRELS.writing(self._qrels, text=True) as file:
            for question in truth.questions:
                query, relevant = _query_id(question, ids), question.members
                if not question.caption:
                    relevant = pictures.others(relevant, question.picture)
                file.writelines(f"{query} 0 {ids[number]} 1\n" for number in relevant.tolist())


def identifiers(pictures: Pictures) -> list[str]:
    """Each picture's name as one word of ASCII."""
    return [quote(name, errors="surrogateescape") for name in pictures.names]


def run_lines(method: str, ids: Sequence[str], question: Question, ranking: Numbers) -> str:
    """One query's run. Scores count down, because trec_eval would put ties in its own order."""
    start = f"{_query_id(question, ids)} Q0"
    end, count = f"{OUR_TAG}{''.join(method.split())}", len(ranking)
    return "".join(
        f"{start} {ids[number]} {rank} {count + 1 - rank} {end}\n"
        for rank, number in enumerate(ranking.tolist(), 1)
    )


def _query_id(question: Question, ids: Sequence[str]) -> str:
    return quote(question.caption, safe="") or ids[question.picture]


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are neither empty nor a comment, each with its number."""
    stripped = enumerate((line.strip().strip("\ufeff\x1a") for line in lines), 1)
    return ((number, line) for number, line in stripped if line and not line.startswith("#"))
