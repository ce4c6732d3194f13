"""An index's entries with their stored values, a batch at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lookalike.descriptors import REGISTRY, Descriptor, stored_descriptor
from lookalike.descriptors.base import Records
from lookalike.store.catalogue import Catalogue
from lookalike.store.entry import Entry

_BATCH_SIZE = 512


class Column(NamedTuple):
    """One descriptor's values in a batch."""

    descriptor: Descriptor
    rows: list[int]
    """The places of the entries that have one."""
    records: Records


class Batch(NamedTuple):
    """Entries, each of which has a value in at least one column."""

    entries: list[Entry]
    columns: list[Column]

    def by_entry(self) -> Iterator[tuple[Entry, list[tuple[Descriptor, Any]]]]:
        """Each entry with its records."""
        found: list[list[tuple[Descriptor, Any]]] = [[] for _ in self.entries]
        for descriptor, rows, records in self.columns:
            for row, record in zip(rows, records, strict=True):
                found[row].append((descriptor, record))
        return zip(self.entries, found, strict=True)


def batched[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """The items, in lists of a size that is worth a query."""
    return map(list, itertools.batched(items, _BATCH_SIZE, strict=False))


def stored_descriptors(catalogue: Catalogue) -> list[Descriptor]:
    """Those that the index has a column for, in the form that this release computes."""
    stored = (
        stored_descriptor(*each, catalogue.models)
        for each in sorted(catalogue.descriptor_columns())
    )
    return sorted(
        filter(None, stored), key=lambda descriptor: list(REGISTRY).index(descriptor.name)
    )


def read_batch(
    catalogue: Catalogue, entries: list[Entry], descriptors: Sequence[Descriptor]
) -> Batch:
    """Those of the entries that have any of the descriptors, with their values."""
    wanted = [descriptor.versioned for descriptor in descriptors]
    stored = catalogue.descriptions_of([entry.picture_id for entry in entries], wanted)
    kept = [entry for entry in entries if entry.picture_id in stored]
    columns = []
    for place, descriptor in enumerate(descriptors):
        values = [stored[entry.picture_id][place] for entry in kept]
        records = np.frombuffer(b"".join(filter(None, values)), descriptor.dtype)
        columns.append(Column(descriptor, [i for i, data in enumerate(values) if data], records))
    return Batch(kept, columns)
