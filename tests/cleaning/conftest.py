"""A folder with copies, and a view of the files on disk."""

import shutil

import pytest

from tests.duplicates.conftest import photo


def contents(folder):
    """Each picture below a folder, with its bytes."""
    files = (
        path for path in folder.rglob("*") if path.is_file() and path.suffix in (".png", ".jpg")
    )
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def fill(folder):
    (folder / "trip/day 1").mkdir(parents=True)
    for number in range(2):
        photo(number).save(folder / f"{number}.png")
    shutil.copy(folder / "0.png", folder / "trip/0.png")
    shutil.copy(folder / "0.png", folder / "trip/day 1/0.png")
    photo(1).reduce(2).save(folder / "trip/small 100%.jpg")
    return folder


def tick(index, folder):
    index.add(folder, descriptors="miniature")
    index.mark_extra(folder / "trip/small 100%.jpg", kept=folder / "1.png")
    return folder


@pytest.fixture
def folder(index, tmp_path):
    """0.png and 1.png stay. The three files below trip are ticked."""
    return tick(index, fill(tmp_path.resolve() / "pictures"))


@pytest.fixture
def trash(private_home):
    return private_home / "data/Trash"
