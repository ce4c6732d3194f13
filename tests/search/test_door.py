"""What an argument is taken to mean, and what a wrong one gets."""

import inspect
import io
from pathlib import Path

import numpy as np
import pytest

import lookalike
from tests.support import save_scene


@pytest.fixture
def filled(index, photos):
    index.add(photos)
    return index


def test_a_name_goes_before_a_file_and_a_path_object_means_the_file(filled, photos, monkeypatch):
    monkeypatch.chdir(photos / "city")
    filled.add_images([("0.jpg", photos / "desert/1.jpg")])
    assert filled.search("0.jpg", 1)[0].path == str(photos / "desert/1.jpg")
    assert (
        filled.search(Path("0.jpg"))
        == filled.search("./0.jpg")
        == filled.search(photos / "city/0.jpg")
    )


def test_a_named_picture_outlives_the_file_of_its_name(filled, photos):
    name = str(photos / "city/0.jpg")
    filled.add_images([(name, photos / "desert/1.jpg")])
    Path(name).touch()
    filled.add(photos)
    assert sorted(entry.is_file for entry in filled if entry.path == name) == [False, True]


def test_a_folder_holds_the_names_below_it(filled, photos, tmp_path):
    names = ["shop/shoes/1", "shop/2", "shop2/3", "https://example.org/a/4", f"{photos}/city/5"]
    filled.add_images(
        (name, save_scene(tmp_path / "a.jpg", number=9).read_bytes()) for name in names
    )
    for folder, expected in [
        ("shop", names[:2]),
        ("shop/shoes/", names[:1]),
        ("https://example.org/a", names[3:4]),
    ]:
        where = lookalike.Filter(folder=folder)
        assert {hit.path for hit in filled.search(photos / "city/0.jpg", where=where)} == {
            *expected
        }
        assert [entry.path for entry in filled.browse(where=where)] == expected
        assert lookalike.export_descriptions(
            filled, io.BytesIO(), format="jsonl", folder=folder
        ).pictures == len(expected)
    assert filled.count(photos / "city") == 5


def test_a_binary_file_is_a_picture(filled, photos):
    path = photos / "city/0.jpg"
    with path.open("rb") as file:
        assert filled.search(file, region=(0, 0, 99, 99)) == filled.search(
            path.read_bytes(), region=(0, 0, 99, 99)
        )
        assert lookalike.describe(file, "cld") == lookalike.describe(path, "cld")
        assert filled.add_images([("stream", file)]).added == 1
    with path.open() as text, pytest.raises(lookalike.UsageError, match="'rb'"):
        filled.search(text)


def test_membership(filled, photos):
    entry = filled.entry(photos / "city/0.jpg")
    assert all(key in filled for key in (entry, entry.id, entry.path, Path(entry.path)))
    assert not any(key in filled for key in (photos, "nothing", "", None, 10**30, 1.5, "s3://a/b"))


@pytest.mark.parametrize("method", ["cld", "frcfe", "csd", "cld+ehd:weight=2", "threshold-ehd"])
def test_reranking_serves_any_method_with_an_embedding(wang_index, method):
    def found(method):
        relevant = 0
        for entry in list(wang_index)[::25]:
            hits = wang_index.search(entry, 50, method)
            assert hits[:10] == wang_index.search(entry, 10, method)
            assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)
            label = int(Path(entry.path).stem) // 100
            relevant += sum(int(Path(hit.path).stem) // 100 == label for hit in hits)
        return relevant

    assert found(f"{method}:rerank=on") > found(method)


def test_reranking_without_an_embedding_is_refused(filled, photos):
    with pytest.raises(lookalike.UsageError, match="gla has no embedding"):
        filled.search(photos / "city/0.jpg", method="cld:rerank=on+gla")


@pytest.mark.parametrize("junk", [None, 3.5, -1, object(), [object()], {1: 2}, b"\0", np.zeros(2)])
def test_a_wrong_argument_never_raises_a_foreign_error(filled, photos, tmp_path, junk, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = (str(photos / f"city/{number}.jpg") for number in range(2))
    value, exported = lookalike.describe(a, "cld"), tmp_path / "all.jsonl"
    lookalike.export_descriptions(filled, exported)
    calls = [
        (filled.add, [photos]),
        (filled.add_images, [[("x", a)]]),
        (filled.remove, ["x"]),
        (filled.relocate, [photos, photos]),
        (filled.search, [a]),
        (filled.search_many, [[a]]),
        (filled.search_colors, ["red"]),
        (filled.search_sketch, [a]),
        (filled.duplicates, []),
        (filled.extra_copies, []),
        (lambda extra, kept: filled.mark_extra(extra, kept=kept), [a, b]),
        (filled.unmark_extra, [a]),
        (filled.mark_not_duplicates, [[a, b]]),
        (filled.unmark_not_duplicates, []),
        (filled.browse, []),
        (filled.entry, [a]),
        (filled.descriptions, [a]),
        (lookalike.Index, []),
        (lookalike.Filter, []),
        (lookalike.load_image, [a]),
        (lookalike.describe, [a, "cld"]),
        (lookalike.distance, [value, value]),
        (lookalike.to_xml, [[value]]),
        (lookalike.from_xml, [lookalike.to_xml([value])]),
        (lookalike.export_descriptions, [filled, exported]),
        (lookalike.import_descriptions, [filled, exported]),
        (lookalike.evaluate, [photos, "folders", "cld"]),
    ]
    faults = []
    for call, good in calls:
        for place, (name, parameter) in enumerate(inspect.signature(call).parameters.items()):
            try:
                if place < len(good) or parameter.kind is parameter.VAR_POSITIONAL:
                    call(*good[:place], junk, *good[place + 1 :])
                else:
                    call(*good, **{name: junk})
            except lookalike.LookalikeError:
                pass
            except Exception as error:
                faults.append(f"{call.__name__}({name}): {error!r}")
    assert faults == []
