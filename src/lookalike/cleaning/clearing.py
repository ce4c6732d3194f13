"""Move the files of a plan that the user has confirmed."""

from collections.abc import Callable

from lookalike.cleaning.destinations import Folder, Trash
from lookalike.cleaning.outcomes import Cleaned
from lookalike.common.paths import is_object, reason_for
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.duplicates.files import has_indexed_content, have_same_bytes
from lookalike.duplicates.plan import Plan, Removal
from lookalike.errors import StoreError
from lookalike.indexing.report import Skipped
from lookalike.sources import trash
from lookalike.sources.moving import move
from lookalike.store import removals
from lookalike.store.catalogue import Catalogue
from lookalike.store.database import Database
from lookalike.store.editor import Editor


def clear(
    database: Database,
    confirmed: Plan,
    plan_again: Callable[[], Plan],
    destination: Trash | Folder,
    progress: ProgressCallback,
) -> Cleaned:
    """Only what was confirmed, and is still in the plan with the same file staying, is moved."""
    cleaned = Cleaned()
    with database.sole_run(lambda: progress(Progress("Waiting for another run"))):
        standing = set(plan_again())
        with database.reading() as connection:
            batch = removals.next_batch(Catalogue(connection))
        destination.prepare()
        for done, removal in enumerate(confirmed):
            progress(Progress("Moving", done, len(confirmed)))
            try:
                problem = _objection(removal, standing) or _move(
                    database, batch, removal, destination, cleaned
                )
            except StoreError as error:
                raise StoreError(
                    f"{error}. Files moved so far: {len(cleaned.moved):,},"
                    " which `lookalike restore` puts back"
                ) from error
            if problem:
                cleaned.skipped.append(Skipped(removal.path, problem))
        with database.writing() as connection:
            Editor(connection).sweep()
    return cleaned


def _objection(removal: Removal, standing: set[Removal]) -> str | None:
    """Both files are read again, just before the move."""
    entry, kept = removal.entry, removal.kept_entry
    if is_object(entry.path):
        return "it is in object storage, which is only read"
    if not has_indexed_content(entry):
        return "it has changed or gone since it was shown"
    is_equal = entry.content_hash == kept.content_hash
    if not (have_same_bytes(entry, kept) if is_equal else has_indexed_content(kept)):
        return f"{kept.path}, which was to stay, has changed or gone"
    return None if removal in standing else "it is no longer in the plan"


def _move(
    database: Database, batch: int, removal: Removal, destination: Trash | Folder, cleaned: Cleaned
) -> str | None:
    """Returns why the file is still in its place, if it is."""
    entry, place, record = removal.entry, None, None
    try:
        place = destination.reserve(entry.path)
        with database.writing(is_patient=True, is_durable=True) as connection:
            is_trash = isinstance(destination, Trash)
            record = removals.note(Editor(connection), batch, entry, place, is_trash)
        if place is None:
            trash.hand_over(entry.path)
        else:
            move(entry.path, place, entry.content_hash)
    except (OSError, StoreError) as error:
        if place:
            destination.release(place)
        if isinstance(error, StoreError):
            raise
        if record:
            with database.writing(is_patient=True) as connection:
                removals.strike(Editor(connection), record)
        return reason_for(error)
    cleaned.moved.append(removal)
    with database.writing(is_patient=True) as connection:
        Editor(connection).delete_entries([entry.id])
    return None
