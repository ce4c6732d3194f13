"""List an added folder, once for however many indexes divide it."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lookalike.common.paths import is_object
from lookalike.sources.buckets import walk_bucket
from lookalike.sources.excludes import Excluder
from lookalike.sources.packing import Packed
from lookalike.sources.walk import Listing, walk
from lookalike.store.catalogue import Root
from lookalike.store.database import CACHE_MARK, CATALOGUE_NAME, REMOVED_MARK

type Lister = Callable[[Root, bytes, Excluder, Callable[[int], object]], Iterator[Listing]]

_MARKS_OF_OURS = [name.encode() for name in (CATALOGUE_NAME, CACHE_MARK, REMOVED_MARK)]


def list_folder(
    root: Root, start: bytes, excluder: Excluder, on_listed: Callable[[int], object]
) -> Iterator[Listing]:
    """The folder at a relative path, and all below it. `on_listed` is told of the files so far."""
    if is_object(root.path):
        yield from walk_bucket(root.path, start, excluder, _is_ours, on_listed)
        return
    count = 0
    for listing in walk(root.path, start, excluder, _is_ours):
        on_listed(count := count + len(listing.files))
        yield listing


class _Walk(NamedTuple):
    listings: list[tuple[Listing, Packed]]
    unmatched: set[tuple[str, str]]


class SharedListings:
    """A `Lister` for the runs of one command, in any threads. It never looks at a folder again."""

    def __init__(self) -> None:
        self._walks: dict[tuple[bytes, bytes, str], _Walk] = {}
        self._lock = threading.Lock()

    def __call__(
        self, root: Root, start: bytes, excluder: Excluder, on_listed: Callable[[int], object]
    ) -> Iterator[Listing]:
        """See `list_folder`."""
        key = root.path, start, json.dumps(root.excludes, sort_keys=True)
        with self._lock:
            if key not in self._walks:
                packed = [
                    (replace(each, files={}), Packed(each.files.items()))
                    for each in list_folder(root, start, excluder, on_listed)
                ]
                self._walks[key] = _Walk(packed, excluder.unmatched)
        listings, excluder.unmatched = self._walks[key]
        return (replace(listing, files=dict(files)) for listing, files in listings)


def _is_ours(listing: Listing) -> bool:
    return not listing.files.keys().isdisjoint(_MARKS_OF_OURS)
