"""One run over folders: add, refresh and forget until the index matches them."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext

from lookalike.common.paths import as_on_disk, is_object, is_within, prefix_of
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.text import folded
from lookalike.errors import UsageError
from lookalike.images.decode import LOADER_VERSION
from lookalike.images.formats import extension_of
from lookalike.indexing.commits import committing
from lookalike.indexing.connecting import require_dask
from lookalike.indexing.executor import Executor, Threads
from lookalike.indexing.filling import Gaps, fill
from lookalike.indexing.listings import Lister, list_folder
from lookalike.indexing.plan import Job, Plan, Planner
from lookalike.indexing.recipe import Recipe, settle_recipe, wish
from lookalike.indexing.rehearsing import rehearsals
from lookalike.indexing.report import Report, Skipped
from lookalike.indexing.shares import WHOLE, Share, check_share, settle_share, share_of
from lookalike.indexing.worker import Outcome, Problem
from lookalike.kernels.ahead import expecting
from lookalike.sources.excludes import FORGOTTEN, Excluder, glob_within
from lookalike.sources.files import NO_STAMP
from lookalike.sources.places import require_folder
from lookalike.store import metadata
from lookalike.store.catalogue import Catalogue, Root
from lookalike.store.database import REMOVED_MARK, Database
from lookalike.store.editor import Editor, EntryRow, PictureRow
from lookalike.store.within import Within


def index_folders(
    database: Database,
    folders: Sequence[bytes],
    *,
    descriptors: list[str] | None,
    model: str | None,
    excludes: Sequence[str] | None,
    workers: int,
    cluster: str | None,
    should_fill: bool,
    progress: ProgressCallback,
    share: Share | None = None,
    lister: Lister = list_folder,
) -> Report:
    """Bring the index up to date with folders, given as URLs or absolute paths without links.

    Args:
        share: The part of the files that a new index takes from now on.
    """
    with database.reading() as connection:
        check_share(Catalogue(connection), share)
        for folder in folders:
            check_folder(Catalogue(connection), folder)
        models = Catalogue(connection).models
    with _executor(workers, cluster, progress) as executor:
        wished, report = wish(models, descriptors, model, progress), Report()
        with database.sole_run(lambda: progress(Progress("Waiting for another run"))):
            with database.writing(is_patient=True) as connection:
                recipe = settle_recipe(Editor(connection), wished)
                settle_share(Editor(connection), share)
                enter_folders(Editor(connection), folders, excludes)
            with database.reading() as connection:
                catalogue = Catalogue(connection)
                plan = _plan(catalogue, folders, recipe, excludes or (), lister, report, progress)
            with expecting(rehearsals(recipe.descriptors), 1 if cluster else workers):
                _Run(database, plan, recipe, report).carry_out(executor, progress)
        if recipe.is_slow:
            places = [Within.of(os.fsdecode(folder)) for folder in folders]
            slow = recipe.only(slow=True)
            away = [Within.of(kept.path) for kept in report.kept if is_object(kept.path)]
            gaps = Gaps(database, slow, places, away)
            if should_fill:
                fill(database, gaps, slow, executor, report, progress)
            else:
                report.unfilled = len(gaps)
    report.absent_descriptors = list(recipe.absent)
    report.skipped.sort(key=lambda skipped: skipped.path)
    return report


def _plan(
    catalogue: Catalogue,
    folders: Sequence[bytes],
    recipe: Recipe,
    new_globs: Sequence[str],
    lister: Lister,
    report: Report,
    progress: ProgressCallback,
) -> Plan:
    planner = Planner(
        catalogue,
        recipe.only(slow=False),
        report,
        share_of(catalogue),
        lister,
        lambda done: progress(Progress("Listing", done)),
    )
    unmatched = dict.fromkeys(filter(None, new_globs))
    for folder in _outermost(folders):
        root = catalogue.root_of(folder)
        assert root is not None
        start, excluder = root.relative(folder), Excluder(root.excludes)
        planner.compare(root, start, excluder)
        for glob in list(unmatched):
            if (os.fsdecode(start), glob_within(folder, glob)) not in excluder.unmatched:
                del unmatched[glob]
    report.unmatched_excludes = list(unmatched)
    return planner.plan


class _Run:
    """Carries out a plan. Removals come last, so that a resumed run still knows moved files."""

    def __init__(self, database: Database, plan: Plan, recipe: Recipe, report: Report) -> None:
        self._database = database
        self._plan = plan
        self._recipe, self._slow = recipe.only(slow=False), recipe.only(slow=True)
        self._report = report
        self._folder_ids: dict[bytes, int] = {}

    def carry_out(self, executor: Executor, progress: ProgressCallback) -> None:
        plan = self._plan
        with self._database.writing(is_patient=True) as connection:
            editor = Editor(connection)
            for place in plan.changed_places:
                self._folder_ids[place.absolute] = editor.put_folder(
                    place.root, place.path, is_anchor=place.is_anchor
                )
        if plan.jobs:
            self._describe(executor, progress)
        with self._database.writing(is_patient=True) as connection:
            editor = Editor(connection)
            metadata.keep_for_return(connection, plan.vanished_entries)
            editor.delete_entries(plan.vanished_entries)
            metadata.welcome_back(connection)
            editor.delete_folders(plan.vanished_folders)
            editor.sweep()
            if plan.lacking:
                editor.drop_superseded(kind.versioned for kind in self._recipe.descriptors)
        self._report.removed = sum(plan.vanished_pictures.values())

    def _describe(self, executor: Executor, progress: ProgressCallback) -> None:
        done, total = 0, len(self._plan.jobs)
        results = executor.describe(self._database, self._plan.jobs, self._recipe)
        with closing(results), committing(self._database, self._write) as take:
            progress(Progress("Describing", 0, total))
            for jobs, outcomes in results:
                take(list(zip(jobs, outcomes, strict=True)))
                done += len(jobs)
                progress(Progress("Describing", done, total))

    def _write(self, editor: Editor, results: list[tuple[Job, Outcome]]) -> None:
        pictures = [outcome for _, outcome in results if isinstance(outcome, PictureRow)]
        ids = editor.put_pictures(pictures, LOADER_VERSION)
        for descriptor in self._slow.descriptors:
            renewed = [(row.content_hash, None) for row in pictures if row.has_new_pixels]
            editor.put_values(descriptor.versioned, renewed)
        rows = []
        for job, outcome in results:
            folder = self._folder_ids[job.place.absolute] if job.place.id is None else job.place.id
            if isinstance(outcome, PictureRow):
                rows.append(EntryRow(folder, job.name, job.stamp, ids[outcome.content_hash]))
                self._count(job.had, ids[outcome.content_hash], outcome)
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
        if self._plan.followed:
            self._follow_moves(editor, rows)
        if editor.has_named_entries():  # An imported entry gives way to the file that it names.
            editor.delete_imported(
                [job.path for job, outcome in results if isinstance(outcome, PictureRow)]
            )

    def _follow_moves(self, editor: Editor, rows: list[EntryRow]) -> None:
        for row in rows:
            if old := self._plan.followed.get((row.picture or 0, row.stamp[1])):
                editor.follow_move(old.pop(0), editor.entry_id(row.folder, row.name) or 0)

    def _count(self, had: int | None, picture: int, row: PictureRow) -> None:
        if had == picture and not row.values and picture not in self._plan.lacking:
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
    require_dask(cluster)
    from lookalike.indexing.cluster import connected

    return connected(cluster, progress)


def check_folder(catalogue: Catalogue, folder: bytes) -> None:
    """A folder that the index knows may be on an unplugged drive. Any other has to be there."""
    if os.path.exists(os.path.join(folder, REMOVED_MARK.encode())):
        raise UsageError(
            f"{os.fsdecode(folder)} holds what a clean-up has moved away:"
            f" to index it all the same, delete {REMOVED_MARK} in it"
        )
    root = catalogue.root_of(folder)
    for above in root.forgotten if root else ():
        if above != folder and is_within(folder, above):
            raise UsageError(
                f"{os.fsdecode(folder)} is in {os.fsdecode(above)}, which was taken out of the"
                " index: add that folder"
            )
    is_known = root and (root.path == folder or catalogue.folders(root, root.relative(folder)))
    if not is_known or os.path.isfile(folder):
        require_folder(folder)


def _outermost(folders: Sequence[bytes]) -> list[bytes]:
    outermost: list[bytes] = []
    for path in sorted(folders, key=prefix_of):
        if not outermost or not is_within(path, outermost[-1]):
            outermost.append(path)
    return outermost


def enter_folders(editor: Editor, folders: Sequence[bytes], excludes: Sequence[str] | None) -> None:
    """See that a root holds each folder, and add to its excludes. An empty one clears them."""
    typed = [folded(os.fsdecode(folder)) for folder in folders if not editor.root_of(folder)]
    for root in editor.roots():  # Format 1 kept a root in the letter case that it was typed in.
        if any(folder.startswith(folded(os.fsdecode(root.path))) for folder in typed):
            spelled = as_on_disk(root.path)
            if all(other.path != spelled for other in editor.roots()):
                editor.move_root(root, spelled)
    for folder in folders:
        if (known := editor.root_of(folder)) and folder in known.forgotten:
            start = os.fsdecode(known.relative(folder))
            rest = [glob for glob in known.excludes[start] if glob != FORGOTTEN]
            editor.set_excludes(known, known.excludes | {start: rest})
    for folder in _outermost(folders):
        root = editor.root_of(folder) or _add_root(editor, folder)
        if excludes is not None:
            start = os.fsdecode(root.relative(folder))
            kept = root.excludes.get(start, []) if excludes and all(excludes) else []
            globs = dict.fromkeys(
                [*kept, *(glob_within(folder, glob) for glob in excludes if glob)]
            )
            editor.set_excludes(root, root.excludes | {start: list(globs)})


def _add_root(editor: Editor, folder: bytes) -> Root:
    inner = next((root for root in editor.roots() if is_within(root.path, folder)), None)
    if inner and share_of(editor) != WHOLE:
        raise UsageError(
            f"{os.fsdecode(folder)} holds {os.fsdecode(inner.path)}, whose pictures would then"
            " belong to other shards: forget that folder first, or add those beside it"
        )
    return editor.add_root(folder)
