"""One run over folders: add, refresh and forget until the index matches them."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import PurePath

from lookalike.common.paths import is_within
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.errors import LookalikeError, UsageError
from lookalike.images.decode import LOADER_VERSION
from lookalike.images.formats import extension_of
from lookalike.indexing.commits import committing
from lookalike.indexing.executor import Executor, Threads
from lookalike.indexing.plan import Job, Plan, Planner
from lookalike.indexing.recipe import Recipe, settle_recipe
from lookalike.indexing.report import Report, Skipped
from lookalike.indexing.worker import Outcome, Problem
from lookalike.sources.files import NO_STAMP
from lookalike.store.catalogue import Catalogue, Root
from lookalike.store.database import Database
from lookalike.store.editor import Editor, EntryRow, PictureRow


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
    with (
        _executor(workers, cluster, progress) as executor,
        database.sole_writer(lambda: progress(Progress("Waiting for another run"))),
    ):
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
        _Run(database, planner.plan, recipe, report).carry_out(executor, progress)
    report.skipped.sort(key=lambda skipped: skipped.path)
    return report


class _Run:
    """Carries out a plan. Removals come last, so that a resumed run still knows moved files."""

    def __init__(self, database: Database, plan: Plan, recipe: Recipe, report: Report) -> None:
        self._database = database
        self._plan = plan
        self._recipe = recipe
        self._report = report
        self._folder_ids: dict[bytes, int] = {}

    def carry_out(self, executor: Executor, progress: ProgressCallback) -> None:
        plan = self._plan
        with self._database.writing() as connection:
            editor = Editor(connection)
            for place in plan.changed_places:
                self._folder_ids[place.absolute] = editor.put_folder(
                    place.root, place.path, is_anchor=place.is_anchor
                )
        if plan.jobs:
            self._describe(executor, progress)
        with self._database.writing() as connection:
            editor = Editor(connection)
            editor.delete_entries(plan.vanished_entries)
            editor.delete_folders(plan.vanished_folders)
            editor.sweep()
            if plan.outdated:
                editor.drop_superseded(kind.versioned for kind in self._recipe.descriptors)
        self._report.removed = sum(plan.vanished_pictures.values())

    def _describe(self, executor: Executor, progress: ProgressCallback) -> None:
        done, total = 0, len(self._plan.jobs)
        results = executor.describe(self._database, self._plan, self._recipe)
        with closing(results), committing(self._database, self._write) as take:
            progress(Progress("Describing", 0, total))
            for jobs, outcomes in results:
                take(list(zip(jobs, outcomes, strict=True)))
                done += len(jobs)
                progress(Progress("Describing", done, total))

    def _write(self, editor: Editor, results: list[tuple[Job, Outcome]]) -> None:
        pictures = [outcome for _, outcome in results if isinstance(outcome, PictureRow)]
        ids = editor.put_pictures(pictures, LOADER_VERSION, self._recipe.number)
        rows = []
        for job, outcome in results:
            folder = self._folder_ids[job.place.absolute] if job.place.id is None else job.place.id
            if isinstance(outcome, PictureRow):
                rows.append(EntryRow(folder, job.name, job.stamp, ids[outcome.content_hash]))
                self._count(job.had, ids[outcome.content_hash])
            elif isinstance(outcome, Problem):
                self._report.skipped.append(Skipped(os.fsdecode(job.path), outcome.reason))
                if outcome.may_pass and job.had:
                    editor.note_problem(folder, job.name, outcome.reason)
                else:
                    stamp = NO_STAMP if outcome.may_pass else job.stamp
                    rows.append(EntryRow(folder, job.name, stamp, None, outcome.reason))
            else:
                self._report.other_files[extension_of(job.name)] += 1
                rows.append(EntryRow(folder, job.name, job.stamp, None))
        editor.put_entries(rows)
        if editor.has_named_entries():  # An imported entry gives way to the file that it names.
            editor.delete_named(
                [job.path for job, outcome in results if isinstance(outcome, PictureRow)]
            )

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


def _executor(
    workers: int, cluster: str | None, progress: ProgressCallback
) -> AbstractContextManager[Executor]:
    if cluster is None:
        return nullcontext(Threads(workers))
    if not isinstance(cluster, str) or not cluster.strip():
        raise UsageError(f"a cluster's address is of the form tcp://HOST:PORT, not {cluster!r}")
    try:
        from lookalike.indexing.cluster import connected
    except ModuleNotFoundError as error:
        raise LookalikeError("a cluster needs one more package: pip install distributed") from error
    return connected(cluster, progress)


def _check(catalogue: Catalogue, folder: bytes) -> None:
    """A folder that the index knows may be on an unplugged drive. Any other has to be there."""
    if os.path.isfile(folder):
        raise UsageError(f"{os.fsdecode(folder)} is a file: give the folder that holds it")
    root = catalogue.root_of(folder)
    if not os.path.isdir(folder) and not (root and catalogue.folders(root, root.relative(folder))):
        raise UsageError(f"there is no folder {os.fsdecode(folder)}: check the path")


def _outermost(folders: Sequence[bytes]) -> list[bytes]:
    outermost: list[bytes] = []
    for path in sorted(folders, key=lambda folder: os.path.join(folder, b"")):
        if not outermost or not is_within(path, outermost[-1]):
            outermost.append(path)
    return outermost


def _enter(editor: Editor, folder: bytes, excludes: Sequence[str] | None) -> tuple[Root, bytes]:
    """The root that holds a folder, made if need be, and the folder's path within it."""
    root = editor.root_of(folder) or editor.add_root(folder)
    start = root.relative(folder)
    if excludes is not None:
        globs = [_within(folder, glob) for glob in excludes]
        editor.set_excludes(root, root.excludes | {os.fsdecode(start): globs})
    return root, start


def _within(folder: bytes, glob: str) -> str:
    """A glob that spells out the way to the folder, as a shell completes it, starts there."""
    path = PurePath(os.path.expanduser(glob))
    for above in reversed(path.parents):
        if above.parts and os.path.realpath(os.fsencode(above)) == folder:
            return "/" + path.relative_to(above).as_posix()
    return glob
