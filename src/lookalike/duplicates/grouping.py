"""Gather linked pictures around their best copy. A member has to match that copy itself."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from lookalike.descriptors.base import Records
from lookalike.duplicates import geometry
from lookalike.duplicates.candidates import Numbers
from lookalike.duplicates.evidence import weigh
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.inspection import Inspector, Suspect
from lookalike.duplicates.links import Miniatures
from lookalike.duplicates.rules import Strictness
from lookalike.store.decisions import Verdicts
from lookalike.store.entry import Entry

_PATIENCE = 8
"""A best copy stops looking after this many files in a row that turned out to differ."""
_WITHOUT_FILES = 0.7
"""The share of the level's mismatch that passes when there is no file to look at."""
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
        self._evidence = links["evidence"]
        ends = np.concatenate([links["first"], links["second"]])
        self._order = np.lexsort([np.tile(links["evidence"]["mismatch"], 2), ends])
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
        matches: dict[int, Match] = {}
        sides, failures = dict(self._verdicts.sides(self._entries[best].content_hash)), 0
        for leader, number, suspect, evidence in self._suspects(best, free):
            own_sides = self._verdicts.sides(suspect.entry.content_hash)
            if any(sides.get(verdict, side) != side for verdict, side in own_sides.items()):
                continue
            # Two copies with different edits are further apart than each is from the original.
            is_sure = evidence["is_sure"] or (
                evidence["mismatch"] < 1 and not matches.keys().isdisjoint(self._sure_links(number))
            )
            if self._are_copies(leader, suspect, evidence, is_sure):
                matches[number] = Match(number, evidence["placement"], bool(evidence["is_cropped"]))
                free.remove(number)
                sides |= own_sides
                failures = 0
            elif (failures := failures + 1) == _PATIENCE:
                break
        return list(matches.values())

    def _suspects(self, best: int, free: set[int]) -> Iterator[tuple[Suspect, int, Suspect, Any]]:
        """The pictures whose miniatures agree with the best one's, wave by wave along the links."""
        seen, reached, is_direct = {best}, {best: np.eye(3)}, True
        while wave := self._neighbours(reached, free, seen):
            numbers, evidence = wave
            records = self._miniatures[np.append(numbers, best)]
            leader, kept = Suspect(self._entries[best], records[-1]), np.arange(len(numbers))
            if not is_direct:
                kept, evidence = self._weigh(records[-1:], records[:-1], evidence["placement"])
            reached, is_direct = {}, False
            for at in evidence["mismatch"].argsort(kind="stable").tolist():
                number = int(numbers[kept[at]])
                reached[number] = evidence["placement"][at]
                yield (
                    leader,
                    number,
                    Suspect(self._entries[number], records[kept[at]]),
                    evidence[at],
                )

    def _neighbours(
        self, reached: Mapping[int, Placements], free: set[int], seen: set[int]
    ) -> tuple[Numbers, Records] | None:
        """The pictures one link further on, with those links' evidence, placed in the best copy."""
        slots, origins = [], []
        for number, placement in reached.items():
            start, stop = self._starts[number : number + 2].tolist()
            for slot, other in enumerate(self._others[start:stop].tolist(), start):
                if other in free and other not in seen:
                    seen.add(other)
                    slots.append(slot)
                    origins.append(placement)
        if not slots:
            return None
        is_reversed, rows = np.divmod(self._order[slots], len(self._evidence))
        evidence = self._evidence[rows]
        steps = evidence["placement"]
        steps[:] = origins @ np.where(is_reversed[:, None, None], geometry.inverse(steps), steps)
        return self._others[slots], evidence

    def _weigh(
        self, leader: Records, others: Records, placements: Placements
    ) -> tuple[Numbers, Records]:
        kept, evidence = [], []
        for start in range(0, len(others), _BATCH):
            batch = slice(start, start + _BATCH)
            leaders = leader.repeat(len(others[batch]))
            rows, found = weigh(leaders, others[batch], placements[batch], self._level)
            kept.append(start + rows)
            evidence.append(found)
        return np.concatenate(kept), np.concatenate(evidence)

    def _sure_links(self, number: int) -> list[int]:
        slots = slice(*self._starts[number : number + 2])
        is_sure = self._evidence["is_sure"][self._order[slots] % len(self._evidence)]
        others: list[int] = self._others[slots][is_sure].tolist()
        return others

    def _are_copies(self, first: Suspect, second: Suspect, evidence: Any, is_sure: bool) -> bool:
        if not (first.entry.is_file and second.entry.is_file):
            are_print = first.is_surely_print and second.is_surely_print
            return bool(evidence["mismatch"] < _WITHOUT_FILES) and not are_print
        return self._inspector.are_copies(first, second, evidence["placement"], is_sure=is_sure)


def base_names(entries: Iterable[Entry]) -> set[str]:
    """The names that a RAW file shares with its JPEG: `a.NEF`, `A.jpg` and `a.NEF.jpg` give `a`."""
    names = set()
    for entry in entries:
        stem = os.path.splitext(os.path.basename(entry.path))[0].casefold()
        names |= {stem} if entry.format == "raw" else {stem, os.path.splitext(stem)[0]}
    return names
