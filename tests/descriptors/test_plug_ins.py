"""Descriptors from other packages, cheap and slow."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import lookalike
from lookalike.descriptors import REGISTRY
from lookalike.nearest import pruning
from lookalike.store import segments
from tests.indexing.support import counts, fill
from tests.support import COMMAND, ROOT, save_scene


def corner(pixels):
    return pixels[:16, :16, :2].ravel() / 7


def test_the_example_installs_from_outside_and_works_everywhere(photos, tmp_path, index, run):
    source = shutil.copytree(ROOT / "examples/plug-in", tmp_path / "source")
    assert sum(len(file.read_text().splitlines()) for file in source.glob("*.*")) < 40
    install = ["install", "-q", "--no-deps", "--no-build-isolation", "--no-index", "--target"]
    subprocess.run([sys.executable, "-m", "pip", *install, tmp_path / "site", source], check=True)

    def with_plug_in(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return json.loads(
            subprocess.check_output([*COMMAND, *arguments, "--json"], env=environment)
        )

    query = photos / "sunset/0.jpg"
    (hit,) = with_plug_in("search", query, "--in", photos, "-m", "horizon+ehd:rerank=on", "-k1")
    assert ("sunset" in hit["path"], list(hit["parts"])) == (True, ["horizon", "ehd"])
    assert with_plug_in("evaluate", photos, "--truth", "folders", "-m", "horizon")[0]["map"] > 0.6
    assert "horizon" in with_plug_in("export", tmp_path / "all.npz")["descriptors"]

    # This process lacks the package.
    save_scene(photos / "new.jpg", number=9)
    assert "The package of horizon is not installed" in run("index").stderr
    assert len(index.search(query, None)) == 16
    assert len(with_plug_in("search", query, "-m", "horizon", "--all")) == 15
    assert with_plug_in("index")["updated"] == 1


@pytest.mark.parametrize("metric", ["l1", "l2", "cosine"])
def test_vectors_rank_as_numpy_does_with_and_without_pruning(
    index, tmp_path, register, metric, monkeypatch
):
    monkeypatch.setattr(pruning, "LEAST_ROWS", 1)
    register(lookalike.vector_descriptor("corner", corner, metric))
    index.add(fill(tmp_path / "many", 200), descriptors="corner")
    query, *others = entries = list(index)
    vectors = np.array([corner(lookalike.load_image(entry.path)) for entry in entries])
    if metric == "cosine":
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    gaps = np.linalg.norm(vectors[1:] - vectors[0], 1 if metric == "l1" else 2, axis=1)
    hits = index.search(query, None, "corner")
    expected = {entry.path: gap for entry, gap in zip(others, gaps, strict=True)}
    assert {hit.path: hit.distance for hit in hits} == pytest.approx(expected, rel=1e-3, abs=1e-6)
    assert index.search(query, 5, "corner") == hits[:5]


def test_large_columns_are_built_once(index, photos, register, monkeypatch):
    monkeypatch.setattr(segments, "_MOST_BYTES_A_PICTURE", 1)
    register(lookalike.vector_descriptor("corner", corner))
    index.add(photos)

    def search():
        index.close()
        return [index.search(photos / "city/0.jpg", 3, method) for method in ("corner", "combined")]

    before = search()
    monkeypatch.delattr(segments.Segment, "values")
    assert search() == before


def test_values_survive_export_and_import(index, photos, register, tmp_path):
    register(lookalike.vector_descriptor("corner", corner, model="first"))
    index.add(photos, descriptors="corner")
    lookalike.export_descriptions(index, tmp_path / "all.jsonl")
    with lookalike.Index(tmp_path / "other") as other:
        lookalike.import_descriptions(other, tmp_path / "all.jsonl")
        assert [other.descriptions(each) for each in other] == [
            index.descriptions(e) for e in sorted(index, key=lambda e: e.path)
        ]
        register(lookalike.vector_descriptor("corner", corner, model="second"))
        with pytest.raises(lookalike.FormatError, match="another model"):
            lookalike.import_descriptions(other, tmp_path / "all.jsonl")
    assert counts(index.add()) == {"updated": 16}


def test_a_slow_descriptor_is_filled_in_batches_behind_the_others(
    index, photos, register, monkeypatch
):
    monkeypatch.setattr("lookalike.indexing.commits._MOST_SECONDS", 0)
    sizes, seen = [], []
    register(
        lookalike.vector_descriptor(
            "corner",
            lambda batch: sizes.append(len(batch)) or list(map(corner, batch)),
            dimensions=512,
            typical=1,
            batch_size=5,
            slow=True,
        )
    )
    assert "corner" not in index.add(photos / "city").absent_descriptors + index.info().descriptors

    def stop_halfway(progress):
        if progress.stage == "Filling in corner":
            seen.append(len(index.search(photos / "city/0.jpg", None)))
            if progress.done:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add(photos, descriptors="corner", workers=1, progress=stop_halfway)
    assert (seen, sizes) == ([15, 15], [5])
    assert index.search(photos / "city/0.jpg", None, "corner").left_out == 11
    columns = set(os.listdir(index.path / "columns"))
    monkeypatch.delattr(segments.Segment, "values")  # Filling leaves the others' columns valid.
    assert index.add().filled == 11
    assert len(index.search(photos / "city/0.jpg", None)) == 15
    assert columns & set(os.listdir(index.path / "columns"))


@pytest.mark.parametrize(
    ("function", "words"),
    [(lambda pixels: [np.nan], "finite numbers"), (lambda pixels: 1 / 0, "corner failed: ZeroDiv")],
)
def test_a_faulty_function_is_named(index, photos, register, function, words):
    register(lookalike.vector_descriptor("corner", function, dimensions=1))
    with pytest.raises(lookalike.LookalikeError, match=words):
        index.add(photos)


def test_a_wrong_dtype_is_no_damaged_catalogue(index, photos, register):
    @dataclass(frozen=True, kw_only=True)
    class Wide(REGISTRY["grid"]):
        name = "corner"
        dtype = np.dtype([("colors", "f4", (64, 3))])

    register(Wide)
    with pytest.raises(lookalike.UsageError, match="returned 192 bytes, and its dtype has 768"):
        index.add(photos)
    register(lookalike.vector_descriptor("corner", corner))
    index.add(photos)
    register(lookalike.vector_descriptor("corner", lambda pixels: corner(pixels)[:9]))
    with pytest.raises(lookalike.UsageError, match="raise its version"):
        index.search(photos / "city/0.jpg", method="corner")


@pytest.mark.parametrize("name", ["cld", "combined", "path", "Two Words", "a:b"])
def test_a_name_that_is_taken_or_cannot_be_typed(name):
    with pytest.raises(lookalike.UsageError, match=name):
        lookalike.register_descriptor(lookalike.vector_descriptor(name, corner))


def test_a_broken_package_stops_nothing_else(photos, tmp_path):
    (record := tmp_path / "site/broken-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[lookalike.descriptors]\nbroken = nowhere:kind\n")
    command = [*COMMAND, "search", photos / "city/0.jpg", "--in", photos / "city"]
    options = {"env": os.environ | {"PYTHONPATH": str(record.parent)}, "capture_output": True}
    assert subprocess.run(command, **options).returncode == 0
    assert (
        b"No module named 'nowhere'" in subprocess.run([*command, "-m", "broken"], **options).stderr
    )
