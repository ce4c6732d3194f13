"""Search by colour and by sketch."""

import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageColor

import lookalike
from benchmarks.asking import FLOWER_COLORS, flower_precisions, sketch_ranks
from lookalike.search.queries.colors import parse_colors


def banded(**shares):
    """Upright bands of CSS colours, by percent of the width, on grey."""
    pixels, left = np.full((60, 100, 3), 128, np.uint8), 0
    for color, percent in shares.items():
        pixels[:, left : left + percent] = ImageColor.getrgb(color)
        left += percent
    return pixels


def paths(hits):
    return [hit.path for hit in hits]


@pytest.mark.parametrize(
    "colors",
    [
        {"#cc0000": 0.3, "navy": 0.2},
        {"C00": 0.3, " Navy ": np.float32(0.2)},
        ["#CC0000:30", "000080: 20%"],
        "#cc0000:30, navy:20",
    ],
)
def test_colours_are_read_as_people_type_them(colors):
    rgb, shares = parse_colors(colors)
    assert rgb.tolist() == [[204, 0, 0], [0, 0, 128]]
    assert shares == pytest.approx([0.3, 0.2])


def test_colours_without_a_share_divide_the_rest():
    assert parse_colors(["red:40", "Dark Green", "sky-blue"])[1] == pytest.approx([0.4, 0.3, 0.3])


@pytest.mark.parametrize(
    ("colors", "message"),
    [
        ("navvy", "did you mean 'navy'"),
        ("#12345", "not a colour"),
        ([], "1 to 8"),
        (["red"] * 9, "1 to 8"),
        ({"red": 30}, "at most 1"),
        ("red:0.3", "write 30 or 0.3%"),
        ("red:lots", "percentage"),
        ("red:70,blue:60", "130%"),
    ],
)
def test_bad_colours_are_explained(colors, message):
    with pytest.raises(lookalike.UsageError, match=message):
        parse_colors(colors)


PIECES = st.sampled_from(
    ["red", "#", "c00", ":", ",", "%", "30", ".", "1e-9", "nan", "-", " ", "٣"]
)


@given(st.one_of(st.text(), st.lists(PIECES).map("".join), st.dictionaries(PIECES, st.floats())))
def test_any_colour_query_gives_hits_or_our_own_error(scene_index, colors):
    try:
        hits = scene_index.search_colors(colors, 3)
    except lookalike.LookalikeError:
        return
    assert all(0 <= hit.distance <= 1 for hit in hits)


def test_shares_decide_and_the_rest_is_anything(index):
    pictures = {
        "asked": banded(red=30, navy=20),
        "asked, with yellow": banded(red=30, navy=20, yellow=50),
        "too much red": banded(red=80, navy=20),
        "too little red": banded(red=5, navy=20),
        "no navy": banded(red=30),
        "neither": banded(lime=50),
    }
    index.add_images(pictures.items(), descriptors="palette")
    hits = index.search_colors({"red": 0.3, "navy": 0.2})
    assert set(paths(hits)[:2]) == {"asked", "asked, with yellow"}
    assert paths(hits)[2:] == list(pictures)[2:]
    assert (hits[1].distance, hits[-1].distance) == pytest.approx((0, 1), abs=0.06)


def test_each_of_many_close_hues_finds_its_own_swatch(index):
    hues = [
        tuple(round(255 * part) for part in colorsys.hsv_to_rgb(n / 60, 0.7, 0.8))
        for n in range(60)
    ]
    swatches = {
        "#{:02x}{:02x}{:02x}".format(*hue): np.full((9, 9, 3), hue, np.uint8) for hue in hues
    }
    index.add_images(swatches.items(), descriptors="palette")
    assert [index.search_colors(color, 1)[0].path for color in swatches] == list(swatches)


def test_a_small_accent_is_found_in_a_busy_picture(index, scenes):
    accented = scenes["forest-0"].copy()
    accented[80:92, 100:112] = (255, 0, 200)  # 0.4% of the picture.
    plain = {
        name: pixels
        for name, pixels in scenes.items()
        if name.startswith(("forest", "sea", "city"))
    }
    index.add_images({**plain, "accented": accented}.items(), descriptors="palette")
    assert paths(index.search_colors({"#ff00c8": 0.01}, 1)) == ["accented"]


def test_flowers_are_found_by_their_colour(wang_index):
    assert np.mean(flower_precisions(wang_index, lambda name: FLOWER_COLORS[name])) >= 0.8


def test_transparent_parts_of_a_sketch_mean_anything(index, tmp_path):
    pictures = {
        "left": banded(red=50, blue=50),
        "right": banded(blue=50, red=50),
        "white": banded(orange=50, white=50),
    }
    index.add_images(pictures.items(), descriptors="grid")
    for hidden in ("white", "blue", "black"):
        painting = np.dstack(
            [banded(red=50, **{hidden: 50}), np.repeat([[255, 0]], 50, axis=1).repeat(60, 0)]
        ).astype(np.uint8)
        Image.fromarray(painting).save(tmp_path / "sketch.png")
        for sketch in (painting, tmp_path / "sketch.png"):
            hits = index.search_sketch(sketch)
            assert (paths(hits), hits[0].distance) == (["left", "white", "right"], 0)


def test_a_blank_sketch_is_refused(scene_index):
    with pytest.raises(lookalike.UsageError, match="blank"):
        scene_index.search_sketch(np.zeros((40, 40, 4), np.uint8))


def test_rough_paintings_find_their_sources(wang_index, data):
    assert np.mean(sketch_ranks(wang_index, sorted((data / "wang").iterdir())[::5]) <= 10) >= 0.85
