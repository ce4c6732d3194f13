"""Tables of metadata, as people save them."""

import json
import re
import shlex
from datetime import date
from random import Random

import pytest

import lookalike
from benchmarks.products import product
from tests.support import ROOT

CLEAN = "image,brand,price,tags,since\ncity/0.jpg,Café,1299.5,a|b,2024-05-31\nforest/1.jpg,,7,b,\n"
EXPECTED = [
    {"brand": "Café", "price": 1299.5, "tags": ["a", "b"], "since": date(2024, 5, 31)},
    {"price": 7, "tags": ["b"]},
]


@pytest.fixture
def load(index, photos):
    index.add(photos, descriptors="cld")

    def load(text, **options):
        (photos.parent / "table").write_bytes(text.encode() if isinstance(text, str) else text)
        return lookalike.load_metadata(index, photos.parent / "table", **options)

    return load


def filled(index):
    return [entry.metadata for entry in index if entry.metadata]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Our products,,\n,,\n" + CLEAN + ",,,,\n\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1299.5", "1.2995E+03").replace("2024-05-31", "31 May 2024"),
        CLEAN.replace("city/0.jpg", "City\\0.JPG").replace("forest/1.jpg", "forest/1"),
        "sep=;\nImage;Brand;Price;Tags;Since\ncity/0.jpg;Cafe\u0301;1.299,50 €;a, b;31.05.2024\n"
        "forest/1.jpg;#N/A;7,00 €;b\n",
        ",image,brand,price,tags,since\n0,city/0.jpg,Café,\"$1,299.50\",\"['a', 'b']\",5/31/2024\n"
        "1,forest/1.jpg,,$7,['b'],NaN\n",
        '{"path": "city/0.jpg", "metadata": {"brand": "Café", "price": 1299.5, "tags": ["a", "b"],'
        ' "since": "2024-05-31"}, "metadata_dates": ["since"]}\n\n'
        '{"path": "forest/1.jpg", "brand": null, "price": 7.0, "tags": ["b"]}',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(index, load, text):
    assert load(text).unmatched == []
    assert filled(index) == EXPECTED


def test_codes_stay_text_and_a_word_among_prices_stays_a_word(index, load):
    load("file,ean,price\ncity/0,007,5\ncity/1,12,on request\ncity/2,=1+1,6\n")
    assert [list(each.values()) for each in filled(index)] == [
        ["007", 5],
        ["12", "on request"],
        ["=1+1", 6],
    ]


def test_rows_that_match_no_one_picture_are_reported(load, run, photos):
    loaded = load("sku,image,price\nA,city/0.jpg,1\nB,gone.jpg,2\nC,0.jpg,3\nD,city/0.jpg,4\n")
    assert (loaded.pictures, loaded.keys) == (1, ["sku", "price"])
    assert [(row.line, row.reason[:9]) for row in loaded.unmatched] == [
        (3, "it matche"),
        (4, "it may be"),
        (5, "line 2 gi"),
    ]
    assert "line 3, 'gone.jpg'" in run("metadata", photos.parent / "table").stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image;price\ncity/0.jpg;1,299\n", "thousands or a fraction"),
        ("image,since\ncity/0.jpg,1/2/2024\n", "day or its month"),
        ("image,a,A\ncity/0.jpg,1,2\n", "two columns"),
        ("image,a\ncity/0.jpg,1\ncity/1.jpg,1,5\n", "line 3: 3 cells"),
        ('image,a\ncity/0.jpg,"x\ncity/1.jpg,y\n', "close its quote"),
        ("what,ever\n1,2\n", "no line of headings"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ('[{"image": "city/0.jpg"}]', "one object a line"),
        ('{"image": "city/0.jpg", "a": 1}\n{"image": "city/1.jpg", "a": {}}', "line 2"),
    ],
)
def test_what_is_in_doubt_is_named_and_changes_nothing(index, load, text, cause):
    with pytest.raises(lookalike.FormatError, match=cause):
        load(text)
    assert filled(index) == []


def test_the_guide_for_shops(run, tmp_path, monkeypatch):
    guide = (ROOT / "docs/shop.md").read_text()
    table, commands = (re.findall(rf"(?s)```{kind}\n(.*?)```", guide) for kind in ("csv", "sh"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "products.csv").write_text(table[0])
    (tmp_path / "photos").mkdir()
    for name in set(re.findall(r"[\w-]+\.jpg", table[0])):
        file = product(name.partition("-")[0], "white", Random(name))
        (tmp_path / "photos" / name).write_bytes(file)
    lines = [line for block in commands for line in block.splitlines()]
    printed = {}
    for line in filter(lambda line: re.match("lookalike (?!serve)", line), lines):
        done = run(*shlex.split(line, comments=True)[1:])
        assert done.returncode == 0, done.stderr
        printed[line.split()[1]] = done.stdout
    assert sorted(hit["path"] for hit in json.loads(printed["search"])) == ["A-2", "Z-1"]
    assert printed["colors"].splitlines()[1].endswith("red")
    with lookalike.Index(tmp_path / "backup") as backup:
        assert backup.entry("Z-2").metadata["price"] == 75
