"""Where did this picture come from? The indexed pictures that one query is a copy of."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lookalike.common.arrays import Rows
from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors.base import Pixels, Records
from lookalike.descriptors.landmarks import Marks, find_marks
from lookalike.duplicates import signatures, votes
from lookalike.duplicates.comparison import compare
from lookalike.duplicates.files import Disk
from lookalike.duplicates.findings import UNRELATED, Change, Finding, Kind
from lookalike.duplicates.groups import SAME_BYTES, Copies, Copy
from lookalike.duplicates.links import LINK, best_of_each_pair, by_landmarks, screened
from lookalike.duplicates.relations import described
from lookalike.duplicates.rules import Strictness
from lookalike.duplicates.stored import LANDMARKS, MINIATURE, Stored
from lookalike.duplicates.suspects import Suspect
from lookalike.errors import ImageError
from lookalike.images.decode import Facts
from lookalike.images.reading import open_source
from lookalike.search.collecting import columns_of
from lookalike.search.collection import Collection, as_bytes
from lookalike.search.filters import Filter
from lookalike.search.queries.example import Example
from lookalike.store.entry import Entry
from lookalike.store.snapshot import Snapshot
from lookalike.store.union import LocalUnion, Union

_LEVEL = Strictness(~Change(0), least_share=0.03)
_LANDMARKS = 320
_REACH = votes.Reach(in_a_bucket=1 << 20, pictures=10_000)
_PATIENCE = 8
"""The search ends after this many pictures in a row that turned out to differ."""
_BATCH = 4096


class Query(NamedTuple):
    """The picture whose copies are sought."""

    example: Example
    source: str | bytes | Pixels | None
    """Where it can be read in full, if anywhere."""
    facts: Facts


class _Traces(NamedTuple):
    """What was found among some of the pictures."""

    equals: list[Entry]
    others: list[tuple[Entry, Finding, Rows]]
    stale: int
    left_out: int


def find_copies(snapshot: Snapshot, where: Filter, query: Query) -> Copies:
    """The copies among the pictures that pass a filter. The query's own entry is left out."""
    if isinstance(snapshot, Union) and not isinstance(snapshot, LocalUnion):
        answers = list(snapshot.groups(partial(_traces, where, _portable(query))).values())
    else:
        answers = [_traces(where, query, snapshot)]
    if not (traces := [each for each in answers if each]):
        return Copies()
    size = _suspect(query).size
    whole = described(Finding(Kind.COPIES, np.eye(3)), size, size)
    whole.update(relation=SAME_BYTES, score=1.0)
    equals = sorted((entry for each in traces for entry in each.equals), key=lambda e: e.path)
    others = sorted((found for each in traces for found in each.others), key=_closeness)
    copies = [Copy(entry, **whole) for entry in equals]
    copies += [Copy(entry, **described(finding, size, own)) for entry, finding, own in others]
    return Copies(
        {copy.path: copy for copy in copies}.values(),
        stale=sum(each.stale for each in traces),
        left_out=sum(each.left_out for each in traces),
    )


def _portable(query: Query) -> Query:
    """With its file's bytes, since another machine may not see the file."""
    source = query.source
    if isinstance(source, str):
        with open_source(source) as file:
            source = file.read()
    return Query(replace(query.example, pixels_for_slow=None), source, query.facts)


def _traces(where: Filter, query: Query, snapshot: Snapshot) -> _Traces | None:
    collection = columns_of(snapshot, where)
    ranges = [part.base + np.arange(len(part.copies)) for part in collection.parts]
    return _Tracer(collection, np.concatenate(ranges), query).traces() if collection.size else None


def _suspect(query: Query) -> Suspect:
    return Suspect(query.source, query.facts, query.example.value(MINIATURE).records[0])


