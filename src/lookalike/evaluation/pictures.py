"""The pictures of an evaluated folder, numbered, and the ways in which a file may name one."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookalike.common.text import folded
from lookalike.errors import FormatError
from lookalike.indexing.report import Skipped
from lookalike.store.entry import Entry

Numbers = NDArray[np.intp]
"""Places in `Pictures.entries`."""


class Pictures:
    """A folder's entries in the natural order of their names, and its unreadable files."""

    def __init__(
        self, folder: str, entries: Iterable[Entry], skipped: Sequence[Skipped] = ()
    ) -> None:
        self.folder = folder
        self.entries = sorted(entries, key=lambda entry: natural(entry.path))
        self.names = [
            os.fsencode(self._relative(entry.path)).decode("utf-8", "surrogateescape")
            for entry in self.entries
        ]
        """Relative to the folder, with forward slashes, and as UTF-8 in any locale."""
        self.skipped = skipped
        self._lookups: dict[Callable[[str], str], defaultdict[str, list[int]]] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def others(self, numbers: Numbers, query: int) -> Numbers:
        """The numbers without the query and links to its file, which a search leaves out too."""
        others: Numbers = numbers[self._files[numbers] != self._files[query]]
        return others

    def matches(self, name: str) -> list[int]:
        """The pictures that a name may stand for, by the strictest reading that finds any."""
        path = posixpath.normpath(name.replace("\\", "/"))
        _, is_inside, inner = f"/{path}".partition(f"/{os.path.basename(self.folder)}/")
        paths = [name, path, self._relative(path), *([inner] if is_inside else [])]
        for spell in (str, folded, _without_extension, _file_name, _stem):
            for each in paths:
                if found := self._lookup(spell).get(each if spell is str else folded(each)):
                    return found
        if os.path.isabs(name) and os.path.exists(name):
            return self._lookup(str).get(self._relative(os.path.realpath(name)), [])
        return []

    def number_of(self, name: str) -> int:
        """The one picture that a name stands for."""
        found = self.matches(name)
        if len(found) == 1:
            return found[0]
        if found:
            first, second = (self.names[number] for number in found[:2])
            raise FormatError(f"{name!r} may be {first!r} or {second!r}: write it in full")
        for file in self.skipped:
            if name in (file.path, self._relative(file.path), os.path.basename(file.path)):
                raise FormatError(f"{name!r} cannot be read ({file.reason}): repair or remove it")
        is_utf8 = not re.search("[\udc80-\udcff]", name)
        way_out = "correct or remove it" if is_utf8 else "save the file as UTF-8"
        raise FormatError(f"{name!r:.200} matches no picture in {self.folder}: {way_out}")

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

    def _relative(self, path: str) -> str:
        return path.removeprefix(os.path.join(self.folder, "")).replace(os.sep, "/")

    def _lookup(self, spell: Callable[[str], str]) -> dict[str, list[int]]:
        if spell not in self._lookups:
            self._lookups[spell] = defaultdict(list)
            for number, name in enumerate(self.names):
                self._lookups[spell][spell(name)].append(number)
        return self._lookups[spell]


def natural(text: str) -> tuple[str, str]:
    """A sort key that puts 9 before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), text), text


def _without_extension(name: str) -> str:
    return posixpath.splitext(folded(name))[0]


def _file_name(name: str) -> str:
    return posixpath.basename(folded(name))


def _stem(name: str) -> str:
    return posixpath.basename(_without_extension(name))
