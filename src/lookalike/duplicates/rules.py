"""The user's choices: how alike copies must be, and which of them is the best."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lookalike.common.options import unknown
from lookalike.duplicates.findings import Change, Finding, Flaw, Kind
from lookalike.store.entry import Entry


class Strictness(NamedTuple):
    """What one level accepts."""

    changes: Change
    least_share: float
    """Of a picture's area, that a crop has to keep. One that is inset may take half as much."""
    takes_shots: bool = False

    def accepts(self, finding: Finding) -> bool:
        """Whether two pictures belong in one group."""
        if finding.kind is not Kind.COPIES:
            return finding.kind is Kind.SHOTS and self.takes_shots
        least = self.least_share / (2 if Change.INSET in finding.changes else 1)
        return finding.changes in self.changes and finding.share >= least


LEVELS: dict[str, Strictness | None] = {
    "exact": None,
    "strict": Strictness(Change.FRAMED, 1),
    "normal": Strictness(~Change(0), 0.2),
    "loose": Strictness(~Change(0), 0.08, takes_shots=True),
}
"""``exact`` takes equal bytes alone."""


DEFAULT_KEEP = "original"


def _by_resolution(entry: Entry, pixels: float) -> tuple[float, ...]:
    return -pixels, -entry.size


KEEP_RULES: dict[str, Callable[[Entry, float], tuple[float, ...]]] = {
    "original": _by_resolution,
    "sharpest": _by_resolution,
    "resolution": _by_resolution,
    "largest": lambda entry, pixels: (-entry.size, -pixels),
    "smallest": lambda entry, pixels: (entry.size, -pixels),
    "oldest": lambda entry, pixels: (entry.modified_ns, -pixels),
    "newest": lambda entry, pixels: (-entry.modified_ns, -pixels),
}
"""From an entry and its number of pixels inside any frame, to a key that is least for the best."""

_REASONS = {
    Flaw.DAMAGED: "undamaged",
    Flaw.SURROUNDED: "the picture itself",
    Flaw.WRITTEN_ON: "nothing written on it",
    Flaw.CROPPED: "the whole picture",
    Flaw.LESS_COLOUR: "full colour",
    Flaw.LESS_DETAIL: "more detail",
    Flaw.FLATTENED: "keeps its transparency",
    Flaw.NO_CAMERA: "has the camera's metadata",
    Flaw.ENLARGED: "not enlarged",
    Flaw.FRAMED: "no frame",
    Flaw.FILTERED: "more shadows and highlights",
    Flaw.CONVERTED: "the original format",
    Flaw.SMALLER: "more pixels",
}
_SHARPER = 0.03


def preference(keep: str, finding: Finding) -> tuple[float, str]:
    """How much better a rule likes the second of two pictures that were compared, and why.

    It is 0 where the rule's own key has to decide.
    """
    if keep == "sharpest" and abs(finding.sharpening) > _SHARPER and finding.kind is Kind.SHOTS:
        return finding.sharpening, "sharper"
    first, second = finding.flaws
    if keep not in ("original", "sharpest") or first == second:
        return 0, ""
    gravest = Flaw(1 << (first ^ second).bit_length() - 1)
    return first - second, _REASONS[gravest]


def plain_reason(keep: str, best: Entry, other: Entry) -> str:
    """Why one entry goes before another, where no comparison decided."""
    if best.is_file != other.is_file:
        return "a file"
    if keep in ("oldest", "newest") and best.modified_ns != other.modified_ns:
        return "older" if keep == "oldest" else "newer"
    has_more_pixels = best.width * best.height > other.width * other.height
    if best.size != other.size and (keep in ("largest", "smallest") or not has_more_pixels):
        return "a larger file" if best.size > other.size else "a smaller file"
    if has_more_pixels:
        return "more pixels"
    return "older" if best.modified_ns < other.modified_ns else "as good as the others"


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
