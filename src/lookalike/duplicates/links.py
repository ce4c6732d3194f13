"""Which pictures may be copies of which, as far as the index can tell."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Rows
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors.base import Records
from lookalike.descriptors.landmarks import Marks
from lookalike.duplicates import geometry, signatures, votes
from lookalike.duplicates.fitting import MOST_MATCHES, fit
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.screening import screen
from lookalike.duplicates.stored import Stored

LINK = np.dtype(
    [
        ("first", "i4"),
        ("second", "i4"),
        ("placement", "f4", (3, 3)),
        ("likeness", "f4"),  # Of the miniatures.
        ("support", "i2"),  # The landmarks that agree on the placement.
        ("is_nested", "?"),  # Two shots with the camera moved between them are not.
    ]
)

SURE_SUPPORT = 10
"""So many landmarks do not agree by chance."""

_REACH = votes.Reach(in_a_bucket=64, pictures=6)
_BATCH = 512
_MOST_IN_A_TABLE = 1 << 18
_FEW = 2000
"""So many pictures ask for only a small part of the landmarks."""
MOST_OVERSHOOT = 0.15
"""The placements here are rough, and know nothing of perspective."""


def screened(
    first: Records, second: Records, placements: Placements, support: Rows | int
) -> tuple[Rows, Records]:
    """The pairs of miniatures that are worth a closer look, and their unnumbered links."""
    links = np.zeros(len(placements), LINK)
    links["placement"], links["support"] = placements, support
    links["likeness"], overshoots = screen(first, second, placements)
    links["is_nested"] = overshoots < MOST_OVERSHOOT
    # The more landmarks agree, the less the miniatures have to: they may be of other regions.
    least = np.interp(
        links["support"], [0, 4, 2 * SURE_SUPPORT, 3 * SURE_SUPPORT], [0.6, 0.55, 0.1, -1]
    )
    is_worth = ((links["likeness"] > least) | _lie_in_place(links)) & (
        links["is_nested"] | (links["support"] >= SURE_SUPPORT)
    )
    return np.flatnonzero(is_worth), links[is_worth]


def of_copies(links: Records) -> Records:
    """The links that may be between copies, and not just between shots."""
    likeness, support = links["likeness"], links["support"]
    area = np.abs(geometry.area(geometry.placed(links["placement"]))).clip(1e-3, 1e3)
    share = np.minimum(area, 1 / area)
    # A copy keeps nearly all of its look, or else many of the landmarks in the part that it shows.
    # Of a small part, a miniature says little.
    evidence = (
        likeness
        + 0.2 * np.minimum(support / (MOST_MATCHES * share), 1)
        + np.interp(share, [0.3, 0.42], [0.2, 0])
    )
    is_likely = (evidence > 0.98) | (support >= 4 * SURE_SUPPORT) | _lie_in_place(links, 0)
    least = np.interp(support, [0, SURE_SUPPORT, 4 * SURE_SUPPORT], [0.72, 0.62, 0.3])
    is_possible = (likeness > least) | _lie_in_place(links)
    kept: Records = links[links["is_nested"] & is_possible & is_likely]
    return kept


def _lie_in_place(links: Records, least_support: int = SURE_SUPPORT // 2) -> NDArray[np.bool_]:
    """A cut-out on white and the same on black have opposite miniatures, but the same landmarks."""
    gaps = np.abs(geometry.placed(links["placement"]) - geometry.CORNERS).max(axis=(1, 2))
    are_in_place: NDArray[np.bool_] = (gaps < 0.03) & (links["support"] >= least_support)
    return are_in_place


def best_of_each_pair(links: Records) -> Records:
    """One link for each pair, with the most support that any had."""
    is_upright = (links["placement"][:, 0, 0] > 0) & (links["placement"][:, 1, 1] > 0)
    promise = links["likeness"] + 0.02 * is_upright + links["is_nested"]
    links = links[np.lexsort([-promise, links["second"], links["first"]])]
    pairs = links["first"].astype(np.int64) << 32 | links["second"]
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    best: Records = links[starts]
    best["support"] = np.maximum.reduceat(links["support"], starts)
    return best


class Linker:
    """Finds the links of some pictures, as `LINK` records whose first number is the lower."""

    def __init__(self, stored: Stored, wants_shots: bool, progress: ProgressCallback) -> None:
        self._stored, self._wants_shots, self._progress = stored, wants_shots, progress

    def among(self, new: Rows, known: Rows) -> Records:
        """The links of the new pictures, with each other and with the known ones."""
        asked = np.concatenate([known, new])
        return self._links(new, asked, len(known) + np.arange(len(new)))

    def between(self, asking: Rows, asked: Rows) -> Records:
        """The links from one side to the other."""
        return self._links(asking, asked, np.full(len(asking), len(asked)))

    def _links(self, asking: Rows, asked: Rows, below: Rows) -> Records:
        """`below` says how many of the asked each asks about, so that no pair comes up twice."""
        found = [np.empty(0, LINK)]
        if len(asking) and len(asked):
            searches = [partial(self._by_signatures, asking, asked)]
            for start in range(0, len(asked), _MOST_IN_A_TABLE):
                some = asked[start : start + _MOST_IN_A_TABLE]
                searches.append(partial(self._by_landmarks, asking, some, below - start))
            for done, prepare in enumerate(searches):
                self._progress(
                    Progress("Comparing", done * len(asking), len(searches) * len(asking))
                )
                found += self._run(prepare(), len(asking), done, len(searches))
        links = np.concatenate(found)
        return links[links["first"] != links["second"]]  # type: ignore[no-any-return]

    def _run(
        self, search: Callable[[Rows], Records], count: int, done: int, total: int
    ) -> Iterator[Records]:
        for rows, links in map_batches(search, _batches(count), worker_count(None)):
            self._progress(Progress("Comparing", done * count + int(rows[-1]) + 1, total * count))
            yield links if self._wants_shots else of_copies(links)

    def _by_signatures(self, asking: Rows, asked: Rows) -> Callable[[Rows], Records]:
        stored = self._stored
        values = np.zeros((len(stored.has_miniature), 2, 32), np.int8)
        values[asked] = stored.signatures(asked)
        table = signatures.Table(values)

        def search(rows: Rows) -> Records:
            hits = table.nearest(asking[rows], stored.signatures(asking[rows]))
            records = [stored.miniatures(numbers) for numbers in hits.pictures]
            kept, links = screened(records[0], records[1], hits.placements(*records), 0)
            ends = np.stack(hits.pictures)[:, kept]
            links["second"], links["first"] = ends.max(axis=0), ends.min(axis=0)
            is_reversed = ends[0] > ends[1]
            links["placement"][is_reversed] = geometry.inverse(links["placement"][is_reversed])
            return links

        return search

    def _by_landmarks(self, asking: Rows, asked: Rows, below: Rows) -> Callable[[Rows], Records]:
        stored = self._stored

        def batches() -> Iterator[tuple[Rows, Marks]]:
            return ((rows, stored.landmarks(asked[rows])) for rows in _batches(len(asked)))

        few = stored.landmarks(asking) if len(asking) < min(_FEW, len(asked)) else None
        table = votes.Table(batches, len(asked), few)

        def search(rows: Rows) -> Records:
            rows = rows[below[rows] > 0]
            askers, found = table.elect(stored.landmarks(asking[rows]), below[rows], _REACH)
            ends = np.sort([asking[rows[askers]], asked[found]], axis=0)
            first, second = map(stored.miniatures, ends)
            kept, links = by_landmarks(first, second, *map(stored.landmarks, ends))
            links["first"], links["second"] = ends[:, kept]
            return links

        return search


def by_landmarks(first: Records, second: Records, own: Marks, other: Marks) -> tuple[Rows, Records]:
    """As `screened`, where the pairs' landmarks say. One row of `own` may serve all."""
    sizes: NDArray[np.float64] = np.array([first["size"], second["size"]], np.float64)
    placements, support = fit(own, other, sizes)
    (fitted,) = np.nonzero(support)
    kept, links = screened(first[fitted], second[fitted], placements[fitted], support[fitted])
    return fitted[kept], links


def _batches(count: int) -> Iterator[Rows]:
    return (np.arange(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH))
