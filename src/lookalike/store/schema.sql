-- The catalogue, format version 2. docs/index-format.md explains it.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE roots (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    excludes TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    root INTEGER,
    path BLOB NOT NULL,
    anchor INTEGER NOT NULL DEFAULT 0,
    UNIQUE (root, path)
);
-- Folder 0 holds the entries that have no file.
INSERT INTO folders (id, root, path) VALUES (0, NULL, x'');

CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    picture INTEGER,
    problem TEXT,
    UNIQUE (folder, name)
);
CREATE INDEX entries_by_picture ON entries (picture, folder);

CREATE TABLE pictures (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    format TEXT NOT NULL,
    taken TEXT,
    loader INTEGER NOT NULL
);
CREATE INDEX pictures_by_loader ON pictures (loader);

CREATE TABLE descriptors (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    UNIQUE (key, fingerprint)
);

-- Descriptor N adds the column dN, the index dN_lacking and the trigger dN_changed.
CREATE TABLE descriptions (picture INTEGER PRIMARY KEY);

-- Pictures that may have lost their last entry. They stay until a run ends, to serve moved files.
CREATE TABLE released (picture INTEGER PRIMARY KEY);

-- Segment N is the pictures whose id >> 14 is N. Its revisions name its scan columns. The entries
-- have their own, so that a moved or copied file leaves the large columns as they are. So have the
-- last few pictures, from `cut` on, so that adding one does too.
CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    entries_revision INTEGER NOT NULL DEFAULT 0,
    cut INTEGER NOT NULL DEFAULT 0,
    tail_revision INTEGER NOT NULL DEFAULT 0
);

-- Renewed when a descriptor's values change in a segment, which leaves the others' columns valid.
CREATE TABLE refills (
    segment INTEGER NOT NULL,
    descriptor INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (segment, descriptor)
) WITHOUT ROWID;

CREATE TRIGGER entry_added AFTER INSERT ON entries WHEN new.picture IS NOT NULL BEGIN
    UPDATE segments SET entries_revision = random() WHERE id = new.picture >> 14;
END;

CREATE TRIGGER entry_changed AFTER UPDATE OF picture, folder ON entries
WHEN new.picture IS NOT old.picture OR new.folder != old.folder BEGIN
    UPDATE segments SET entries_revision = random() WHERE id = new.picture >> 14;
    UPDATE segments SET entries_revision = random() WHERE id = old.picture >> 14;
    INSERT INTO released SELECT old.picture WHERE old.picture IS NOT NULL ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER entry_removed AFTER DELETE ON entries WHEN old.picture IS NOT NULL BEGIN
    UPDATE segments SET entries_revision = random() WHERE id = old.picture >> 14;
    INSERT INTO released VALUES (old.picture) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER picture_added AFTER INSERT ON pictures BEGIN
    INSERT INTO segments (id, revision, cut)
        VALUES (new.id >> 14, random(), new.id & -1024)
        ON CONFLICT (id) DO UPDATE SET tail_revision = random(), cut = excluded.cut,
            revision = iif(cut = excluded.cut, revision, random());
END;

CREATE TRIGGER picture_changed AFTER UPDATE OF width, height, format, taken ON pictures
WHEN (new.width, new.height, new.format, new.taken)
    IS NOT (old.width, old.height, old.format, old.taken) BEGIN
    UPDATE segments SET revision = random() WHERE id = new.id >> 14;
END;

CREATE TRIGGER picture_removed AFTER DELETE ON pictures BEGIN
    DELETE FROM descriptions WHERE picture = old.id;
    DELETE FROM picture_metadata WHERE picture = old.id;
    UPDATE segments SET revision = random() WHERE id = old.id >> 14;
END;

-- Within one verdict, contents on different sides are not duplicates, and nor are `files` copies of
-- one content while the index has at most `known` of them. Hashes outlive moves and re-indexing.
CREATE TABLE not_duplicates (
    hash BLOB NOT NULL,
    verdict INTEGER NOT NULL,
    side INTEGER NOT NULL,
    files INTEGER NOT NULL,
    known INTEGER NOT NULL,
    PRIMARY KEY (hash, verdict)
) WITHOUT ROWID;

