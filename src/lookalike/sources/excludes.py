"""The globs of files and folders that a user wants passed over."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import PurePath

from lookalike.common.paths import is_object, real_folder

Excludes = Mapping[str, Collection[str]]
"""Globs, by the relative folder below which they hold."""

FORGOTTEN = "/*"
"""The glob of a folder that was taken out of the index, until it is added again by name."""


class Excluder:
    """Tests relative paths. Letter case, and how an accent is composed, do not count."""

    def __init__(self, excludes: Excludes) -> None:
        self._patterns = {
            (folder, glob): re.compile(_composed(_pattern(folder, glob)))
            for folder, globs in excludes.items()
            for glob in globs
        }
        self._any = re.compile("|".join(each.pattern for each in self._patterns.values()) or "(?!)")
        self.unmatched = set(self._patterns)
        """The folders and globs that no path has met yet."""

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def excludes(self, path: bytes) -> bool:
        """Whether any glob matches."""
        text = _composed(os.fsdecode(path))
        if not self._any.match(text):
            return False
        self.unmatched = {key for key in self.unmatched if not self._patterns[key].match(text)}
        return True


def glob_within(folder: bytes, glob: str) -> str:
    """A glob that spells out the way to the folder, as a shell completes it, starts there."""
    if is_object(folder):
        return glob[len(url) :] if glob.startswith((url := os.fsdecode(folder)) + "/") else glob
    path = PurePath(os.path.expanduser(glob.replace("\\", "/")))
    for above in reversed(path.parents):
        if above.parts and real_folder(above) == folder:
            return "/" + path.relative_to(above).as_posix()
    return glob


def _pattern(folder: str, glob: str) -> str:
    """It matches at any depth unless it starts with a slash. "[2019] Rome" also means itself."""
    forms = dict.fromkeys([glob.replace("\\", "/"), glob])
    return f"{re.escape(folder + '/') if folder else ''}(?:{'|'.join(map(_one_form, forms))})"


def _one_form(glob: str) -> str:
    bare = _composed(glob).removeprefix("./").removeprefix("**/").removeprefix("*/").strip("/")
    depth = "" if glob.startswith("/") else "(?s:.*/)?"
    return rf"{depth}(?i:{fnmatch.translate(bare)}|{re.escape(bare)}\Z)"


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
