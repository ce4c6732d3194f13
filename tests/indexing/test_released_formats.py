"""An index that a release wrote keeps opening, whole. The fixtures are never made again."""

import json
import shutil
from pathlib import Path

import pytest

import lookalike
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
