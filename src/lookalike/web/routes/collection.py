"""What the index holds, and keeping it up to date."""

import contextlib
import os
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from lookalike import __version__
from lookalike.common.text import as_text
from lookalike.errors import UsageError
from lookalike.images.formats import FORMATS
from lookalike.index.info import FolderInfo
from lookalike.search.methods import MethodInfo
from lookalike.web import limits
from lookalike.web.library import Library, Served
from lookalike.web.models import Indexing, Model

router = APIRouter(tags=["Collection"])

_MOST_SKIPPED, _MOST_SUGGESTED = 1000, 50
_ADDING = ("folders cannot be added", "lookalike index FOLDER")


class Folder(Model):
    """A folder that was added."""

    path: str
    pictures: int
    is_reachable: bool


class Skipped(Model):
    """A file that could not be read."""

    path: str
    reason: str


class Limits(Model):
    """What a request may ask for."""

    k: int = limits.MOST_HITS
    page: int = limits.MOST_IN_A_PAGE
    judged: int = limits.MOST_JUDGED
    colors: int = limits.MOST_COLORS
    letters: int = limits.MOST_LETTERS
    upload_bytes: int = limits.UPLOAD_BYTES


class Info(Model):
    """The index, or the part of it that is served."""

    version: str
    pictures: int
    folder: str | None
    """The folder that bounds all results, if there is one."""
    folders: list[Folder]
    can_add_folders: bool
    descriptors: list[str]
    unfilled: dict[str, int]
    """For each slow descriptor, how many pictures of the whole index lack it."""
    methods: list[str]
    about_methods: list[MethodInfo]
    tolerances: dict[str, float]
    """The defaults of the threshold methods."""
    types: list[str]
    skipped: list[Skipped]
    """The first 1,000."""
    skipped_count: int
    limits: Limits


class FolderRequest(Model):
    """A folder on the server's machine."""

    path: str = Field(min_length=1, max_length=4096)


@router.get("/info")
def info(library: Served) -> Info:
    """What the index holds. This counts rows: to follow progress, ask `/api/indexing`."""
    whole = library.index.info()
    folders = [_served_folder(library, library.folder)] if library.folder else whole.folders
    skipped = [file for file in whole.skipped if library.covers(file.path)]
    methods = library.index.methods()
    return Info(
        version=__version__,
        pictures=folders[0].pictures if library.folder else whole.pictures,
        folder=library.folder and as_text(library.folder),
        folders=[
            Folder(path=as_text(each.path), pictures=each.pictures, is_reachable=each.is_reachable)
            for each in folders
        ],
        can_add_folders=library.is_local,
        descriptors=whole.descriptors,
        unfilled=whole.unfilled,
        methods=[method.name for method in methods],
        about_methods=methods,
        tolerances={key: value for method in methods for key, value in method.tolerances.items()},
        types=[format_.name for format_ in FORMATS],
        skipped=[
            Skipped(path=as_text(file.path), reason=as_text(file.reason))
            for file in skipped[:_MOST_SKIPPED]
        ],
        skipped_count=len(skipped),
        limits=Limits(),
    )


@router.get("/indexing")
async def indexing(library: Served) -> Indexing:
    """Where the background indexing stands. Cheap enough to poll."""
    return library.indexer.status()


@router.delete("/indexing")
async def stop_indexing(library: Served) -> Indexing:
    """Stop the background indexing. What was finished is kept."""
    library.indexer.stop()
    return library.indexer.status()


@router.post("/folders", status_code=202)
def add_folder(asked: FolderRequest, library: Served) -> Indexing:
    """Add or refresh a folder in the background. Beyond loopback, only a refresh is allowed."""
    folder = next((root for root in library.roots() if as_text(root) == asked.path), None)
    if folder is None:
        _require_local(library, *_ADDING)
        folder = library.folder_within(asked.path.strip().strip("'\""))
        if not os.path.isdir(folder):
            raise UsageError(f"there is no folder {folder}: check the path")
    library.indexer.add(folder)
    return library.indexer.status()


@router.post("/meaning", status_code=202)
def turn_on_meaning(library: Served) -> Indexing:
    """Turn on search by words, or go on filling in what it needs, in the background.

    It may download a model: `about_methods` in `/api/info` says how large. Loopback only.
    """
    _require_local(library, "search by words cannot be turned on", "lookalike index --meaning")
    if not (roots := library.roots()):
        raise UsageError("there are no pictures to search by words: add a folder first")
    for root in roots:
        library.indexer.add(root, "meaning")
    return library.indexer.status()


@router.get("/folders/suggestions")
def suggest_folders(
    library: Served, start: Annotated[str, Query(max_length=4096)] = "~/"
) -> list[str]:
    """The folders whose paths begin with some text, to complete what a user types."""
    _require_local(library, *_ADDING)
    parent, begun = os.path.split(start)
    names = []
    with contextlib.suppress(OSError), os.scandir(library.folder_within(parent or ".")) as listing:
        names = [
            child.name
            for child in listing
            if child.name.lower().startswith(begun.lower())
            and (begun or not child.name.startswith("."))
            and child.is_dir()
        ]
    return [as_text(os.path.join(parent, name, "")) for name in sorted(names)[:_MOST_SUGGESTED]]


def _require_local(library: Library, refusal: str, command: str) -> None:
    if not library.is_local:
        raise HTTPException(
            403,
            f"{refusal} through a server that other machines can reach:"
            f" run `{command}` on its machine",
        )


def _served_folder(library: Library, folder: str) -> FolderInfo:
    """It may lie inside a folder that was added, so the index's summary need not list it."""
    return FolderInfo(folder, library.index.count(folder), os.path.isdir(folder), [])
