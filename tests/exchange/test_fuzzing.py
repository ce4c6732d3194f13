"""However a file is damaged, it is read into sound values or refused with one of our errors."""

import functools
import io
import json
import operator
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lookalike
from lookalike import FormatError
from lookalike.descriptors import STANDARD

TOKENS = ["", "-1", "0", "9", "4095", "9" * 5000, "1e3", "<", "<Value/>", "</Value>", "&#0;", '"',
          "Mpeg7", "Image", "MediaUri", "Value", "Index", "frcfe", "htd", "null", "[]", "{}", "%00",
          "DominantColorType", "ColorLayoutType", "DescriptorCollection", "Semantic"]  # fmt: skip
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(TOKENS), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def xml(source):
    values = source.descriptions(next(source.entries()))
    return lookalike.to_xml([values[key] for key in STANDARD], "a.jpg")


@pytest.fixture(scope="module")
def line(source):
    stream = io.BytesIO()
    lookalike.export_descriptions(source, stream, format="jsonl")
    return stream.getvalue().splitlines()[0]


def imports_or_is_refused(index, path):
    try:
        report = lookalike.import_descriptions(index, path)
    except FormatError as error:
        message = str(error)
        assert re.search(r"line \d|holds none|is empty", message)
        return
    for entry in list(index.entries()):
        for value in index.descriptions(entry).values():
            assert lookalike.distance(value, value) == pytest.approx(0, abs=1e-3)
        index.remove(entry.path)
    assert report.added


def places(node, path=()):
    """The way to each part of a JSON document. Of a list, the first item stands for all."""
    children = node if isinstance(node, dict) else [0] if isinstance(node, list) and node else []
    for key in children:
        yield (*path, key)
        yield from places(node[key], (*path, key))


@given(st.data())
@settings(max_examples=300)
def test_xml_with_a_word_replaced(index, written, xml, data):
    words = sorted({*re.findall(r"<\w+>|</\w+>|[\w.]+", xml)})
    old, new = data.draw(st.sampled_from(words)), data.draw(st.sampled_from(TOKENS + words))
    imports_or_is_refused(
        index, written(xml.replace(old, new, data.draw(st.sampled_from([1, -1]))))
    )


@given(st.data(), anything)
@settings(max_examples=300)
def test_a_line_with_a_part_replaced(index, written, line, data, replacement):
    document = json.loads(line)
    *way, last = data.draw(st.sampled_from(list(places(document))))
    functools.reduce(operator.getitem, way, document)[last] = replacement
    imports_or_is_refused(index, written(json.dumps(document), "a.jsonl"))


@given(st.booleans(), st.integers(0, 5000), st.integers(0, 300), st.binary(max_size=8))
@settings(max_examples=150)
def test_bytes_spliced_in(index, written, xml, line, is_xml, start, length, patch):
    whole, name = (xml.encode(), "a.xml") if is_xml else (line, "a.jsonl")
    imports_or_is_refused(index, written(whole[:start] + patch + whole[start + length :], name))
