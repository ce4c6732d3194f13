"""MPEG-7 XML of one picture, out and in."""

import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import lookalike
from lookalike import FormatError, UsageError, describe, from_xml, to_xml
from lookalike.descriptors import STANDARD
from lookalike.mpeg7 import read_xml
from tests.descriptors.pictures import patchwork
from tests.exchange.documents import (
    NAMESPACES,
    collection,
    colors,
    descriptor,
    document,
    edges,
    image,
    line_of,
    spaced,
    texture,
)
from tests.support import DEFAULT_DESCRIPTORS

KEYS = [
    *STANDARD,
    *(f"frcfe:bits={bits}" for bits in (1, 5, 11, 12)),
    "gla:variance=on:coherency=on:weights=on",
    "cld:y_coefficients=64:c_coefficients=21",
    "cld:y_coefficients=3",
    "ehd:blocks=400:edge_threshold=7.5",
    "scd:coefficients=16:discarded_planes=3",
    "csd:bins=32",
    "htd:region=corner",
    "htd:deviations=off",
]
SAMPLES = {"cld": "cld", "ehd": "ehd", "dcd": "dcd", "scd": "scd", "csd": "csd64", "htd": "htd"}
FIGURE_3 = """<Mpeg7>
:
<Value>
  <Percentage>7</Percentage>
  <Index>153 51 102</Index>
</Value>
<Value>
  <Percentage>5</Percentage>
  <Index>0 0 0</Index>
</Value>
:
</Mpeg7>"""
PLAIN = document(image("a.jpg", edges(), colors("1 2 3")))


@pytest.fixture(scope="module")
def values():
    return [describe(patchwork(0, 90, 120), key) for key in KEYS]


def keys(values):
    return [value.descriptor.key for value in values]


def test_values_come_back_exactly_with_their_keys(values):
    assert from_xml(to_xml(values)) == values
    assert from_xml(to_xml(values[0])) == values[:1]


def test_what_we_write_is_valid(values, schema):
    for name in (None, "a b/50% <ü> & #1?.jpg", "\udcff\n", "https://example.org/a.jpg"):
        schema.assertValid(etree.fromstring(to_xml(values, name).encode()))


def test_the_standard_fields_need_no_note(values):
    for value in values:
        (read,) = from_xml(re.sub(r"<\?lookalike.*?\?>", "", to_xml(value)))
        assert read.to_dict() == value.to_dict()


@given(st.binary(min_size=1).map(os.fsdecode) | st.text("afile:/%20 ", min_size=1))
def test_any_name_comes_back(name):
    assert next(read_xml(to_xml(from_xml(PLAIN), name))).name == name


def test_describe_prints_valid_xml(run, photos, schema):
    picture = photos / "city/0.jpg"
    printed = run("describe", picture, "--xml").stdout
    schema.assertValid(etree.fromstring(printed.encode()))
    assert next(read_xml(printed))[:2] == (str(picture), [describe(picture, n) for n in STANDARD])
    assert run("describe", picture, "--xml", "--json").returncode == 2


def test_to_xml_refuses_what_it_cannot_write(values):
    other = describe(patchwork(1, 90, 120), "frcfe")
    beyond = [describe(patchwork(1, 90, 120), n) for n in DEFAULT_DESCRIPTORS if n not in STANDARD]
    for wrong in ([], "a.jpg", None, [values[0], other], *beyond):
        with pytest.raises(UsageError):
            to_xml(wrong)


def test_the_samples_hold_the_reference_values(reference):
    singles = []
    for sample, name in SAMPLES.items():
        with (reference / f"xm-{name}.jsonl").open() as file:
            expected = json.loads(file.readline())
        singles += from_xml(reference / f"xml/{sample}.xml")
        assert {"image": "0.jpg"} | singles[-1].to_dict() == expected
    assert next(read_xml(reference / "xml/image-all.xml"))[:2] == ("0.jpg", singles)


def prefixed(text):
    text = re.sub(r"<(/?)(\w)", r"<\1m7:\2", text).replace("xmlns=", "xmlns:m7=")
    return text.replace('xsi:type="', 'i:type="m7:').replace("xmlns:xsi", "xmlns:i")


