"""What a search for duplicates returns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lookalike.common.paths import PathLike
from lookalike.common.text import byte_size
from lookalike.store.entry import Entry

BEST, SAME_BYTES, SAME_PICTURE = "best", "same bytes", "same picture"
MIRRORED, TURNED, CROPPED = "mirrored", "turned", "cropped"
EDITED, ANOTHER_SHOT = "edited", "another shot"
PLAIN_RELATIONS = (SAME_BYTES, SAME_PICTURE, MIRRORED, TURNED, CROPPED)
"""Those that may be ticked all at once. The others are someone's work, or another picture."""

Corners = tuple[tuple[float, float], ...]
"""Four points (x, y) in pixels: a picture's top left, top right, bottom right and bottom left."""


@dataclass(frozen=True, slots=True)
class Member:
    """One copy in a group."""

    entry: Entry
    relation: str
    """To the best copy: ``same bytes``, ``same picture``, ``turned``, ``mirrored``, ``cropped``,
    ``edited`` or ``another shot``; or ``best``. Where several hold, the last of these is named."""
    is_mirrored: bool = False
    quarter_turns: int = 0
    """Mirror the best copy if need be, then turn it anticlockwise this often, to get this one."""
    is_marked: bool = False
    """Whether the user has marked it as an extra copy."""
    links: tuple[str, ...] = ()
    """Other indexed paths that lead to this very file."""
    changes: tuple[str, ...] = ()
    """What sets it and the best copy apart, such as ``("cropped", "watermarked")``."""
    reason: str = ""
    """Why the best copy goes before this one, in a few words. The best has the weightiest."""
    corners: Corners | None = None
    """Where it lies in the best copy, if their bytes differ."""
    score: float = 1.0
    """How well its fine detail agrees with the best copy's, times the share of the picture that
    both show. Only equal bytes reach 1."""
    objection: str | None = None
    """What kind of file it is, if that keeps it out of every clean-up."""

    @property
    def path(self) -> str:
        """The entry's path."""
        return self.entry.path

    def to_dict(self) -> dict[str, Any]:
        """The member, ready for JSON."""
        entry = self.entry
        return {
            "path": entry.path,
            "relation": self.relation,
            "mirrored": self.is_mirrored,
            "quarter_turns": self.quarter_turns,
            "width": entry.width,
            "height": entry.height,
            "bytes": entry.size if entry.is_file else None,
            "taken": entry.taken and entry.taken.isoformat(),
            "marked": self.is_marked,
            "links": list(self.links),
            "changes": list(self.changes),
            "reason": self.reason,
            "score": self.score,
            "corners": self.corners and list(map(list, self.corners)),
        }


@dataclass(frozen=True, slots=True)
class Group:
    """Copies of one picture, the best first. Each was compared with the best one itself."""

    members: tuple[Member, ...]

    @property
    def paths(self) -> list[str]:
        """The members' paths, the best copy first."""
        return [member.path for member in self.members]

    @property
    def bytes(self) -> int:
        """What would be freed if only the best copy stayed."""
        others = self.members[1:]
        return sum(each.entry.size for each in others if not each.objection and not each.links)

    def to_dict(self) -> dict[str, Any]:
        """The group, ready for JSON."""
        members = [member.to_dict() for member in self.members]
        return {"paths": self.paths, "members": members, "bytes": self.bytes}


class Groups(list[Group]):
    """The groups in the order of their best copies' paths, and what could not be compared."""

    def __init__(
        self,
        groups: Iterable[Group] = (),
        *,
        stale: int = 0,
        left_out: int = 0,
        without_landmarks: int = 0,
    ) -> None:
        super().__init__(groups)
        self.stale = stale
        """Likely copies that were passed over because their files have changed or vanished."""
        self.left_out = left_out
        """Entries without a stored miniature, among which only equal bytes are found."""
        self.without_landmarks = without_landmarks
        """Entries that were indexed before there were landmarks. Their crops are not found."""

    @property
    def bytes(self) -> int:
        """What would be freed if only the best copies stayed."""
        return sum(group.bytes for group in self)

    def save_report(self, path: PathLike) -> None:
        """Write one page with thumbnails. It replaces an earlier report, and no other file."""
        from lookalike.figures.report import save_report

        summary = f"{len(self):,} groups, in which {byte_size(self.bytes)} could be freed."
        save_report(path, summary, [list(map(_tile, group.members)) for group in self])


@dataclass(frozen=True, slots=True)
class Copy:
    """An indexed picture that a query is a copy of, holds, or is a part of."""

    entry: Entry
    relation: str
    """As in a `Member`, and never ``best`` or ``another shot``."""
    corners: Corners
    """Where it lies in the query. Those of a picture that the query is a part of lie outside."""
    changes: tuple[str, ...] = ()
    is_mirrored: bool = False
    quarter_turns: int = 0
    """Mirror the query if need be, then turn it anticlockwise this often, to get this one."""
    score: float = 1.0
    """As in a `Member`."""

    @property
    def path(self) -> str:
        """The entry's path."""
        return self.entry.path

    def to_dict(self) -> dict[str, Any]:
        """The copy, ready for JSON."""
        return {
            "path": self.path,
            "relation": self.relation,
            "corners": list(map(list, self.corners)),
            "changes": list(self.changes),
            "score": self.score,
            "mirrored": self.is_mirrored,
            "quarter_turns": self.quarter_turns,
            "width": self.entry.width,
            "height": self.entry.height,
        }


class Copies(list[Copy]):
    """The copies of one picture, the closest first, and what could not be compared."""

    def __init__(self, copies: Iterable[Copy] = (), *, stale: int = 0, left_out: int = 0) -> None:
        super().__init__(copies)
        self.stale = stale
        """Likely copies that were passed over because their files have changed or vanished."""
        self.left_out = left_out
        """Entries without stored landmarks, of which crops and edits are not found."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """One "not duplicates"."""

    id: int
    entries: list[Entry]
    """The indexed pictures that it is about."""


def _tile(member: Member) -> tuple[str | None, list[str]]:
    entry = member.entry
    note = member.reason if member.relation == BEST else f"score {member.score:.2f}"
    facts = f"{entry.width}x{entry.height}, {byte_size(entry.size)}"
    return entry.file, [", ".join([member.relation, *member.changes, note]), facts, entry.path]


class Extras(list[str]):
    """The paths of the files that can go."""

    def __init__(self, paths: Iterable[str], held_back: Counter[str]) -> None:
        super().__init__(paths)
        self.held_back = held_back
        """How many equal or marked files are not listed, by what kind of file they are."""
