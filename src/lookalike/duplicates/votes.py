"""Pictures that share a part, found by their landmarks without comparing all pairs.

Landmarks lie in buckets by the steadiest bits of their codes, the *key*. Each of a picture's own
looks in the buckets within one bit of its key. Any two hits in one other picture that agree on
where it lies give that picture a vote, which counts for more the rarer those landmarks are.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Rows, frozen
from lookalike.descriptors.landmarks import Marks, arrow_of, bits_apart, is_flipped, place_of
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import bit_count
from lookalike.kernels.prefetch import prefetch

Owners = NDArray[np.int32]
Bits = NDArray[np.uint8]

_KEY_BITS = 21
_KEY = (1 << _KEY_BITS) - 1
_MOST_BITS_APART = 5
_MOST_HITS = 1 << 18
_LOOK_BACK = 6
"""A hit is set against so many earlier ones in the same picture."""


class Reach(NamedTuple):
    """How far a picture's search goes. Only crowds of look-alikes come to either limit."""

    in_a_bucket: int
    pictures: int


class Table:
    """Some pictures' landmarks.

    Args:
        batches: Yields pictures' rising numbers, -1 for any to pass over, and their landmarks.
        count: All numbers are below it.
        asking: All the landmarks that will ask, if they are few. The table then holds only those
            that they could hit, and reading the others is all that it costs.
    """

    def __init__(
        self, batches: Callable[[], Iterable[tuple[Rows, Marks]]], count: int, asking: Marks | None
    ) -> None:
        self._count, wanted = count, np.zeros(1 << (_KEY_BITS - 3), np.uint8)
        if asking is not None:
            _note_keys(frozen(asking.ravel()), wanted)
        else:
            wanted[:] = 255

        def sifted() -> Iterable[tuple[Owners, Marks]]:
            return (_sift(frozen(owners), frozen(marks), wanted) for owners, marks in batches())

        # A whole table is read twice, so as not to be held twice.
        held = None if asking is None else list(sifted())
        size = count * 128 if held is None else sum(len(marks) for _, marks in held)
        self._starts = np.zeros((1 << min(size.bit_length() + 1, _KEY_BITS)) + 2, np.int32)
        for _, marks in sifted() if held is None else held:
            _count_keys(marks, self._starts)
        self._starts.cumsum(out=self._starts)
        self._marks = np.empty(self._starts[-1], np.int64)
        self._owners = np.empty(self._starts[-1], np.int32)
        for owners, marks in sifted() if held is None else held:
            _fill(owners, marks, self._starts, self._owners, self._marks)

    def elect(self, marks: Marks, below: Rows, reach: Reach) -> tuple[Rows, Rows]:
        """Rows of the asking `marks`, each with a picture that got its votes, the most first.

        Each asks only about the pictures whose numbers are below its own in `below`.
        """
        elected = np.full((len(marks), reach.pictures), -1)
        table = self._starts, self._owners, self._marks
        _elect(frozen(marks), frozen(below), *table, self._count, reach.in_a_bucket, elected)
        rows, slots = np.nonzero(elected >= 0)
        return rows, elected[rows, slots]


@helper
def agree(own: int, other: int, second_own: int, second_other: int) -> bool:
    """Whether two pairs of landmarks could come from one placement, even a squeezed one."""
    is_mirrored = is_flipped(own ^ other)
    if is_mirrored != is_flipped(second_own ^ second_other):
        return False
    here, there = place_of(second_own) - place_of(own), place_of(second_other) - place_of(other)
    for mine, theirs in ((own, other), (second_own, second_other)):
        seen = there * arrow_of(theirs).conjugate()
        expected = arrow_of(mine) * (seen.conjugate() if is_mirrored else seen)
        miss = expected * (1 / squared(arrow_of(theirs))) - here
        # Landmarks that lie on each other are one piece of evidence.
        if squared(miss) > 0.28 * squared(here) or squared(here) < 6 * squared(arrow_of(mine)):
            return False
    return True


@helper
def squared(vector: complex) -> float:
    """The square of a length."""
    return vector.real * vector.real + vector.imag * vector.imag


@kernel
def _note_keys(marks: Marks, wanted: Bits) -> None:
    for mark in marks:
        for bit in range(_KEY_BITS + 1 if mark else 0):
            key = (mark ^ 1 << bit) & _KEY
            wanted[key >> 3] |= 1 << (key & 7)


