"""The calls of `Index` that lead from groups of copies, through decisions, to a clean-up."""

from collections.abc import Iterable
from functools import partial

from lookalike.cleaning.outcomes import Cleaned
from lookalike.common.options import listed, of_type, unknown, whole_number
from lookalike.common.paths import PathLike
from lookalike.common.progress import ProgressCallback, callback, silent
from lookalike.duplicates.groups import PLAIN_RELATIONS, Extras, Group, Groups, Verdict
from lookalike.duplicates.plan import Plan
from lookalike.duplicates.rules import DEFAULT_KEEP, ranking_named
from lookalike.duplicates.scope import Folders, Scope
from lookalike.errors import ConflictError, UsageError
from lookalike.index.door import EntryKey, entries_of, entry_of, filter_of
from lookalike.index.opened import Opened
from lookalike.search.filters import Filter
from lookalike.store import decisions, removals
from lookalike.store.database import COMPARISONS
from lookalike.store.entry import Entry
from lookalike.store.numbering import joint_entry, joint_id


class Reviewing(Opened):
    """A part of `Index`."""

    @property
    def keep(self) -> str:
        """The rule for the best copy where a call names none. The index remembers it."""
        with self.snapshot() as snapshot:
            return str(snapshot.setting("keep", DEFAULT_KEEP))

    @keep.setter
    def keep(self, rule: str) -> None:
        ranking_named(rule)
        self._remember("keep", rule)

    def duplicates(
        self,
        folder: Folders = None,
        *,
        against: PathLike | None = None,
        strictness: str = "normal",
        keep: str | None = None,
        prefer: PathLike | None = None,
        where: Filter | None = None,
        progress: ProgressCallback | None = None,
    ) -> Groups:
        """The groups of copies among the indexed pictures, each with its best copy first.

        Args:
            folder: Only pictures at or below this folder, or these.
            against: An indexed archive. Each group is then one of its pictures, followed by the
                copies of it that lie outside the archive.
            strictness: ``exact``, ``strict``, ``normal`` or ``loose``.
            keep: Which copy is the best: ``original``, ``sharpest``, ``resolution``,
                ``largest``, ``smallest``, ``oldest`` or ``newest``. By default, `Index.keep`.
            prefer: A copy in this folder is the best, whatever the rule says.
            where: Only pictures that meet these conditions.
            progress: Called with a `Progress` now and then.
        """
        from lookalike.duplicates.finding import find_groups

        scope = Scope.of(folder, against, prefer, filter_of(where))
        rule = self.keep if keep is None else keep
        find = partial(
            find_groups,
            scope=scope,
            strictness=strictness,
            keep=rule,
            memories=self.path / COMPARISONS,
        )
        with self.snapshot() as snapshot:
            return snapshot.together(find, callback(progress))

    def plan_clean_up(
        self,
        folder: Folders = None,
        *,
        against: PathLike | None = None,
        keep: str | None = None,
        prefer: PathLike | None = None,
        progress: ProgressCallback | None = None,
    ) -> Plan:
        """The ticked files, each with the one that stays for it. The arguments are `duplicates`'s.

        Equal files within one added folder start ticked, and `mark_extra` ticks any other.
        Nothing in the archive is in the plan.
        """
        return self._plan(Scope.of(folder, against, prefer), keep, progress, reads=False)

    def extra_copies(
        self,
        folder: Folders = None,
        *,
        against: PathLike | None = None,
        keep: str | None = None,
        prefer: PathLike | None = None,
        progress: ProgressCallback | None = None,
    ) -> Extras:
        """The paths of `plan_clean_up`, after reading each file and the one that stays for it."""
        plan = self._plan(Scope.of(folder, against, prefer), keep, progress, reads=True)
        return Extras((removal.path for removal in plan), plan.held_back)

    def clean(
        self, plan: Plan, *, to: PathLike | None = None, progress: ProgressCallback | None = None
    ) -> Cleaned:
        """Move the files of a plan to the system's trash, or into the folder `to`.

        A file is passed over if it or the one that stays has changed, or if it has been unticked.
        Nothing is deleted or overwritten, and `restore` puts the files back.
        """
        from lookalike.cleaning.clearing import clear
        from lookalike.cleaning.destinations import Folder, Trash

        of_type("plan", plan, Plan, "what plan_clean_up returned")
        with self.snapshot() as snapshot:
            paths = (removal.path for removal in plan)
            destination = Trash() if to is None else Folder(snapshot, to, paths)
        if not plan:
            return Cleaned()

        def plan_again() -> Plan:
            return self._plan(plan.scope, plan.keep, silent, reads=False)

        return clear(self._database, plan, plan_again, destination, callback(progress))

    def last_clean_up(self) -> list[str]:
        """The paths that `restore` would put back."""
        with self.snapshot() as snapshot:
            return [record.path for record in removals.of_last_batch(snapshot)]

    def mark_extra(self, extra: EntryKey, *, kept: EntryKey, overrule: bool = True) -> None:
        """Tick a file: it is in the plan for as long as `kept` exists and stays out of it.

        The mark does not count while the two are called not duplicates.

        Args:
            overrule: Whether to take back a mark on `kept`. Otherwise that, or such a verdict,
                is refused.

        Raises:
            ConflictError: If it is refused, or an `Entry` no longer has the content that it had.
        """
        with self.editor() as editor:
            spare, stays = entry_of(editor, extra), entry_of(editor, kept)
            if spare.id == stays.id or not (spare.file and stays.file):
                raise UsageError(f"{spare.path} cannot give way to {stays.path}: name two files")
            if not overrule and decisions.standing_marks(editor, [stays]):
                raise ConflictError(f"{stays.path} has been marked as extra: it cannot be kept")
            if not overrule and decisions.are_parted(editor, spare, stays):
                raise ConflictError(f"{spare.path} was called no duplicate of {stays.path}")
            decisions.add_mark(editor, spare, stays)

    def mark_extras(self, groups: Iterable[Group], relation: str) -> int:
        """Tick every copy with one relation to its group's best, and return their number.

        ``edited`` and ``another shot`` are refused. What was unticked or has changed stays.
        """
        from lookalike.duplicates.ticking import tick_all

        if str(relation) not in PLAIN_RELATIONS:
            raise unknown("relation to tick all at once", relation, PLAIN_RELATIONS)
        groups = [
            of_type("groups", each, Group, "groups") for each in listed("groups", groups, (Group,))
        ]
        with self.editor() as editor:
            return tick_all(editor, groups, relation)

    def unmark_extra(self, extra: EntryKey) -> None:
        """Untick a file. It stays out of the plan, even if another file has its bytes."""
        with self.editor() as editor:
            decisions.untick(editor, entry_of(editor, extra))

    def marked_extras(self) -> list[Entry]:
        """The entries whose marks stand."""
        with self.snapshot() as snapshot:
            return snapshot.entries(decisions.marked_ids(snapshot))

    def mark_not_duplicates(
        self, pictures: Iterable[EntryKey], *, of: Iterable[EntryKey] = ()
    ) -> None:
        """Remember that pictures are not copies of each other, nor of those in `of`.

        Those in `of` may still be copies of each other. The verdict follows the pictures'
        content, wherever it moves. Until it is undone, it sets aside the marks on `pictures`, and
        those that give way to them.
        """
        with self.editor() as editor:
            entries = entries_of(editor, "pictures", pictures)
            leaving = set(entries)
            others = [entry for entry in entries_of(editor, "of", of) if entry not in leaving]
            if len(entries) + bool(others) < 2:
                raise UsageError("it takes two pictures to be not duplicates: name at least two")
            decisions.add_verdict(editor, entries, others)

    def unmark_not_duplicates(self, pictures: Iterable[EntryKey] | None = None) -> int:
        """Undo each verdict that parts two of the pictures, or else all. Returns their number."""
        with self.editor() as editor:
            entries = None if pictures is None else entries_of(editor, "pictures", pictures)
            decisions.drop_verdicts(editor, numbers := decisions.verdicts_parting(editor, entries))
        return len(numbers)

    def verdicts(self) -> list[Verdict]:
        """Every "not duplicates", the latest first."""
        with self.snapshot() as snapshot:
            return [
                Verdict(joint_id(shard, number), [joint_entry(shard, each) for each in entries])
                for shard, own in snapshot.each(decisions.verdict_entries).items()
                for number, entries in own.items()
            ]

    def undo_verdict(self, number: int) -> None:
        """Take back the verdict with this `id`."""
        with self.editor() as editor:
            if whole_number("number", number) not in decisions.verdicts_parting(editor, None):
                raise UsageError(f"there is no verdict {number}: `lookalike verdicts` lists them")
            decisions.drop_verdicts(editor, [number])

    def _plan(
        self, scope: Scope, keep: str | None, progress: ProgressCallback | None, *, reads: bool
    ) -> Plan:
        from lookalike.duplicates.planning import make_plan

        rule = self.keep if keep is None else keep
        with self.snapshot() as snapshot:
            return make_plan(snapshot, scope, rule, callback(progress), reads=reads)
