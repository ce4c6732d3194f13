"""What the catalogue holds for duplicates: above all, what the user has decided."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from lookalike.sources.files import Stamp
from lookalike.store.catalogue import Catalogue, Entry
from lookalike.store.editor import Editor

_COUNT_ENTRIES = """SELECT count(*) FROM entries e JOIN pictures p ON p.id = e.picture
                    WHERE p.hash = {}"""


class Verdicts:
    """Every "not duplicates" that was said."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._sides: dict[bytes, dict[int, int]] = defaultdict(dict)
        self._wanted: dict[bytes, int] = {}
        self.kept_apart: set[bytes] = set()
        """The contents of which the user has ever wanted several files."""
        query = f"""SELECT hash, verdict, side, files, known >= ({_COUNT_ENTRIES.format("n.hash")})
                    FROM not_duplicates n"""
        for content, verdict, side, files, is_current in catalogue.connection.execute(query):
            self._sides[content][verdict] = side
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


def add_verdict(editor: Editor, sides: Sequence[Sequence[Entry]]) -> None:
    """Remember that entries on different sides are not duplicates."""
    execute = editor.connection.execute
    (verdict,) = execute("SELECT coalesce(max(verdict), 0) + 1 FROM not_duplicates").fetchone()
    placed: dict[bytes, Counter[int]] = defaultdict(Counter)
    for side, entries in enumerate(sides):
        for entry in entries:
            placed[entry.content_hash][side] += 1
    editor.connection.executemany(
        f"INSERT INTO not_duplicates VALUES (?1, ?2, ?3, ?4, ({_COUNT_ENTRIES.format('?1')}))",
        [
            (content, verdict, max(counts), counts.total() if len(counts) > 1 else 1)
            for content, counts in placed.items()
        ],
    )


def drop_verdicts(editor: Editor, entries: Iterable[Entry] | None) -> int:
    """Forget the verdicts that part any two of the entries, or all. Returns their number."""
    query = "SELECT hash, verdict, side, files FROM not_duplicates"
    rows = editor.connection.execute(query).fetchall()
    dropped = {verdict for _, verdict, _, _ in rows}
    if entries is not None:
        named = Counter(entry.content_hash for entry in entries)
        sides: dict[int, set[int]] = defaultdict(set)
        dropped = set()
        for content, verdict, side, files in rows:
            if content in named:
                sides[verdict].add(side)
                if len(sides[verdict]) > 1 or min(files, named[content]) > 1:
                    dropped.add(verdict)
    editor.connection.executemany(
        "DELETE FROM not_duplicates WHERE verdict = ?", [(verdict,) for verdict in dropped]
    )
    return len(dropped)


def extra_marks(catalogue: Catalogue) -> dict[int, bytes]:
    """For each marked entry that still has the content that was marked, the content to keep."""
    query = """SELECT m.entry, m.kept FROM extra_marks m JOIN entries e ON e.id = m.entry
               JOIN pictures p ON p.id = e.picture WHERE p.hash = m.hash"""
    return dict(catalogue.connection.execute(query))


def add_mark(editor: Editor, extra: Entry, kept: Entry) -> None:
    """Remember that one entry can go as long as the other stays."""
    drop_marks(editor, [kept])
    editor.connection.execute(
        "REPLACE INTO extra_marks VALUES (?, ?, ?)",
        (extra.id, extra.content_hash, kept.content_hash),
    )


def drop_marks(editor: Editor, entries: Iterable[Entry]) -> None:
    """Forget that entries were marked."""
    editor.connection.executemany(
        "DELETE FROM extra_marks WHERE entry = ?", [(entry.id,) for entry in entries]
    )


def indexed_stamp(catalogue: Catalogue, entry: Entry) -> Stamp:
    """The stamp that an entry's file had when it was read."""
    query = "SELECT size, modified, changed FROM entries WHERE id = ?"
    stamp: Stamp = catalogue.connection.execute(query, (entry.id,)).fetchone()
    return stamp
