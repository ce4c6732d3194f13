"""Export, and the way back."""

import io
import json
import os
import shutil
import tracemalloc

import numpy as np
import pytest
from lxml import etree

import lookalike
from lookalike import LookalikeError, UsageError, export_descriptions, import_descriptions
from lookalike.descriptors import STANDARD
from lookalike.exchange import batches
from tests.descriptors.pictures import flat
from tests.exchange.documents import contents, document, edges, edges_line, image

formats = pytest.mark.parametrize("format", ["xml", "jsonl", "npz"])


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_SIZE", 7)


def test_xml_is_valid(source, tmp_path, schema):
    export_descriptions(source, tmp_path / "all.xml")
    schema.assertValid(etree.parse(tmp_path / "all.xml"))


def test_xml_brings_back_the_standard_descriptors(source, index, tmp_path):
    exported = export_descriptions(source, tmp_path / "all.xml")
    assert (exported.pictures, set(exported.descriptors)) == (16, set(STANDARD))
    assert set(exported.not_in_xml) == set(source.info().descriptors) - set(STANDARD)
    assert import_descriptions(index, tmp_path / "all.xml").added == 16
    assert contents(index) == {
        path: {key: values[key] for key in STANDARD} for path, values in contents(source).items()
    }


def test_json_lines_bring_back_everything(source, index, tmp_path):
    export_descriptions(source, tmp_path / "all.jsonl")
    import_descriptions(index, tmp_path / "all.jsonl")
    assert contents(index) == contents(source)
    for entry in source.entries():
        twin = index.entry(entry.path)
        assert (twin.is_file, twin.width, twin.height, twin.format) == (False, 240, 160, "jpeg")
    for method in ("combined", "threshold"):
        there, here = (i.search(flat((200, 120, 60)), 10, method) for i in (source, index))
        assert [h.path for h in here] == [h.path for h in there]
        assert [h.distance for h in here] == pytest.approx([h.distance for h in there])


def test_a_line_holds_the_path_and_the_fields_under_each_key(source):
    stream = io.BytesIO()
    export_descriptions(source, stream, format="jsonl", descriptors="ehd,csd")
    lines = [json.loads(line) for line in stream.getvalue().splitlines()]
    assert [line["path"] for line in lines] == [entry.path for entry in source.entries()]
    assert list(lines[9]) == ["path", "width", "height", "format", "taken", "ehd", "csd"]
    assert lines[9]["csd"] == lookalike.describe(lines[9]["path"], "csd").to_dict()


def test_arrays_have_one_row_a_path(source, tmp_path):
    export_descriptions(source, tmp_path / "all.npz")
    with np.load(tmp_path / "all.npz", allow_pickle=False) as file:
        arrays = dict(file)
    paths = arrays.pop("paths").tolist()
    assert paths == list(contents(source))
    assert set(arrays) == set(source.info().descriptors)
    for array in arrays.values():
        assert (array.dtype, array.ndim, len(array)) == (np.float32, 2, 16)
        assert np.isfinite(array).all()
    for row, values in enumerate(contents(source).values()):
        fields = {key: value.to_dict() for key, value in values.items()}
        assert arrays["ehd"][row].tolist() == fields["ehd"]["BinCounts"]
        assert arrays["scd"][row].tolist() == fields["scd"]["Coeff"]
        assert arrays["cld"][row, 1:7].tolist() == [
            *fields["cld"]["YACCoeff5"],
            fields["cld"]["CbDCCoeff"],
        ]
        used, spare = np.split(arrays["gla"][row].reshape(8, 4), [len(values["gla"].colors)])
        assert used == pytest.approx(np.column_stack([values["gla"].colors, values["gla"].shares]))
        assert not spare.any()


def test_pictures_without_a_descriptor_are_nan_or_are_counted(index, photos, written, tmp_path):
    index.add(photos / "city", descriptors="cld,ehd")
    import_descriptions(index, written("".join(map(edges_line, "abcdefghi")), "more.jsonl"))
    export_descriptions(index, tmp_path / "all.npz")
    with np.load(tmp_path / "all.npz") as arrays:
        assert np.isnan(arrays["cld"]).all(axis=1).tolist() == [True] * 9 + [False] * 4
    exported = export_descriptions(index, tmp_path / "all.npz", descriptors="cld")
    assert (exported.pictures, exported.left_out, exported.descriptors) == (4, 9, ["cld"])


