"""From a scope to its groups: equal bytes, then links, then the copies of each best picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.descriptors.base import Records
from lookalike.duplicates.files import File
from lookalike.duplicates.grouping import Graph, Grouper, Matches, base_names
from lookalike.duplicates.groups import BEST, SAME_BYTES, Group, Groups, Member
from lookalike.duplicates.judging import Judge
from lookalike.duplicates.links import Linker, best_of_each_pair
from lookalike.duplicates.memory import Memory
from lookalike.duplicates.relations import described
from lookalike.duplicates.rules import (
    Strictness,
    plain_reason,
    preference,
    ranking_named,
    strictness_named,
)
from lookalike.duplicates.scope import Pictures, Scope
from lookalike.duplicates.stored import Stored
from lookalike.store.decisions import marked_ids
from lookalike.store.snapshot import Snapshot

_BATCH = 4096


def find_groups(
    snapshot: Snapshot,
    scope: Scope,
    strictness: str,
    keep: str,
    memories: Path,
    progress: ProgressCallback,
) -> Groups:
    """The groups of copies in a scope. What was found out is kept in the folder `memories`."""
    level = strictness_named(strictness)
    snapshot.descriptor_columns()  # Refuses shards that differ.
    return _Finder(Pictures(snapshot, scope), keep, progress).find(level, memories)


class _Finder:
    def __init__(self, pictures: Pictures, keep: str, progress: ProgressCallback) -> None:
        self._pictures, self._ranking, self._progress = pictures, ranking_named(keep), progress
        self._keep = keep
        snapshot = pictures.collection.snapshot
        self._verdicts, self._marks = pictures.verdicts, set(marked_ids(snapshot))
        self._files: dict[int, list[File]] = {}
        """Each likely copy's files, the best first. Of the archive's, only the best is there."""
        self._archived: set[int] = set()
        self._link_targets: set[str] = set()
        self._sizes: dict[int, tuple[int, int]] = {}

    def find(self, level: Strictness | None, memories: Path) -> Groups:
        pictures, left_out, without_landmarks = self._pictures, 0, 0
        self._check_files(pictures.with_equal_bytes().tolist())
        matches: dict[int, Matches] = {}
        if level is not None:
            stored, counts = (
                Stored(pictures.collection, pictures.positions),
                pictures.checked + pictures.archived,
            )
            left_out = int(counts[~stored.has_miniature].sum())
            without_landmarks = int(counts[~stored.has_landmarks].sum()) - left_out
            roles = np.packbits(
                [
                    pictures.checked > 0,
                    pictures.archived > 0,
                    stored.has_miniature,
                    stored.has_landmarks,
                ],
                axis=0,
            )[0]
            memory = Memory(memories, (pictures.scope[:2], level.takes_shots), pictures.keys, roles)
            links = self._links(stored, level, memory)
            try:
                matches = dict(self._match(links, stored, level, memory))
            finally:  # An interrupted run resumes.
                memory.save(links)
        taken = {number for found in matches.values() for number in found}
        groups = [
            Group(tuple(self._members(number, matches.get(number, {}))))
            for number, files in self._files.items()
            if number in matches
            or (
                number not in taken
                and len(files) > self._verdicts.wanted_copies(files[0].entry.content_hash)
                and (number in self._archived or not pictures.scope.archive)
            )
        ]
        groups.sort(key=lambda group: group.members[0].path)
        return Groups(
            groups,
            stale=len(pictures.disk.stale),
            left_out=left_out,
            without_landmarks=without_landmarks,
        )

    def _check_files(self, numbers: Sequence[int]) -> None:
        numbers = [number for number in numbers if number not in self._files]
        for start in range(0, len(numbers), _BATCH):
            self._progress(Progress("Checking files", start, len(numbers)))
            batch = numbers[start : start + _BATCH]
            found = self._pictures.copies(batch, self._ranking)
            for number, (archived, checked, targets) in zip(batch, found, strict=True):
                self._link_targets |= targets
                if archived or checked:
                    self._files[number] = archived[:1] + checked
                if archived:
                    self._archived.add(number)

    def _links(self, stored: Stored, level: Strictness, memory: Memory) -> Records:
        """Those that are remembered, and those of the pictures that are new."""
        pictures, linker = self._pictures, Linker(stored, level.takes_shots, self._progress)
        is_new, is_known = (
            stored.has_miniature & each for each in (~memory.is_known, memory.is_known)
        )
        if pictures.scope.archive:
            is_checked, is_archived = pictures.checked > 0, pictures.archived > 0
            sides = (
                (is_new & is_checked, (is_new | is_known) & is_archived),
                (is_new & is_archived, is_known & is_checked),
            )
            found = [linker.between(*map(np.flatnonzero, each)) for each in sides]
        else:
            found = [linker.among(np.flatnonzero(is_new), np.flatnonzero(is_known))]
        return best_of_each_pair(np.concatenate([memory.links, *found]))

    def _match(
        self, links: Records, stored: Stored, level: Strictness, memory: Memory
    ) -> Iterator[tuple[int, Matches]]:
        """Each best copy that has others, with those."""
        linked = np.union1d(links["first"], links["second"]).tolist()
        self._check_files(linked)
        entries = {
            number: self._files[number][0].entry for number in linked if number in self._files
        }
        graph = Graph(links, len(stored.has_miniature))
        judge = Judge(stored, entries, memory.findings, level.takes_shots)
        grouper, free = Grouper(graph, entries, stored, judge, level, self._verdicts), set(entries)
        if any(entry.format == "raw" for entry in entries.values()):
            names = {n: base_names(copy.entry for copy in self._files[n]) for n in entries}
            free -= {number for number in entries if grouper.has_companion(number, names)}
        ranks = dict(self._rank(sorted(free), stored))
        leaders = free & self._archived if self._pictures.scope.archive else set(free)
        free -= self._archived
        questions = grouper.sure_questions(leaders, free, ranks)
        for done, _ in enumerate(judge.judge(questions)):
            if done % 8 == 0:
                self._progress(Progress("Looking closely", done, len(questions)))
        standing = {
            n: (e.is_file, self._pictures.scope.is_preferred(e)) for n, e in entries.items()
        }
        for done, start in enumerate(sorted(leaders, key=ranks.__getitem__)):
            if done % 64 == 0:
                self._progress(Progress("Grouping", done, len(leaders)))
            if start in self._archived:
                best, matches = start, grouper.gather(start, free)
            elif start in free:
                best, matches = grouper.gather_at_best(start, free, self._keep, standing)
            else:
                continue
            free -= {best, *matches}
            if matches:
                yield (
                    best,
                    {number: matches[number] for number in sorted(matches, key=ranks.__getitem__)},
                )

    def _rank(self, numbers: list[int], stored: Stored) -> Iterator[tuple[int, Any]]:
        for start in range(0, len(numbers), _BATCH):
            batch = numbers[start : start + _BATCH]
            records = stored.miniatures(np.array(batch))
            inside = np.diff(records["scene_box"].reshape(-1, 2, 2))[..., 0] / records["size"]
            sizes = records["size"].tolist()
            for number, share, (rows, columns) in zip(
                batch, inside.prod(axis=1).tolist(), sizes, strict=True
            ):
                entry = self._files[number][0].entry
                self._sizes[number] = entry.width or columns, entry.height or rows
                rank = self._ranking(entry, round(entry.width * entry.height * share))
                yield number, (not self._pictures.scope.is_preferred(entry), rank)

    def _members(self, best: int, matches: Matches) -> Iterator[Member]:
        first, *equals = self._files[best]
        members = [
            self._member(copy, relation=SAME_BYTES, reason=self._reason(first, copy))
            for copy in equals
        ]
        reasons = [(0.0, member.reason) for member in members]
        for number, finding in matches.items():
            fields = described(finding, self._sizes[best], self._sizes[number])
            gain, reason = preference(self._keep, finding)
            if (
                gain >= 0
                or best in self._archived
                or self._is_favoured(first, self._files[number][0])
            ):
                gain, reason = 0, self._reason(first, self._files[number][0])
            members += [self._member(copy, **fields, reason=reason) for copy in self._files[number]]
            reasons.append((gain - 1e-9, reason))
        yield self._member(first, relation=BEST, reason=min(reasons)[1])
        yield from members

    def _reason(self, best: File, other: File) -> str:
        if self._pictures.scope.archive:
            return "in the archive"
        if self._is_favoured(best, other):
            return "in the preferred folder"
        return plain_reason(self._keep, best.entry, other.entry)

    def _is_favoured(self, best: File, other: File) -> bool:
        is_preferred = self._pictures.scope.is_preferred
        return is_preferred(best.entry) and not is_preferred(other.entry)

    def _member(self, copy: File, **fields: Any) -> Member:
        entry, around = copy.entry, self._pictures.surroundings
        return Member(
            entry,
            is_marked=entry.id in self._marks,
            links=tuple(link.path for link in copy.links),
            objection=around.objection(entry, self._link_targets)
            if entry.file
            else "without a file",
            **fields,
        )
