"""The user's choices: how alike copies must be, and which of them is the best."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lookalike.common.options import unknown
from lookalike.store.entry import Entry


class Strictness(NamedTuple):
    """The limits of one level."""

    least_side: float
    """The share of each side that a crop has to keep."""
    most_mismatch: float
    """How far the detail of two miniatures may disagree: 0 is not at all, and 1 is unrelated."""
    most_fine_mismatch: float
    """The same for a closer look at the files."""
    allows_captions: bool


LEVELS: dict[str, Strictness | None] = {
    "exact": None,
    "strict": Strictness(0.97, 0.02, 0.06, allows_captions=False),
    "normal": Strictness(0.65, 0.03, 0.07, allows_captions=True),
    "loose": Strictness(0.5, 0.1, 0.4, allows_captions=True),
}
"""``exact`` takes equal bytes alone, and ``strict`` no crops or captions."""

KEEP_RULES: dict[str, Callable[[Entry, float], tuple[float, ...]]] = {
    "resolution": lambda entry, pixels: (-pixels, -entry.size),
    "largest": lambda entry, pixels: (-entry.size, -pixels),
    "smallest": lambda entry, pixels: (entry.size, -pixels),
    "oldest": lambda entry, pixels: (entry.modified_ns, -pixels),
    "newest": lambda entry, pixels: (-entry.modified_ns, -pixels),
}
"""From an entry and its number of pixels inside any frame, to a key that is least for the best."""

Ranking = Callable[[Entry, float], tuple[Any, ...]]


def strictness_named(name: str) -> Strictness | None:
    """The limits of a level, or None for equal bytes alone."""
    if str(name) not in LEVELS:
        raise unknown("strictness", name, LEVELS)
    return LEVELS[name]


def ranking_named(name: str) -> Ranking:
    """A rule's key, with files before entries that have none, and with every tie broken."""
    if str(name) not in KEEP_RULES:
        raise unknown("rule for the best copy", name, KEEP_RULES)
    rule = KEEP_RULES[name]
    return lambda entry, pixels: (
        not entry.is_file,
        *rule(entry, pixels),
        entry.modified_ns,
        len(entry.path),
        entry.path,
    )
