"""What the catalogue holds for duplicates: above all, what the user has decided."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lookalike.sources.files import Stamp
from lookalike.store.catalogue import Catalogue
from lookalike.store.editor import Editor
from lookalike.store.entry import Entry
from lookalike.store.numbering import joint_id

_COUNT_ENTRIES = """SELECT count(*) FROM entries e JOIN pictures p ON p.id = e.picture
                    WHERE p.hash = {}"""
_PARTED = """SELECT 1 FROM not_duplicates a JOIN not_duplicates b USING (verdict)
             WHERE a.hash = {} AND b.hash = {} AND a.side != b.side"""


_STAYING = """SELECT s.entry, s.verdict, s.hash FROM staying s JOIN entries e ON e.id = s.entry
              JOIN pictures p ON p.id = e.picture WHERE p.hash = s.hash"""
_UNTICKED = 0


class Mark(NamedTuple):
    """What a marked file gives way to."""

    kept: bytes
    kept_entry: int | None


class Side(NamedTuple):
    """A content's place in a verdict. The schema explains the fields."""

    side: int
    files: int
    known: int


Verdict = dict[bytes, Side]


class Verdicts:
    """Every "not duplicates" that was said, and the files that were unticked, in any shard."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._sides: dict[bytes, dict[int, int]] = defaultdict(dict)
        self._wanted: dict[bytes, int] = {}
        self.unticked: set[int] = set()
        self.set_apart: set[int] = set()
        """The entries that are no copies of the other files with their bytes."""
        self.kept_apart: set[bytes] = set()
        """The contents of which the user has ever wanted several files."""
        for shard, rows in catalogue.each(_decided).items():
            self._take(shard, *rows)

    def _take(self, shard: int, staying: list[Any], sides: list[Any]) -> None:
        for entry, verdict, _ in staying:
            (self.set_apart if verdict else self.unticked).add(joint_id(shard, entry))
        named = Counter((verdict, content) for _, verdict, content in staying)
        for content, verdict, side, files, is_current in sides:
            self._sides[content][joint_id(shard, verdict)] = side
            files -= named[verdict, content]
            if files > 1:
                self.kept_apart.add(content)
            if is_current:
                self._wanted[content] = max(files, self.wanted_copies(content))

    def sides(self, content: bytes) -> dict[int, int]:
        """The side that a content is on in each verdict that names it."""
        return self._sides.get(content, {})

    def wanted_copies(self, content: bytes) -> int:
        """How many files with these very bytes are not duplicates of each other."""
        return self._wanted.get(content, 1)


def _decided(catalogue: Catalogue) -> tuple[list[Any], list[Any]]:
    query = f"""SELECT hash, verdict, side, files, known >= ({_COUNT_ENTRIES.format("n.hash")})
                FROM not_duplicates n"""
    read = catalogue.connection.execute
    return read(_STAYING).fetchall(), read(query).fetchall()


def all_verdicts(catalogue: Catalogue) -> list[Verdict]:
    """The verdicts, as they are stored."""
    verdicts: dict[int, Verdict] = defaultdict(dict)
    query = "SELECT verdict, hash, side, files, known FROM not_duplicates"
    for number, content, *side in catalogue.connection.execute(query):
        verdicts[number][content] = Side(*side)
    return list(verdicts.values())


def put_verdicts(editor: Editor, verdicts: Iterable[Verdict]) -> int:
    """Store verdicts, and return the number of the first."""
    (last,) = editor.connection.execute("SELECT max(verdict) FROM not_duplicates").fetchone()
    editor.connection.executemany(
        "INSERT INTO not_duplicates VALUES (?, ?, ?, ?, ?)",
        [
            (content, number, *side)
            for number, verdict in enumerate(verdicts, (last or 0) + 1)
            for content, side in verdict.items()
        ],
    )
    return int(last or 0) + 1


def add_verdict(editor: Editor, apart: Sequence[Entry], others: Sequence[Entry]) -> None:
    """Remember that entries are no duplicates of each other, nor of the others."""
    placed: dict[bytes, set[int]] = defaultdict(set)
    for side, entries in enumerate([*([entry] for entry in apart), others]):
        for entry in entries:
            placed[entry.content_hash].add(side)
    verdict = {}
    for content, sides in placed.items():
        (known,) = editor.connection.execute(_COUNT_ENTRIES.format("?"), (content,)).fetchone()
        verdict[content] = Side(max(sides), len(sides), known)
    number = put_verdicts(editor, [verdict])
    # Content cannot tell equal files apart, so the one that leaves the rest is named.
    remaining = {entry.content_hash for entry in others}
    editor.connection.executemany(
        "INSERT INTO staying VALUES (?, ?, ?)",
        [(each.id, number, each.content_hash) for each in apart if each.content_hash in remaining],
    )
    editor.connection.execute(
        """UPDATE extra_marks SET voided_by = ?1 WHERE voided_by IS NULL
           AND entry IN (SELECT value FROM json_each(?3))
           AND (entry IN (SELECT value FROM json_each(?2))
                OR kept_entry IN (SELECT value FROM json_each(?2)))""",
        (
            number,
            *(json.dumps([entry.id for entry in each]) for each in (apart, [*apart, *others])),
        ),
    )


def verdict_entries(catalogue: Catalogue) -> dict[int, list[Entry]]:
    """By the number of each verdict, the latest first: the entries of its pictures, by path."""
    found: dict[int, list[int]] = {}
    query = """SELECT verdict, p.id FROM not_duplicates n LEFT JOIN pictures p USING (hash)
               ORDER BY verdict DESC, side"""
    for verdict, picture in catalogue.connection.execute(query):
        found.setdefault(verdict, []).extend([picture] if picture else [])
    return {
        verdict: sorted(catalogue.entries_of(pictures), key=lambda entry: entry.path)
        for verdict, pictures in found.items()
    }


def hand_on_verdicts(editor: Editor, old: bytes, new: bytes) -> None:
    """Let a content that is known by a new hash keep its verdicts."""
    query = """INSERT OR IGNORE INTO not_duplicates
               SELECT ?, verdict, side, files, known FROM not_duplicates WHERE hash = ?"""
    editor.connection.execute(query, (new, old))


def verdicts_parting(catalogue: Catalogue, entries: Iterable[Entry] | None) -> set[int]:
    """The numbers of the verdicts that part any two of the entries, or of all."""
    query = "SELECT hash, verdict, side, files FROM not_duplicates"
    rows = catalogue.connection.execute(query).fetchall()
    parting = {verdict for _, verdict, _, _ in rows}
    if entries is not None:
        named = Counter(entry.content_hash for entry in entries)
        sides: dict[int, set[int]] = defaultdict(set)
        parting = set()
        for content, verdict, side, files in rows:
            if content in named:
                sides[verdict].add(side)
                if len(sides[verdict]) > 1 or min(files, named[content]) > 1:
                    parting.add(verdict)
    return parting


def drop_verdicts(editor: Editor, numbers: Iterable[int]) -> None:
    """Forget verdicts. The marks that they set aside count again."""
    listed = "IN (SELECT value FROM json_each(?))"
    for statement in (
        f"DELETE FROM not_duplicates WHERE verdict {listed}",
        f"DELETE FROM staying WHERE verdict {listed}",
        f"UPDATE extra_marks SET voided_by = NULL WHERE voided_by {listed}",
    ):
        editor.connection.execute(statement, (json.dumps(list(numbers)),))


def standing_marks(catalogue: Catalogue, among: Sequence[Entry] | None = None) -> dict[int, Mark]:
    """By entry: the marks on files that still have the marked content, less the voided."""
    query = f"""SELECT m.entry, m.kept, m.kept_entry FROM extra_marks m
                JOIN entries e ON e.id = m.entry JOIN pictures p ON p.id = e.picture
                WHERE p.hash = m.hash AND m.voided_by IS NULL
                AND NOT EXISTS ({_PARTED.format("m.hash", "m.kept")})"""
    if among is None:
        rows = catalogue.connection.execute(query)
    else:
        query += " AND m.entry IN (SELECT value FROM json_each(?))"
        rows = catalogue.connection.execute(query, (json.dumps([entry.id for entry in among]),))
    return {entry: Mark(*mark) for entry, *mark in rows}


def marked_ids(catalogue: Catalogue) -> list[int]:
    """The entries whose marks stand, in any shard."""
    marks = catalogue.each(standing_marks)
    return [joint_id(shard, entry) for shard, own in marks.items() for entry in own]


def entries_in_decisions(catalogue: Catalogue) -> set[int]:
    """The entries of which the user has said something that has to follow a move."""
    query = """SELECT entry FROM extra_marks UNION SELECT kept_entry FROM extra_marks
               UNION SELECT entry FROM staying UNION SELECT entry FROM metadata"""
    return {number for (number,) in catalogue.connection.execute(query)}


def add_mark(editor: Editor, extra: Entry, kept: Entry) -> None:
    """Remember that one entry can go as long as the other stays."""
    editor.connection.execute("DELETE FROM extra_marks WHERE entry = ?", (kept.id,))
    query = "DELETE FROM staying WHERE entry = ? AND verdict = ?"
    editor.connection.execute(query, (extra.id, _UNTICKED))
    editor.connection.execute(
        "REPLACE INTO extra_marks VALUES (?, ?, ?, ?, NULL)",
        (extra.id, extra.content_hash, kept.content_hash, kept.id),
    )


def are_parted(catalogue: Catalogue, first: Entry, second: Entry) -> bool:
    """Whether a verdict says that two entries' contents are not duplicates."""
    hashes = first.content_hash, second.content_hash
    return bool(catalogue.connection.execute(_PARTED.format("?", "?"), hashes).fetchone())


def untick(editor: Editor, entry: Entry) -> None:
    """Remember that a file stays, even if another has its bytes."""
    editor.connection.execute("DELETE FROM extra_marks WHERE entry = ?", (entry.id,))
    query = "REPLACE INTO staying VALUES (?, ?, ?)"
    editor.connection.execute(query, (entry.id, _UNTICKED, entry.content_hash))


def indexed_stamp(catalogue: Catalogue, entry: Entry) -> Stamp:
    """The stamp that an entry's file had when it was read."""
    return catalogue.of_owner(entry.id, _stamp)


def _stamp(catalogue: Catalogue, entry: int) -> Stamp:
    query = "SELECT size, modified, changed FROM entries WHERE id = ?"
    stamp: Stamp = catalogue.connection.execute(query, (entry,)).fetchone()
    return stamp
