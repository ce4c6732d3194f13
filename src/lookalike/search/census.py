"""How the pictures that pass a filter are spread over folders and months."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike.search.collection import Collection
from lookalike.search.filters import Filter
from lookalike.store.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Census:
    """Counts of pictures. What has none is left out."""

    folders: dict[str, int]
    """By the path of the folder that holds them directly. Pictures without a file are in none."""
    months: dict[str, int]
    """By the month in which they were taken, as in ``2019-07``."""
    undated: int

    @classmethod
    def of_all(cls, each: Iterable[Self]) -> Self:
        """The sum of several, in the order of paths and months."""
        folders, months, undated = Counter[str](), Counter[str](), 0
        for census in each:
            folders.update(census.folders)
            months.update(census.months)
            undated += census.undated
        return cls(dict(sorted(folders.items())), dict(sorted(months.items())), undated)


def census_of(snapshot: Snapshot, where: Filter) -> Census:
    """Count the entries that pass."""
    collection = Collection(snapshot, where, [])
    paths = {
        folder.id: os.fsdecode(root.absolute(folder.path))
        for root in snapshot.roots()
        for folder in snapshot.folders(root)
    }
    counted = []
    for part in collection.parts:
        segment = collection.segment(part)
        entries = snapshot.entry_records(segment)[collection.chosen(part)]
        taken = snapshot.picture_column(segment, "taken")[entries["row"]]
        ids, in_folders = np.unique(entries["folder"], return_counts=True)
        months, in_months = np.unique(taken[~np.isnat(taken)].astype("M8[M]"), return_counts=True)
        folders = zip(ids.tolist(), in_folders.tolist(), strict=True)
        counted.append(
            Census(
                {paths[id_]: count for id_, count in folders if id_ in paths},
                dict(zip(map(str, months), in_months.tolist(), strict=True)),
                len(taken) - int(in_months.sum()),
            )
        )
    return Census.of_all(counted)