@pytest.mark.parametrize(
    "variant",
    [
        PLAIN.replace("schema:2004", "schema:2001"),
        PLAIN.replace('xmlns="urn:mpeg:mpeg7:schema:2004"', ""),
        prefixed(PLAIN),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        f'<?xml version="1.0" encoding="UTF-16"?>{PLAIN}',
        f'<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->{PLAIN}'.encode("latin-1"),
        PLAIN.replace("1 2 3", "\n\t+1 <!-- green -->02 <![CDATA[3]]> "),
        f'<wrapper xmlns="urn:example">{PLAIN}</wrapper>',
        collection(edges(), colors("1 2 3")),
        document(image("a.jpg", edges(), descriptor("RegionShape", "<Value/>"), colors("1 2 3"))),
        PLAIN.replace(
            "</Image>",
            f"<SpatialDecomposition><StillRegion>{edges(5)}</StillRegion></SpatialDecomposition>"
            f"<GridLayoutDescriptors>{edges(6)}</GridLayoutDescriptors></Image>",
        ),
    ],
    ids=range(12),
)
def test_other_ways_to_write_the_same(variant):
    assert from_xml(variant) == from_xml(PLAIN)


def test_a_descriptor_can_be_the_whole_document():
    alone = f"<EdgeHistogram {NAMESPACES}><BinCounts>{spaced([1] * 80)}</BinCounts></EdgeHistogram>"
    assert from_xml(alone) == from_xml(PLAIN)[:1]


def test_the_bare_form_of_the_first_paper_has_256_bins():
    (value,) = from_xml(FIGURE_3)
    assert value.colors == [(153, 51, 102), (0, 0, 0)]
    assert [each["Percentage"] for each in value.to_dict()["Value"]] == [7, 5]


def test_other_software_counts_as_gla_and_the_corner_unless_the_user_says_otherwise(values):
    foreign = collection(colors("1 2 3"), texture())
    assert keys(from_xml(foreign)) == ["gla:bits=5", "htd:region=corner"]
    assert keys(from_xml(foreign, dominant="frcfe", texture="whole")) == ["frcfe:bits=5", "htd"]
    assert from_xml(to_xml(values), dominant="frcfe:bits=4", texture="whole") == values
    for wrong in ({"dominant": "cld"}, {"dominant": "gla:bits=99"}, {"texture": "middle"}):
        with pytest.raises(UsageError):
            from_xml(foreign, **wrong)


def test_undeclared_bytes_are_read_only_when_the_user_says_so():
    undeclared = collection(colors("200 2 3"))
    with pytest.raises(FormatError, match="gla:bits=8"):
        from_xml(undeclared)
    assert from_xml(undeclared, dominant="gla:bits=8")[0].colors == [(200, 2, 3)]


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("file:///photos/a%20b.jpg", "/photos/a b.jpg"),
        ("file:/photos/a.jpg", "/photos/a.jpg"),
        ("https://example.org/a%20b.jpg?x=1&amp;y", "https://example.org/a%20b.jpg?x=1&y"),
        ("C:\\Photos\\a.jpg", "C:\\Photos\\a.jpg"),
        (" 100% ü.jpg\n", "100% ü.jpg"),
    ],
)
def test_names_from_locators(uri, name):
    assert next(read_xml(document(image(uri, edges())))).name == name


def test_a_collection_of_one_kind_is_a_series_of_pictures():
    series = collection(edges(1), edges(1), edges(2))
    assert [p.values[0].to_dict()["BinCounts"][0] for p in read_xml(series)] == [1, 1, 2]
    with pytest.raises(FormatError, match="several pictures"):
        from_xml(series)


QUANTISED = "<ColorQuantization>{}</ColorQuantization>".format(
    "<Component>R</Component><NumOfBins>100</NumOfBins>" * 3
)
BOMB = '<!DOCTYPE a [<!ENTITY b "bbbb"><!ENTITY c "&b;&b;&b;">]>'


