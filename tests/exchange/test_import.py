"""Descriptions from other software, as entries without a file."""

import json
import math
from datetime import datetime

import pytest

import lookalike
from lookalike import FormatError, MissingDescriptorError, export_descriptions, import_descriptions
from lookalike.exchange import batches
from tests.exchange.documents import (
    collection,
    colors,
    contents,
    descriptor,
    document,
    edges,
    edges_line,
    image,
    texture,
)

THREE = document(image("one", edges(1)), image("two", edges(2)), image("five", edges(5)))


def names(hits):
    return [hit.path for hit in hits]


def test_imported_pictures_are_searchable(run, written):
    result = run("import", written(THREE))
    assert result.stdout == "Pictures: 3 added.\nMethods to search them by: ehd.\n"
    assert run("search", "one", "-m", "ehd").stdout == "two\nfive\n"
    lacking = run("search", "one", "-m", "csd")
    assert (lacking.returncode, "needs csd" in lacking.stderr) == (1, True)


def test_values_answer_to_the_plain_names_and_keep_what_they_came_with(index, reference, data):
    sample = reference / "xml/image-all.xml"
    import_descriptions(index, sample)
    assert set(lookalike.from_xml(sample)) < set(contents(index)["0.jpg"].values())
    for method in ("cld", "ehd", "scd", "csd:bins=64", "htd:region=corner", "gla"):
        (hit,) = index.search(data / "wang/0.jpg", method=method)
        assert hit.distance < (0.3 if method == "gla" else 1e-3)
    for method in ("htd", "frcfe", "csd"):
        with pytest.raises(MissingDescriptorError, match=f"needs {method}"):
            index.search(data / "wang/0.jpg", method=method)


def test_the_reference_values_rank_as_the_pictures_do(index, reference, data):
    assert import_descriptions(index, reference / "xm-ehd.jsonl").added == 1000
    query = lookalike.describe(data / "wang/600.jpg", "ehd")
    hits = index.search(query, 5, "ehd")
    assert hits[0].path == "600.jpg"
    for hit in hits:
        value = lookalike.describe(data / "wang" / hit.path, "ehd")
        assert hit.distance == lookalike.distance(query, value)


def test_the_user_can_say_how_values_were_made(run, written):
    path = written(collection(colors("200 2 3"), texture()))
    result = run("import", path, "--dominant", "frcfe:bits=8", "--texture", "whole", "--json")
    assert json.loads(result.stdout)["descriptors"] == {"frcfe": 1, "htd": 1}


def test_a_known_name_takes_new_values_and_keeps_its_others(index, written):
    import_descriptions(index, written(THREE))
    assert import_descriptions(index, written(THREE)).unchanged == 3
    assert import_descriptions(index, written(document(image("one", texture())))).updated == 1
    assert import_descriptions(index, written(edges_line("one", 6), "new.jsonl")).updated == 1
    assert set(contents(index)["one"]) == {"ehd", "htd:region=corner"}
    assert names(index.search("five", method="ehd")) == ["one", "two"]


def test_equal_descriptions_are_not_taken_for_equal_bytes(index, written):
    import_descriptions(index, written(edges_line("a") + edges_line("b"), "same.jsonl"))
    assert index.entry("a").content_hash != index.entry("b").content_hash
    assert names(index.search("a", method="ehd")) == ["b"]


def test_unnamed_pictures_are_named_after_their_files(index, written, tmp_path):
    first = written(collection(edges(1), edges(2)), "in/d.xml")
    second = written(collection(edges(3)), "in/below/d.xml")
    written("not read", "in/notes.txt")
    import_descriptions(index, tmp_path / "in")
    assert set(contents(index)) == {str(first), f"{first}#2", str(second)}


def test_a_picture_without_a_known_descriptor_is_reported(run, written):
    path = written(document(image("one", edges()), image("shape", descriptor("RegionShape", ""))))
    result = run("import", path)
    assert "Skipped shape: it has no descriptor" in result.stderr
    assert "1 added, 1 skipped" in result.stdout


def test_importing_does_not_change_what_is_computed_for_files(index, written, photos, source):
    import_descriptions(index, written(document(image("one", texture(), colors("1 2 3")))))
    imported = contents(index)["one"]
    assert index.add(photos / "city").added == 4
    assert set(contents(index)[str(photos / "city/0.jpg")]) == set(source.info().descriptors)
    import_descriptions(index, written(THREE.replace("one", "six")))
    assert index.add(photos / "city").unchanged == 4
    assert index.add(photos / "city", descriptors="csd:bins=32").updated == 4
    assert contents(index)["one"] == imported
    assert index.search(photos / "city/0.jpg", method="ehd").left_out == 1


