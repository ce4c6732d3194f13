"""From a scope to its groups: equal bytes, then links, then the copies of each best picture."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.duplicates import geometry
from lookalike.duplicates.files import Copy
from lookalike.duplicates.grouping import Grouper, Match, base_names
from lookalike.duplicates.groups import (
    BEST,
    CROPPED,
    MIRRORED,
    SAME_BYTES,
    SAME_PICTURE,
    TURNED,
    Group,
    Groups,
    Member,
)
from lookalike.duplicates.links import Miniatures, find_links
from lookalike.duplicates.rules import Ranking, Strictness, ranking_named, strictness_named
from lookalike.duplicates.scope import Pictures, Scope
from lookalike.store.decisions import Verdicts, standing_marks
from lookalike.store.snapshot import Snapshot

_BATCH = 4096


def find_groups(
    snapshot: Snapshot, scope: Scope, strictness: str, keep: str, progress: ProgressCallback
) -> Groups:
    """The groups of copies in a scope."""
    level, ranking = strictness_named(strictness), ranking_named(keep)
    return _Finder(Pictures(snapshot, scope), ranking, progress).find(level)


class _Finder:
    def __init__(self, pictures: Pictures, ranking: Ranking, progress: ProgressCallback) -> None:
        self._pictures, self._ranking, self._progress = pictures, ranking, progress
        snapshot = pictures.collection.snapshot
        self._verdicts, self._marks = Verdicts(snapshot), standing_marks(snapshot)
        self._files: dict[int, list[Copy]] = {}
        """Each likely copy's files, the best first. Of the archive's, only the best is there."""
        self._archived: set[int] = set()

    def find(self, level: Strictness | None) -> Groups:
        pictures, left_out = self._pictures, 0
        self._check_files(pictures.with_equal_bytes().tolist())
        matches: dict[int, list[Match]] = {}
        if level is not None:
            miniatures = Miniatures(pictures)
            left_out = int((pictures.checked + pictures.archived)[~miniatures.is_stored].sum())
            matches = dict(self._match(miniatures, level))
        taken = {match.number for found in matches.values() for match in found}
        groups = [
            Group(tuple(self._members(number, matches.get(number, []))))
            for number, files in self._files.items()
            if number in matches
            or (
                number not in taken
                and len(files) > self._verdicts.wanted_copies(files[0].entry.content_hash)
                and (number in self._archived or not pictures.scope.archive)
            )
        ]
        groups.sort(key=lambda group: group.members[0].path)
        return Groups(groups, stale=len(pictures.disk.stale), left_out=left_out)

    def _check_files(self, numbers: Sequence[int]) -> None:
        numbers = [number for number in numbers if number not in self._files]
        for start in range(0, len(numbers), _BATCH):
            self._progress(Progress("Checking files", start, len(numbers)))
            batch = numbers[start : start + _BATCH]
            found = self._pictures.copies(batch, self._ranking)
            for number, (archived, checked, _) in zip(batch, found, strict=True):
                if archived or checked:
                    self._files[number] = archived[:1] + checked
                if archived:
                    self._archived.add(number)

    def _match(
        self, miniatures: Miniatures, level: Strictness
    ) -> Iterator[tuple[int, list[Match]]]:
        """Each best copy that has others, with those."""
        links = find_links(self._pictures, miniatures, level, self._progress)
        linked = np.union1d(links["first"], links["second"]).tolist()
        self._check_files(linked)
        entries = {
            number: self._files[number][0].entry for number in linked if number in self._files
        }
        grouper = Grouper(links, entries, miniatures, level, self._verdicts)
        free = set(entries)
        if any(entry.format == "raw" for entry in entries.values()):
            names = {n: base_names(copy.entry for copy in self._files[n]) for n in entries}
            free -= {number for number in entries if grouper.has_companion(number, names)}
        ranks = dict(self._rank(sorted(free), miniatures))
        leaders = free & self._archived if self._pictures.scope.archive else set(free)
        free -= self._archived
        for done, best in enumerate(sorted(leaders, key=ranks.__getitem__)):
            if done % 64 == 0:
                self._progress(Progress("Grouping", done, len(leaders)))
            if best in free or best in self._archived:
                free.discard(best)
                if matches := grouper.gather(best, free):
                    yield best, sorted(matches, key=lambda match: ranks[match.number])

    def _rank(self, numbers: list[int], miniatures: Miniatures) -> Iterator[tuple[int, Any]]:
        for start in range(0, len(numbers), _BATCH):
            batch = numbers[start : start + _BATCH]
            records = miniatures[np.array(batch)]
            inside = np.diff(records["scene_box"].reshape(-1, 2, 2))[..., 0] / records["size"]
            for number, share in zip(batch, inside.prod(axis=1).tolist(), strict=True):
                entry = self._files[number][0].entry
                yield number, self._ranking(entry, round(entry.width * entry.height * share))

    def _members(self, best: int, matches: list[Match]) -> Iterator[Member]:
        first, *equals = self._files[best]
        yield self._member(first, BEST)
        for copy in equals:
            yield self._member(copy, SAME_BYTES)
        for match in matches:
            is_mirrored, turns = geometry.pose(match.placement)
            relations = {CROPPED: match.is_cropped, MIRRORED: is_mirrored, TURNED: turns}
            relation = next(filter(relations.get, relations), SAME_PICTURE)
            for copy in self._files[match.number]:
                yield self._member(copy, relation, is_mirrored, turns)

    def _member(
        self, copy: Copy, relation: str, is_mirrored: bool = False, turns: int = 0
    ) -> Member:
        links = tuple(link.path for link in copy.links)
        return Member(copy.entry, relation, is_mirrored, turns, copy.entry.id in self._marks, links)