class _Tracer:
    def __init__(self, collection: Collection, positions: Rows, query: Query) -> None:
        self._collection, self._positions, self._example = collection, positions, query.example
        self._stored, self._disk = Stored(collection, positions), Disk(collection.snapshot)
        self._counts = np.concatenate([part.copies for part in collection.parts])
        self._miniature = query.example.value(MINIATURE).records
        self._query = _suspect(query)

    def traces(self) -> _Traces:
        links = best_of_each_pair(np.concatenate([self._by_signatures(), self._by_landmarks()]))
        links = links[links["is_nested"]]
        promise = links["likeness"] + np.minimum(links["support"], 20) / 200
        others = list(self._confirmed(self._distinct(links[np.argsort(-promise, kind="stable")])))
        content = self._example.content_hash
        same = self._collection.positions_by_content([content] if content else [])
        equals = self._entries(np.array(list(same.values())))[0] if same else []
        left_out = int(self._counts[~self._stored.has_landmarks].sum())
        return _Traces(equals, others, len(self._disk.stale), left_out)

    def _distinct(self, links: Records) -> Records:
        """The first for each content other than the query's. Several shards may hold one."""
        positions, firsts = self._positions[links["second"]], dict[bytes, int]()
        for at, content in enumerate(
            as_bytes(self._collection.hashes(positions)) if len(links) else ()
        ):
            if content != self._example.content_hash:
                firsts.setdefault(content, at)
        return links[list(firsts.values())]

    def _by_signatures(self) -> Records:
        own, start, found = signatures.signatures(self._miniature), 0, []
        for column in self._stored.signature_columns:
            hits = signatures.scan(own, column)
            hits = hits._replace(found=hits.found + (start << 4))
            hits = signatures.Hits(*(each[self._counts[hits.pictures[1]] > 0] for each in hits))
            others = self._stored.miniatures(hits.pictures[1])
            ours = self._miniature.repeat(len(others))
            kept, links = screened(ours, others, hits.placements(ours, others), 0)
            links["second"] = hits.pictures[1][kept]
            found.append(links)
            start += len(column)
        return np.concatenate(found)

    def _by_landmarks(self) -> Records:
        pixels, known = self._example.pixels, self._example.known(LANDMARKS)
        if pixels is not None:
            own = find_marks(pixels, _LANDMARKS)[None]
        elif known:
            own = known.records["marks"]
        else:
            return np.empty(0, LINK)
        table = votes.Table(self._landmark_batches, len(self._positions), own)
        _, numbers = table.elect(own, np.array([len(self._positions)]), _REACH)
        others = self._stored.miniatures(numbers)
        ours = self._miniature.repeat(len(others))
        kept, links = by_landmarks(ours, others, own, self._stored.landmarks(numbers))
        links["second"] = numbers[kept]
        return links

    def _landmark_batches(self) -> Iterator[tuple[Rows, Marks]]:
        numbers, start = np.where(self._counts > 0, np.arange(len(self._counts)), -1), 0
        for column in self._stored.landmark_columns:
            for row in range(0, len(column), _BATCH):
                marks = column[row : row + _BATCH]
                yield numbers[start + row : start + row + len(marks)], marks
            start += len(column)

    def _confirmed(self, links: Records) -> Iterator[tuple[Entry, Finding, Rows]]:
        failures = 0
        for some in itertools.batched(links, _PATIENCE, strict=False):
            entries = self._entries(self._positions[[link["second"] for link in some]])
            cases = [case for case in zip(some, entries, strict=True) if case[1]]
            workers = worker_count(None) if len(cases) > 1 else 1
            for (_, found), (finding, size) in map_batches(self._compare, cases, workers):
                failures = 0 if _LEVEL.accepts(finding) else failures + 1
                yield from ((entry, finding, size) for entry in found if not failures)
            if failures >= _PATIENCE:
                return

    def _compare(self, case: tuple[Records, list[Entry]]) -> tuple[Finding, Rows]:
        link, entries = case
        miniature = self._stored.miniatures(np.array([link["second"]], np.intp))[0]
        other = Suspect.of(max(entries, key=lambda entry: entry.is_file), miniature)
        try:
            placement = link["placement"].astype(np.float64)
            pair = self._query, other
            return compare(pair, placement, link, wants_shots=False, weighs_files=False), other.size
        except ImageError:
            return UNRELATED, other.size

    def _entries(self, positions: Rows) -> list[list[Entry]]:
        """Those of each picture that are not the query, and whose files are as they were."""
        return [
            list(
                self._disk.identities(entry for entry in found if not self._example.is_entry(entry))
            )
            for found in self._collection.entries(positions)
        ]


def _closeness(found: tuple[Entry, Finding, Rows]) -> tuple[int, float, int, str]:
    """The least changed first, and of those the largest."""
    entry, finding, size = found
    return finding.changes.bit_count(), -round(finding.share, 1), -int(size.prod()), entry.path
