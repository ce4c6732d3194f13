"""The one test of whether an entry lies in a folder."""

import os
from typing import NamedTuple, Self

from lookalike.common.paths import PathLike, check_path, is_object, is_url, is_within, real_folder
from lookalike.store.entry import Entry


class Within(NamedTuple):
    """A folder with all below it. An entry without a file lies where its name says."""

    path: bytes
    """As the catalogue spells it."""
    prefixes: tuple[bytes, ...]
    """How the names in it start: as it was typed, and as `path`."""

    @classmethod
    def of(cls, folder: PathLike, name: str = "folder") -> Self:
        """The folder in an argument with this name."""
        text = check_path(folder, name)
        path = os.fsencode(text) if is_url(text) and not is_object(text) else real_folder(text)
        spelled = (os.fsencode(text), path)
        return cls(path, tuple({each.rstrip(b"/") + b"/": None for each in spelled}))

    def __str__(self) -> str:
        return os.fsdecode(self.path)

    def holds(self, entry: Entry) -> bool:
        """Whether an entry lies at or below the folder."""
        path = os.fsencode(entry.path)
        return is_within(path, self.path) if entry.is_file else path.startswith(self.prefixes)
