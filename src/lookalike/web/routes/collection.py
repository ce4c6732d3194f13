"""What the index holds, and keeping it up to date."""

import os
from typing import Annotated

from fastapi import APIRouter, Query

from lookalike import __version__
from lookalike.common.paths import is_object
from lookalike.common.text import as_text
from lookalike.images.formats import FORMATS
from lookalike.index.info import FolderInfo
from lookalike.search.methods import MethodInfo
from lookalike.sources.places import may_be_folder
from lookalike.web import limits
from lookalike.web.library import Library, Served
from lookalike.web.models import Conditions, Indexing, Model, SkippedFile
from lookalike.web.places import with_parents

router = APIRouter(tags=["Collection"])

_MOST_SKIPPED = 1000
_FIELDS_OF_STEPS = {
    "folder": ["folder"],
    "types": ["types"],
    "size": ["min_width", "min_height"],
    "orientation": ["orientation"],
    "taken": ["taken_from", "taken_until"],
    "where": ["where"],
}


class Folder(Model):
    """A folder that was added."""

    path: str
    pictures: int
    is_reachable: bool
    is_emptied: bool
    """It is there, but none of its files is: it has moved, or its drive is not mounted."""
    forgotten: list[str]
    """The subfolders that were taken out."""


class Step(Model):
    """What one filter does to the pictures that pass those before it."""

    filter: str
    """`folder`, `types`, `size`, `orientation`, `taken` or `where`."""
    removed: int
    undated: int = 0
    """For `taken`: how many of the removed have no date."""


class Funnel(Model):
    """How many pictures pass the filters, and which filter removed the rest."""

    total: int
    passed: int
    steps: list[Step]
    folder: str | None
    """The folder that was meant, or null if no indexed picture is in it."""


class Census(Model):
    """Counts of the pictures that pass the filters."""

    folders: dict[str, int]
    """By path, each with the folders below it."""
    months: dict[str, int]
    """By the month in which they were taken, as in `2019-07`."""
    undated: int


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
    shards: int
    """How many indexes are searched as one, or 0 for a single index."""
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
        shards=len(whole.shards),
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
        can_add_folders=library.is_local and library.index.takes_new_folders,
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


@router.get("/funnel")
def funnel(asked: Annotated[Conditions, Query()], library: Served) -> Funnel:
    """Apply the filters one after another, and count what each removes."""
    given, applied = asked.model_dump(exclude_defaults=True), Conditions()
    where, steps, folder = library.filter(applied), [], None
    total = left = library.index.count(where=where)
    for name, fields in _FIELDS_OF_STEPS.items():
        if not (more := {field: given[field] for field in fields if field in given}):
            continue
        undated = library.index.census(where).undated if name == "taken" else 0
        where = library.filter(applied := applied.model_copy(update=more))
        before, left = left, library.index.count(where=where)
        steps.append(Step(filter=name, removed=before - left, undated=undated))
        if name == "folder" and left and where.folder:
            folder = as_text(os.fsdecode(where.folder))
    return Funnel(total=total, passed=left, steps=steps, folder=folder)


@router.get("/census")
def census(asked: Annotated[Conditions, Query()], library: Served) -> Census:
    """The folders and months to browse by."""
    found = library.index.census(library.filter(asked))
    folders = with_parents(found.folders, library.roots())
    return Census(
        folders={as_text(path): count for path, count in folders.items()},
        months=found.months,
        undated=found.undated,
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
    if is_object(folder):  # A refresh reports an emptied bucket.
        return True
    return any(not name.startswith(".") for _, _, names in os.walk(folder) for name in names)


def _served_folder(library: Library, folder: str) -> FolderInfo:
    """It may lie inside a folder that was added, so the index's summary need not list it."""
    return FolderInfo(folder, library.index.count(folder), may_be_folder(folder), [], [])