@kernel
def _sift(numbers: Rows, marks: Marks, wanted: Bits) -> tuple[Owners, Marks]:
    owners, kept, count = np.empty(marks.size, np.int32), np.empty(marks.size, np.int64), 0
    for row in range(len(numbers)):
        for at in range(marks.shape[1] if numbers[row] >= 0 else 0):
            mark = marks[row, at]
            if wanted[np.uint64((mark & _KEY) >> 3)] >> (mark & 7) & 1 and mark:
                owners[count], kept[count] = numbers[row], mark
                count += 1
    return owners[:count].copy(), kept[:count].copy()


@kernel
def _count_keys(marks: Marks, starts: Owners) -> None:
    """Two places late, so that summing up and then filling leaves each bucket's start."""
    for mark in marks:
        starts[(mark & (len(starts) - 3)) + 2] += 1


@kernel
def _fill(owners: Owners, marks: Marks, starts: Owners, all_owners: Owners, out: Marks) -> None:
    for at in range(len(marks)):
        cursor = (marks[at] & (len(starts) - 3)) + 1
        all_owners[starts[cursor]], out[starts[cursor]] = owners[at], marks[at]
        starts[cursor] += 1


@kernel
def _elect(
    asking: Marks,
    below: Rows,
    starts: Owners,
    owners: Owners,
    marks: Marks,
    count: int,
    most_scanned: int,
    elected: Rows,
) -> None:
    hits = np.empty((min(_MOST_HITS, len(marks) * asking.shape[1]), 4), np.int32)
    rarities, votes = np.empty(asking.shape[1]), np.zeros(count, np.float32)
    latest, voted = np.full(count, -1, np.int32), np.empty(len(hits), np.int32)
    for row in range(len(asking)):
        own = asking[row]
        found = _look_up(own, below[row], starts, owners, marks, most_scanned, hits, rarities)
        candidates = 0
        for hit in range(found):
            mine, theirs, owner = hits[hit, 0], hits[hit, 1], hits[hit, 2]
            hits[hit, 3] = earlier = latest[owner]
            latest[owner] = hit
            for _ in range(_LOOK_BACK):
                if earlier < 0:
                    break
                if agree(own[mine], marks[theirs], own[hits[earlier, 0]], marks[hits[earlier, 1]]):
                    voted[candidates] = owner
                    candidates += votes[owner] == 0
                    votes[owner] += rarities[mine] + rarities[hits[earlier, 0]]
                    break
                earlier = hits[earlier, 3]
        for slot in range(min(candidates, elected.shape[1])):
            best = voted[0]
            for owner in voted[:candidates]:
                best = owner if votes[owner] > votes[best] else best
            elected[row, slot], votes[best] = best, 0
        for hit in range(found):
            latest[hits[hit, 2]], votes[hits[hit, 2]] = -1, 0


@helper
def _look_up(
    own: Marks,
    below: int,
    starts: Owners,
    owners: Owners,
    marks: Marks,
    most_scanned: int,
    hits: Owners,
    rarities: NDArray[np.float64],
) -> int:
    """Fill `hits` with the own landmark, the table's and its owner. Returns their number."""
    mask, found = len(starts) - 3, 0
    probes = bit_count(mask) + 1
    for at in range(len(own)):
        mark, before = own[at], found
        # A large table is far from the processor: first ask for bounds, later for buckets.
        far, near = own[min(at + 2, len(own) - 1)], own[min(at + 1, len(own) - 1)]
        for bit in range(probes if mark else 0):
            prefetch(starts, 4 * ((far ^ 1 << bit) & mask))
            prefetch(marks, 8 * starts[np.uint64((near ^ 1 << bit) & mask)])
            bucket = np.uint64((mark ^ 1 << bit) & mask)
            start = starts[bucket]
            for entry in range(start, min(starts[bucket + np.uint64(1)], start + most_scanned)):
                other = marks[np.uint64(entry)]
                if (
                    bits_apart(mark, other) <= _MOST_BITS_APART
                    and bit_count((mark ^ other) & _KEY) <= 1
                    and found < len(hits)
                ):
                    hits[found, 0], hits[found, 1] = at, entry
                    prefetch(owners, 4 * entry)
                    found += 1
        rarities[at] = 1 / max(found - before, 1)
    kept = 0
    for hit in range(found):
        hits[kept, 0], hits[kept, 1] = hits[hit, 0], hits[hit, 1]
        hits[kept, 2] = owners[hits[hit, 1]]
        kept += hits[kept, 2] < below
    return kept
