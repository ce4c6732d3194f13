"""An index's folder, with the ways to read and write it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import platformdirs

from lookalike.common.paths import PathLike, real_path
from lookalike.indexing import forgetting
from lookalike.store.database import Database
from lookalike.store.editor import Editor
from lookalike.store.segments import SegmentCache
from lookalike.store.snapshot import Snapshot


def folder_of(path: PathLike | None) -> str:
    """The folder that an argument names, or the default one."""
    if path is None:
        default = platformdirs.user_data_path("lookalike", appauthor=False) / "index"
        path = os.environ.get("LOOKALIKE_INDEX") or default
    return os.fsdecode(real_path(path, "path"))


class Opened:
    """What every call of `Index` builds on."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = Path(folder_of(path))
        self._own_database = Database(self.path)
        self._segments = SegmentCache(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    @property
    def paths(self) -> list[Path]:
        """The folders that `--index` has to name, to open the same."""
        return [self.path]

    @property
    def takes_new_folders(self) -> bool:
        """Whether `add` has a place for a folder that is new."""
        return True

    @property
    def _database(self) -> Database:
        return self._own_database

    def close(self) -> None:
        """Let go of the index's files."""
        self._database.close()  # First, since hits that are yet to be listed need the columns.
        self._segments.clear()

    def _remember(self, name: str, value: object) -> None:
        with self.editor() as editor:
            editor.remember(name, value)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """One state of the index. For this package's own use: it may change in any release."""
        with self._database.viewing() as (connection, moment):
            yield Snapshot(connection, moment, self._database, self._segments)

    @contextmanager
    def editor(self) -> Iterator[Editor]:
        """One transaction. For this package's own use."""
        with self._database.writing() as connection:
            yield Editor(connection)
            is_sweep_due = Editor(connection).is_sweep_due()
        if is_sweep_due:
            forgetting.sweep(self._database)
