"""What the last search for duplicates found out, so that the next need only look at what is new.

It is derived from the pictures alone, and names them by content. Losing it costs only time.
"""

import contextlib
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from lookalike import __version__
from lookalike.common.arrays import Rows
from lookalike.common.writing import drafting
from lookalike.descriptors.base import Records
from lookalike.duplicates.findings import Change, Finding, Flaw, Kind
from lookalike.duplicates.links import LINK
from lookalike.images.decode import LOADER_VERSION

Findings = dict[tuple[int, int], Finding]
"""By the numbers of the first and the second picture, of which the first is the lower."""

_FINDING = np.dtype(
    [
        ("first", "i4"),
        ("second", "i4"),
        ("kind", "u1"),
        ("placement", "f8", (3, 3)),
        ("changes", "u2"),
        ("share", "f8"),
        ("flaws", "u2", 2),
        ("sharpening", "f8"),
        ("agreement", "f8"),
    ]
)
_MOST_KEPT = 4
"""One file is kept for each of the last few questions."""


class Memory:
    """Of one question.

    Args:
        question: Whatever decides which pairs are sought.
        keys: For each picture, in rising order: part of its content hash.
        roles: For each picture: what it takes part as. One whose role has changed is new.
    """

    def __init__(
        self, folder: Path, question: object, keys: NDArray[np.uint64], roles: NDArray[np.uint8]
    ) -> None:
        self._path = folder / f"{xxhash.xxh3_64_hexdigest(repr(question).encode())}.npz"
        self._keys, self._roles = keys, roles
        self.is_known = np.zeros(len(keys), np.bool_)
        """The pictures whose links with each other are all in `links`."""
        self.links: Records = np.empty(0, LINK)
        self.findings: Findings = {}
        self._state: object = None
        with (
            contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            self._path.open("rb") as file,
            np.load(file) as saved,
        ):
            if saved["code"] == _code() and len(keys):
                self._recall(*(saved[name] for name in ("keys", "roles", "links", "findings")))

    def save(self, links: Records) -> None:
        """With the links among all pictures. A full or read-only disk costs only time."""
        if self.is_known.all() and self._state == (len(self._keys), len(self.findings)):
            return
        findings = np.array([(*pair, *each) for pair, each in self.findings.items()], _FINDING)
        arrays: dict[str, Any] = {
            "keys": self._keys,
            "roles": self._roles,
            "links": links,
            "findings": findings,
        }
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            with drafting(self._path) as draft, draft.open("wb") as file:
                np.savez(file, code=_code(), **arrays)
            others = sorted(self._path.parent.iterdir(), key=lambda path: path.stat().st_mtime_ns)
            for path in others[:-_MOST_KEPT]:
                path.unlink()

    def _recall(
        self, keys: NDArray[np.uint64], roles: NDArray[np.uint8], links: Records, findings: Records
    ) -> None:
        numbers = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        numbers[(self._keys[numbers] != keys) | (self._roles[numbers] != roles)] = -1
        self.is_known[numbers[numbers >= 0]] = True
        # A picture that has gone may have been all that tied others together.
        ends = numbers[np.stack([links["first"], links["second"]])]
        self.is_known[ends[::-1][(ends < 0) & (ends[::-1] >= 0)]] = False
        self.links = _renumbered(links, numbers)
        for first, second, kind, placement, changes, share, flaws, *rest in _renumbered(
            findings, numbers
        ).tolist():
            pair = Flaw(int(flaws[0])), Flaw(int(flaws[1]))
            self.findings[first, second] = Finding(
                Kind(kind), placement, Change(changes), share, pair, *rest
            )
        self._state = len(keys), len(findings)


def _renumbered(pairs: Records, numbers: Rows) -> Records:
    pairs["first"], pairs["second"] = numbers[pairs["first"]], numbers[pairs["second"]]
    kept: Records = pairs[(pairs["first"] >= 0) & (pairs["second"] >= 0)]
    return kept


def _code() -> str:
    """Findings last as long as the code that made them."""
    digest = xxhash.xxh3_64(f"{__version__} {LOADER_VERSION}".encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
