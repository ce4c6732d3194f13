"""A collection's public calls. Each checks its arguments, and hands the work down."""

import contextlib
import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from lookalike.cleaning.outcomes import Restored
from lookalike.common.options import listed, of_type, texts, whole_number
from lookalike.common.paths import PathLike, check_path, real_folder, real_path, spellings
from lookalike.common.progress import Progress, ProgressCallback, callback
from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors import Description
from lookalike.duplicates.groups import Copies
from lookalike.errors import ConflictError, MissingDescriptorError, UsageError
from lookalike.images.reading import ImageSource
from lookalike.index.analysis import Analysis, analyse
from lookalike.index.cataloguing import Cataloguing
from lookalike.index.door import (
    EntryKey,
    Likeness,
    Region,
    entry_of,
    example_of,
    filter_of,
    pictures_in,
    stored_values,
)
from lookalike.index.info import Info, summarise
from lookalike.index.query import Query, parts_of
from lookalike.index.reviewing import Reviewing
from lookalike.indexing import forgetting
from lookalike.indexing.folders import index_folders
from lookalike.indexing.named import Named, index_images, stored_name
from lookalike.indexing.recipe import descriptor_keys
from lookalike.indexing.report import Report
from lookalike.search import engine
from lookalike.search.browsing import page_of_entries
from lookalike.search.census import Census, census_of
from lookalike.search.collecting import collection_of
from lookalike.search.explaining import Explanation, explanations
from lookalike.search.filters import Filter
from lookalike.search.hits import Hits
from lookalike.search.joint import Parts, search_by_parts
from lookalike.search.methods import (
    DEFAULT_METHOD,
    MethodInfo,
    known_methods,
    parse_method,
)
from lookalike.search.queries.colors import Colors, color_probe
from lookalike.search.queries.sketch import sketch_probe
from lookalike.store.database import COMPARISONS, THUMBNAILS
from lookalike.store.entry import Entry
from lookalike.store.within import Within

_LONG_RUN = 20_000

type Run = partial[Report]
"""Indexes some pictures into a database, as a call has asked."""


