"""The ways in which a user's file may name a picture of the evaluated folder."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import override

from lookalike.common.text import folded
from lookalike.errors import FormatError
from lookalike.indexing.report import Skipped
from lookalike.sources.excludes import Excluder
from lookalike.sources.walk import walk


class Names:
    """Finds files of a folder by name. Each has the number of its place in `paths`."""

    def __init__(self, folder: str, paths: Iterable[str], skipped: Sequence[Skipped] = ()) -> None:
        self.folder = folder
        self.names = [
            os.fsencode(self._relative(path)).decode("utf-8", "surrogateescape") for path in paths
        ]
        """Relative to the folder, with forward slashes, and as UTF-8 in any locale."""
        self.skipped = skipped
        self._lookups: dict[Callable[[str], str], defaultdict[str, list[int]]] = {}

    def __len__(self) -> int:
        return len(self.names)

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

    def _relative(self, path: str) -> str:
        return path.removeprefix(os.path.join(self.folder, "")).replace(os.sep, "/")

    def _lookup(self, spell: Callable[[str], str]) -> dict[str, list[int]]:
        if spell not in self._lookups:
            self._lookups[spell] = defaultdict(list)
            for number, name in enumerate(self.names):
                self._lookups[spell][spell(name)].append(number)
        return self._lookups[spell]


class Preview(Names):
    """Every file of a folder, so that a wrong name is refused before any picture is read.

    Which files are pictures is not known yet. So no name is ambiguous, and no two are the same.
    """

    def __init__(self, folder: str) -> None:
        root = os.fsencode(folder)
        listings = walk(root, b"", Excluder({}), lambda _: False)
        paths = (os.path.join(root, each.path, name) for each in listings for name in each.files)
        super().__init__(folder, map(os.fsdecode, paths))
        self._numbers: dict[str, int] = {}

    @override
    def number_of(self, name: str) -> int:
        if not self.matches(name):
            return super().number_of(name)
        return self._numbers.setdefault(name, len(self._numbers))


def _without_extension(name: str) -> str:
    return posixpath.splitext(folded(name))[0]


def _file_name(name: str) -> str:
    return posixpath.basename(folded(name))


def _stem(name: str) -> str:
    return posixpath.basename(_without_extension(name))
