"""Files of the kinds that users of other tools report, each with its right result."""

import json
import os

import pytest

from tests.support import require


@pytest.fixture
def case(data, request):
    folder = data.parent / "cases" / request.param
    require(folder.is_dir(), f"no case in {folder}")
    return folder, json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize(
    "case",
    ["jpeg-without-end-marker", "png-side-chunks", "other-formats", "dates-lost"],
    indirect=True,
)
def test_pictures_are_indexed_with_their_dates(case, index):
    folder, expected = case
    assert index.add(folder, descriptors="cld").skipped == []
    found = {os.path.basename(entry.path): entry.taken for entry in index.entries()}
    assert found.keys() == set(expected.get("indexed") or expected["dates"])
    for name, day in expected.get("dates", {}).items():
        assert found[name].date().isoformat() == day


@pytest.mark.parametrize("case", ["white-logos"], indirect=True)
def test_groups(case, run):
    folder, expected = case
    found = json.loads(run("duplicates", folder, "--json").stdout)
    groups = [[os.path.basename(path) for path in group["paths"]] for group in found]
    assert sorted(groups) == sorted(expected["groups"])
