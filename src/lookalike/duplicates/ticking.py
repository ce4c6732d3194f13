"""Tick all the copies of one kind."""

from collections.abc import Iterable

from lookalike.duplicates.groups import SAME_BYTES, Group
from lookalike.store.decisions import Verdicts, add_mark, are_parted, standing_marks
from lookalike.store.editor import Editor


def tick_all(editor: Editor, groups: Iterable[Group], relation: str) -> int:
    """What the user has said of a file or a group since it was listed goes first."""
    verdicts, marks, count = Verdicts(editor), standing_marks(editor), 0
    for best, *others in (group.members for group in groups):
        chosen = [each.entry for each in others if each.relation == relation and not each.objection]
        current = editor.entries([entry.id for entry in (best.entry, *chosen)]) if chosen else []
        if best.entry not in current or not best.entry.file or best.entry.id in marks:
            continue
        if relation == SAME_BYTES and best.entry.content_hash in verdicts.kept_apart:
            continue
        for entry in set(chosen).intersection(current):
            is_decided = entry.id in verdicts.unticked or entry.id in verdicts.set_apart
            if not (is_decided or entry.id in marks or are_parted(editor, entry, best.entry)):
                add_mark(editor, entry, best.entry)
                count += 1
    return count
