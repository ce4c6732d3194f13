"""Gather linked pictures around their best copy. A member has to match that copy itself."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from lookalike.descriptors.base import Records
from lookalike.duplicates import geometry
from lookalike.duplicates.findings import Finding, Flaw
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.judging import Judge
from lookalike.duplicates.links import of_copies, screened
from lookalike.duplicates.rules import Strictness, preference
from lookalike.duplicates.stored import Stored
from lookalike.store.decisions import Verdicts
from lookalike.store.entry import Entry

Matches = dict[int, Finding]
"""The copies of a best one, which is the first picture of each finding."""

_PATIENCE = 8
"""A best copy stops looking after this many pictures in a row that turned out to differ."""
_MOST_AT_ONCE = 256
_MOST_LEADERS = 6


class Graph:
    """The links of each picture, with that picture as the first."""

    def __init__(self, links: Records, count: int) -> None:
        self._links = links
        ends = np.concatenate([links["first"], links["second"]])
        self._order = np.lexsort([-np.tile(links["likeness"], 2), ends])
        self._others = np.concatenate([links["second"], links["first"]])[self._order]
        self._starts = np.append(0, np.bincount(ends, minlength=count).cumsum())

    def neighbours(self, number: int) -> Iterator[tuple[int, int]]:
        """Each link's slot and other picture, the likeliest first."""
        start, stop = self._starts[number : number + 2].tolist()
        return enumerate(self._others[start:stop].tolist(), start)

    def links(self, slots: list[int]) -> Records:
        """The links in some slots."""
        is_reversed, rows = np.divmod(self._order[slots], max(1, len(self._links)))
        links: Records = self._links[rows]
        turned = links[is_reversed > 0]
        turned["first"], turned["second"] = turned["second"].copy(), turned["first"].copy()
        turned["placement"] = geometry.inverse(turned["placement"])
        links[is_reversed > 0] = turned
        return links


class Grouper:
    """Finds the copies of one picture after another.

    Args:
        entries: The entry that stands for each picture. Pictures without one are passed over.
    """

    def __init__(
        self,
        graph: Graph,
        entries: Mapping[int, Entry],
        stored: Stored,
        judge: Judge,
        level: Strictness,
        verdicts: Verdicts,
    ) -> None:
        self._graph, self._entries, self._stored = graph, entries, stored
        self._judge, self._level, self._verdicts = judge, level, verdicts

    def has_companion(self, number: int, names: Mapping[int, set[str]]) -> bool:
        """Whether a RAW picture is linked to a developed one of the same name."""
        return self._entries[number].format == "raw" and any(
            self._entries[other].format != "raw" and names[other] & names[number]
            for _, other in self._graph.neighbours(number)
            if other in self._entries
        )

    def sure_questions(
        self, leaders: Set[int], free: Set[int], ranks: Mapping[int, Any]
    ) -> Records:
        """The links that `gather` is bound to ask about. Together they keep all cores busy."""
        slots = []
        for number in sorted(leaders):
            around = list(self._graph.neighbours(number))
            if all(ranks[number] < ranks[other] for _, other in around if other in leaders):
                slots += [slot for slot, other in around if other in free][:_PATIENCE]
        return self._graph.links(slots)

    def gather_at_best(
        self, start: int, free: Set[int], keep: str, standing: Mapping[int, Any]
    ) -> tuple[int, Matches]:
        """As `gather`, but a better member takes the lead, unless its `standing` is lower."""
        leaders, matches = [start], self.gather(start, free)
        while len(leaders) < _MOST_LEADERS:
            gains = {
                number: preference(keep, finding)[0]
                for number, finding in matches.items()
                if number not in leaders and standing[number] >= standing[start]
            }
            if not gains or max(gains.values()) <= 0:
                break
            leaders.append(max(gains, key=gains.__getitem__))
            # The links need not lead back, but it is known where the last leader lies.
            matches = self.gather(leaders[-1], free, {leaders[-2]: matches[leaders[-1]].reversed()})
        return leaders[-1], matches

    def gather(self, best: int, free: Set[int], known: Matches | None = None) -> Matches:
        """The copies of a picture among the free ones.

        The search spreads along links, because in a crowd of copies few are linked to the best.
        """
        matches: Matches = {}
        sides = dict(self._verdicts.sides(self._entries[best].content_hash))
        for number, finding in self._copies(best, free, known or {}):
            own_sides = self._verdicts.sides(self._entries[number].content_hash)
            is_parted = any(sides.get(verdict, side) != side for verdict, side in own_sides.items())
            if not is_parted and not _is_another_inset(finding, matches.values()):
                matches[number] = finding
                sides |= own_sides
        return matches

    def _copies(self, best: int, free: Set[int], known: Matches) -> Iterator[tuple[int, Finding]]:
        yield from known.items()
        seen, failures, at_once = {best, *known}, 0, _PATIENCE
        reached = {number: finding.placement for number, finding in known.items()}
        wave = self._next_links({best: np.eye(3)}, free, seen)
        while len(wave) or reached:
            while len(wave) and failures < _PATIENCE:
                links, wave = wave[:at_once], wave[at_once:]
                for number, finding in zip(
                    links["second"].tolist(), self._judge.judge(links), strict=True
                ):
                    if self._level.accepts(finding):
                        reached[number], failures = finding.placement, 0
                        yield number, finding
                    else:
                        failures += 1
                at_once = _PATIENCE if failures else min(2 * at_once, _MOST_AT_ONCE)
            wave, reached, failures = (
                self._seen_from(best, self._next_links(reached, free, seen)),
                {},
                0,
            )

    def _next_links(
        self, reached: Mapping[int, Placements], free: Set[int], seen: set[int]
    ) -> Records:
        """The links that lead one step further on, placed in the best copy."""
        slots, origins = [], []
        for number, placement in reached.items():
            for slot, other in self._graph.neighbours(number):
                if other in free and other not in seen:
                    seen.add(other)
                    slots.append(slot)
                    origins.append(placement)
        links = self._graph.links(slots)
        links["placement"] = np.reshape(origins, (-1, 3, 3)) @ links["placement"]
        return links

    def _seen_from(self, best: int, steps: Records) -> Records:
        """Those of other pictures' links that hold for the best copy too, the likeliest first."""
        if not len(steps):
            return steps
        others = self._stored.miniatures(steps["second"].astype(np.intp))
        leader = self._stored.miniatures(np.full(len(steps), best))
        kept, links = screened(
            leader, others, steps["placement"].astype(np.float64), steps["support"]
        )
        links["first"], links["second"] = best, steps["second"][kept]
        links = links if self._level.takes_shots else of_copies(links)
        return links[np.argsort(-links["likeness"], kind="stable")]


def _is_another_inset(finding: Finding, others: Iterable[Finding]) -> bool:
    """Two pictures in one collage are no copies of each other."""
    if Flaw.SURROUNDED not in finding.flaws[0]:
        return False
    middle = geometry.placed(finding.placement).mean(axis=0, keepdims=True)
    return any(
        np.abs(geometry.placed(geometry.inverse(other.placement), middle) - 0.5).max() > 0.5
        for other in others
        if Flaw.SURROUNDED in other.flaws[0]
    )


def base_names(entries: Iterable[Entry]) -> set[str]:
    """The names that a RAW file shares with its JPEG: `a.NEF`, `A.jpg` and `a.NEF.jpg` give `a`."""
    names = set()
    for entry in entries:
        stem = os.path.splitext(os.path.basename(entry.path))[0].casefold()
        names |= {stem} if entry.format == "raw" else {stem, os.path.splitext(stem)[0]}
    return names
