"""Where a clean-up puts files: the system's trash, or a folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from lookalike.common.paths import PathLike, as_on_disk, is_within, real_path, reason_for
from lookalike.errors import LookalikeError, UsageError
from lookalike.sources import trash
from lookalike.sources.moving import free_place
from lookalike.store.catalogue import Catalogue
from lookalike.store.database import REMOVED_MARK

_EXPLANATION = "Lookalike moved extra copies here, and does not index a folder with this file.\n"


class Trash:
    """The trash of each file's own drive."""

    def prepare(self) -> None:
        """Get ready for the first file."""

    def reserve(self, path: str) -> str | None:
        """The place to move a file to, or None if the system has to do that."""
        return trash.reserve(path) if trash.can_restore() else None

    def release(self, place: str) -> None:
        """Give up a place that was not used."""
        trash.release(place)


class Folder:
    """Keeps the paths below the added folder, and with several of those, each one's name too."""

    def __init__(self, catalogue: Catalogue, folder: PathLike, paths: Iterable[str]) -> None:
        real = as_on_disk(real_path(folder, "to"))
        self._folder, self._roots = Path(os.fsdecode(real)), catalogue.roots()
        if self._folder.exists() and not self._folder.is_dir():
            raise UsageError(f"{self._folder} is a file: name a folder to move the copies to")
        holds_a_root = any(is_within(root.path, real) for root in self._roots)
        if holds_a_root or catalogue.count_entries(catalogue.folder_ids(real)):
            raise UsageError(f"{self._folder} holds indexed pictures: name a new folder")
        self._is_within_a_root = catalogue.root_of(real) is not None
        self._has_several_roots = len(set(map(self._root_of, paths))) > 1

    def prepare(self) -> None:
        """A folder of the user's own files stays open to indexing, unless a run would enter it."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if self._is_within_a_root or not any(self._folder.iterdir()):
                (self._folder / REMOVED_MARK).write_text(_EXPLANATION)
        except OSError as error:
            raise LookalikeError(f"cannot write to {self._folder}: {reason_for(error)}") from error

    def reserve(self, path: str) -> str:
        """The place to move a file to."""
        root = self._root_of(path)
        relative = os.path.relpath(path, os.path.dirname(root) if self._has_several_roots else root)
        (self._folder / relative).parent.mkdir(parents=True, exist_ok=True)
        return free_place(str(self._folder / relative))

    def release(self, place: str) -> None:
        """Give up a place that was not used."""

    def _root_of(self, path: str) -> str:
        roots = (root.path for root in self._roots if is_within(os.fsencode(path), root.path))
        return os.fsdecode(next(roots, os.path.dirname(path)))
