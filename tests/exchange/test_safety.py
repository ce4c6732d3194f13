"""An export takes the place of no file of the user's, and leaves no decision behind."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

import lookalike
from lookalike import export_descriptions, import_descriptions
from tests.duplicates.conftest import photo


@pytest.fixture
def folder(index, tmp_path):
    """A picture with a smaller copy, and another with two files."""
    (folder := tmp_path / "pictures").mkdir()
    photo(0).save(folder / "a.png")
    photo(0).reduce(2).save(folder / "b.png")
    photo(1).save(folder / "c.png")
    shutil.copy(folder / "c.png", folder / "d.png")
    index.add(folder)
    return folder


def test_files_that_merely_have_our_keys_are_not_replaced(index, folder, tmp_path):
    export_descriptions(index, ours := tmp_path / "ours.jsonl")
    export_descriptions(index, ours)
    first, *rest = ours.read_text().splitlines(keepends=True)
    labelled = json.dumps(json.loads(first) | {"label": "cat"}, separators=(",", ":"))
    texts = ['{"path":"a.jpg","label":"cat"}\n', f"{labelled}\n", "".join([*rest, labelled])]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.jsonl").write_text(text)
    np.savez(tmp_path / "3.npz", paths=["a.jpg"], ehd=np.zeros((1, 80), np.float32))
    for path in tmp_path.glob("[0-3].*"):
        before = path.read_bytes()
        with pytest.raises(lookalike.UsageError, match="not an earlier export"):
            export_descriptions(index, path)
        assert path.read_bytes() == before


def test_a_sheet_that_fails_leaves_the_earlier_one_whole(index, folder, tmp_path, monkeypatch):
    def fail(image, file, *_, **__):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    hits, sheet = index.search(folder / "a.png"), folder / "sheet.png"
    hits.save_sheet(sheet)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr(Image.Image, "save", fail)
    with pytest.raises(lookalike.LookalikeError, match="no space left"):
        hits.save_sheet(sheet)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_verdicts_hold_for_imported_entries_and_for_the_files(index, folder, tmp_path):
    groups = index.duplicates()
    assert len(groups) == 2
    for group in groups:
        index.mark_not_duplicates(group.paths)
    export_descriptions(index, tmp_path / "all.jsonl")
    with lookalike.Index(tmp_path / "other") as other:
        for _ in range(2):
            import_descriptions(other, tmp_path / "all.jsonl")
            assert other.duplicates() == []
        other.add(folder)
        assert (len(other), other.duplicates(), other.extra_copies()) == (4, [], [])
        assert other.unmark_not_duplicates() == 2
        assert len(other.duplicates()) == 2
