"""The part of an index that one server shows."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from lookalike.common.paths import check_path, is_object, is_within, real_folder
from lookalike.common.threads import worker_count
from lookalike.duplicates.groups import Groups
from lookalike.errors import ConflictError, UsageError
from lookalike.index import Index
from lookalike.search.filters import Filter
from lookalike.search.hits import Hits
from lookalike.store.database import THUMBNAILS
from lookalike.store.entry import Entry
from lookalike.web.indexer import Indexer
from lookalike.web.models import Conditions, Results, Search, version_of
from lookalike.web.places import folder_meant
from lookalike.web.thumbnails import ThumbnailCache
from lookalike.web.uploads import Upload, Uploads

_CLOSING_SECONDS = 5  # A run may be waiting for another process. Cut short, it loses no commit.


class Library:
    """An index with what serving it needs. Every picture and filter goes through here.

    Args:
        folder: If given, nothing outside it is shown.
        is_local: Whether only this machine can reach the server.
    """

    def __init__(self, index: Index, folder: str | None, *, is_local: bool) -> None:
        self.index = index
        self.folder = None if folder is None else os.fsdecode(real_folder(folder))
        self.is_local = is_local
        self.indexer = Indexer(index)
        self.uploads = Uploads()
        self.thumbnails = ThumbnailCache(index.path / THUMBNAILS)
        self._groups: dict[tuple[str, str, Filter], Groups] = {}
        self._listed: dict[int, str] = {}
        self._grouping = threading.Lock()
        self._searching = ThreadPoolExecutor(worker_count(None) + 1, "lookalike-search")
        self._writing = ThreadPoolExecutor(1, "lookalike-write")
        self._closing = threading.Event()
        self._watcher: threading.Thread | None = None

    def watch(self) -> None:
        """From now on, refresh the served folders whenever they change."""
        from lookalike.indexing.watching import changed_folders

        def follow() -> None:
            ours = [self.index.path, *self.index.paths]
            for folders in changed_folders(self.roots, ours, self._closing):
                self.indexer.follow(folders)

        self._watcher = threading.Thread(target=follow, name="lookalike-watcher", daemon=True)
        self._watcher.start()

    def close(self) -> None:
        """End the long work that is under way."""
        self._closing.set()
        if self._watcher:
            self._watcher.join(_CLOSING_SECONDS)
        self._searching.shutdown(wait=False)
        self._writing.shutdown()
        self.indexer.stop()
        self.indexer.wait(_CLOSING_SECONDS)

    async def results(self, asked: Search, search: Callable[[Index], Hits]) -> Results:
        """The hits of a search."""

        def answer(index: Index) -> Results:
            hits = search(index)
            return Results.of(hits, {key: index.facets(key, among=hits) for key in asked.facets})

        return await self.searching(answer)

    async def searching[Answer](self, search: Callable[[Index], Answer]) -> Answer:
        """Run a search on one of a few threads. Each further thread would only hold more memory."""
        return await asyncio.wrap_future(self._searching.submit(search, self.index))

    async def writing[Answer](self, change: Callable[[Index], Answer]) -> Answer:
        """Make a change in its turn. Writers that met in SQLite would sleep and try again."""
        return await asyncio.wrap_future(self._writing.submit(change, self.index))

    def require_local(self, refusal: str, command: str) -> None:
        """Refuse what only someone at this machine may do, and name the command for it."""
        if not self.is_local:
            raise HTTPException(
                403,
                f"{refusal} through a server that other machines can reach:"
                f" run `{command}` on its machine",
            )

    def roots(self) -> list[str]:
        """The folders that are served."""
        return [self.folder] if self.folder else self.index.folders()

    def covers(self, path: str) -> bool:
        """Whether an absolute path is within what is served."""
        return self.folder is None or is_within(os.fsencode(path), os.fsencode(self.folder))

    def folder_within(self, folder: str) -> str:
        """A folder that a user typed or pasted, made absolute, and within what is served."""
        typed = pasted_path(folder)
        whole = typed if is_object(typed) else os.path.join(self.folder or "", typed)
        path = os.fsdecode(real_folder(whole))
        if not self.covers(path):
            raise HTTPException(403, f"{folder} is outside {self.folder}, which is being served")
        return path

    def filter(self, conditions: Conditions) -> Filter:
        """A request's conditions, within what is served."""
        given = conditions.model_dump(include=Conditions.model_fields.keys() - {"folder", "where"})
        folder = self.folder
        if conditions.folder:
            folder = folder_meant(self.index, self.roots(), conditions.folder)
        if folder and self.folder:
            folder = self.folder_within(folder)
        return Filter(folder=folder, metadata=conditions.wanted(), **given)

    def entry(self, number: int) -> Entry:
        """The indexed picture with an id."""
        try:
            entry = self.index.entry(number)
        except UsageError:
            entry = None
        if entry is None or not self.covers(entry.path):
            raise HTTPException(404, f"the index has no picture {number}")
        return entry

    def named(self, name: str) -> Entry:
        """The picture that was added under a name. No file is one."""
        entry = None
        with contextlib.suppress(UsageError):
            entry = self.index.entry(name)
        if entry is None or entry.is_file or not self.covers(name):
            raise HTTPException(404, f"the index has no picture named {name!r:.200}")
        return entry

    def picture(self, id_: str) -> Entry | Upload:
        """The indexed or uploaded picture with an id."""
        if id_.isdigit():
            return self.entry(int(id_))
        if upload := self.uploads.get(id_):
            return upload
        raise HTTPException(404, "that upload is no longer kept: send the picture again")

    def query(self, id_: str) -> Entry | bytes:
        """A picture in the form that a search takes."""
        picture = self.picture(id_)
        return picture.data if isinstance(picture, Upload) else picture

    def duplicates(self, strictness: str, keep: str, where: list[str], *, afresh: bool) -> Groups:
        """The groups of copies. The latest are kept, so that they can be read page by page."""
        conditions = Filter(metadata=Conditions(where=where).wanted())
        with self._grouping:
            if afresh or (strictness, keep, conditions) not in self._groups:
                groups = self.index.duplicates(
                    self.folder,
                    strictness=strictness,
                    keep=keep,
                    where=conditions,
                    progress=self._stop_if_closed,
                )
                self._groups = {(strictness, keep, conditions): groups}
            return self._groups[strictness, keep, conditions]

    def as_seen(self, number: int, version: str | None) -> Entry:
        """An entry that still has the content which was shown: that of `version`, if given."""
        entry = self.entry(number)
        if (version or self._listed.get(number, version_of(entry))) != version_of(entry):
            raise ConflictError(f"{entry.path} has changed since it was shown: look at it again")
        return entry

    def note_listed(self, entries: Iterable[Entry]) -> None:
        """Remember the content that was last shown in a group, for decisions that name none."""
        self._listed.update({entry.id: version_of(entry) for entry in entries})

    def _stop_if_closed(self, _: object) -> None:
        if self._closing.is_set():
            raise HTTPException(503, "the server is stopping")


def pasted_path(text: str) -> str:
    """A path as a file manager copies it: perhaps in quotes, or as a ``file:`` URL."""
    bare = text if os.path.isdir(text) else text.strip().strip("'\"“”")
    return os.path.expanduser(check_path(bare, "folder"))


async def _library(request: Request) -> Library:  # Not async, it would cost a trip to a thread.
    library: Library = request.app.state.library
    return library


Served = Annotated[Library, Depends(_library)]
