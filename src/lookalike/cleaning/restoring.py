"""Put the last clean-up back. The disk says how far each move got, so any run can be cut off."""

import contextlib
import os
from collections.abc import Callable
from functools import cache, partial

from lookalike.cleaning.outcomes import Restored
from lookalike.common.paths import is_within, reason_for
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.errors import StoreError
from lookalike.indexing.report import Skipped
from lookalike.sources import trash
from lookalike.sources.moving import discard_draft, free_place, has_content, move
from lookalike.store import removals
from lookalike.store.catalogue import Catalogue
from lookalike.store.database import REMOVED_MARK, Database
from lookalike.store.editor import Editor
from lookalike.store.removals import Record
from lookalike.store.within import Within


class _NotNowError(Exception):
    """A file that a later run may bring back."""


class _BeyondUsError(Exception):
    """A file that no later run could bring back either."""


def put_back(
    database: Database, refresh: Callable[[list[str]], object], progress: ProgressCallback
) -> Restored:
    """The files come first, since the index's disk may be full. `refresh` indexes folders."""
    result, places = Restored(), dict[int, str | None]()
    with database.reading() as connection:
        if not removals.of_last_batch(Catalogue(connection)):
            return result
    with database.sole_run(lambda: progress(Progress("Waiting for another run"))):
        with database.reading() as connection:
            records = removals.of_last_batch(catalogue := Catalogue(connection))
            anchor_of = cache(partial(_anchor_of, catalogue))
            roots = {each.id: anchor_of(os.path.dirname(each.path)) for each in records}
        for done, record in enumerate(records):
            progress(Progress("Restoring", done, len(records)))
            try:
                places[record.id] = path = _bring_back(record, roots[record.id])
            except (OSError, _NotNowError, _BeyondUsError) as error:
                reason = reason_for(error) if isinstance(error, OSError) else str(error)
                result.skipped.append(Skipped(record.path, reason))
                if isinstance(error, _BeyondUsError):
                    places[record.id] = None
            else:
                result.restored.append(path)
                if path != record.path:
                    result.renamed[path] = record.path
    try:
        _enter(database, places, refresh)
    except StoreError as error:
        raise StoreError(
            f"{error}. Files that are back in place: {len(result.restored):,}."
            " Run `lookalike restore` again to index them"
        ) from error
    return result


def _bring_back(record: Record, root: str) -> str:
    """Returns where the file is now. Below `root`, folders are made again as need be."""
    path, place, content = record.path, record.place, record.content_hash
    is_home = has_content(path, content)
    if place is None:
        if not is_home:
            raise _BeyondUsError(trash.BY_HAND)
        return path
    discard_draft(place)
    discard_draft(path)
    if has_content(place, content):
        if not is_home:
            _require(root)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            move(place, path := free_place(path), content)
        elif os.path.realpath(place) != os.path.realpath(path):
            os.unlink(place)  # The last step of a move that was cut off, in either direction.
    elif not is_home:
        if os.path.lexists(place):
            raise _BeyondUsError(f"it has been changed since, and stays at {place}")
        _require(os.path.dirname(place))
        raise _BeyondUsError(f"it is no longer at {place}")
    if record.is_in_trash:
        trash.release(place)
    else:
        _prune(os.path.dirname(place))
    return path


def _anchor_of(catalogue: Catalogue, folder: str) -> str:
    """The nearest added folder or mount point at or above a folder; or else itself."""
    root = catalogue.root_of(os.fsencode(folder))
    anchors = catalogue.anchors_within(Within(root.path, ())) if root else []
    above = (each.path for each in anchors if is_within(os.fsencode(folder), each.path))
    return os.fsdecode(max(above, key=len, default=os.fsencode(folder)))


def _require(folder: str) -> None:
    """A folder that is not there may be on a drive that is unplugged."""
    if not os.path.isdir(folder):
        raise _NotNowError(f"{folder} is out of reach: bring it back, and restore again")


def _prune(folder: str) -> None:
    """Take away the emptied folders that a clean-up made, as far as the one that it marked."""
    above, below = folder, []
    while not os.path.exists(os.path.join(above, REMOVED_MARK)):
        below.append(above)
        if above == (above := os.path.dirname(above)):
            return
    with contextlib.suppress(OSError):
        for each in below:
            os.rmdir(each)


def _enter(
    database: Database, places: dict[int, str | None], refresh: Callable[[list[str]], object]
) -> None:
    with database.reading() as connection:
        folders = {os.path.dirname(path) for path in places.values() if path}
        added = [each for each in folders if Catalogue(connection).root_of(os.fsencode(each))]
    if added:
        refresh(sorted(added))
    with database.writing(is_patient=True) as connection:
        editor = Editor(connection)
        for record, path in places.items():
            removals.strike(editor, record, editor.find_entry(path) if path else None)