@formats
def test_awkward_names_survive(index, tmp_path, format):
    names = sorted(
        ["a<b>&\"'.jpg", "line\nbreak", " 50%20 ", "\udcff.jpg", "日本" * 40, "file:///a"]
    )
    index.add_images([(name, flat(i)) for i, name in enumerate(names)], descriptors="cld")
    export_descriptions(index, path := tmp_path / f"all.{format}")
    if format == "npz":
        with np.load(path) as arrays:
            assert sorted(arrays["paths"].tolist()) == names
    else:
        with lookalike.Index(tmp_path / "other") as other:
            import_descriptions(other, path)
            assert contents(other) == contents(index)


def test_one_folder(run, source, tmp_path):
    folder = os.path.dirname(next(source.entries()).path)
    printed = run("export", "-", "--in", folder, "--index", source.path).stdout
    paths = [json.loads(line)["path"] for line in printed.splitlines()]
    assert paths == [f"{folder}/{number}.jpg" for number in range(4)]


@formats
def test_no_file_but_an_earlier_export_is_replaced(source, photos, written, format):
    picture = photos / "city/0.jpg"
    (photos / "link.xml").symlink_to(picture)
    targets = [
        picture,
        photos / "link.xml",
        shutil.copy(picture, photos / "disguised.xml"),
        written('<?xml version="1.0"?><svg/>', "drawing.xml"),
        written(document(image("a", edges())), "foreign.xml"),
    ]
    for target in targets:
        before = target.read_bytes()
        with pytest.raises(UsageError):
            export_descriptions(source, target, format=format)
        assert target.read_bytes() == before
    for target in (photos, photos / "new.png", photos / "absent/all.xml"):
        with pytest.raises(UsageError):
            export_descriptions(source, target, format=format)


@formats
def test_an_export_is_whole_or_not_at_all(source, tmp_path, format):
    def interrupt(progress):
        if progress.done > 7:
            raise KeyboardInterrupt

    path = tmp_path / f"all.{format}"
    export_descriptions(source, path, descriptors="cld")
    path.chmod(0o600)
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        export_descriptions(source, path, progress=interrupt)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
    export_descriptions(source, path)
    assert len(path.read_bytes()) > len(before)
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_empty_index_has_nothing_to_export(index, tmp_path):
    with pytest.raises(LookalikeError, match="nothing to export"):
        export_descriptions(index, tmp_path / "all.xml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["all.csv"], 2, ".xml, .jsonl or .npz"),
        (["all", "--format", "csv"], 2, "unknown format 'csv'"),
        (["all.xml", "--descriptors", "cdl"], 2, "unknown descriptor 'cdl'"),
        (["all.xml", "--descriptors", "csd:bins=64"], 1, "--descriptors csd:bins=64"),
        (["all.xml", "--in", "elsewhere"], 1, "nothing to export"),
        (["-", "--json"], 2, "name a file"),
    ],
)
def test_mistakes_get_one_line(run, source, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    result = run("export", *arguments, "--index", source.path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert message in result.stderr


def test_memory_does_not_grow_with_the_collection(tmp_path, written, monkeypatch):
    def peak(work, *arguments):
        tracemalloc.start()
        try:
            work(*arguments)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def peaks(count):
        # Long names, so that keeping anything of each picture would show.
        lines = written("".join(edges_line(f"{i:02000}") for i in range(count)), "many.jsonl")
        with lookalike.Index(tmp_path / f"index-{count}") as index:
            found = [peak(import_descriptions, index, lines)]
            for format in ("xml", "jsonl", "npz"):
                found.append(peak(export_descriptions, index, tmp_path / f"all.{format}"))
            return np.array([*found, peak(import_descriptions, index, tmp_path / "all.xml")])

    monkeypatch.setattr(batches, "_BATCH_SIZE", 50)
    assert (peaks(1200) - peaks(200) < 1_000_000).all()