-- An entry that the user can spare while it has this content and a file with the kept one exists.
-- A verdict sets the mark aside until it is undone.
CREATE TABLE extra_marks (
    entry INTEGER PRIMARY KEY,
    hash BLOB NOT NULL,
    kept BLOB NOT NULL,
    kept_entry INTEGER,
    voided_by INTEGER
);
CREATE INDEX marks_by_kept_entry ON extra_marks (kept_entry);

-- An entry that stays while it has this content: it was unticked (verdict 0), or a verdict calls it
-- no copy of the other files with its bytes.
CREATE TABLE staying (
    entry INTEGER NOT NULL,
    verdict INTEGER NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (entry, verdict)
) WITHOUT ROWID;

-- A file that a clean-up has moved to `place`, or was about to, with its mark and its metadata.
CREATE TABLE removals (
    id INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    path BLOB NOT NULL,
    place BLOB,
    in_trash INTEGER NOT NULL,
    hash BLOB NOT NULL,
    kept BLOB,
    kept_entry INTEGER,
    metadata TEXT NOT NULL
);

-- What users say of an entry. A list is several rows. It follows a moved file.
CREATE TABLE metadata (
    entry INTEGER NOT NULL,
    key TEXT NOT NULL COLLATE NOCASE,
    place INTEGER NOT NULL,
    value NOT NULL,
    PRIMARY KEY (entry, key, place)
) WITHOUT ROWID;

CREATE TRIGGER entry_forgotten AFTER DELETE ON entries BEGIN
    DELETE FROM extra_marks WHERE entry = old.id;
    DELETE FROM staying WHERE entry = old.id;
    DELETE FROM metadata WHERE entry = old.id;
END;

-- What a picture's own EXIF and XMP say.
CREATE TABLE picture_metadata (
    picture INTEGER NOT NULL,
    key TEXT NOT NULL COLLATE NOCASE,
    place INTEGER NOT NULL,
    value NOT NULL,
    PRIMARY KEY (picture, key, place)
) WITHOUT ROWID;

-- Every key that was ever set. A filter on any other builds no column.
CREATE TABLE metadata_keys (key TEXT PRIMARY KEY COLLATE NOCASE) WITHOUT ROWID;

CREATE TRIGGER metadata_added AFTER INSERT ON metadata BEGIN
    INSERT INTO metadata_keys VALUES (new.key) ON CONFLICT DO NOTHING;
    UPDATE segments SET entries_revision = random()
        WHERE id = (SELECT picture >> 14 FROM entries WHERE id = new.entry);
END;

CREATE TRIGGER metadata_removed AFTER DELETE ON metadata BEGIN
    UPDATE segments SET entries_revision = random()
        WHERE id = (SELECT picture >> 14 FROM entries WHERE id = old.entry);
END;

CREATE TRIGGER picture_metadata_added AFTER INSERT ON picture_metadata BEGIN
    INSERT INTO metadata_keys VALUES (new.key) ON CONFLICT DO NOTHING;
    UPDATE segments SET entries_revision = random()
        WHERE id = new.picture >> 14;
END;

-- For as long as an entry without a file has the picture.
CREATE TABLE thumbnails (picture INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);

CREATE TRIGGER name_removed AFTER DELETE ON entries WHEN old.folder = 0 BEGIN
    DELETE FROM thumbnails WHERE picture = old.picture
        AND NOT EXISTS (SELECT 1 FROM entries WHERE picture = old.picture AND folder = 0);
END;

CREATE TRIGGER name_changed AFTER UPDATE OF picture ON entries WHEN old.folder = 0 BEGIN
    DELETE FROM thumbnails WHERE picture = old.picture
        AND NOT EXISTS (SELECT 1 FROM entries WHERE picture = old.picture AND folder = 0);
END;

-- The metadata of a file that has vanished, in case it turns up again.
CREATE TABLE departed (
    entry INTEGER PRIMARY KEY,
    hash BLOB NOT NULL,
    name BLOB NOT NULL,
    modified INTEGER NOT NULL,
    since INTEGER NOT NULL,
    metadata TEXT NOT NULL
);