def test_an_index_takes_its_own_export_without_doubling(index, photos, tmp_path):
    index.add(photos / "city", descriptors="cld")
    export_descriptions(index, tmp_path / "all.xml")
    assert import_descriptions(index, tmp_path / "all.xml").unchanged == 4
    assert [entry.is_file for entry in index.entries()] == [True] * 4


@pytest.mark.parametrize("ending", [edges(8), "<", "&a;"])
def test_a_fault_at_the_end_changes_nothing(index, written, monkeypatch, ending):
    monkeypatch.setattr(batches, "_BATCH_SIZE", 2)
    import_descriptions(index, written(THREE))
    before = contents(index), index.info().descriptors
    good = written(document(*(image(n, edges(7), texture()) for n in ("one", *"abcdef"))), "a.xml")
    with pytest.raises(FormatError, match=r"b\.xml, line \d"):
        import_descriptions(index, good, written(document(image("z", ending)), "b.xml"))
    assert (contents(index), index.info().descriptors) == before


@pytest.mark.parametrize(
    "variant",
    [
        edges_line().encode("utf-8-sig"),
        "\r\n" + edges_line().replace("\n", "\r\n  \r\n"),
        edges_line().strip(),
        edges_line(code=1.0, width=math.nan, cld=math.nan),
        edges_line(label="beach", cld=None, width=None, taken=None),
        json.dumps({"image": "a", "BinCounts": [1] * 80}),
    ],
    ids=range(6),
)
def test_other_ways_to_write_a_line(index, written, variant):
    import_descriptions(index, written(variant, "lines.json"))
    assert contents(index)["a"]["ehd"].to_dict() == {"BinCounts": [1] * 80}


def test_facts_come_with_a_line(index, written):
    line = edges_line(width=384.0, height=256, format="png", taken="2024-05-31T18:00:00")
    import_descriptions(index, written(line, "a.jsonl"))
    entry = index.entry("a")
    assert (entry.width, entry.format, entry.taken) == (384, "png", datetime(2024, 5, 31, 18))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (edges_line(code=8), "ehd: BinCounts holds 8"),
        (edges_line(code="1"), "holds '1'"),
        (edges_line()[:50], "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "not a JSON object"),
        ('{"path": "a"}', "no descriptor"),
        (edges_line(7), "write it as text"),
        (edges_line(""), "not empty"),
        (edges_line("a\0"), "NUL"),
        (edges_line("\ud800"), "must be text"),
        (edges_line(cdl={}), "unknown descriptor 'cdl'"),
        (edges_line(cld=[1]), "an object of fields"),
        (edges_line(gla={"Value": 3}), "a list of colours"),
        (edges_line(ehd={"BinCounts": [1] * 80, "Version": 99}), "export them again"),
        (edges_line(width=-1), "width holds -1"),
        (edges_line(taken="May"), "taken holds 'May'"),
        (edges_line(format="ü"), "format holds"),
        (edges_line(label="x" * 2**22), "longer than 4 MiB"),
    ],
    ids=range(18),
)
def test_a_faulty_line_is_named(index, written, line, message):
    with pytest.raises(FormatError, match=rf"bad\.jsonl, line 2: .*{message}"):
        import_descriptions(index, written(edges_line("fine") + line, "bad.jsonl"))
    assert not index.path.exists()


def test_an_index_is_not_flooded_with_descriptors(index, written):
    lines = (edges_line().replace("ehd", f"ehd:blocks={blocks}") for blocks in range(100, 200))
    with pytest.raises(FormatError, match="line 65: there are more than 64"):
        import_descriptions(index, written("".join(lines), "many.jsonl"))


def test_files_of_other_kinds_say_what_they_are(run, photos, written, source, tmp_path):
    export_descriptions(source, tmp_path / "all.npz")
    for path, message in {
        photos / "city/0.jpg": "is a picture",
        photos: "use `lookalike index`",
        tmp_path / "all.npz": "is an archive",
        tmp_path / "absent.xml": "no such file",
        written("", "empty.jsonl"): "is empty",
        written("", "empty.xml"): "line 1",
        written(edges_line().encode("utf-16"), "wide.jsonl"): "not UTF-8",
    }.items():
        result = run("import", path)
        assert result.returncode
        assert (message in result.stderr, result.stderr.count("\n")) == (True, 1), result.stderr


@pytest.mark.parametrize("spelled", ["jpeg", "JPEG", " jpg ", ".JPG"])
def test_an_imported_format_passes_the_type_filter_however_it_is_spelled(index, tmp_path, spelled):
    line = {"path": "one", "format": spelled, "ehd": {"BinCounts": [1] * 80}}
    (tmp_path / "one.jsonl").write_text(json.dumps(line))
    import_descriptions(index, tmp_path / "one.jsonl")
    assert names(index.browse(5, where=lookalike.Filter(types="jpeg"))) == ["one"]
