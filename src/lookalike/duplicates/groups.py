"""What a search for duplicates returns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lookalike.store.entry import Entry

BEST, SAME_BYTES, SAME_PICTURE = "best", "same bytes", "same picture"
MIRRORED, TURNED, CROPPED = "mirrored", "turned", "cropped"


@dataclass(frozen=True, slots=True)
class Member:
    """One copy in a group."""

    entry: Entry
    relation: str
    """To the best copy: ``same bytes``, ``same picture``, ``turned``, ``mirrored`` or ``cropped``;
    or ``best``. Where several hold, the last of these is named."""
    is_mirrored: bool = False
    quarter_turns: int = 0
    """Mirror the best copy if need be, then turn it anticlockwise this often, to get this one."""
    is_marked: bool = False
    """Whether the user has marked it as an extra copy."""
    links: tuple[str, ...] = ()
    """Other indexed paths that lead to this very file."""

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
        }


@dataclass(frozen=True, slots=True)
class Group:
    """Copies of one picture, the best first. Each was compared with the best one itself."""

    members: tuple[Member, ...]

    @property
    def paths(self) -> list[str]:
        """The members' paths, the best copy first."""
        return [member.path for member in self.members]

    def to_dict(self) -> dict[str, Any]:
        """The group, ready for JSON."""
        return {"paths": self.paths, "members": [member.to_dict() for member in self.members]}


class Groups(list[Group]):
    """The groups in the order of their best copies' paths, and what could not be compared."""

    def __init__(self, groups: Iterable[Group] = (), *, stale: int = 0, left_out: int = 0) -> None:
        super().__init__(groups)
        self.stale = stale
        """Likely copies that were passed over because their files have changed or vanished."""
        self.left_out = left_out
        """Entries without a stored miniature, among which only equal bytes are found."""


class Extras(list[str]):
    """The paths of the files that can go."""

    def __init__(self, paths: Iterable[str], reasons: Iterable[str]) -> None:
        super().__init__(paths)
        self.held_back = Counter(reasons)
        """How many equal or marked files are not listed, by what kind of file they are."""
