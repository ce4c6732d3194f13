"""Ground truth: which pictures are queries, and which are relevant to each."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.evaluation.pictures import Numbers, Pictures, natural


class Question(NamedTuple):
    """One query with its ground truth."""

    picture: int
    label: str
    members: Numbers
    """The relevant pictures, perhaps with the query itself: a whole class shares one array."""
    ng: int
    """NG: how many are relevant, without the query."""
    caption: str = ""
    """If there is one, it is the query, and `picture` is only the first that it describes."""

    def name(self, pictures: Pictures) -> str:
        """What the query is called in results."""
        return self.caption or pictures.names[self.picture]


@dataclass(frozen=True)
class Truth:
    """The queries in the order of their names. Each has at least one relevant picture."""

    source: str
    questions: list[Question]
    lonely: list[int]
    """The pictures that would be queries, but have no relevant picture."""

    @classmethod
    def of_sets(
        cls, source: str, pictures: Pictures, sets: Iterable[tuple[int, str, Numbers]]
    ) -> Truth:
        """From each query's number, class and relevant pictures."""
        questions = [
            Question(query, label, members, len(pictures.others(members, query)))
            for query, label, members in sorted(sets, key=lambda each: each[0])
        ]
        lonely = [question.picture for question in questions if not question.ng]
        return cls(source, [question for question in questions if question.ng], lonely)

    @classmethod
    def of_labels(cls, source: str, pictures: Pictures, labels: Mapping[int, str]) -> Truth:
        """Pictures with one label are relevant to each other. Those without are distractors."""
        classes = _grouped((number, label) for number, label in labels.items() if label)
        sets = (
            (query, label, members)
            for label, members in classes.items()
            for query in members.tolist()
        )
        return cls.of_sets(source, pictures, sets)

    @classmethod
    def of_captions(
        cls, source: str, pictures: Pictures, pairs: Iterable[tuple[int, str]]
    ) -> Truth:
        """Each caption is a query. The pictures that have it are relevant, and its class."""
        questions = []
        for caption, members in _grouped(sorted(set(pairs))).items():
            first = int(members[0])
            label = pictures.names[first] if len(members) == 1 else caption
            questions.append(Question(first, label, members, len(members), caption))
        return cls(source, sorted(questions, key=lambda question: question.picture), [])

    @property
    def has_captions(self) -> bool:
        """Whether the queries are words."""
        return bool(self.questions[0].caption)

    @cached_property
    def gtm(self) -> int:
        """GTM: the largest NG."""
        return max(question.ng for question in self.questions)

    @cached_property
    def classes(self) -> dict[str, Numbers]:
        """For each class, the places of its queries in `questions`."""
        return _grouped(enumerate(question.label for question in self.questions))

    def count_involved(self) -> int:
        """How many pictures are a query or relevant to one. The others are distractors."""
        distinct = {id(question.members): question.members for question in self.questions}
        queries = np.array([question.picture for question in self.questions])
        return len(np.unique(np.concatenate([queries, *distinct.values()])))


def _hundred(name: str) -> str:
    stem = posixpath.splitext(posixpath.basename(name))[0]
    return str(int(stem) // 100) if stem.isdecimal() else ""


RULES: dict[str, Callable[[str], str]] = {"folders": posixpath.dirname, "hundreds": _hundred}
"""The ground truths that follow from names: each gives a picture's label, or an empty one."""


def _grouped(labelled: Iterable[tuple[int, str]]) -> dict[str, Numbers]:
    groups = defaultdict(list)
    for number, label in labelled:
        groups[label].append(number)
    return {label: np.array(groups[label], np.intp) for label in sorted(groups, key=natural)}
