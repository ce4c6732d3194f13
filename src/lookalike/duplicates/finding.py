"""From a scope to its groups."""

from lookalike.duplicates.groups import BEST, SAME_BYTES, Group, Groups, Member
from lookalike.duplicates.rules import ranking_named, strictness_named
from lookalike.duplicates.scope import Pictures, Scope
from lookalike.progress import ProgressCallback
from lookalike.store.decisions import Verdicts, extra_marks
from lookalike.store.snapshot import Snapshot


def find_groups(
    snapshot: Snapshot, scope: Scope, strictness: str, keep: str, progress: ProgressCallback
) -> Groups:
    """The groups of copies in a scope."""
    strictness_named(strictness)
    pictures, marks, verdicts = Pictures(snapshot, scope), extra_marks(snapshot), Verdicts(snapshot)
    groups = []
    for archived, checked in pictures.copies(
        pictures.with_equal_bytes().tolist(), ranking_named(keep)
    ):
        copies = archived[:1] + checked
        if copies and len(copies) > verdicts.wanted_copies(copies[0].entry.content_hash):
            members = (
                Member(copy.entry, SAME_BYTES if at else BEST, is_marked=copy.entry.id in marks)
                for at, copy in enumerate(copies)
            )
            groups.append(Group(tuple(members)))
    return Groups(sorted(groups, key=lambda group: group.paths), stale=len(pictures.disk.stale))
