"""The list of files that can go. People pipe it to `rm`, so it trusts nothing that is stored."""

from collections.abc import Iterator

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.duplicates.files import Copy, has_indexed_content, have_same_bytes
from lookalike.duplicates.rules import ranking_named
from lookalike.duplicates.scope import Copies, Pictures, Scope
from lookalike.store.catalogue import Entry
from lookalike.store.decisions import Verdicts, extra_marks
from lookalike.store.snapshot import Snapshot


def list_extras(
    snapshot: Snapshot, scope: Scope, keep: str, progress: ProgressCallback
) -> list[str]:
    """The paths of the extra copies, sorted."""
    ranking, pictures = ranking_named(keep), Pictures(snapshot, scope)
    marks, verdicts = extra_marks(snapshot), Verdicts(snapshot)
    extras: list[Entry] = []
    pictures_copies = pictures.copies(pictures.with_equal_bytes().tolist(), ranking)
    for done, copies in enumerate(pictures_copies):
        progress(Progress("Comparing bytes", done, len(pictures_copies)))
        extras += _equal_to_kept(copies, scope, marks, verdicts)
    going = {entry.id for entry in extras} | marks.keys()
    for entry in snapshot.entries(list(marks)):
        if scope.is_checked(entry) and _is_spare(entry, marks[entry.id], going, pictures):
            extras.append(entry)
    return sorted({entry.path for entry in extras})


def _equal_to_kept(
    copies: Copies, scope: Scope, marks: dict[int, bytes], verdicts: Verdicts
) -> Iterator[Entry]:
    def is_unmarked_file(copy: Copy) -> bool:
        return copy.entry.is_file and all(
            each.id not in marks for each in (copy.entry, *copy.links)
        )

    kept = next(
        filter(is_unmarked_file, copies.archived if scope.archive else copies.checked), None
    )
    if kept is None or kept.entry.content_hash in verdicts.kept_apart:
        return
    for copy in copies.checked:
        if copy is not kept and copy.entry.is_file and have_same_bytes(copy.entry, kept.entry):
            yield copy.entry


def _is_spare(entry: Entry, kept_content: bytes, going: set[int], pictures: Pictures) -> bool:
    """Whether a marked file is as it was, and the picture to keep is in a file that stays."""
    snapshot, disk = pictures.collection.snapshot, pictures.disk
    picture = snapshot.picture_id(kept_content)
    if picture is None or not has_indexed_content(entry):
        return False
    holders = [holder for holder in snapshot.entries_of([picture]) if holder.is_file]
    doomed = {disk.identity(holder) for holder in holders if holder.id in going}
    return any(
        disk.identity(holder) not in doomed | {None} and has_indexed_content(holder)
        for holder in holders
    )
