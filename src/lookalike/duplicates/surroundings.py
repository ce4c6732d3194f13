"""What lies around a file decides whether it may go, and whether it can be counted on to stay."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from lookalike.common.paths import is_object, resolved
from lookalike.common.text import folded
from lookalike.images.formats import RAW, extension_of, format_named
from lookalike.sources.custody import Libraries, is_fleeting
from lookalike.store.catalogue import Catalogue
from lookalike.store.entry import Entry

THROUGH_A_LINK = "reached through a link"
MANAGED = "in a library, trash or cache of another program"
LINKED_TO = "that a link leads to"
ACCOMPANIED = "with sidecar files"
IN_A_BUCKET = "in object storage"


class Surroundings:
    """Asks the disk once for each folder."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._libraries = Libraries()
        self._real_folder = cache(os.path.realpath)
        self._companions = cache(_files_by_stem)
        self._root_of = cache(lambda folder: catalogue.root_of(os.fsencode(folder)))

    def real(self, entry: Entry) -> str:
        """Where an entry's file really is."""
        folder, name = os.path.split(entry.path)
        if is_object(entry.path) or os.path.islink(entry.path):
            return resolved(entry.path)
        return os.path.join(self._real_folder(folder), name)

    def link_targets(self, entries: Iterable[Entry]) -> set[str]:
        """The files that links among some entries lead to."""
        return {
            self.real(entry) for entry in entries if entry.file and self.real(entry) != entry.path
        }

    def added_folder(self, entry: Entry) -> bytes:
        """The added folder that holds a file."""
        root = self._root_of(os.path.dirname(entry.path))
        return root.path if root else b""

    def objection(self, entry: Entry, link_targets: set[str]) -> str | None:
        """Why a file must not be deleted, although its picture is elsewhere too."""
        if is_object(entry.path):
            return IN_A_BUCKET
        if self.real(entry) != entry.path:
            return THROUGH_A_LINK
        if self._is_managed(entry):
            return MANAGED
        if entry.path in link_targets:
            return LINKED_TO
        return ACCOMPANIED if self._has_companions(entry) else None

    def lasts(self, entry: Entry) -> bool:
        """Whether a file is anywhere but in a trash or a cache."""
        return not is_fleeting(self.real(entry))

    def is_in_plain_sight(self, entry: Entry) -> bool:
        """Whether a file is the user's own to keep: no link, and in no library or hidden folder."""
        inside = os.fsencode(entry.path)[len(self.added_folder(entry)) :]
        is_hidden = f"{os.sep}." in os.sep + os.fsdecode(inside)
        return not is_hidden and self.real(entry) == entry.path and not self._is_managed(entry)

    def _is_managed(self, entry: Entry) -> bool:
        return is_fleeting(entry.path) or self._libraries.manages(os.path.dirname(entry.path))

    def _has_companions(self, entry: Entry) -> bool:
        """A Live Photo's film, an edit's sidecar, or the other half of RAW and JPEG."""
        folder, name = os.path.split(entry.path)
        by_stem = self._companions(folder)
        stems = folded(name), folded(os.path.splitext(name)[0])
        return any(
            other != name and (entry.format == RAW.name or _kind(other) in (None, RAW))
            for stem in stems
            for other in by_stem.get(stem, ())
        )


def _kind(name: str) -> object:
    return format_named(extension_of(name))


def _files_by_stem(folder: str) -> dict[str, list[str]]:
    """`a.jpg.supplemental.json` is listed under `a.jpg.supplemental` and `a.jpg`."""
    found = defaultdict(list)
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            stem, _, extension = folded(name).rpartition(".")  # Thrice as quick as `splitext`.
            if not stem.strip("."):
                continue
            found[stem].append(name)
            if format_named(extension) is None and _kind(longer := os.path.splitext(stem)[0]):
                found[longer].append(name)
    return found
