"""The pictures of an evaluated folder, numbered."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookalike.evaluation.names import Names
from lookalike.indexing.report import Skipped
from lookalike.store.entry import Entry

Numbers = NDArray[np.intp]
"""Places in `Pictures.entries`."""


class Pictures(Names):
    """A folder's entries in the natural order of their names, and its unreadable files."""

    def __init__(
        self, folder: str, entries: Iterable[Entry], skipped: Sequence[Skipped] = ()
    ) -> None:
        self.entries = sorted(entries, key=lambda entry: natural(entry.path))
        super().__init__(folder, [entry.path for entry in self.entries], skipped)

    def others(self, numbers: Numbers, query: int) -> Numbers:
        """The numbers without the query and links to its file, which a search leaves out too."""
        others: Numbers = numbers[self._files[numbers] != self._files[query]]
        return others

    @cached_property
    def _files(self) -> Numbers:
        """For each entry, the first one that is the very same file."""
        copies = Counter(entry.picture_id for entry in self.entries)
        files = np.arange(len(self))
        first: dict[str, int] = {}
        for number, entry in enumerate(self.entries):
            if copies[entry.picture_id] > 1:
                files[number] = first.setdefault(os.path.realpath(entry.path), number)
        return files


def natural(text: str) -> tuple[str, str]:
    """A sort key that puts 9 before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), text), text
