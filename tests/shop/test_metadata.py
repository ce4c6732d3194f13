"""Metadata on entries, and filters and counts by it."""

import io
import json
import os
import random
import shutil
from collections import Counter
from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import lookalike
from lookalike import Filter
from lookalike.images.decode import LOADER_VERSION, Facts
from lookalike.indexing.named import put_named
from lookalike.search.conditions import parse_where
from lookalike.store import metadata
from lookalike.store.editor import PictureRow
from tests.duplicates.conftest import photo
from tests.shop.conftest import PRODUCTS, jpeg

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
VALUES = st.one_of(
    TEXT,
    st.integers(-(2**63) + 1, 2**63 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.booleans(),
    st.dates(),
    st.datetimes(timezones=st.sampled_from([None, UTC])),
    st.lists(TEXT, max_size=3),
)


def browsed(index, **wanted):
    return [entry.path for entry in index.browse(where=Filter(metadata=wanted))]


@given(st.dictionaries(st.sampled_from(["a", "b c", "'; DROP--", 'é"']), VALUES))
def test_any_value_comes_back_and_finds_its_entry(shop, fields):
    shop.set_metadata("sku-3", dict.fromkeys(shop.entry("sku-3").metadata) | fields)
    assert shop.entry("sku-3").metadata == fields
    for key, value in fields.items():
        assert browsed(shop, **{key: value}) == ["sku-3"] * (value != [])


def test_setting_merges_and_adding_replaces(shop):
    shop.set_metadata("sku-2", {"Price": np.float32(9), "brand": None, "tags": float("nan")})
    assert shop.entry("sku-2").metadata == {"Price": 9, "in_stock": True}
    shop.add_images([("sku-2", jpeg(7))])
    assert shop.entry("sku-2").metadata == {"Price": 9, "in_stock": True}
    shop.add_images([("sku-2", jpeg(7), {"a": 1})])
    assert shop.entry("sku-2").metadata == {"a": 1}
    shop.remove("sku-2")
    shop.add_images([("sku-2", jpeg(7))])
    assert shop.entry("sku-2").metadata == {}


@pytest.mark.parametrize(
    ("wanted", "clauses", "numbers"),
    [
        ({"brand": "ACME"}, ["Brand = acme"], [0, 1]),
        ({"price": (10, 20)}, ["price=10..20"], [0, 2]),
        ({"price": (None, 60), "brand": "acme"}, ["price=..60", "brand=acme"], [0, 1]),
        ({"price": [60, 99]}, ["price=60.0", "price=99"], [1, 3]),
        ({"tags": ["new", "old"]}, ["tags=new"], [0]),
        ({"since": (date(2020, 1, 1), None)}, ["since=2020-01.."], [0]),
        ({"since": (2019, 2019)}, ["since=2019-01-02"], [2]),
        ({"in_stock": True}, ["in_stock=TRUE"], [1]),
        ({"nothing": "x"}, ["brand=a..b"], []),
    ],
)
def test_filters(shop, wanted, clauses, numbers):
    expected = [list(PRODUCTS)[number] for number in numbers]
    assert browsed(shop, **wanted) == browsed(shop, **parse_where(clauses)) == expected


def test_every_kind_of_query_filters_the_entry_before_the_cut(shop):
    where = Filter(metadata={"price": (90, None)})
    for hits in (
        shop.search(jpeg(1), 1, where=where),
        shop.search("sku-1", 5, "cld", where=where),
        shop.search_colors("red", 1, where=where),
        shop.search_sketch(jpeg(1), 1, where=where),
        shop.copies_of(jpeg(0), where=where),
    ):
        assert [(hit.path, hit.entry.metadata["price"]) for hit in hits] == [("twin/of 1", 99)]
    assert shop.duplicates(where=where) == []
    (group,) = shop.duplicates(where=Filter(metadata={"price": [12.5, 99]}))
    assert group.paths == ["sku-1", "twin/of 1"]


def test_a_number_in_quotes_is_in_a_range_and_a_code_is_not(shop):
    shop.set_metadata("sku-1", {"size": "7.50"})
    shop.set_metadata("sku-2", {"size": "007"})
    assert (browsed(shop, size=(7, 8)), browsed(shop, size="007")) == (["sku-1"], ["sku-2"])


def test_counts(shop, run):
    assert shop.facets("brand") == {"Acme": 2, "zenith": 2}
    assert shop.facets("tags", Filter(metadata={"price": (0, 20)})) == {"new": 1, "sale": 1}
    assert shop.facets("price", among=shop.search("sku-1", 1)) == {99: 1}
    assert json.loads(run("facets", "--json").stdout) == [
        "brand",
        "in_stock",
        "price",
        "since",
        "tags",
    ]
    assert json.loads(run("facets", "price", "--where", "tags=sale", "--json").stdout) == {
        "12.5": 1,
        "60": 1,
    }
    done = run("search", "sku-3", "--where", "tags=new", "--facet", "brand", "--json")
    assert [hit["metadata"]["since"] for hit in json.loads(done.stdout)] == ["2024-05-31"]
    assert "brand: Acme 1" in done.stderr


@pytest.mark.parametrize(
    "fields",
    [
        {"": 1},
        {"a=b": 1},
        {3: 1},
        {"a": {}},
        {"a": [1]},
        {"a": 2**63},
        {"a": float("inf")},
        {"a": "x" * 10_001},
        {"a": "\0"},
        dict.fromkeys(map(str, range(98)), 1),
        "text",
    ],
)
def test_what_cannot_be_stored_changes_nothing(shop, fields):
    with pytest.raises(lookalike.UsageError):
        shop.set_metadata("sku-1", fields)
    assert shop.entry("sku-1").metadata == PRODUCTS["sku-1"]


@pytest.mark.parametrize("clause", ["price", "price=", "price<=5", "price=20..10", "price=1,5..2"])
def test_a_wrong_condition_is_named(shop, run, clause):
    done = run("search", "sku-1", "--where", clause)
    assert (done.returncode, "price" in done.stderr) == (2, True)


def test_it_follows_a_file_through_a_move_and_a_clean_up(index, photos, tmp_path):
    (photos / "twin.jpg").write_bytes((photos / "city/0.jpg").read_bytes())
    index.add(photos)
    fields = {"price": 0.1 + 0.2, "since": datetime(2024, 5, 31, 18), "tags": ["b", "a"]}
    index.set_metadata(photos / "twin.jpg", fields)
    (photos / "twin.jpg").rename(moved := photos / "forest/moved.jpg")
    index.add()
    assert browsed(index, tags="a") == [str(moved)]
    index.clean(index.plan_clean_up(), to=tmp_path / "away")
    assert browsed(index, tags="a") == []
    index.restore()
    assert index.entry(moved).metadata == fields


@pytest.mark.parametrize("comes_first", [False, True])
def test_it_follows_a_move_that_two_runs_see_in_halves(index, photos, tmp_path, comes_first):
    shutil.copy2(old := photos / "sunset/0.jpg", photos / "city/older twin.jpg")
    index.add(photos)
    index.set_metadata(old, {"price": 1})
    shutil.copy(old, tmp_path / "0.jpg")
    steps = [old.unlink, lambda: shutil.copy(tmp_path / "0.jpg", photos / "forest/deep")]
    (photos / "forest/deep").mkdir()
    for step in reversed(steps) if comes_first else steps:
        step()
        index.add()
    assert browsed(index, price=1) == [str(photos / "forest/deep/0.jpg")]


def test_it_survives_export_and_import(shop, tmp_path):
    shop.set_metadata("sku-2", {"code": "2024-05-31"})
    for _ in range(2):  # The second replaces the first.
        lookalike.export_descriptions(shop, tmp_path / "all.jsonl")
    with lookalike.Index(tmp_path / "other") as other:
        lookalike.import_descriptions(other, tmp_path / "all.jsonl")
        assert [each.metadata for each in other] == [each.metadata for each in shop]


XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:d="http://purl.org/dc/elements/1.1/" xmlns:xap="http://ns.adobe.com/xap/1.0/"
xap:Rating="4"><d:subject><rdf:Bag><rdf:li>caf\xc3\xa9</rdf:li><rdf:li>sea</rdf:li></rdf:Bag>
</d:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF"])
def test_a_file_brings_its_own_and_the_user_has_the_last_word(index, tmp_path, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "NIKON CORPORATION", "NIKON D70 "
    (folder := tmp_path / "own").mkdir()
    photo(0).save(path := folder / f"a.{kind.lower()}", exif=exif, xmp=XMP)
    index.add(folder)
    brought = {"camera": "NIKON D70", "keywords": ["café", "sea"], "rating": 4}
    assert index.entry(path).metadata == brought
    index.set_metadata(path, {"rating": 2})
    assert (index.facets("rating"), browsed(index, rating=(4, 5))) == ({2: 1}, [])
    index.set_metadata(path, {"rating": None})
    assert browsed(index, rating=(4, 5), keywords="CAFÉ") == [str(path)]


def test_the_keywords_of_windows(index):
    exif = Image.Exif()
    exif[ExifTags.Base.XPKeywords] = "sea; Müller\0".encode("utf-16-le")
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Apple", "iPhone 12"
    photo(0).save(stream := io.BytesIO(), "JPEG", exif=exif)
    index.add_images([("a", stream)])
    assert index.entry("a").metadata == {"camera": "Apple iPhone 12", "keywords": ["sea", "Müller"]}


def test_a_large_index_stays_right_through_single_changes(index):
    """Across joined segments, the newest one's cut, and removals that are not swept yet."""
    chance, cld = random.Random(0), lookalike.describe(photo(0), "cld").descriptor
    pool = [lookalike.describe(photo(n, (24, 16)), "cld").data for n in range(50)]
    prices, values = {}, {}

    def put(numbers):
        named = [(b"%d" % n, os.urandom(16), chance.choice(pool)) for n in numbers]
        rows = [(name, PictureRow(h, Facts(), {cld.versioned: v})) for name, h, v in named]
        with index.editor() as editor:
            put_named(editor, rows, LOADER_VERSION, lookalike.Report())
            for name, _, value in named:
                prices[name.decode()], values[name.decode()] = chance.randrange(1000), value
                fields = {"price": prices[name.decode()]}
                metadata.merge(editor.connection, [(editor.entry_id(0, name), fields)])

    put(range(2100))
    with index.editor() as editor:  # Leaves room for ids, as a long history would.
        for first in (20_000, 2**17 + 1000):
            editor.connection.execute(
                "INSERT INTO pictures VALUES (?, ?, 0, 0, '', NULL, 2)", (first, b"%16d" % first)
            )
            editor.connection.execute("INSERT INTO descriptions (picture) VALUES (?)", (first,))
    put(range(2100, 2115))
    for step in range(40):
        match step % 4:
            case 0:
                index.remove(name := chance.choice(list(prices)))
                del prices[name], values[name]
            case 1:
                index.set_metadata(name := chance.choice(list(prices)), {"price": step})
                prices[name] = step
            case _:
                put([3000 + step, int(chance.choice(list(prices)))])
        low, query = chance.choice([0, 400]), cld.wrap(chance.choice(pool))
        where = Filter(metadata={"price": (low, low + 500)})
        passing = {name for name, price in prices.items() if low <= price <= low + 500}
        distances = {each: lookalike.distance(query, cld.wrap(each)) for each in pool}
        with lookalike.Index(index.path) as reopened:
            for each in (index, reopened):
                hits = each.search(query, None, "cld", where=where)
                assert {h.path: h.distance for h in hits} == {
                    n: distances[values[n]] for n in passing
                }
                assert each.facets("price", where) == Counter(prices[name] for name in passing)
