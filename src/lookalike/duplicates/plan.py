"""The one list of what a clean-up would move. The page, `clean` and `--extras` all show it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import xxhash

from lookalike.duplicates.scope import Scope
from lookalike.store.entry import Entry

EQUAL, TICKED = "same bytes", "ticked"


@dataclass(frozen=True, slots=True)
class Removal:
    """A file that goes, and the one that stays for it."""

    entry: Entry
    kept_entry: Entry
    reason: str
    """``same bytes``, or else ``ticked`` by the user."""

    @property
    def path(self) -> str:
        """Of the file that goes."""
        return self.entry.path

    @property
    def kept(self) -> str:
        """The path of the file that stays."""
        return self.kept_entry.path

    @property
    def bytes(self) -> int:
        """What that frees."""
        return self.entry.size


class Plan(list[Removal]):
    """Removals in the order of their paths. All can be made together without losing a picture."""

    def __init__(
        self, removals: Iterable[Removal], objections: Mapping[int, str], scope: Scope, keep: str
    ) -> None:
        super().__init__(sorted(removals, key=lambda removal: removal.path))
        self.objections = objections
        """Why equal or marked files are not in it, by entry id."""
        self.scope, self.keep = scope, keep

    @property
    def held_back(self) -> Counter[str]:
        """How many equal or marked files are not in it, by what kind of file they are."""
        return Counter(self.objections.values())

    @property
    def bytes(self) -> int:
        """What it frees."""
        return sum(removal.bytes for removal in self)

    @property
    def digest(self) -> str:
        """The same only for the same files with the same contents."""
        entries = ((each.entry, each.kept_entry) for each in self)
        named = [(each.path, each.content_hash) for pair in entries for each in pair]
        return xxhash.xxh3_128_hexdigest(ascii(named).encode())
