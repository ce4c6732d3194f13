"""Test and count the metadata of a segment's entries."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike import __version__
from lookalike.common.arrays import frozen
from lookalike.descriptors.swatches import NAMES, Swatches, main_colors
from lookalike.kernels import kernel
from lookalike.search.conditions import Condition
from lookalike.store.facets import Scalar, Values, gist
from lookalike.store.segments import Segment
from lookalike.store.snapshot import Snapshot

Mask = NDArray[np.bool_]
Numbers = NDArray[np.int32]

COLOR = "color"
"""An entry without a value for this key has its picture's main colour."""

_SWATCHES, _COLOR_NAMES = Swatches(), Values(list(NAMES))


class _Run(NamedTuple):
    """As a `Facet`, for the segment's entries in `span`."""

    span: slice
    slots: Numbers
    codes: Numbers
    known: Values


def meeting(snapshot: Snapshot, segment: Segment, conditions: Sequence[Condition]) -> Mask:
    """Which of a segment's entries meet one or more conditions."""
    masks = np.zeros((len(conditions), len(snapshot.entry_rows(segment))), np.bool_)
    for condition, mask in zip(conditions, masks, strict=True):
        for span, slots, codes, known in _runs(snapshot, segment, condition.key):
            _mark(slots, codes, condition.admits(known), mask[span])
    return masks[0] if len(masks) == 1 else masks.all(axis=0)


def count_values(
    snapshot: Snapshot, key: str, chosen: Iterable[tuple[Segment, Mask]]
) -> dict[Scalar, int]:
    """How many of the chosen entries have each value, as it is spelled."""
    totals: dict[Scalar, int] = {}
    for segment, mask in chosen:
        for span, slots, codes, known in _runs(snapshot, segment, key):
            if mask[span].all():  # No kernel, so that the command need not load one.
                counts = np.bincount(codes).astype(np.int32)
            else:
                counts = np.zeros(len(known.values), np.int32)
                _count(slots, codes, frozen(mask[span]), counts)
            (found,) = counts.nonzero()
            for code, count in zip(found.tolist(), counts[found].tolist(), strict=True):
                value = known.values[code]
                totals[value] = totals.get(value, 0) + count
    return totals


def commonest_first(counts: Iterable[Mapping[Scalar, int]]) -> dict[Scalar, int]:
    """The sums of some counts, with each value in one spelling."""
    totals = Counter[Scalar]()
    for each in counts:
        totals.update(each)
    spellings: dict[Scalar, Scalar] = {}
    for value in sorted(totals, key=str):
        if (first := spellings.setdefault(gist(value), value)) is not value:
            totals[first] += totals.pop(value)
    return dict(sorted(totals.items(), key=lambda item: (-item[1], str(item[0]))))


def _runs(snapshot: Snapshot, segment: Segment, key: str) -> Iterator[_Run]:
    runs = [
        _Run(span, each.slots, each.codes, each) for span, each in snapshot.facets(segment, key)
    ]
    yield from (run for run in runs if len(run.slots))
    if key.lower() == COLOR and _SWATCHES.versioned in snapshot.stored:
        if (colors := segment.facets.get(COLOR)) is None:
            colors = segment.facets[COLOR] = _colors(snapshot, segment, runs)
        yield colors


def _colors(snapshot: Snapshot, segment: Segment, own: list[_Run]) -> _Run:
    main = snapshot.derived(
        segment,
        _SWATCHES.versioned,
        f"main {__version__}",
        lambda values: main_colors(values(_SWATCHES.dtype)),
    )
    codes = main[snapshot.entry_rows(segment)].astype(np.int32)
    for run in own:
        codes[run.span][run.slots] = -1
    slots = np.flatnonzero(codes >= 0).astype(np.int32)
    return _Run(slice(None), frozen(slots), frozen(codes[slots]), _COLOR_NAMES)


@kernel
def _mark(slots: Numbers, codes: Numbers, fits: Mask, mask: Mask) -> None:
    for at in range(len(slots)):
        mask[np.uint32(slots[at])] |= fits[np.uint32(codes[at])]


@kernel
def _count(slots: Numbers, codes: Numbers, mask: Mask, counts: Numbers) -> None:
    for at in range(len(slots)):
        counts[np.uint32(codes[at])] += mask[np.uint32(slots[at])]
