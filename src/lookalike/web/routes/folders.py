"""Adding, taking out and relocating folders, and turning on what takes a model."""

import contextlib
import os
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from lookalike.common.paths import is_url
from lookalike.common.text import as_text
from lookalike.errors import ConflictError, UsageError
from lookalike.sources.places import is_folder, require_folder
from lookalike.web.library import Library, Served
from lookalike.web.models import Indexing, Model

router = APIRouter(tags=["Collection"])

_MOST_SUGGESTED = 50
_ADDING = ("folders cannot be added", "lookalike index FOLDER")

PathText = Annotated[str, Field(min_length=1, max_length=4096)]


class FolderRequest(Model):
    """A folder on the server's machine, or an `s3://` URL."""

    path: PathText


class Relocation(FolderRequest):
    """An added folder, and where it is now."""

    new: PathText


@router.post("/folders", status_code=202)
def add_folder(asked: FolderRequest, library: Served) -> Indexing:
    """Add or refresh a folder in the background. Beyond loopback, only a refresh is allowed."""
    if (folder := _root_named(library, asked.path)) is None:
        library.require_local(*_ADDING)
        folder = library.folder_within(asked.path)
        require_folder(folder)
    library.indexer.add(folder)
    return library.indexer.status()


@router.post("/folders/forget", status_code=204)
def forget_folder(asked: FolderRequest, library: Served) -> None:
    """Take an added folder, or one inside it, out of the index. No file is touched."""
    library.require_local("folders cannot be taken out", "lookalike forget FOLDER")
    _require_rest(library)
    folder = _root_named(library, asked.path) or library.folder_within(asked.path)
    if folder == library.folder:
        raise UsageError(f"{folder} is being served: stop the server, and use `lookalike forget`")
    library.index.remove(folder)
    library.indexer.note_change()


@router.post("/folders/relocate", status_code=202)
def relocate_folder(asked: Relocation, library: Served) -> Indexing:
    """Point an added folder at its new place, and refresh it there.

    If that place has been added since, the old one is taken out.
    """
    library.require_local("folders cannot be relocated", "lookalike relocate OLD NEW")
    _require_rest(library)
    if (old := _root_named(library, asked.path)) is None or library.folder:
        raise UsageError(f"{asked.path} is no added folder that this page can relocate")
    new = library.folder_within(asked.new)
    if new != old and new in library.roots() and not is_folder(old):
        library.index.remove(old)
    else:
        library.index.relocate(old, new)
    library.indexer.add(new)
    return library.indexer.status()


@router.post("/meaning", status_code=202)
def turn_on_meaning(library: Served) -> Indexing:
    """Turn on search by words, or go on filling in what it needs, in the background.

    It may download a model: `about_methods` in `/api/info` says how large. Loopback only.
    """
    library.require_local("search by words cannot be turned on", "lookalike index --meaning")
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
    library.require_local(*_ADDING)
    if is_url(start):  # Each letter would be a request, and perhaps to a stranger's bucket.
        return []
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


def _root_named(library: Library, shown: str) -> str | None:
    return next((root for root in library.roots() if as_text(root) == shown), None)


def _require_rest(library: Library) -> None:
    """A run that waits would add the folder again."""
    if library.indexer.status().folder:
        raise ConflictError("indexing is under way: stop it, or wait for its end")
