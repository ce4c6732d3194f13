"""Work out which files can go. It asks the disk about each, and trusts nothing that is stored."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import batched, chain
from typing import NamedTuple

from lookalike.common.paths import is_object
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.duplicates.files import File, Identity, has_indexed_content, have_same_bytes
from lookalike.duplicates.plan import EQUAL, TICKED, Plan, Removal
from lookalike.duplicates.rules import ranking_named
from lookalike.duplicates.scope import Files, Pictures, Scope
from lookalike.sources.mounts import may_show_a_bucket, mount_points
from lookalike.store.decisions import Mark, standing_marks
from lookalike.store.entry import Entry
from lookalike.store.snapshot import Snapshot

ELSEWHERE = "whose twin is in another added folder or drive, or in no lasting place"
NOTHING_STAYS = "marked in favour of a file that has changed, is gone or is marked itself"
MAY_BE_ITSELF = "on a mount that may be the very bucket that holds its twin"

_BATCH = 4096

type _Territory = tuple[bytes, int | None]
"""An added folder and a drive. An equal file in another may be a backup, or a camera's card."""


def make_plan(
    snapshot: Snapshot, scope: Scope, keep: str, progress: ProgressCallback, *, reads: bool
) -> Plan:
    """With `reads`, the files' bytes are compared. Otherwise their sizes and times vouch."""
    ranking, pictures = ranking_named(keep), Pictures(snapshot, scope)
    lister, numbers = _Lister(pictures, reads), pictures.with_equal_bytes().tolist()
    for start, batch in enumerate(batched(numbers, _BATCH, strict=False)):
        for done, copies in enumerate(pictures.copies(batch, ranking), start * _BATCH):
            progress(Progress("Comparing bytes", done, len(numbers)))
            lister.add_equal_files(copies)
    lister.add_marked_files()
    return Plan(lister.going.values(), lister.held_back, scope, keep)


class _Lister:
    def __init__(self, pictures: Pictures, reads: bool) -> None:
        self._scope, self._disk, self._around = pictures.scope, pictures.disk, pictures.surroundings
        self._snapshot = pictures.collection.snapshot
        self._marks, self._verdicts = standing_marks(self._snapshot), pictures.verdicts
        self._reads, self._mounts = reads, mount_points()
        self._is_sound = cache(lambda entry: not reads or has_indexed_content(entry))
        self.going: dict[Entry, Removal] = {}
        self.held_back: dict[int, str] = {}

    def add_equal_files(self, copies: Files) -> None:
        """The files of one picture that have the bytes of one that stays."""
        files = [copy for copy in copies.checked if copy.entry.file]
        if not files or files[0].entry.content_hash in self._verdicts.kept_apart:
            return
        if self._scope.archive:
            lasting = (copy for copy in copies.archived if self._around.lasts(copy.entry))
            self._give_way(files, lasting, copies)
            return
        territories: dict[_Territory, list[File]] = defaultdict(list)
        for copy in files:
            territories[self._territory(copy.entry, copy.identity)].append(copy)
        for near in territories.values():
            self._give_way(
                near, (c for c in near if self._around.is_in_plain_sight(c.entry)), copies
            )
        for near in list(territories.values())[1:]:
            self.held_back.setdefault(near[0].entry.id, ELSEWHERE)

    def add_marked_files(self) -> None:
        """The marked files that are as they were, and give way to a file that stays."""
        marked = self._snapshot.entries(list(self._marks))
        leaving = {entry.id for entry in self.going} | self._marks.keys()
        holders = cache(lambda content: self._holders(content, leaving))
        for entry in filter(self._scope.is_checked, marked):
            own = holders(entry.content_hash)
            if entry in self.going or entry not in own.identities or not self._is_sound(entry):
                continue
            if objection := self._around.objection(entry, own.link_targets):
                self.held_back[entry.id] = objection
            elif kept := holders(self._marks[entry.id].kept).stand_in_for(
                self._marks[entry.id], self._territory(entry, own.identities[entry])
            ):
                reason = EQUAL if kept.content_hash == entry.content_hash else TICKED
                self.held_back.pop(entry.id, None)
                self._let_go(Removal(entry, kept, reason))
            else:
                self.held_back[entry.id] = NOTHING_STAYS

    def _give_way(self, files: list[File], keepers: Iterable[File], copies: Files) -> None:
        kept = next(filter(self._is_unmarked_file, keepers), None)
        if kept is None:
            return
        for copy in files:
            if copy is not kept and copy.entry.id not in self._verdicts.unticked:
                if objection := self._around.objection(copy.entry, copies.link_targets):
                    self.held_back[copy.entry.id] = objection
                elif not self._reads or have_same_bytes(copy.entry, kept.entry):
                    self._let_go(Removal(copy.entry, kept.entry, EQUAL))

    def _let_go(self, removal: Removal) -> None:
        entry, kept = removal.entry, removal.kept_entry
        if (
            is_object(kept.path)
            and os.path.basename(kept.path) == os.path.basename(entry.path)
            and may_show_a_bucket(entry.path, self._mounts)
        ):
            self.held_back[entry.id] = MAY_BE_ITSELF
        else:
            self.going[entry] = removal

    def _is_unmarked_file(self, copy: File) -> bool:
        paths = (copy.entry, *copy.links)
        return all(entry.file and entry.id not in self._marks for entry in paths)

    def _territory(self, entry: Entry, identity: Identity) -> _Territory:
        return self._around.added_folder(entry), identity.device

    def _holders(self, content: bytes, leaving: set[int]) -> _Holders:
        picture = self._snapshot.picture_id(content)
        files = [each for each in self._snapshot.entries_of([picture or 0]) if each.file]
        identities = self._disk.identities(files)
        doomed = {identity for entry, identity in identities.items() if entry.id in leaving}
        staying = {
            entry.id: entry
            for entry, identity in identities.items()
            if identity not in doomed and self._around.lasts(entry)
        }
        places = {entry.id: self._territory(entry, found) for entry, found in identities.items()}
        near: dict[_Territory, list[Entry]] = defaultdict(list)
        for entry in filter(self._around.is_in_plain_sight, staying.values()):
            near[places[entry.id]].append(entry)
        return _Holders(
            identities, self._around.link_targets(files), staying, places, near, self._is_sound
        )


class _Holders(NamedTuple):
    """The unchanged files with one content."""

    identities: Mapping[Entry, Identity]
    link_targets: set[str]
    staying: Mapping[int, Entry]
    territories: Mapping[int, _Territory]
    staying_in: Mapping[_Territory, list[Entry]]
    is_sound: Callable[[Entry], bool]

    def stand_in_for(self, mark: Mark, territory: _Territory) -> Entry | None:
        """The file that a mark names if that stays, or a twin beside it or the marked one."""
        named = mark.kept_entry or 0
        candidates = chain(
            [self.staying[named]] if named in self.staying else [],
            self.staying_in.get(territory, ()),
            self.staying_in.get(self.territories.get(named, territory), ()),
        )
        return next(filter(self.is_sound, candidates), None)
