"""What a clean-up did, and what putting it back did."""

from dataclasses import asdict, dataclass, field
from typing import Any

from lookalike.duplicates.plan import Removal
from lookalike.indexing.report import Skipped


@dataclass
class Cleaned:
    """The files that were moved, and those that were passed over."""

    moved: list[Removal] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def bytes(self) -> int:
        """The size of what was moved."""
        return sum(each.bytes for each in self.moved)

    def to_dict(self) -> dict[str, Any]:
        """The outcome, ready for JSON."""
        return {
            "moved": [{"path": each.path, "kept": each.kept} for each in self.moved],
            "bytes": self.bytes,
            "skipped": list(map(asdict, self.skipped)),
        }


@dataclass
class Restored:
    """The files that are back, and those that are not."""

    restored: list[str] = field(default_factory=list)
    """Where they are now."""
    renamed: dict[str, str] = field(default_factory=dict)
    """For those whose name has since been taken by another file: the name that they had."""
    skipped: list[Skipped] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The outcome, ready for JSON."""
        return asdict(self)
