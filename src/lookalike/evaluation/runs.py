"""The user's own rankings, from a TREC run file."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.paths import reason_for
from lookalike.errors import FormatError, UsageError
from lookalike.evaluation.files import blaming
from lookalike.evaluation.names import Names
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.scoring import Rankings, tally
from lookalike.evaluation.trec import OUR_TAG, number_of_word, numbered
from lookalike.evaluation.truth import Truth
from lookalike.search.methods import Threshold, parse_method

_SCORE = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)"
_HIT = re.compile(
    rf"(\S+)\s+(?:Q?[0-9.]+|QO)\s+(\S+)\s+([0-9]+)(?:\.0+)?\s+({_SCORE})\s+(\S+)", re.IGNORECASE
)


class _Hits(NamedTuple):
    """A run, in columns with a row for each line."""

    words: dict[str, int]
    """Each name as it is written, with the first line that has it."""
    queries: Numbers
    """Places in `words`, as are `pictures`."""
    pictures: Numbers
    ranks: NDArray[np.float64]
    scores: NDArray[np.float32]
    lines: Numbers
    tags: set[str]


@dataclass(frozen=True)
class RunFile:
    """Lines of ``QUERY Q0 PICTURE RANK SCORE TAG``."""

    path: Path

    def check(self, files: Names) -> None:
        """Refuse what is wrong whichever of these files turn out to be pictures."""
        self._resolved(files)

    def rankings(self, pictures: Pictures, truth: Truth) -> Rankings:
        """In trec_eval's order: by falling score, then by falling name."""
        hits = self._hits
        queries, found = self._resolved(pictures)
        spellings = [word.encode("utf-8", "surrogateescape") for word in hits.words]
        alphabetical = np.argsort(sorted(range(len(spellings)), key=spellings.__getitem__))
        order = np.lexsort((-alphabetical[hits.pictures], -hits.scores, queries))
        starts = queries[order].searchsorted(np.arange(len(pictures) + 1))

        def rank(batch: Sequence[int]) -> Iterator[Numbers]:
            for query in batch:
                yield pictures.others(found[order[starts[query] : starts[query + 1]]], query)

        asked, answered = {each.picture for each in truth.questions}, set(queries.tolist())
        if asked.isdisjoint(answered):
            raise FormatError(
                f"{self.path} answers none of the queries of {truth.source},"
                f" such as {pictures.names[min(asked)]!r}: check that the two belong together"
            )
        # A rank that falls with the score betrays distances in place of scores.
        is_reversed = (np.diff(hits.ranks[order]) < 0) & (np.diff(queries[order]) == 0)
        is_reversed &= hits.scores[order][1:] != hits.scores[order][:-1]
        remarkable = {
            "Queries that it lacks, which count as finding nothing": asked - answered,
            "Queries that the ground truth lacks, which are passed over": answered - asked,
            "Queries whose ranks disagree with their scores, of which the highest comes first": set(
                queries[order][1:][is_reversed].tolist()
            ),
        }
        return Rankings(
            lambda: rank,
            is_set=all(map(_is_of_a_threshold, hits.tags)),
            gaps={"queries_missing": len(asked - answered)},
            notes=[
                note
                for what, numbers in remarkable.items()
                for note in tally(what, [pictures.names[number] for number in sorted(numbers)])
            ],
        )

    def _resolved(self, pictures: Names) -> tuple[Numbers, Numbers]:
        """Each line's query and picture."""
        hits = self._hits
        numbers = np.empty(len(hits.words), np.intp)
        for place, (word, line) in enumerate(hits.words.items()):
            with blaming(f"{self.path}, line {line}"):
                numbers[place] = number_of_word(pictures, word)
        queries, found = numbers[hits.queries], numbers[hits.pictures]
        pairs = queries * (numbers.max() + 1) + found
        order = pairs.argsort(kind="stable")
        if len(repeats := order[1:][np.diff(pairs[order]) == 0]):
            row, words = repeats.min(), list(hits.words)
            raise FormatError(
                f"{self.path}, line {hits.lines[row]}: {words[hits.pictures[row]]!r} is ranked"
                f" twice for {words[hits.queries[row]]!r}: keep one, and give each run its own file"
            )
        return queries, found

    @cached_property
    def _hits(self) -> _Hits:
        places: dict[str, int] = {}
        words: dict[str, int] = {}
        whole, real, tags = array("q"), array("d"), set()
        try:
            with self.path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
                for number, line in numbered(file):
                    if not (fields := _HIT.fullmatch(line)):
                        raise FormatError(f"{self.path}, line {number}: {_complaint(line)}")
                    for word in fields.group(1, 2):
                        words.setdefault(word, number)
                        whole.append(places.setdefault(word, len(places)))
                    whole.append(number)
                    real.extend(map(float, fields.group(3, 4)))
                    tags.add(fields[5])
        except OSError as error:
            raise FormatError(f"cannot read {self.path}: {reason_for(error)}") from error
        if not words:
            raise FormatError(
                f"{self.path} is empty: write lines of QUERY Q0 PICTURE RANK SCORE TAG"
            )
        queries, found, lines = np.asarray(whole, np.intp).reshape(-1, 3).T
        ranks, scores = np.asarray(real).reshape(-1, 2).T
        with np.errstate(over="ignore"):  # Single precision decides trec_eval's ties too.
            return _Hits(words, queries, found, ranks, scores.astype(np.float32), lines, tags)


def _complaint(line: str) -> str:
    if "\0" in line:
        return "this is not UTF-8 text: save it as UTF-8"
    fields = line.split()
    if len(fields) == 6 and not re.fullmatch(_SCORE, fields[4], re.IGNORECASE):
        return f"{fields[4]!r:.60} is not a score: write a number such as 0.5"
    return (
        f"{line!r:.200} is not a hit: write QUERY Q0 PICTURE RANK SCORE TAG,"
        " with a whole number as the rank, one word as the tag, and %20 for a space in a name"
    )


def _is_of_a_threshold(tag: str) -> bool:
    """Our run of a threshold method holds what it accepted, which is then the result set again."""
    try:
        return tag.startswith(OUR_TAG) and isinstance(
            parse_method(tag.removeprefix(OUR_TAG)), Threshold
        )
    except UsageError:
        return False
