"""One run over folders: add, refresh and forget until the index matches them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing

from lookalike._threads import map_batches
from lookalike.errors import UsageError
from lookalike.images.decode import LOADER_VERSION
from lookalike.images.formats import extension_of
from lookalike.images.walk import NO_STAMP, is_within
from lookalike.indexing.commits import committing
from lookalike.indexing.plan import Job, Plan, Planner
from lookalike.indexing.recipe import Recipe, settle_recipe
from lookalike.indexing.report import Report, Skipped
from lookalike.indexing.worker import Outcome, Problem, describe_files
from lookalike.progress import Progress, ProgressCallback
from lookalike.store.catalogue import Catalogue, Root, Versioned
from lookalike.store.database import Database
from lookalike.store.editor import Editor, EntryRow, PictureRow

_BATCH_FILES = 16
_BATCH_BYTES = 1 << 20


def index_folders(
    database: Database,
    folders: Sequence[bytes],
    *,
    descriptors: list[str] | None,
    excludes: Sequence[str] | None,
    workers: int,
    cluster: str | None,
    progress: ProgressCallback,
) -> Report:
    """Bring the index up to date with folders, given as absolute paths without links."""
    with database.reading() as connection:
        for folder in folders:
            _check(Catalogue(connection), folder)
    report = Report()
    with database.sole_writer(lambda: progress(Progress("Waiting for another run"))):
        with database.writing() as connection:
            editor = Editor(connection)
            recipe = settle_recipe(editor, descriptors)
            starts = [_enter(editor, folder, excludes) for folder in _outermost(folders)]
        with database.reading() as connection:
            catalogue = Catalogue(connection)
            planner = Planner(
                catalogue, recipe.number, report, lambda done: progress(Progress("Listing", done))
            )
            roots = {root.id: root for root in catalogue.roots()}
            for root, start in starts:
                planner.compare(roots[root.id], start)
            is_new = not catalogue.has_pictures()
        _Run(database, planner.plan, recipe, report, is_new).carry_out(workers, progress)
    report.skipped.sort(key=lambda skipped: skipped.path)
    return report


class _Run:
    """Carries out a plan. Removals come last, so that a resumed run still knows moved files."""

    def __init__(
        self, database: Database, plan: Plan, recipe: Recipe, report: Report, is_new: bool
    ) -> None:
        self._database = database
        self._plan = plan
        self._recipe = recipe
        self._report = report
        self._is_new = is_new
        self._folder_ids: dict[bytes, int] = {}

    def carry_out(self, workers: int, progress: ProgressCallback) -> None:
        plan = self._plan
        with self._database.writing() as connection:
            editor = Editor(connection)
            for place in plan.changed_places:
                self._folder_ids[place.absolute] = editor.put_folder(
                    place.root, place.path, is_anchor=place.is_anchor
                )

        done = 0
        results = map_batches(self._describe, _batches(plan.jobs, workers), workers)
        with closing(results), committing(self._database, self._write) as take:
            if plan.jobs:
                progress(Progress("Describing", 0, len(plan.jobs)))
            for jobs, outcomes in results:
                take(list(zip(jobs, outcomes, strict=True)))
                done += len(jobs)
                progress(Progress("Describing", done, len(plan.jobs)))

        with self._database.writing() as connection:
            editor = Editor(connection)
            editor.delete_entries(plan.vanished_entries)
            editor.delete_folders(plan.vanished_folders)
            editor.sweep()
        self._report.removed = sum(plan.vanished_pictures.values())

    def _describe(self, jobs: Sequence[Job]) -> list[Outcome]:
        paths = [job.path for job in jobs]
        return describe_files(paths, self._recipe, None if self._is_new else self._already_stored)

    def _already_stored(self, content_hash: bytes) -> set[Versioned]:
        with self._database.reading() as connection:
            return Catalogue(connection).described_as(content_hash, LOADER_VERSION)

    def _write(self, editor: Editor, results: list[tuple[Job, Outcome]]) -> None:
        pictures = [outcome for _, outcome in results if isinstance(outcome, PictureRow)]
        ids = editor.put_pictures(pictures, LOADER_VERSION, self._recipe.number)
        rows = []
        for job, outcome in results:
            folder = self._folder_ids[job.place.absolute] if job.place.id is None else job.place.id
            had = job.previous.picture if job.previous else None
            if isinstance(outcome, PictureRow):
                rows.append(EntryRow(folder, job.name, job.stamp, ids[outcome.content_hash]))
                self._count(had, ids[outcome.content_hash])
            elif isinstance(outcome, Problem):
                self._report.skipped.append(Skipped(os.fsdecode(job.path), outcome.reason))
                if not (outcome.may_pass and had):
                    stamp = NO_STAMP if outcome.may_pass else job.stamp
                    rows.append(EntryRow(folder, job.name, stamp, None, outcome.reason))
            else:
                self._report.other_files[extension_of(job.name)] += 1
                rows.append(EntryRow(folder, job.name, job.stamp, None))
        editor.put_entries(rows)

    def _count(self, had: int | None, picture: int) -> None:
        if had == picture and picture not in self._plan.outdated:
            self._report.unchanged += 1
        elif had is not None:
            self._report.updated += 1
        elif self._plan.vanished_pictures.get(picture):
            self._plan.vanished_pictures[picture] -= 1
            self._report.moved += 1
        else:
            self._report.added += 1


def _check(catalogue: Catalogue, folder: bytes) -> None:
    """A folder that the index knows may be on an unplugged drive. Any other has to be there."""
    if os.path.isfile(folder):
        raise UsageError(f"{os.fsdecode(folder)} is a file: give the folder that holds it")
    root = catalogue.root_of(folder)
    if not os.path.isdir(folder) and not (root and catalogue.folders(root, root.relative(folder))):
        raise UsageError(f"there is no folder {os.fsdecode(folder)}: check the path")


def _outermost(folders: Sequence[bytes]) -> list[bytes]:
    unique = sorted(set(folders))
    return [
        path
        for path in unique
        if not any(is_within(path, other) and path != other for other in unique)
    ]


def _enter(editor: Editor, folder: bytes, excludes: Sequence[str] | None) -> tuple[Root, bytes]:
    """The root that holds a folder, made if need be, and the folder's path within it."""
    root = editor.root_of(folder) or editor.add_root(folder)
    start = root.relative(folder)
    if excludes is not None:
        editor.set_excludes(root, root.excludes | {os.fsdecode(start): list(excludes)})
    return root, start


def _batches(jobs: Sequence[Job], workers: int) -> Iterator[Sequence[Job]]:
    """Large enough to be worth handing over, and small enough to keep every worker busy."""
    most_files = max(1, min(_BATCH_FILES, len(jobs) // (4 * workers)))
    start = size = 0
    for stop, job in enumerate(jobs, 1):
        size += job.stamp[0]
        if stop - start == most_files or size >= _BATCH_BYTES or stop == len(jobs):
            yield jobs[start:stop]
            start, size = stop, 0
