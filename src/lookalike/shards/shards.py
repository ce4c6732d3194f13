"""The calls of `Shards` that write. Each goes to the shards that it concerns, from this machine."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from functools import partial
from typing import Self

from lookalike.common.fields import Changes
from lookalike.common.options import whole_number
from lookalike.common.paths import PathLike, real_folder
from lookalike.common.progress import Progress, ProgressCallback, silent
from lookalike.errors import UsageError
from lookalike.index import Index
from lookalike.index.door import EntryKey
from lookalike.index.index import Run, target_of
from lookalike.index.opened import folder_of
from lookalike.indexing.folders import check_folder, enter_folders
from lookalike.indexing.listings import SharedListings
from lookalike.indexing.named import Named, batches_of
from lookalike.indexing.report import Report
from lookalike.indexing.shares import Share, settle_share
from lookalike.shards import routing
from lookalike.shards.local import union_of
from lookalike.shards.opened import OpenShards
from lookalike.shards.reports import InTurn, summed
from lookalike.store import metadata
from lookalike.store.catalogue import NO_FOLDER
from lookalike.store.database import CACHE_MARK, DIVISION_NAME, LITTER
from lookalike.store.division import declare, divided, shard_folders
from lookalike.store.entry import Entry
from lookalike.store.numbering import MOST_SHARDS, own_entry, split_id
from lookalike.store.snapshot import Snapshot

_BATCHES_AT_ONCE = 16


class Shards(OpenShards):
    """Several indexes that search as one index of all their pictures would.

    It has the calls of `Index`. Those that tick, part or clean up copies are refused.

    Args:
        paths: Their folders, or one that `Shards.create` has made. One named twice counts once.
        cluster: The address of a Dask scheduler whose workers hold them open and search them.

    Raises:
        StoreError: If a shard is out of reach, now or in any later call.
        UsageError: If they differ in their descriptors or models.
    """

    @classmethod
    def create(cls, folder: PathLike | None, shards: int) -> Self:
        """Open a folder of so many shards, and make it if need be. `add` divides among them."""
        folder, count = folder_of(folder), whole_number("shards", shards)
        if count > MOST_SHARDS:
            raise UsageError(f"shards must be at most {MOST_SHARDS:,}, not {count:,}")
        if (known := divided(folder)) is None:
            _make_shards(folder, count)
        elif len(known) != count:
            raise UsageError(
                f"{folder} is divided among {len(known)} shards, and not {count}:"
                " keep that number, or index into a new folder"
            )
        return cls(folder)

    def _add_folders(
        self, folders: list[bytes], run: Run, fill: bool, progress: ProgressCallback
    ) -> Report:
        """In turn, and slow descriptors last, so that all pictures can soon be found."""
        with self._at_hand() as shards:
            routed = [(each, self._shards_of_folder(shards, each)) for each in folders]
            for folder, numbers in routed:
                check_folder(shards[numbers[0]], folder)
            newest = {at: metadata.newest_entry(shard.connection) for at, shard in shards.items()}
        work, listings = routing.by_shard(routed), SharedListings()

        def runs(numbers: list[int], *, fill: bool) -> Iterator[Report]:
            told = InTurn(progress, len(numbers))
            for at in numbers:
                own = partial(run, lister=listings)
                yield self._index(at)._add_folders(work[at], own, fill, told)
                told.next_run()

        with self._writing():
            self._settle(partial(run, cluster=None, excludes=None, should_fill=False), progress)
            self._announce(work, run.keywords["excludes"], progress)
            reports = dict(zip(work, runs(list(work), fill=False), strict=True))
            self._follow_moves({at: newest[at] for at in work})
            due = [at for at in work if fill and reports[at].unfilled]
            for at, later in zip(due, runs(due, fill=True), strict=True):
                reports[at].filled, reports[at].unfilled = later.filled, later.unfilled
                reports[at].skipped += later.skipped
        return summed(list(reports.values()))

    def _add_named(self, pairs: Iterable[Named], run: Run, progress: ProgressCallback) -> Report:
        reports, done = list[Report](), 0
        with self._writing():
            for batches in itertools.batched(batches_of(pairs), _BATCHES_AT_ONCE, strict=False):
                with self._at_hand() as shards:
                    route = partial(routing.shard_of_name, shards, is_division=self._is_division)
                    routed = [
                        ((os.fsdecode(name), image, fields), [route(name)])
                        for name, image, fields in itertools.chain(*batches)
                    ]
                if not done:
                    self._settle(run, progress)
                for at, own in routing.by_shard(routed).items():
                    reports.append(self._index(at)._add_named(own, run, silent))
                done += len(routed)
                total = len(pairs) if isinstance(pairs, Sized) else None
                progress(Progress("Describing", done, total))
                reports = [summed(reports)]
        return summed(reports)

    def remove(self, *names_or_paths: PathLike | Entry) -> int:
        """See `Index`."""
        with self._at_hand() as shards:
            routed = [(k, routing.shards_of_target(shards, target_of(k))) for k in names_or_paths]
            are_named = all(shards[at[0]].entry_id(NO_FOLDER, target_of(k)[0]) for k, at in routed)
        counts = [self._index(at).remove(*own) for at, own in routing.by_shard(routed).items()]
        if not are_named:
            self._drop_derived()
        return sum(counts)

    def relocate(self, old: PathLike, new: PathLike) -> None:
        """See `Index`."""
        with self._at_hand() as shards:
            numbers = routing.shards_with_roots_in(shards, real_folder(old, "old"))
        for number in numbers or [0]:  # Without any, the first says what is wrong.
            self._index(number).relocate(old, new)

    def backup(self, folder: PathLike) -> None:
        """See `Index`. Each shard is copied in one state, one after another."""
        target = folder_of(folder)
        if not self._is_division:
            raise UsageError("these indexes are not one folder of shards: back up one at a time")
        if os.path.exists(target) and (not os.path.isdir(target) or os.listdir(target)):
            raise UsageError(f"{target} is not empty: name a new folder for the backup")
        indexes = list(map(self._index, self._shards))
        for index, copy in zip(indexes, shard_folders(target, len(indexes)), strict=True):
            index.backup(copy)
        declare(target, len(indexes))

    def set_metadata(self, entry: EntryKey, metadata: Mapping[str, object]) -> None:
        """See `Index`."""
        shard, own = own_entry(self.entry(entry))
        self._index(shard).set_metadata(own, metadata)

    def merge_metadata(self, changes: Sequence[tuple[int, Changes]]) -> int:
        """See `Index`."""
        own = [(split_id(number), fields) for number, fields in changes]
        work = routing.by_shard([((number, fields), [at]) for (at, number), fields in own])
        indexes = {at: self._index(at) for at in work}
        return sum(indexes[at].merge_metadata(each) for at, each in work.items())

    def _remember(self, name: str, value: object) -> None:
        for index in list(map(self._index, self._shards)):
            index._remember(name, value)

    def _index(self, number: int) -> Index:
        return self._shards[number].index()

    @contextmanager
    def _at_hand(self) -> Iterator[Mapping[int, Snapshot]]:
        """The shards as this machine sees them, whatever a cluster does."""
        with union_of(self._names, self._shards) as union:
            yield union.members

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._workers:
                self._workers.forget_traits()

    def _shards_of_folder(self, shards: Mapping[int, Snapshot], folder: bytes) -> list[int]:
        return list(shards) if self._is_division else routing.shards_of_folder(shards, folder)

    def _settle(self, run: Run, progress: ProgressCallback) -> None:
        """A run over nothing gives each shard the descriptors, so that they go on agreeing."""
        if self._is_division or run.keywords["descriptors"]:
            for index in map(self._index, self._shards):
                run(index._database, [], progress=progress)

    def _announce(
        self,
        work: Mapping[int, list[bytes]],
        excludes: Sequence[str] | None,
        progress: ProgressCallback,
    ) -> None:
        """All learn the folders and excludes first, so that a run that is cut short resumes."""
        waiting = partial(progress, Progress("Waiting for another run"))
        for number, folders in work.items():
            index = self._index(number)
            with index._database.sole_run(waiting), index.editor() as editor:
                enter_folders(editor, folders, excludes)

    def _follow_moves(self, newest: Mapping[int, int]) -> None:
        """A file that has moved may be another shard's now. Its metadata goes with it."""
        for source in newest:
            with self._index(source).snapshot() as snapshot:
                departed = metadata.departed(snapshot.connection)
            for target in newest.keys() - {source} if departed else ():
                with self._index(target).editor() as editor:
                    taken = metadata.take_in(editor.connection, departed, newest[target])
                if taken:
                    departed = [each for each in departed if each[0] not in taken]
                    with self._index(source).editor() as editor:
                        metadata.let_go(editor.connection, taken)


def _make_shards(folder: str, count: int) -> None:
    """The folder is declared last, so that one which opens has all of its shards."""
    paths = shard_folders(folder, count)
    ours = {CACHE_MARK, DIVISION_NAME, *LITTER, *map(os.path.basename, paths)}
    if os.path.exists(folder) and (not os.path.isdir(folder) or set(os.listdir(folder)) - ours):
        raise UsageError(f"{folder} is not empty: name a new folder for shards with --index")
    for number, path in enumerate(paths):
        with Index(path) as index, index.editor() as editor:
            settle_share(editor, Share(number, count))
    declare(folder, count)
