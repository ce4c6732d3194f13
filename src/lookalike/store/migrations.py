"""From each released format to the next. A step is never changed once it is released."""

import sqlite3
from collections.abc import Callable, Iterator

FORMAT_VERSION = 2


def migrate(connection: sqlite3.Connection) -> None:
    """Bring a catalogue to today's format, inside the caller's transaction."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    for old in range(version, FORMAT_VERSION):
        for statement in _STEPS[old](connection):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {old + 1}")


def _to_format_2(connection: sqlite3.Connection) -> Iterator[str]:
    # The recipe 2**62 marked imported values.
    yield f"UPDATE pictures SET loader = 0 WHERE recipe = {2**62}"
    yield "DROP INDEX pictures_by_recipe"
    yield "ALTER TABLE pictures DROP COLUMN recipe"
    yield "CREATE INDEX pictures_by_loader ON pictures (loader)"
    yield "UPDATE settings SET name = 'loader', value = '1' WHERE name = 'recipe'"

    yield "ALTER TABLE descriptors RENAME TO versions"
    yield """CREATE TABLE descriptors (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, fingerprint TEXT NOT NULL,
        UNIQUE (key, fingerprint))"""
    yield "INSERT INTO descriptors SELECT id, key, version FROM versions"
    yield "DROP TABLE versions"
    yield """CREATE TABLE refills (
        segment INTEGER NOT NULL, descriptor INTEGER NOT NULL, revision INTEGER NOT NULL,
        PRIMARY KEY (segment, descriptor)) WITHOUT ROWID"""
    yield "DROP TRIGGER description_changed"
    for (n,) in connection.execute("SELECT id FROM descriptors").fetchall():
        yield f"CREATE INDEX d{n}_lacking ON descriptions (picture) WHERE d{n} IS NULL"
        yield f"""CREATE TRIGGER d{n}_changed AFTER UPDATE OF d{n} ON descriptions
            WHEN new.d{n} IS NOT old.d{n} BEGIN
                INSERT INTO refills VALUES (new.picture >> 14, {n}, random())
                    ON CONFLICT (segment, descriptor) DO UPDATE SET revision = random();
            END"""
    yield "UPDATE segments SET revision = random()"  # The scan columns have new names.

    # A mark named only the content to keep. The likeliest file is one in the same added folder.
    yield "ALTER TABLE extra_marks ADD COLUMN kept_entry INTEGER"
    yield "DELETE FROM extra_marks WHERE entry NOT IN (SELECT id FROM entries)"
    holder = """SELECT min(e.id) FROM pictures p JOIN entries e ON e.picture = p.id
        JOIN folders f ON f.id = e.folder
        WHERE p.hash = kept AND e.id NOT IN (SELECT entry FROM extra_marks) AND f.root"""
    own_root = """SELECT root FROM folders WHERE id =
        (SELECT folder FROM entries WHERE id = extra_marks.entry)"""
    yield f"""UPDATE extra_marks
        SET kept_entry = coalesce(({holder} = ({own_root})), ({holder} NOT NULL))"""
    yield "CREATE INDEX marks_by_kept_entry ON extra_marks (kept_entry)"
    yield "ALTER TABLE extra_marks ADD COLUMN voided_by INTEGER"
    yield """CREATE TABLE staying (
        entry INTEGER NOT NULL, verdict INTEGER NOT NULL, hash BLOB NOT NULL,
        PRIMARY KEY (entry, verdict)) WITHOUT ROWID"""
    yield """CREATE TABLE removals (
        id INTEGER PRIMARY KEY, batch INTEGER NOT NULL, path BLOB NOT NULL, place BLOB,
        in_trash INTEGER NOT NULL, hash BLOB NOT NULL, kept BLOB, kept_entry INTEGER,
        metadata TEXT NOT NULL)"""

    yield """CREATE TABLE metadata (
        entry INTEGER NOT NULL, key TEXT NOT NULL COLLATE NOCASE, place INTEGER NOT NULL,
        value NOT NULL, PRIMARY KEY (entry, key, place)) WITHOUT ROWID"""
    yield """CREATE TRIGGER entry_forgotten AFTER DELETE ON entries BEGIN
            DELETE FROM extra_marks WHERE entry = old.id;
            DELETE FROM staying WHERE entry = old.id;
            DELETE FROM metadata WHERE entry = old.id;
        END"""
    yield """CREATE TABLE picture_metadata (
        picture INTEGER NOT NULL,
        key TEXT NOT NULL COLLATE NOCASE,
        place INTEGER NOT NULL,
        value NOT NULL,
        PRIMARY KEY (picture, key, place)
    ) WITHOUT ROWID"""
    yield """CREATE TABLE departed (
        entry INTEGER PRIMARY KEY,
        hash BLOB NOT NULL,
        name BLOB NOT NULL,
        modified INTEGER NOT NULL,
        since INTEGER NOT NULL,
        metadata TEXT NOT NULL
    )"""
    yield "CREATE TABLE metadata_keys (key TEXT PRIMARY KEY COLLATE NOCASE) WITHOUT ROWID"
    yield """CREATE TRIGGER metadata_added AFTER INSERT ON metadata BEGIN
        INSERT INTO metadata_keys VALUES (new.key) ON CONFLICT DO NOTHING;
        UPDATE segments SET entries_revision = random()
            WHERE id = (SELECT picture >> 14 FROM entries WHERE id = new.entry);
    END"""
    yield """CREATE TRIGGER metadata_removed AFTER DELETE ON metadata BEGIN
        UPDATE segments SET entries_revision = random()
            WHERE id = (SELECT picture >> 14 FROM entries WHERE id = old.entry);
    END"""
    yield """CREATE TRIGGER picture_metadata_added AFTER INSERT ON picture_metadata BEGIN
        INSERT INTO metadata_keys VALUES (new.key) ON CONFLICT DO NOTHING;
        UPDATE segments SET entries_revision = random()
            WHERE id = new.picture >> 14;
    END"""
    yield "CREATE TABLE thumbnails (picture INTEGER PRIMARY KEY, jpeg BLOB NOT NULL)"
    yield """CREATE TRIGGER name_removed AFTER DELETE ON entries WHEN old.folder = 0 BEGIN
        DELETE FROM thumbnails WHERE picture = old.picture
            AND NOT EXISTS (SELECT 1 FROM entries WHERE picture = old.picture AND folder = 0);
    END"""
    yield """CREATE TRIGGER name_changed AFTER UPDATE OF picture ON entries
    WHEN old.folder = 0 BEGIN
        DELETE FROM thumbnails WHERE picture = old.picture
            AND NOT EXISTS (SELECT 1 FROM entries WHERE picture = old.picture AND folder = 0);
    END"""

    yield "ALTER TABLE segments ADD COLUMN cut INTEGER NOT NULL DEFAULT 0"
    yield "ALTER TABLE segments ADD COLUMN tail_revision INTEGER NOT NULL DEFAULT 0"
    yield "DROP TRIGGER picture_added"
    yield """CREATE TRIGGER picture_added AFTER INSERT ON pictures BEGIN
        INSERT INTO segments (id, revision, cut)
            VALUES (new.id >> 14, random(), new.id & -1024)
            ON CONFLICT (id) DO UPDATE SET tail_revision = random(), cut = excluded.cut,
                revision = iif(cut = excluded.cut, revision, random());
    END"""
    yield "DROP TRIGGER picture_removed"
    yield """CREATE TRIGGER picture_removed AFTER DELETE ON pictures BEGIN
        DELETE FROM descriptions WHERE picture = old.id;
        DELETE FROM picture_metadata WHERE picture = old.id;
        UPDATE segments SET revision = random() WHERE id = old.id >> 14;
    END"""


_STEPS: dict[int, Callable[[sqlite3.Connection], Iterator[str]]] = {1: _to_format_2}
