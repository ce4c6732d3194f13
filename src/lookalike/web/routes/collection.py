"""What the index holds, and keeping it up to date."""

import os

from fastapi import APIRouter

from lookalike import __version__
from lookalike.common.text import as_text
from lookalike.images.formats import FORMATS
from lookalike.index.info import FolderInfo
from lookalike.search.methods import MethodInfo
from lookalike.web import limits
from lookalike.web.library import Library, Served
from lookalike.web.models import Indexing, Model, SkippedFile

router = APIRouter(tags=["Collection"])

_MOST_SKIPPED = 1000


class Folder(Model):
    """A folder that was added."""

    path: str
    pictures: int
    is_reachable: bool
    is_emptied: bool
    """It is there, but none of its files is: it has moved, or its drive is not mounted."""
    forgotten: list[str]
    """The subfolders that were taken out."""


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
    skipped: list[SkippedFile]
    """The first 1,000."""
    skipped_count: int
    limits: Limits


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
            Folder(
                path=as_text(each.path),
                pictures=each.pictures,
                is_reachable=each.is_reachable,
                is_emptied=bool(each.pictures) and each.is_reachable and not _has_files(each.path),
                forgotten=list(map(as_text, each.forgotten)),
            )
            for each in folders
        ],
        can_add_folders=library.is_local,
        descriptors=whole.descriptors,
        unfilled=whole.unfilled,
        methods=[method.name for method in methods],
        about_methods=methods,
        tolerances={key: value for method in methods for key, value in method.tolerances.items()},
        types=[format_.name for format_ in FORMATS],
        skipped=SkippedFile.each_of(skipped[:_MOST_SKIPPED]),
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


def _has_files(folder: str) -> bool:
    return any(not name.startswith(".") for _, _, names in os.walk(folder) for name in names)


def _served_folder(library: Library, folder: str) -> FolderInfo:
    """It may lie inside a folder that was added, so the index's summary need not list it."""
    return FolderInfo(folder, library.index.count(folder), os.path.isdir(folder), [], [])
