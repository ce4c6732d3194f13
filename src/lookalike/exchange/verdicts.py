"""The user's "not duplicates", as the lines of an export carry them."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import xxhash

from lookalike.errors import FormatError
from lookalike.store.catalogue import Catalogue
from lookalike.store.decisions import Side, Verdict, all_verdicts, put_verdicts
from lookalike.store.editor import Editor

type Share = tuple[str, bytes, Side]
"""A content's part in a verdict: the verdict's name, the content's hash, and its side."""


def exported_verdicts(catalogue: Catalogue) -> dict[bytes, list[dict[str, Any]]]:
    """By content hash, ready for JSON. A verdict is named after what it says."""
    found = defaultdict(list)
    for verdict in all_verdicts(catalogue):
        name = xxhash.xxh3_64_hexdigest(repr(sorted(verdict.items())).encode())
        for content, side in verdict.items():
            found[content].append({"verdict": name, "content": content.hex(), **side._asdict()})
    return dict(found)


def parse_shares(listed: Any) -> list[Share]:
    """What `exported_verdicts` gave for one content."""
    try:
        shares = [
            (each["verdict"], bytes.fromhex(each["content"]), Side(*map(each.get, Side._fields)))
            for each in listed or ()
        ]
        if all(type(name) is str and all(abs(n) < 2**31 for n in side) for name, _, side in shares):
            return shares
    except TypeError, KeyError, ValueError:
        pass
    raise FormatError(f"not_duplicates holds {listed!r:.60}, which no export wrote: remove it")


class ImportedVerdicts:
    """Gathers shares. They hold for the files that were exported, and for the imported entries."""

    def __init__(self) -> None:
        self._verdicts: dict[str, Verdict] = defaultdict(dict)
        self._spare_sides = itertools.count(-1, -1)

    def add(self, shares: Sequence[Share], imported_as: bytes | None) -> None:
        """Note one line's shares. `imported_as` is the hash of the entry that it became."""
        for name, content, side in shares:
            self._verdicts[name][content] = side
            if imported_as is not None:
                # Equal files become separate pictures, which only their sides can keep apart.
                own = next(self._spare_sides) if side.files > 1 else side.side
                self._verdicts[name][imported_as] = Side(own, 1, 1)

    def store(self, editor: Editor) -> None:
        """Store the verdicts that are new."""
        known = set(map(_as_key, all_verdicts(editor))) if self._verdicts else set()
        put_verdicts(editor, [v for v in self._verdicts.values() if _as_key(v) not in known])


def _as_key(verdict: Verdict) -> Iterable[object]:
    return frozenset(verdict.items())
