"""What holds for all seven descriptors, whatever the picture."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings

from lookalike import UsageError, describe, distance
from lookalike.descriptors import STANDARD
from tests.descriptors.pictures import flat, from_fields, patchwork, pictures

KEYS = [
    *STANDARD,
    "frcfe:variance=on:coherency=on",
    "gla:bits=12:variance=on:coherency=on:weights=on",
    "cld:y_coefficients=64:c_coefficients=64",
    "ehd:blocks=64:edge_threshold=0",
    "ehd:blocks=100000",
    "scd:coefficients=16:discarded_planes=8",
    "csd:bins=32",
    "htd:region=corner:deviations=off",
]
SHAPES = [(1, 1), (1, 2), (2, 1), (7, 7), (8, 8), (9, 69), (69, 70), (127, 129), (3, 4481)]
STRIPS = [(1, 140_000), (140_000, 1), (7, 20_000), (20_000, 9)]


def assert_sound(value):
    """In the standard's ranges, the same after JSON, and at no distance from itself."""
    fields = value.to_dict() | value.descriptor.extras(value.records[0])
    assert from_fields(value.descriptor.key, json.loads(json.dumps(fields))) == value
    assert distance(value, value) == 0


@pytest.mark.parametrize("key", KEYS)
def test_tiny_pictures_and_strips(key):
    for shape in SHAPES:
        for pixels in (flat(0, *shape), flat(255, *shape), patchwork(0, *shape, patch=2)):
            assert_sound(describe(pixels, key))
    for shape in STRIPS:
        assert_sound(describe(patchwork(0, *shape), key))


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("color", [0, 255, (0, 0, 255)])
def test_a_flat_picture_has_one_value_at_any_size(key, color):
    expected = describe(flat(color), key)
    for shape in SHAPES + STRIPS[:2]:
        assert describe(flat(color, *shape), key) == expected, shape


@pytest.mark.parametrize("key", [*STANDARD, "gla:weights=on", "ehd:blocks=64"])
def test_sums_do_not_overflow_on_a_large_picture(key):
    assert describe(flat(255, 3000, 4000), key) == describe(flat(255), key)


@pytest.mark.parametrize(
    ("key", "rows"), [("cld", 23_000_000), ("htd", 9_000_000), ("ehd", 9_000_000)]
)
def test_a_very_tall_picture_overflows_neither_sums_nor_memory(key, rows):
    tall = np.full((rows, 1, 3), 255, np.uint8)
    assert describe(tall, key) == describe(flat(255), key)


def test_white_and_black_are_what_one_expects():
    white, black = ({key: describe(flat(c), key).to_dict() for key in STANDARD} for c in (255, 0))
    for name in ("frcfe", "gla"):
        assert white[name]["Value"] == [{"Percentage": 31, "Index": [255, 255, 255]}]
        assert black[name]["Value"] == [{"Percentage": 31, "Index": [0, 0, 0]}]
    assert (black["cld"]["YDCCoeff"], white["cld"]["YDCCoeff"]) == (2, 61)
    assert (black["htd"]["Average"], white["htd"]["Average"]) == (0, 255)
    assert white["cld"]["YACCoeff5"] == [16] * 5
    assert white["ehd"] == black["ehd"] == {"BinCounts": [0] * 80}
    assert sorted(white["csd"]["Values"]) == [0] * 255 + [255]


@pytest.mark.parametrize("name", STANDARD)
@given(pictures(), pictures())
@settings(max_examples=15)
def test_distances_are_symmetric_and_never_negative(name, a, b):
    first, second = describe(a, name), describe(b, name)
    assert 0 <= distance(first, second) == pytest.approx(distance(second, first), abs=1e-7)


@pytest.mark.parametrize("name", STANDARD)
def test_the_layout_of_the_array_in_memory_does_not_matter(name):
    pixels = patchwork(0, 90, 120)
    value, before = describe(pixels, name), pixels.copy()
    assert describe(np.asfortranarray(pixels), name) == value
    assert describe(pixels[::-1].copy()[::-1], name) == value
    assert pickle.loads(pickle.dumps(value)) == value
    assert np.array_equal(pixels, before)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("frcfe", "gla"),
        ("cld", "ehd"),
        ("htd", "htd:region=corner"),
        ("htd:deviations=off", "htd:region=corner"),
        ("csd", "csd:bins=64"),
        ("scd", "scd:discarded_planes=3"),
        ("ehd", "ehd:edge_threshold=20"),
    ],
)
def test_values_that_mean_different_things_are_not_compared(first, second):
    values = describe(flat(9), first), describe(flat(9), second)
    for pair in (values, values[::-1]):
        with pytest.raises(UsageError, match="cannot be compared"):
            distance(*pair)


@pytest.mark.parametrize(
    ("rich", "poor"),
    [
        ("cld:y_coefficients=64:c_coefficients=15", "cld"),
        ("scd", "scd:coefficients=32"),
        ("htd", "htd:deviations=off"),
        ("frcfe:bits=12:variance=on:coherency=on", "frcfe"),
        ("gla:variance=on", "gla:bits=5"),
    ],
)
def test_a_richer_value_yields_the_poorer_one_and_not_the_reverse(rich, poor):
    more, less = (describe(patchwork(5, 80, 80), key) for key in (rich, poor))
    assert less.descriptor.adopt(more) == less
    assert more.descriptor.adopt(less) is None


@pytest.mark.parametrize(
    ("key", "options", "message"),
    [
        ("gla:bits=13", {}, "bits must be a whole number from 1 to 12, not '13'"),
        ("frcfe:weights=on", {}, "unknown frcfe option 'weights'"),
        ("cld:y_coefficients=7", {}, "one of 3, 6, 10, 15, 21, 28, 64"),
        ("scd:discarded_planes=5", {}, "one of 0, 1, 2, 3, 4, 6, 8"),
        ("csd:bins=100", {}, "one of 32, 64, 128, 256"),
        ("htd:region=middle", {}, "one of whole, corner"),
        ("ehd:edge_threshold=nan", {}, "from 0 to 255"),
        ("ehd", {"matching": "near"}, "one of all, local, semi-global, global"),
        ("frcfe", {"td": 21}, "from 10 to 20"),
        ("gla", {"alpha": 0.9}, "from 1 to 1.5"),
    ],
)
def test_a_wrong_option_names_the_allowed_values(key, options, message):
    with pytest.raises(UsageError, match=message):
        distance(describe(flat(0), key), describe(flat(0), key), **options)
