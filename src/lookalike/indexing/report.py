"""What a run of indexing did."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file or folder that could not be read."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Kept:
    """A folder that is out of reach, and whose entries stay until they are forgotten."""

    path: str
    reason: str
    entries: int


@dataclass
class Report:
    """The counts are of pictures."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    filled: int = 0
    """Those that were given a slow descriptor, besides being counted above."""
    unfilled: int = 0
    """Those whose slow descriptors were left to a later call."""
    skipped: list[Skipped] = field(default_factory=list)
    kept: list[Kept] = field(default_factory=list)
    other_files: Counter[str] = field(default_factory=Counter)
    """The files that are not pictures, by extension."""
    unmatched_excludes: list[str] = field(default_factory=list)
    """The globs that were just given, and match nothing."""
    absent_descriptors: list[str] = field(default_factory=list)
    """Those whose package is not installed. Their values are kept, and new pictures get none."""

    @property
    def has_changes(self) -> bool:
        """Whether any picture was added, updated, moved or removed."""
        return bool(self.added or self.updated or self.moved or self.removed)

    def to_dict(self) -> dict[str, Any]:
        """The report, ready for JSON."""
        return vars(self) | {
            "skipped": [asdict(skipped) for skipped in self.skipped],
            "kept": [asdict(kept) for kept in self.kept],
            "other_files": dict(self.other_files.most_common()),
        }