class Index(Cataloguing, Reviewing):
    """A searchable collection of pictures, kept in a folder that is made on the first write.

    Any number of threads and processes can search, decide and add pictures while one of them
    runs over folders.

    Args:
        path: The index's folder. By default ``LOOKALIKE_INDEX``, or else one in the user's
            data folder.

    Raises:
        StoreError: If the folder holds something else, or an index from a newer release.
    """

    def __len__(self) -> int:
        with self.snapshot() as snapshot:
            return snapshot.count_entries()

    def __contains__(self, key: object) -> bool:
        """Whether a picture has this name or path, or this id. An `Entry` has to be current."""
        try:
            with self.snapshot() as snapshot:
                entry_of(snapshot, key)  # type: ignore[arg-type]
        except UsageError, ConflictError:
            return False
        return True

    def __iter__(self) -> Iterator[Entry]:
        return self.entries()

    def add(
        self,
        *folders: PathLike,
        descriptors: str | Iterable[str] | None = None,
        model: PathLike | None = None,
        exclude: str | Iterable[str] | None = None,
        workers: int | None = None,
        cluster: str | None = None,
        fill: bool = True,
        progress: ProgressCallback | None = None,
    ) -> Report:
        """Add, refresh and forget pictures until the index matches the folders.

        Work is committed as it goes, so an interrupted call resumes where it stopped.

        Args:
            folders: Each is searched with all folders below it. Without any, every folder that
                was added is refreshed.
            descriptors: Descriptors to store from now on, besides those stored already. A new
                index that is given none stores ``default``. Slow ones are filled last.
            model: Another model for ``meaning``: its name on Hugging Face, or a folder.
            exclude: Globs of files and folders to pass over. They add to those that were given
                for the same folders before. An empty glob or list clears those.
            workers: The number of threads; by default, one for each core.
            cluster: The address of a Dask scheduler whose workers describe the pictures.
            fill: False leaves slow descriptors to a later call.
            progress: Called with a `Progress` now and then.
        """
        progress, paths = callback(progress), [real_folder(folder) for folder in folders]
        if not paths:
            with self.snapshot() as snapshot:
                paths = [root.path for root in snapshot.roots()]
        if not paths:
            raise UsageError("there is no folder to refresh: name one to add")
        run = partial(
            index_folders,
            descriptors=descriptor_keys(descriptors),
            model=_model(model),
            excludes=None if exclude is None else texts("exclude", exclude),
            workers=worker_count(workers),
            cluster=cluster,
        )
        return self._add_folders(paths, run, of_type("fill", fill, bool, "True or False"), progress)

    def _add_folders(
        self, folders: list[bytes], run: Run, fill: bool, progress: ProgressCallback
    ) -> Report:
        report = run(self._database, folders, should_fill=fill, progress=progress)
        self._prepare(report, progress)
        return report

    def add_images(
        self,
        pairs: Iterable[Named],
        *,
        descriptors: str | Iterable[str] | None = None,
        model: PathLike | None = None,
        workers: int | None = None,
        thumbnails: bool = True,
        progress: ProgressCallback | None = None,
    ) -> Report:
        """Add (name, picture) or (name, picture, metadata) for pictures that are not files.

        A known name takes the new picture, and the new metadata if there is any. The items are
        drawn a few at a time. Only `thumbnails` are kept of the pictures, so they can gain no
        descriptor later. The other arguments are those of `add`.
        """
        run = partial(
            index_images,
            descriptors=descriptor_keys(descriptors),
            model=_model(model),
            workers=worker_count(workers),
            keeps_thumbnails=of_type("thumbnails", thumbnails, bool, "True or False"),
        )
        return self._add_named(pairs, run, callback(progress))

    def _add_named(self, pairs: Iterable[Named], run: Run, progress: ProgressCallback) -> Report:
        report = run(self._database, pairs, progress=progress)
        self._prepare(report, progress)
        return report

    def _prepare(self, report: Report, progress: ProgressCallback) -> None:
        """After a long run, build the default method's columns, to spare the first search."""
        if (
            report.added + report.updated + report.moved + report.removed + report.filled
            >= _LONG_RUN
        ):
            with self.snapshot() as snapshot:
                engine.prepare(snapshot, parse_method(DEFAULT_METHOD).fitted(snapshot), progress)

    def watch(
        self,
        *folders: PathLike,
        stop: threading.Event | None = None,
        progress: ProgressCallback | None = None,
    ) -> Iterator[Report]:
        """Refresh added folders now and after each change, until `stop` is set. By default, all."""
        from lookalike.indexing.watching import changed_folders

        named = [os.fsdecode(real_folder(folder)) for folder in folders]
        if not (named or self.folders()):
            raise UsageError("there is no folder to watch: name one")
        watched = named.copy if named else self.folders
        ours = [self.path, *self.paths]
        for due in changed_folders(watched, ours, stop or threading.Event()):
            yield self.add(*due, progress=progress)

    def remove(self, *names_or_paths: PathLike | Entry) -> int:
        """Forget named pictures, files or whole folders, and return how many pictures went.

        If one of them is not in the index, nothing is forgotten.
        """
        count, are_named = forgetting.forget(self._database, list(map(target_of, names_or_paths)))
        if not are_named:
            self._drop_derived()
        with self.snapshot() as snapshot:
            self._segments.current(snapshot.connection)
        return count

    def _drop_derived(self) -> None:
        """What was derived from forgotten pictures goes too."""
        for derived in (THUMBNAILS, COMPARISONS):
            shutil.rmtree(self.path / derived, ignore_errors=True)

    def backup(self, folder: PathLike) -> None:
        """Write the index as it is now into a new folder, while others search and write."""
        self._database.back_up(Path(os.fsdecode(real_path(folder, "folder"))))

    def relocate(self, old: PathLike, new: PathLike) -> None:
        """Point an added folder at its new place. Nothing is described again."""
        places = real_folder(old, "old"), real_folder(new, "new")
        with self._database.sole_run(), self.editor() as editor:
            forgetting.relocate(editor, *places)

    def search(
        self,
        query: Likeness | Query,
        k: int | None = 20,
        method: str = DEFAULT_METHOD,
        *,
        like: Iterable[Likeness] = (),
        unlike: Iterable[Likeness] = (),
        region: Region | None = None,
        where: Filter | None = None,
    ) -> Hits:
        """The pictures that look most like one, which is left out of its own results.

        Args:
            query: A path, bytes, a binary file, a Pillow image or an array; an `Entry` or its
                name; or the descriptions of a picture. A `Query` joins pictures, words and colours.
            k: How many hits to return. None returns all, or all that a threshold accepts.
            method: A name such as ``"frcfe"``, with options after colons and mixes joined by
                plus signs: ``"csd:bins=64"``, ``"cld+ehd:weight=2"``.
            like: Further good examples, in any form that `query` takes. They are no hits.
            unlike: Bad examples, likewise.
            region: Search by this box of the query: left, top, right, bottom, in pixels.
            where: Conditions that hits have to meet.
        """
        count, parsed, where = _count(k), parse_method(method), filter_of(where)
        with self.snapshot() as snapshot:
            parts = parts_of(snapshot, query, like, unlike, region)
            return engine.answer(snapshot, where, parts, parsed, count)

    def search_many(
        self,
        queries: Iterable[Likeness | Query],
        k: int | None = 20,
        method: str = DEFAULT_METHOD,
        *,
        where: Filter | None = None,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> list[Hits]:
        """What `search` gives for each query, computed on all cores."""
        asked, results = listed("queries", queries, (str, os.PathLike, Query)), list[Hits]()
        search, progress = partial(self.search, k=k, method=method, where=where), callback(progress)
        for _, hits in map_batches(search, asked, worker_count(workers)):
            results.append(hits)
            progress(Progress("Searching", len(results), len(asked)))
        return results

    def neighbors(
        self,
        k: int = 10,
        method: str = DEFAULT_METHOD,
        *,
        where: Filter | None = None,
        workers: int | None = None,
    ) -> Iterator[tuple[Entry, Hits | None]]:
        """Each picture that meets the conditions, with its nearest others among those.

        None stands for the hits of one that lacks what the method needs, or has just been removed.
        """
        _count(k), parse_method(method), filter_of(where)

        def search(entry: Entry) -> Hits | None:
            with contextlib.suppress(MissingDescriptorError):
                try:
                    return self.search(entry, k, method, where=where)
                except UsageError:
                    if entry.id in self:
                        raise
            return None

        return map_batches(search, self._browsed(where), worker_count(workers))

    def _browsed(self, where: Filter | None) -> Iterator[Entry]:
        after = 0
        while page := self.browse(4096, after=after, where=where):
            yield from page
            after = page[-1].id

    def search_text(self, text: str, k: int | None = 20, *, where: Filter | None = None) -> Hits:
        """The pictures that show what some words say, in any language.

        It needs the descriptor ``meaning``. Hits that probably show something else are `is_weak`.
        """
        return self.search(Query(of_type("text", text, str, "text")), k, where=where)

    def search_colors(
        self, colors: Colors, k: int | None = 20, *, where: Filter | None = None
    ) -> Hits:
        """The pictures that hold up to eight colours, in about the given shares.

        Args:
            colors: Shares from 0 to 1 by word or hex, as in ``{"#cc0000": 0.3, "navy": 0.2}``.
                The rest of the picture may be anything. Colours whose share is None, or that
                come as a plain list, divide that rest evenly.
        """
        return self._search_by(Parts(colors=color_probe(colors)), k, where)

    def search_sketch(
        self, painting: ImageSource, k: int | None = 20, *, where: Filter | None = None
    ) -> Hits:
        """The pictures that have a rough painting's colours in its places.

        Args:
            painting: A picture in any form. Its transparent areas mean "anything".
        """
        return self._search_by(Parts(sketch=sketch_probe(painting)), k, where)

    def _search_by(self, parts: Parts, k: int | None, where: Filter | None) -> Hits:
        with self.snapshot() as snapshot:
            return search_by_parts(snapshot, filter_of(where), parts, None, _count(k))

    def explain(
        self,
        query: Likeness | Query,
        pictures: Likeness | Iterable[Likeness],
        method: str = DEFAULT_METHOD,
        *,
        region: Region | None = None,
    ) -> list[Explanation]:
        """How each of some pictures compares with a query, whatever else is indexed or marked."""
        parsed = parse_method(method)
        with self.snapshot() as snapshot:
            parts = parts_of(snapshot, query, (), (), region)
            given = pictures_in("pictures", pictures)
            snapshot.read_ahead([each.id for each in given if isinstance(each, Entry)])
            others = [example_of(snapshot, each) for each in given]
            return explanations(parts, parsed.fitted(snapshot, parts.feedback.liked[:1]), others)

    def copies_of(self, picture: Likeness, *, where: Filter | None = None) -> Copies:
        """The indexed pictures that one is a copy of, holds or is a part of, the closest first.

        Args:
            picture: In any form that `search` takes. If it is indexed itself, it is left out.
            where: Conditions that the copies have to meet.
        """
        from lookalike.duplicates.tracing import find_copies
        from lookalike.index.originals import query_of

        with self.snapshot() as snapshot:
            query = query_of(snapshot, picture)
            return find_copies(snapshot, filter_of(where), query)

    def restore(self, *, fill: bool = True, progress: ProgressCallback | None = None) -> Restored:
        """Put the files of the last clean-up back, and index them. Again, it undoes the one before.

        A file whose name has been taken gets another. `fill` is as for `add`.
        """
        from lookalike.cleaning.restoring import put_back

        fill, progress = of_type("fill", fill, bool, "True or False"), callback(progress)
        return put_back(
            self._database,
            lambda folders: self.add(*folders, fill=fill, progress=progress),
            progress,
        )

    def entries(self) -> Iterator[Entry]:
        """Every picture's entry, by folder and name."""
        with self.snapshot() as snapshot:
            yield from snapshot.all_entries()

    def browse(
        self, limit: int = 100, *, after: int = 0, offset: int = 0, where: Filter | None = None
    ) -> list[Entry]:
        """A page of entries by rising id. `after` is the last id of the page before.

        `offset` skips so many entries from there.
        """
        limit, after = whole_number("limit", limit), whole_number("after", after, least=0)
        offset = whole_number("offset", offset, least=0)
        with self.snapshot() as snapshot:
            return page_of_entries(snapshot, filter_of(where), after, offset, limit)

    def folders(self) -> list[str]:
        """The folders that were added."""
        with self.snapshot() as snapshot:
            return [os.fsdecode(root.path) for root in snapshot.roots()]

    def count(self, folder: PathLike | None = None, *, where: Filter | None = None) -> int:
        """The number of pictures at or below a folder, or that meet the conditions, or both."""
        with self.snapshot() as snapshot:
            if folder is not None and where is None:
                return snapshot.count_within(Within.of(folder))
            where = filter_of(where)
            where = where if folder is None else replace(where, folder=folder)
            return collection_of(snapshot, where, []).size

    def census(self, where: Filter | None = None) -> Census:
        """How many of the pictures that meet the conditions are in each folder and month."""
        with self.snapshot() as snapshot:
            return Census.of_all(snapshot.each(partial(census_of, where=filter_of(where))).values())

    def descriptions(self, entry: EntryKey) -> dict[str, Description]:
        """An entry's stored values, by descriptor key."""
        with self.snapshot() as snapshot:
            found = (
                snapshot.entries([entry.id])
                if isinstance(entry, Entry)
                else [entry_of(snapshot, entry)]
            )
            values = [value for each in found for value in stored_values(snapshot, each.picture_id)]
        return {value.descriptor.key: value for value in values}

    def analyse(self, picture: Likeness) -> Analysis:
        """What the MPEG-7 descriptors, and those of other packages, say of a picture."""
        with self.snapshot() as snapshot:
            return analyse(snapshot, example_of(snapshot, picture))

    def methods(self) -> list[MethodInfo]:
        """The methods that have a name of their own, the default first."""
        with self.snapshot() as snapshot:
            return known_methods(snapshot)

    def info(self) -> Info:
        """What the index holds, and which files were skipped."""
        with self.snapshot() as snapshot:
            return summarise(snapshot, self.path)


def target_of(key: PathLike | Entry) -> forgetting.Target:
    """An entry without a file stands for its name alone, whatever lies at such a path."""
    if isinstance(key, Entry):
        return (b"", [os.fsencode(key.path)]) if key.is_file else (stored_name(key.path), [])
    return stored_name(key), spellings(key)


def _model(model: PathLike | None) -> str | None:
    return None if model is None else check_path(model, "model")


def _count(k: int | None) -> int | None:
    return None if k is None else whole_number("k", k)
