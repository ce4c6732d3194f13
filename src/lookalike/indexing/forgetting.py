"""Take entries out of the index, or follow a folder to its new place. No file is touched."""

import os
from contextlib import nullcontext

from lookalike.common.paths import is_within, joined
from lookalike.errors import UsageError
from lookalike.sources.excludes import FORGOTTEN
from lookalike.sources.places import may_be_folder, require_folder
from lookalike.store.catalogue import NO_FOLDER, Catalogue
from lookalike.store.database import Database
from lookalike.store.editor import Editor

Target = tuple[bytes, list[bytes]]
"""What the user typed, and the absolute paths that it may mean."""


def find(catalogue: Catalogue, targets: list[Target]) -> tuple[list[int], list[int]]:
    """The entries and the folders that the targets stand for. A name goes before a path."""
    entries, folders = [], []
    for name, paths in targets:
        found = (catalogue.entry_id(NO_FOLDER, name), *map(catalogue.entry_id_at, paths))
        entry = next(filter(None, found), None)
        # A link to a folder that is gone is known both as a broken file and as a folder.
        below = [] if found[0] else next(filter(None, map(catalogue.folder_ids, paths)), [])
        entries += [entry] if entry else []
        folders += below
        if not entry and not below:
            shown = os.fsdecode(name or paths[0])
            raise UsageError(f"{shown} is not in the index: `lookalike info` lists its folders")
    return entries, folders


def forget(database: Database, targets: list[Target]) -> tuple[int, bool]:
    """Remove what `find` finds. Returns the number of pictures, and whether all were named."""
    with database.reading() as connection:
        catalogue = Catalogue(connection)
        find(catalogue, targets)  # So that a mistake does not make an index.
        are_named = all(catalogue.entry_id(NO_FOLDER, name) for name, _ in targets)
    # A run's plan counts on the files that it found in the index.
    with nullcontext() if are_named else database.sole_run(), database.writing() as connection:
        editor = Editor(connection)
        entries, folders = find(editor, targets)
        for name, paths in targets:
            if not editor.entry_id(NO_FOLDER, name):
                _keep_out(editor, next(filter(editor.folder_ids, paths), None))
        count = len(editor.entries(list(set(entries))))
        editor.delete_entries(entries)
        count += editor.count_entries(folders)
        editor.delete_folders(folders)
    (sweep_if_due if are_named else sweep)(database)
    return count, are_named


def _keep_out(editor: Editor, folder: bytes | None) -> None:
    """A subfolder that is still on the disk would come back with the next refresh."""
    if (
        folder
        and may_be_folder(folder)
        and (root := editor.root_of(folder))
        and root.path != folder
    ):
        start = os.fsdecode(root.relative(folder))
        editor.set_excludes(
            root, root.excludes | {start: [*root.excludes.get(start, []), FORGOTTEN]}
        )


def sweep(database: Database) -> None:
    """Drop the content that has lost its last entry. A run may need it, and sweeps as it ends."""
    with database.unless_running() as is_free:
        if is_free:
            with database.writing() as connection:
                Editor(connection).sweep()


def sweep_if_due(database: Database) -> None:
    """For changes that come one at a time, as a shop's do."""
    with database.reading() as connection:
        is_due = Editor(connection).is_sweep_due()
    if is_due:
        sweep(database)


def relocate(editor: Editor, old: bytes, new: bytes) -> None:
    """Point the roots at or below `old` at the same places below `new`."""
    roots = editor.roots()
    moving = [root for root in roots if is_within(root.path, old)]
    if not moving:
        raise UsageError(
            f"{os.fsdecode(old)} was not added as a folder: `lookalike info` lists those"
        )
    require_folder(new)
    for root in moving:
        place = joined(new, root._replace(path=old).relative(root.path))
        for other in roots:
            if other not in moving and (
                is_within(place, other.path) or is_within(other.path, place)
            ):
                raise UsageError(
                    f"{os.fsdecode(place)} overlaps {os.fsdecode(other.path)}, which is in the"
                    " index: index that folder, and moved pictures keep their descriptors"
                )
        editor.move_root(root, place)