@pytest.mark.parametrize(
    ("text", "culprit", "message"),
    [
        (collection(edges(8)), "<BinCounts", "BinCounts holds 8, outside the range 0 to 7"),
        (collection(edges(-1)), "<BinCounts", "holds -1"),
        (collection(edges("1.0")), "<BinCounts", "holds '1.0' where whole numbers"),
        (collection(edges("0_1")), "<BinCounts", "holds '0_1'"),
        (collection(edges("1,")), "<BinCounts", "holds '1,'"),
        (collection(edges("")), "<BinCounts", "0 values where 80 belong"),
        (collection(edges("1 " * 2000)), "<Descriptor ", "longer than"),
        (collection(colors("1 2 3", "4 5 32", "6 7 8")), "4 5 32", "Index holds 32"),
        (collection(colors(*["1 2 3"] * 9)), "<Descriptor ", "9 dominant colours"),
        (collection(colors("1 2 3", head='<ColorSpace type="HSV"/>')), "HSV", "only RGB"),
        (collection(colors("1 2 3", head=QUANTISED)), "100", "power of two"),
        (collection(colors("1 2 3", head="<Hue/>")), "<Hue", "Hue does not belong"),
        (collection(colors("1 2 3", head="<?lookalike []?>")), "<Descriptor ", "remove it"),
        (collection(descriptor("ColorLayout", "")), "<Descriptor ", "YDCCoeff is missing"),
        (collection(descriptor("ColorStructure", "", 'colorQuant="9"')), "colorQuant", "holds 9"),
        (collection(texture().replace("<Energy>", "<Average/><Energy>")), "<Average/", "twice"),
        (document(image("a", edges(1), edges(2).replace('" >', '"  >'))), '"  >', "which picture"),
        (collection(edges(1), edges(2), texture()), "Homogeneous", "which picture"),
        (PLAIN.replace("</Image>", "</Picture>"), "</Picture>", "mismatched tag"),
        (PLAIN.replace("a.jpg", "&secret;"), "&secret;", "undefined entity"),
        (f"\n{BOMB}{PLAIN}", BOMB, "entities are not read"),
        (f'<!DOCTYPE Mpeg7 SYSTEM "absent.dtd">{PLAIN}', "<!", "entities are not read"),
        (f'<?xml version="1.0" encoding="none"?>{PLAIN}', "<?", "save the file as UTF-8"),
        (FIGURE_3.replace(":", '<ColorSpace type="HMMD"/>', 1), "HMMD", "only RGB"),
        ("<a>" * 1000, "<a>", "nested"),
        ("<a><!--" + "x" * 2**21, "<a>", "longer than 1 MiB"),
    ],
    ids=range(26),
)
def test_a_fault_is_named_with_its_line(text, culprit, message):
    with pytest.raises(FormatError, match=rf"line {line_of(text, culprit)}: .*{message}"):
        from_xml(text.encode())


def test_line_numbers_hold_far_down():
    with pytest.raises(FormatError, match="line 100004:"):
        from_xml(b"\n" * 100_000 + collection(edges(8)).encode())


def test_xml_of_another_kind_and_missing_files_say_so(tmp_path):
    with pytest.raises(FormatError, match="namespace"):
        from_xml(PLAIN.replace("urn:mpeg:mpeg7:schema:2004", "urn:example"))
    with pytest.raises(FormatError, match=r"absent\.xml: no such file"):
        from_xml(tmp_path / "absent.xml")


def test_an_xml_file_is_a_query(source, written, run):
    entry = next(source.entries())
    query = written(run("describe", entry.path, "--xml").stdout, "query.txt")
    for method in ("frcfe", "gla", "cld+ehd", "htd", "threshold"):
        hits = source.search(query, 6, method)
        assert (hits[0].path, hits[0].distance) == (entry.path, 0)
        assert [hit.path for hit in hits[1:]] == [h.path for h in source.search(entry, 5, method)]
    assert source.search(query.read_bytes(), 1, "csd")[0].path == entry.path
    printed = run("search", query, "-m", "scd", "-k", 1, "--index", source.path)
    assert printed.stdout == f"{entry.path}\n"


def test_a_query_says_what_it_lacks(source, written):
    query = written(collection(colors("1 2 3"), texture()))
    assert len(source.search(query, 3, "gla")) == 3
    for method in ("cld", "htd", "frcfe"):
        with pytest.raises(
            lookalike.MissingDescriptorError, match=f"needs {method}, and the query"
        ):
            source.search(query, method=method)
    with pytest.raises(UsageError, match="whole picture"):
        source.search(query, method="gla", region=(0, 0, 5, 5))
