"""An index that a release wrote keeps opening, whole. The fixtures are never made again."""

import json
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import lookalike
from lookalike.store.database import CATALOGUE_NAME
from tests.indexing.permissions import with_modes
from tests.indexing.support import counts
from tests.support import ROOT


@pytest.fixture(params=["format-1"])
def released(request, tmp_path):
    """A copy of the fixture, with its index pointed at its pictures."""
    folder = Path(shutil.copytree(ROOT / "tests/fixtures" / request.param, tmp_path / "released"))
    with lookalike.Index(folder / "index") as index:
        index.relocate("/photos", folder / "photos")
        yield folder, index


def test_entries_values_and_settings_are_all_there(released):
    folder, index = released
    info = index.info()
    assert (info.pictures, info.without_file, info.folders[0].excludes) == (5, 1, ["*.tmp"])
    assert [Path(skipped.path).name for skipped in info.skipped] == ["empty.jpg"]
    values = index.descriptions(index.entry("named"))
    expected = json.loads((folder / "named.json").read_text())
    assert {key: value.to_dict() for key, value in values.items()} == expected


def test_it_is_searched_and_refreshed_without_loss(released):
    folder, index = released
    for method in ("combined", "frcfe", "threshold-cld", "csd"):
        assert "sunset" in index.search("named", 1, method)[0].path
    report = index.add(folder / "photos")
    assert (report.added, report.removed, report.unchanged + report.updated) == (0, 0, 4)


def test_the_users_decisions_hold(released):
    folder, index = released
    index.add(folder / "photos")
    assert index.duplicates(strictness="exact") == []
    assert [Path(path).name for path in index.extra_copies()] == ["sunset-1.jpg"]


@pytest.fixture
def old(tmp_path):
    """A copy of the oldest index that nothing has opened."""
    return Path(shutil.copytree(ROOT / "tests/fixtures/format-1/index", tmp_path / "old"))


def sql(folder, query):
    with closing(sqlite3.connect(folder / CATALOGUE_NAME)) as connection, connection:
        return connection.execute(query).fetchall()


def test_a_migrated_index_has_the_schema_of_a_new_one(old, index, photos):
    def schema(folder):
        return sorted(
            re.sub(r"\s", "", row[0] or "") for row in sql(folder, "SELECT sql FROM sqlite_master")
        )

    with lookalike.Index(old) as migrated:
        migrated.add(photos / "city")
    index.add(photos / "city")
    assert schema(old) == schema(index.path)
    assert sql(old, "PRAGMA user_version") == sql(index.path, "PRAGMA user_version") == [(2,)]


def test_only_what_is_new_is_described(released, spy):
    folder, index = released
    described = spy("_describe")
    assert counts(index.add(folder / "photos")) == {"updated": 4}
    lacking = [each.lacking for (batch,) in described for each in batch if each.lacking]
    assert {each.name for descriptors in lacking for each in descriptors} == {
        "landmarks",
        "swatches",
    }


def test_imported_entries_stay_imported(old):
    sql(old, f"UPDATE pictures SET recipe = {2**62} WHERE id = 4")
    with lookalike.Index(old) as index:
        assert [entry.path for entry in index if entry.is_imported] == ["named"]


KILLED_MIGRATION = """
import itertools, os, signal, sys, lookalike
from lookalike.store import migrations

def step(connection, real=migrations._STEPS[1]):
    connection.execute("PRAGMA cache_size = 1")  # So that pages reach the disk.
    yield from itertools.islice(real(connection), int(sys.argv[2]))
    os.kill(os.getpid(), signal.SIGKILL)

migrations._STEPS[1] = step
lookalike.Index(sys.argv[1])
"""


def test_a_kill_during_the_migration_loses_nothing(old):
    tables = ("entries", "pictures", "descriptions", "descriptors", "not_duplicates", "extra_marks")
    before = [sql(old, f"SELECT * FROM {table}") for table in tables]
    for statements in (4, 9, 30, 99):
        done = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, old, str(statements)])
        assert done.returncode == -signal.SIGKILL
        assert [sql(old, f"SELECT * FROM {table}") for table in tables] == before
    with lookalike.Index(old) as index:
        assert (len(index), len(index.marked_extras())) == (5, 1)


def test_an_old_index_that_is_read_only_is_searched_and_untouched(old):
    before = (old / CATALOGUE_NAME).read_bytes()
    with with_modes(0o500, old, *old.iterdir()), lookalike.Index(old) as index:
        assert "sunset" in index.search("named", 1)[0].path
        with pytest.raises(lookalike.StoreError, match="upgraded"):
            index.remove("named")
    assert (old / CATALOGUE_NAME).read_bytes() == before
