"""Compare pairs of indexed pictures on all cores, and no pair twice."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors.base import Records
from lookalike.duplicates import geometry
from lookalike.duplicates.comparison import compare
from lookalike.duplicates.findings import UNRELATED, Finding
from lookalike.duplicates.memory import Findings
from lookalike.duplicates.stored import Stored
from lookalike.duplicates.suspects import Suspect
from lookalike.errors import ImageError
from lookalike.store.entry import Entry

_MOST_READ = 24


class Judge:
    """Adds to `findings`.

    Args:
        entries: The entry that stands for each picture.
    """

    def __init__(
        self, stored: Stored, entries: Mapping[int, Entry], findings: Findings, wants_shots: bool
    ) -> None:
        self._wants_shots = wants_shots
        self._stored, self._entries, self._findings = stored, entries, findings
        self._suspect = lru_cache(_MOST_READ)(self._new_suspect)

    def judge(self, links: Records) -> Iterator[Finding]:
        """The finding on each `LINK`'s first and second picture."""
        unknown = sum(_pair(link) not in self._findings for link in links)
        workers = worker_count(None) if unknown > 1 else 1
        return (finding for _, finding in map_batches(self._finding, links, workers))

    def _finding(self, link: Records) -> Finding:
        pair, is_reversed = _pair(link), link["first"] > link["second"]
        if (finding := self._findings.get(pair)) is None:
            placement = link["placement"].astype(np.float64)
            try:
                finding = self._findings[pair] = compare(
                    (self._suspect(pair[0]), self._suspect(pair[1])),
                    geometry.inverse(placement) if is_reversed else placement,
                    link,
                    wants_shots=self._wants_shots,
                    weighs_files=True,
                )
            except ImageError:  # It may be readable next time.
                return UNRELATED
        return finding.reversed() if is_reversed else finding

    def _new_suspect(self, number: int) -> Suspect:
        return Suspect.of(self._entries[number], self._stored.miniatures(np.array([number]))[0])


def _pair(link: Records) -> tuple[int, int]:
    first, second = int(link["first"]), int(link["second"])
    return (first, second) if first < second else (second, first)
