"""Damaged, foreign and read-only files of our own."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import lookalike
from lookalike.errors import StoreError
from lookalike.store.database import CATALOGUE_NAME
from tests.indexing.permissions import with_modes
from tests.indexing.support import fresh_state, state
from tests.support import ROOT


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def flip_a_byte(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize("harm", [lambda data: b"", lambda data: data[:-9], flip_a_byte])
def test_damaged_columns_are_rebuilt(indexed, harm):
    before, columns = state(indexed), contents(indexed.path / "columns")
    assert columns
    indexed.close()
    for path, data in columns.items():
        path.write_bytes(harm(data))
    assert state(indexed) == before
    assert contents(indexed.path / "columns") == columns


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: b"",
        lambda data: b"junk" * 5000,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192].ljust(len(data), b"\xff"),
        lambda data: data.replace(b"CREATE TABLE entries", b"CREATE TABLE entrees"),
    ],
    ids=["empty", "junk", "cut", "pages", "schema"],
)
def test_damaged_catalogue_is_refused_and_untouched(indexed, photos, harm, run):
    indexed.close()
    catalogue = indexed.path / CATALOGUE_NAME
    catalogue.write_bytes(harm(catalogue.read_bytes()))
    before = contents(indexed.path)
    for arguments in (["index", photos], ["info"], ["search", photos / "city/0.jpg"]):
        result = run(*arguments)
        assert result.returncode == 1
        assert f"{catalogue} is damaged" in result.stderr
    assert contents(indexed.path) == before


def test_newer_index_is_refused_and_untouched(indexed):
    indexed.close()
    with closing(sqlite3.connect(indexed.path / CATALOGUE_NAME)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = contents(indexed.path)
    with pytest.raises(StoreError, match=f"{indexed.path} has format 99"):
        lookalike.Index()
    assert contents(indexed.path) == before


@pytest.mark.parametrize("part", ["", "city/0.jpg"])
def test_what_is_not_an_index_is_refused_and_untouched(photos, part):
    before = contents(photos), photos.stat().st_mode
    with pytest.raises(StoreError, match=str(photos / part)):
        lookalike.Index(photos / part).add(photos)
    assert (contents(photos), photos.stat().st_mode) == before


@pytest.mark.parametrize("left_out", [None, "*-shm", "nothing"])
def test_read_only_index_can_be_searched(indexed, photos, tmp_path, left_out):
    if left_out is None:
        indexed.close()  # Otherwise the copy has all its pictures in the write-ahead log.
    copy = shutil.copytree(
        indexed.path, tmp_path / "copy", ignore=shutil.ignore_patterns(left_out or "x")
    )
    before, expected = contents(copy), fresh_state(photos)
    with with_modes(0o500, copy, *copy.iterdir()), lookalike.Index(copy) as index:
        assert state(index) == expected
        with pytest.raises(StoreError, match=str(copy)):
            index.add(photos, descriptors="frcfe")
    assert contents(copy) == before


KERNEL = """
import logging
from lookalike.kernels import kernel

@kernel
def double(number):
    return 2 * number

logging.basicConfig(level="INFO")
print(double(21))
"""


def test_damaged_compilation_cache_is_rebuilt(tmp_path):
    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        result = subprocess.run([sys.executable, script], env=environment, capture_output=True)
        assert result.stdout == b"42\n"
        return b"Compiling" in result.stderr

    script = tmp_path / "script.py"
    script.write_text(KERNEL)
    assert compiles()
    for pattern, harm in ("*.nbi", lambda data: data[:20]), ("*.nbc", flip_a_byte):
        [path] = tmp_path.rglob(pattern)
        path.write_bytes(harm(path.read_bytes()))
        assert compiles()
    assert not compiles()


READ_ONLY_INSTALL = """
import sys, lookalike
from tests.indexing.permissions import permissions_enforced

assert lookalike.__file__.startswith(sys.argv[1])
with permissions_enforced(), lookalike.Index() as index:
    print(index.add(sys.argv[2], descriptors="cld").added)
"""


def test_read_only_install_without_a_cache_folder(photos, tmp_path):
    site, package = tmp_path / "site", Path(lookalike.__file__).parent
    shutil.copytree(package, site / "lookalike", ignore=shutil.ignore_patterns("__pycache__"))
    environment = os.environ | {
        "PYTHONPATH": f"{site}{os.pathsep}{ROOT}",
        "XDG_CACHE_HOME": str(site),
    }
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, "-B", "-c", READ_ONLY_INSTALL, site, photos]
    with with_modes(0o500, site, *site.rglob("*")):
        assert subprocess.check_output(command, env=environment) == b"16\n"
    assert not list(site.rglob("*.nbi"))
