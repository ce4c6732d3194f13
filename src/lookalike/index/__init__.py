"""`Index`: the one door to a collection, for programs, the command and the web page."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

import platformdirs

from lookalike.common.options import whole_number
from lookalike.common.paths import PathLike, real_path
from lookalike.common.progress import Progress, ProgressCallback, silent
from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors import Description
from lookalike.duplicates.groups import Groups
from lookalike.errors import UsageError
from lookalike.images.reading import ImageSource
from lookalike.index.info import Info, summarise
from lookalike.indexing import forgetting
from lookalike.indexing.folders import index_folders
from lookalike.indexing.named import index_images, stored_name
from lookalike.indexing.recipe import descriptor_keys
from lookalike.indexing.report import Report
from lookalike.search import engine
from lookalike.search.base import Feedback
from lookalike.search.collection import Collection
from lookalike.search.filters import EVERYTHING, Filter
from lookalike.search.hits import Hits
from lookalike.search.methods import DEFAULT_METHOD, parse_method
from lookalike.search.queries.colors import Colors, color_probe
from lookalike.search.queries.example import (
    Example,
    Query,
    Region,
    find_entry,
    resolve,
    spellings,
    stored_values,
)
from lookalike.search.queries.sketch import sketch_probe
from lookalike.search.terms import Probe
from lookalike.store import decisions
from lookalike.store.catalogue import Entry
from lookalike.store.database import THUMBNAILS, Database
from lookalike.store.editor import Editor
from lookalike.store.segments import SegmentCache
from lookalike.store.snapshot import Snapshot

_LONG_RUN = 20_000

EntryKey = Entry | int | PathLike
"""An entry, or its id, name or path."""


class Index:
    """A searchable collection of pictures, kept in a folder that is made on the first write.

    Any number of threads and processes can search while one of them writes.

    Args:
        path: The index's folder. By default ``LOOKALIKE_INDEX``, or else one in the user's
            data folder.

    Raises:
        StoreError: If the folder holds something else, or an index from a newer release.
    """

    def __init__(self, path: PathLike | None = None) -> None:
        if path is None:
            default = platformdirs.user_data_path("lookalike", appauthor=False) / "index"
            path = os.environ.get("LOOKALIKE_INDEX") or default
        self.path = Path(os.fsdecode(real_path(path)))
        self._database = Database(self.path)
        self._segments = SegmentCache(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def __len__(self) -> int:
        with self.snapshot() as snapshot:
            return snapshot.count_entries()

    def close(self) -> None:
        """Let go of the index's files."""
        self._segments.clear()
        self._database.close()

    def add(
        self,
        *folders: PathLike,
        descriptors: str | Iterable[str] | None = None,
        exclude: str | Iterable[str] | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Report:
        """Add, refresh and forget pictures until the index matches the folders.

        Work is committed as it goes, so an interrupted call resumes where it stopped.

        Args:
            folders: Each is searched with all folders below it.
            descriptors: Descriptors to store from now on, besides those stored already. A new
                index that is given none stores all that any method needs.
            exclude: Globs of files and folders to pass over. They replace those that were
                given for the same folders before, and are remembered.
            workers: The number of threads; by default, one for each core.
            cluster: The address of a Dask scheduler whose workers describe the pictures.
            progress: Called with a `Progress` now and then.
        """
        if not folders:
            raise UsageError("there is no folder to add: name at least one")
        globs = [exclude] if isinstance(exclude, str) else exclude
        report = index_folders(
            self._database,
            [real_path(folder) for folder in folders],
            descriptors=descriptor_keys(descriptors),
            excludes=None if globs is None else [glob for glob in globs if glob],
            workers=worker_count(workers),
            cluster=cluster,
            progress=progress or silent,
        )
        self._prepare(report, progress or silent)
        return report

    def add_images(
        self,
        pairs: Iterable[tuple[str, ImageSource]],
        *,
        descriptors: str | Iterable[str] | None = None,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> Report:
        """Add (name, picture) pairs for pictures that are not files. A known name is replaced.

        The pairs are drawn a few at a time. The pictures are not kept, so they can gain no
        descriptor later. The other arguments are those of `add`.
        """
        report = index_images(
            self._database,
            pairs,
            descriptors=descriptor_keys(descriptors),
            workers=worker_count(workers),
            progress=progress or silent,
        )
        self._prepare(report, progress or silent)
        return report

    def _prepare(self, report: Report, progress: ProgressCallback) -> None:
        """After a long run, build the default method's columns, to spare the first search."""
        if report.added + report.updated + report.moved + report.removed >= _LONG_RUN:
            with self.snapshot() as snapshot:
                engine.prepare(snapshot, parse_method(DEFAULT_METHOD), progress)

    def remove(self, *names_or_paths: PathLike) -> int:
        """Forget named pictures, files or whole folders, and return how many pictures went.

        If one of them is not in the index, nothing is forgotten.
        """
        targets = [(stored_name(name), spellings(os.fspath(name))) for name in names_or_paths]
        with self.snapshot() as snapshot:
            forgetting.find(snapshot, targets)  # So that a mistake does not make an index.
        with self.editor() as editor:
            count = forgetting.forget(editor, targets)
        # What was derived from the forgotten pictures goes too.
        shutil.rmtree(self.path / THUMBNAILS, ignore_errors=True)
        with self.snapshot() as snapshot:
            self._segments.current(snapshot.connection)
        return count

    def relocate(self, old: PathLike, new: PathLike) -> None:
        """Point an added folder at its new place. Nothing is described again."""
        with self.editor() as editor:
            forgetting.relocate(editor, real_path(old), real_path(new))

    def search(
        self,
        query: Query,
        k: int | None = 20,
        method: str = DEFAULT_METHOD,
        *,
        like: Iterable[Query] = (),
        unlike: Iterable[Query] = (),
        region: Region | None = None,
        where: Filter = EVERYTHING,
    ) -> Hits:
        """The pictures that look most like one, which is left out of its own results.

        Args:
            query: A path, bytes, a Pillow image or an array; an `Entry` or its name; or the
                descriptions of a picture.
            k: How many hits to return. None returns all, or all that a threshold accepts.
            method: A name such as ``"frcfe"``, with options after colons and mixes joined by
                plus signs: ``"csd:bins=64"``, ``"cld+ehd:weight=2"``.
            like: Further good examples, in any form that `query` takes. They are no hits.
            unlike: Bad examples, likewise.
            region: Search by this box of the query: left, top, right, bottom, in pixels.
            where: Conditions that hits have to meet.
        """
        count, parsed = _count(k), parse_method(method)
        with self.snapshot() as snapshot:
            collection = Collection(snapshot, where, parsed.descriptors)
            feedback = Feedback(_examples(snapshot, like), _examples(snapshot, unlike))
            example = resolve(snapshot, query, region)
            return engine.search(collection, parsed, example, count, feedback)

    def search_many(
        self,
        queries: Iterable[Query],
        k: int | None = 20,
        method: str = DEFAULT_METHOD,
        *,
        where: Filter = EVERYTHING,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> list[Hits]:
        """What `search` gives for each query, computed on all cores."""
        listed, results = list(queries), list[Hits]()
        search = partial(self.search, k=k, method=method, where=where)
        for _, hits in map_batches(search, listed, worker_count(workers)):
            results.append(hits)
            (progress or silent)(Progress("Searching", len(results), len(listed)))
        return results

    def search_colors(
        self, colors: Colors, k: int | None = 20, *, where: Filter = EVERYTHING
    ) -> Hits:
        """The pictures that hold up to eight colours, in about the given shares.

        Args:
            colors: Shares from 0 to 1 by hex or CSS name, as in ``{"#cc0000": 0.3, "navy": 0.2}``.
                The rest of the picture may be anything. Colours whose share is None, or that
                come as a plain list, divide that rest evenly.
        """
        return self._search_by(color_probe(colors), k, where)

    def search_sketch(
        self, painting: ImageSource, k: int | None = 20, *, where: Filter = EVERYTHING
    ) -> Hits:
        """The pictures that have a rough painting's colours in its places.

        Args:
            painting: A picture in any form. Its transparent areas mean "anything".
        """
        return self._search_by(sketch_probe(painting), k, where)

    def _search_by(self, probe: Probe, k: int | None, where: Filter) -> Hits:
        with self.snapshot() as snapshot:
            collection = Collection(snapshot, where, [probe.term.descriptor])
            return engine.search_by_probe(collection, probe, _count(k))

    def duplicates(
        self,
        folder: PathLike | None = None,
        *,
        against: PathLike | None = None,
        strictness: str = "normal",
        keep: str = "resolution",
        progress: ProgressCallback | None = None,
    ) -> Groups:
        """The groups of copies among the indexed pictures, each with its best copy first.

        Args:
            folder: Only pictures at or below this folder.
            against: An indexed archive. Each group is then one of its pictures, followed by the
                copies of it that lie outside the archive.
            strictness: ``exact``, ``strict``, ``normal`` or ``loose``.
            keep: Which copy is the best: ``resolution``, ``largest``, ``smallest``, ``oldest``
                or ``newest``.
            progress: Called with a `Progress` now and then.
        """
        from lookalike.duplicates.finding import find_groups
        from lookalike.duplicates.scope import Scope

        scope = Scope.of(folder, against)
        with self.snapshot() as snapshot:
            return find_groups(snapshot, scope, strictness, keep, progress or silent)

    def extra_copies(
        self,
        folder: PathLike | None = None,
        *,
        against: PathLike | None = None,
        keep: str = "resolution",
        progress: ProgressCallback | None = None,
    ) -> list[str]:
        """The files that can be deleted, all together, without losing a picture.

        Each was just compared byte for byte with a file that stays, or was marked with
        `mark_extra`. The arguments are those of `duplicates`. Nothing in the archive is listed.
        """
        from lookalike.duplicates.extras import list_extras
        from lookalike.duplicates.scope import Scope

        scope = Scope.of(folder, against)
        with self.snapshot() as snapshot:
            return list_extras(snapshot, scope, keep, progress or silent)

    def mark_extra(self, extra: EntryKey, *, kept: EntryKey) -> None:
        """Put a file on the list of extra copies, for as long as `kept` exists and stays off it."""
        spare, stays = self._entries([extra]) + self._entries([kept])
        if spare.id == stays.id or not (spare.is_file and stays.is_file):
            raise UsageError(f"{spare.path} cannot give way to {stays.path}: name two files")
        with self.editor() as editor:
            decisions.add_mark(editor, spare, stays)

    def unmark_extra(self, extra: EntryKey) -> None:
        """Undo `mark_extra`."""
        entries = self._entries([extra])
        with self.editor() as editor:
            decisions.drop_marks(editor, entries)

    def mark_not_duplicates(
        self, pictures: Iterable[EntryKey], *, of: Iterable[EntryKey] = ()
    ) -> None:
        """Remember that pictures are not copies of each other, nor of those in `of`.

        Those in `of` may still be copies of each other. The verdict follows the pictures'
        content, wherever it moves, and takes back any `mark_extra` on `pictures`.
        """
        entries = self._entries(pictures)
        others = [entry for entry in self._entries(of) if entry not in entries]
        if len(entries) + bool(others) < 2:
            raise UsageError("it takes two pictures to be not duplicates: name at least two")
        with self.editor() as editor:
            decisions.add_verdict(editor, [*([entry] for entry in entries), others])
            decisions.drop_marks(editor, entries)

    def unmark_not_duplicates(self, pictures: Iterable[EntryKey] | None = None) -> int:
        """Undo each verdict that parts two of the pictures, or else all. Returns their number."""
        entries = None if pictures is None else self._entries(pictures)
        with self.editor() as editor:
            return decisions.drop_verdicts(editor, entries)

    def _entries(self, keys: Iterable[EntryKey]) -> list[Entry]:
        keys = [keys] if isinstance(keys, str) else keys
        found = (key if isinstance(key, Entry) else self.entry(key) for key in keys)
        return list(dict.fromkeys(found))

    def entries(self) -> Iterator[Entry]:
        """Every picture's entry, by folder and name."""
        with self.snapshot() as snapshot:
            yield from snapshot.all_entries()

    def browse(
        self, limit: int = 100, *, after: int = 0, where: Filter = EVERYTHING
    ) -> list[Entry]:
        """A page of entries by rising id. `after` is the last id of the page before."""
        limit, after = whole_number("limit", limit), whole_number("after", after, least=0)
        with self.snapshot() as snapshot:
            return snapshot.entries(Collection(snapshot, where, []).entry_ids(after, limit))

    def entry(self, key: int | PathLike) -> Entry:
        """The entry with an id, a name or a path."""
        with self.snapshot() as snapshot:
            found = (
                snapshot.entries([key])
                if isinstance(key, int)
                else [find_entry(snapshot, os.fspath(key))]
            )
        if not found or found[0] is None:
            raise UsageError(f"the index has no picture {key!r}")
        return found[0]

    def descriptions(self, entry: Entry) -> dict[str, Description]:
        """An entry's stored values, by descriptor key."""
        with self.snapshot() as snapshot:
            values = [
                value
                for found in snapshot.entries([entry.id])
                for value in stored_values(snapshot, found)
            ]
        return {value.descriptor.key: value for value in values}

    def info(self) -> Info:
        """What the index holds, and which files were skipped."""
        with self.snapshot() as snapshot:
            return summarise(snapshot, self.path)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """One state of the index. For this package's own use: it may change in any release."""
        with self._database.reading() as connection:
            yield Snapshot(connection, self._segments)

    @contextmanager
    def editor(self) -> Iterator[Editor]:
        """One transaction, with other writers kept out. For this package's own use."""
        with self._database.sole_writer(), self._database.writing() as connection:
            yield Editor(connection)


def _examples(snapshot: Snapshot, queries: Iterable[Query]) -> list[Example]:
    """A lone path is an easy slip, and would be read letter by letter."""
    is_lone = isinstance(queries, str | bytes | os.PathLike | Entry)
    return [resolve(snapshot, query) for query in ([queries] if is_lone else queries)]  # type: ignore[arg-type]


def _count(k: int | None) -> int | None:
    return None if k is None else whole_number("k", k)
