"""Find the picture that a cell names."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable

from lookalike.common.text import folded


class Matcher:
    """Knows paths and names. A cell may give the end of a path, with or without its extension.

    Args:
        base: The folder that a relative path is tried in first.
    """

    def __init__(self, known: Iterable[str], base: str) -> None:
        self._known, self._base = set(known), base
        self._by_end: dict[str, list[str]] | None = None

    def matches(self, cell: str) -> list[str]:
        """What a cell may stand for, by the strictest reading that finds anything."""
        if not cell or "\0" in cell:
            return []
        if cell in self._known:
            return [cell]
        path = posixpath.normpath(cell.replace("\\", "/"))
        whole = os.path.normpath(os.path.join(self._base, os.path.expanduser(path)))
        if whole in self._known:
            return [whole]
        wanted = "/" + folded(path).lstrip("/")
        near = self._ends().get(posixpath.basename(wanted), [])
        for spell in (str, _without_extension):
            if found := [each for each in near if spell(_spelled(each)).endswith(wanted)]:
                return sorted(found)
        return [real] if (real := os.path.realpath(whole)) in self._known else []

    def _ends(self) -> dict[str, list[str]]:
        if self._by_end is None:
            self._by_end = defaultdict(list)
            for each in self._known:
                name = posixpath.basename(_spelled(each))
                for end in {name, _without_extension(name)}:
                    self._by_end[end].append(each)
        return self._by_end


def _spelled(path: str) -> str:
    return "/" + folded(path).replace(os.sep, "/").lstrip("/")


def _without_extension(path: str) -> str:
    return posixpath.splitext(path)[0]
