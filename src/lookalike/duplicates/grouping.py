"""Gather linked pictures around their best copy. A member has to match that copy itself."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lookalike.descriptors.base import Records
from lookalike.duplicates import geometry
from lookalike.duplicates.evidence import weigh
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.inspection import Inspector, Suspect, are_separate_shots
from lookalike.duplicates.links import Miniatures
from lookalike.duplicates.rules import Strictness
from lookalike.store.catalogue import Entry
from lookalike.store.decisions import Verdicts

_SURE = 0.25
"""Below this share of the level's mismatch, two photographs' files are not read."""
_PATIENCE = 8
"""A best copy stops looking after this many files in a row that turned out to differ."""
_BATCH = 2048


class Match(NamedTuple):
    """A copy of the best one."""

    number: int
    placement: Placements
    is_cropped: bool


class Grouper:
    """Hands out each linked picture at most once.

    Args:
        entries: The entry that stands for each picture. Pictures without one are passed over.
    """

    def __init__(
        self,
        links: Records,
        entries: Mapping[int, Entry],
        miniatures: Miniatures,
        level: Strictness,
        verdicts: Verdicts,
    ) -> None:
        self._entries, self._miniatures, self._verdicts = entries, miniatures, verdicts
        self._level, self._inspector = level, Inspector(level)
        self._links = links
        ends = np.concatenate([links["first"], links["second"]])
        self._order = np.lexsort([np.tile(links["mismatch"], 2), ends])
        self._others = np.concatenate([links["second"], links["first"]])[self._order]
        self._starts = np.append(0, np.bincount(ends, minlength=len(miniatures.is_stored)).cumsum())

    def has_companion(self, number: int, names: Mapping[int, set[str]]) -> bool:
        """Whether a RAW picture is linked to a developed one of the same name."""
        return self._entries[number].format == "raw" and any(
            self._entries[other].format != "raw" and names[other] & names[number]
            for other in self._others[self._starts[number] : self._starts[number + 1]].tolist()
            if other in self._entries
        )

    def gather(self, best: int, free: set[int]) -> list[Match]:
        """The copies of a picture among the free ones, which they then no longer are.

        The search spreads along links, because in a crowd of copies few are linked to the best.
        """
        matches, failures = [], 0
        sides = dict(self._verdicts.sides(self._entries[best].content_hash))
        leader, seen, joined = None, {best}, set[int]()
        reached = {best: np.eye(3)}
        while wave := self._neighbours(reached, free, seen):
            leader = leader or Suspect(self._entries[best], self._miniatures[np.array([best])][0])
            reached = {}
            for match, suspect, is_sure, is_likely in self._weighed(leader, wave):
                reached[match.number] = match.placement
                own_sides = self._verdicts.sides(suspect.entry.content_hash)
                if any(sides.get(verdict, side) != side for verdict, side in own_sides.items()):
                    continue
                # Two copies with different edits are further apart than each is from the original.
                is_trusted = is_sure or (is_likely and self._is_close(match.number, joined))
                if self._are_copies(leader, suspect, match.placement, is_trusted, is_likely):
                    matches.append(match)
                    free.remove(match.number)
                    joined.add(match.number)
                    sides |= own_sides
                    failures = 0
                elif (failures := failures + 1) == _PATIENCE:
                    return matches
        return matches

    def _is_close(self, number: int, others: set[int]) -> bool:
        """Whether a picture has a link beyond doubt to one of some others."""
        slots = slice(*self._starts[number : number + 2])
        mismatches = self._links["mismatch"][self._order[slots] % len(self._links)]
        return not others.isdisjoint(self._others[slots][mismatches < _SURE].tolist())

    def _neighbours(
        self, reached: Mapping[int, Placements], free: set[int], seen: set[int]
    ) -> dict[int, Placements]:
        """The pictures one link further on, each roughly placed in the best copy."""
        others, slots, origins = [], [], []
        for number, placement in reached.items():
            start, stop = self._starts[number : number + 2].tolist()
            for slot, other in enumerate(self._others[start:stop].tolist(), start):
                if other in free and other not in seen:
                    seen.add(other)
                    others.append(other)
                    slots.append(slot)
                    origins.append(placement)
        if not others:
            return {}
        is_reversed, rows = np.divmod(self._order[slots], len(self._links))
        steps = self._links["placement"][rows].astype(np.float64)
        steps = np.where(is_reversed[:, None, None], geometry.inverse(steps), steps)
        return dict(zip(others, np.array(origins) @ steps, strict=True))

    def _weighed(
        self, leader: Suspect, wave: Mapping[int, Placements]
    ) -> Iterator[tuple[Match, Suspect, bool, bool]]:
        """Those of a wave whose miniatures agree with the leader's, the likeliest first."""
        numbers, placements = np.array(list(wave)), np.array(list(wave.values()))
        for start in range(0, len(numbers), _BATCH):
            batch = slice(start, start + _BATCH)
            records = self._miniatures[numbers[batch]]
            leaders = np.repeat(leader.record, len(records))
            found = weigh(leaders, records, placements[batch], self._level)
            is_sure = (found.mismatch < _SURE) & found.is_nested & ~found.is_plain
            for at in found.mismatch.argsort(kind="stable").tolist():
                number = int(numbers[batch][found.kept[at]])
                yield (
                    Match(number, found.placements[at], bool(found.is_cropped[at])),
                    Suspect(self._entries[number], records[found.kept[at]]),
                    is_sure[at],
                    found.mismatch[at] < 1,
                )

    def _are_copies(
        self, first: Suspect, second: Suspect, placement: Placements, is_sure: bool, is_likely: bool
    ) -> bool:
        if not (first.entry.is_file and second.entry.is_file):
            return is_likely and not (first.is_surely_print and second.is_surely_print)
        is_sure = is_sure and not are_separate_shots(first, second)
        if is_sure and not (first.may_be_print or second.may_be_print):
            return True
        return self._inspector.are_copies(first, second, placement, is_sure=is_sure)


def base_names(entries: Iterable[Entry]) -> set[str]:
    """The names that a RAW file shares with its JPEG: `a.NEF`, `A.jpg` and `a.NEF.jpg` give `a`."""
    names = set()
    for entry in entries:
        stem = os.path.splitext(os.path.basename(entry.path))[0].casefold()
        names |= {stem} if entry.format == "raw" else {stem, os.path.splitext(stem)[0]}
    return names
