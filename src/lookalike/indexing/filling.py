"""Compute the slow descriptors behind the others. No lock is held, so other runs go on."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import batched
from typing import NamedTuple

from lookalike.common.paths import is_object
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.indexing.commits import committing
from lookalike.indexing.executor import Executor
from lookalike.indexing.recipe import Recipe
from lookalike.indexing.report import Report, Skipped
from lookalike.indexing.worker import Problem
from lookalike.sources.files import is_placeholder
from lookalike.store.catalogue import Catalogue
from lookalike.store.database import Database
from lookalike.store.editor import Editor, PictureRow
from lookalike.store.entry import Entry
from lookalike.store.within import Within

FILLING = "Filling in"
"""How the stage starts."""

_PAGE = 1024


class _Gap(NamedTuple):
    """A picture that lacks a value, and one of its files."""

    path: bytes
    size: int
    likely: int


class Gaps:
    """The pictures in some folders that lack a value. As paths, a million would fill memory."""

    def __init__(
        self, database: Database, recipe: Recipe, folders: Sequence[Within], away: Sequence[Within]
    ) -> None:
        self._database = database
        self._entry_ids: list[int] = []
        with database.reading() as connection:
            catalogue = Catalogue(connection)
            lacking = catalogue.lacking(each.versioned for each in recipe.descriptors)
            for pictures in batched(sorted(lacking), _PAGE, strict=False):
                files: dict[int, int] = {}
                for entry in catalogue.entries_of(pictures):
                    is_wanted = any(folder.holds(entry) for folder in folders) and not any(
                        folder.holds(entry) for folder in away
                    )
                    if is_wanted and entry.picture_id not in files and _is_at_hand(entry):
                        files[entry.picture_id] = entry.id
                self._entry_ids += files.values()

    def __len__(self) -> int:
        return len(self._entry_ids)

    def __iter__(self) -> Iterator[_Gap]:
        for ids in batched(self._entry_ids, _PAGE, strict=False):
            with self._database.reading() as connection:
                entries = Catalogue(connection).entries(ids)
            yield from (_Gap(os.fsencode(e.path), e.size, e.picture_id) for e in entries)


def fill(
    database: Database,
    gaps: Gaps,
    recipe: Recipe,
    executor: Executor,
    report: Report,
    progress: ProgressCallback,
) -> None:
    """Give pictures the values that they lack."""
    if not gaps:
        return

    def write(editor: Editor, rows: list[PictureRow]) -> None:
        for key in (descriptor.versioned for descriptor in recipe.descriptors):
            editor.put_values(
                key, [(r.content_hash, r.values[key]) for r in rows if key in r.values]
            )

    stage = f"{FILLING} {', '.join(descriptor.name for descriptor in recipe.descriptors)}"
    done, named = 0, {skipped.path for skipped in report.skipped}
    results = executor.describe(database, gaps, recipe)
    with closing(results), committing(database, write) as take:
        progress(Progress(stage, 0, len(gaps)))
        for batch, outcomes in results:
            rows = [outcome for outcome in outcomes if isinstance(outcome, PictureRow)]
            take(rows)
            report.filled += len(rows)
            for gap, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Problem) and os.fsdecode(gap.path) not in named:
                    report.skipped.append(Skipped(os.fsdecode(gap.path), outcome.reason))
            done += len(batch)
            progress(Progress(stage, done, len(gaps)))
    with database.writing(is_patient=True) as connection:
        editor = Editor(connection)
        current = (descriptor.using(editor.models) for descriptor in recipe.descriptors)
        editor.drop_superseded(descriptor.versioned for descriptor in current)


def _is_at_hand(entry: Entry) -> bool:
    """The run has reported the files that are out of reach."""
    try:
        return entry.is_file and (is_object(entry.path) or not is_placeholder(os.stat(entry.path)))
    except OSError:
        return False
