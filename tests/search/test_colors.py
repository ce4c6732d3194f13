"""Search by colour."""

import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageColor

import lookalike
from benchmarks.asking import WAYS_TO_ASK, color_precisions
from lookalike.common.arrays import frozen
from lookalike.descriptors._luv import to_squeezed_bytes
from lookalike.descriptors.color_words import (
    RANGE_HEIGHT,
    RANGE_SHAPE,
    RANGE_WIDTH,
    WORDS_FILE,
    Color,
    color_words,
    ranges,
)
from lookalike.descriptors.palette import Palette
from lookalike.search.queries.colors import color_probe, parse_color, parse_colors
from tests.search.bands import banded
from tools import fit_color_words


def paths(hits):
    return [hit.path for hit in hits]


@pytest.mark.parametrize(
    "colors",
    [
        {"#cc0000": 0.3, "0,0,128": 0.2},
        {"C00": 0.3, (0, 0, 128): np.float32(0.2)},
        ["#CC0000:30", "000080: 20%"],
        "#cc0000:30, 000080:20",
        "204,0,0:30,0,0,128:20",
        "rgb(204, 0, 0):30, 0 0 128:20",
        "hsl(0, 100%, 40%):30; 0, 0, 128 : 20",
    ],
)
def test_colours_are_read_as_people_type_them(colors):
    parsed, shares = parse_colors(colors)
    assert parsed == [Color((204, 0, 0)), Color((0, 0, 128))]
    assert shares == pytest.approx([0.3, 0.2])


@pytest.mark.parametrize(
    "text",
    [
        "255,102,0", "255 102 0", " 255, 102, 000 ", "255/102/0", "(255, 102, 0)", "[255,102,0]",
        "RGB(255, 102, 0)", "rgb(255 102 0 / 100%)", "rgba(255,102,0,1)", "rgb(100%, 40%, 0%)",
        "rgb(254.6, 102.2, 0)", "hsl(24, 100%, 50%)", "hsl(24deg 100% 50%)", "hsl(-336, 100, 50)",
        "hsv(24, 100%, 100%)", "hsb(24°, 100%, 100%)",
    ],
)  # fmt: skip
def test_numbers_mean_that_colour_in_every_kind_of_query(text):
    for colors in (text, [text], {text: None}, f"{text}:30"):
        assert parse_colors(colors)[0] == [Color((255, 102, 0))]
    assert parse_colors(f"red,{text},navy")[0][1] == Color((255, 102, 0))


@pytest.mark.parametrize("colors", [(25, 25, 25), [(25, 25, 25)], np.uint8([[25] * 3]), "25 25 25"])
def test_three_numbers_are_one_colour(colors):
    assert parse_colors(colors)[0] == [Color((25, 25, 25))]


def test_digits_that_can_only_be_hex_are_hex():
    assert parse_colors("000,fff,123456,#255")[0] == parse_colors("#000,#fff,#123456,#225555")[0]


def test_the_command_takes_three_numbers(index, run):
    pictures = {"white": banded(white=100), "teal": banded(**{"#225555": 100})}
    index.add_images(pictures.items(), descriptors="palette")
    assert run("search", "--color", "255,255,255", "-k", 1).stdout == "white\n"
    refused = run("search", "--color", "255")
    assert (refused.returncode, "three numbers" in refused.stderr) == (2, True)


def test_colours_without_a_share_divide_the_rest():
    assert parse_colors(["red:40", "Dark Green", "sky-blue"])[1] == pytest.approx([0.4, 0.3, 0.3])


@pytest.mark.parametrize(
    ("colors", "message"),
    [
        ("navvy", "did you mean 'navy'"),
        ("#12345", "not a colour"),
        ("255", "three numbers.* has 1.* or #255 for hex"),
        ({"255": 0.3}, "three numbers"),
        ("120,130", "has 2.*255,0,0, or #120,#130 for hex"),
        ("120 130:20", "has 2"),
        ("255,0,0,30", "has 4.*colon before a share"),
        ("255,0,0,0,0,255", "has 6.*semicolon"),
        ("25-25-25", "not a colour"),
        ("300,0,0", "'300' .* from 0 to 255"),
        ("rgb(-1, 0, 0)", "from 0 to 255"),
        ("hsl(0, 120%, 50%)", "from 0 to 100"),
        ("1.0,0.5,0", "fractions of 1"),
        ("hsl(0, 1, 0.5)", "fractions of 1"),
        ("rgba(255, 0, 0, 0.5)", "transparent"),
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
    [
        "red",
        "#",
        "c00",
        ":",
        ",",
        "%",
        "30",
        ".",
        "1e-9",
        "nan",
        "-",
        " ",
        "٣",
        "255",
        "0,0",
        "(",
        ")",
        "rgb(",
        "hsl(",
        ";",
        "/",
    ]
)


@given(st.one_of(st.text(), st.lists(PIECES).map("".join), st.dictionaries(PIECES, st.floats())))
def test_any_colour_query_gives_hits_or_our_own_error(scene_index, colors):
    try:
        hits = scene_index.search_colors(colors, 3)
    except lookalike.LookalikeError:
        return
    assert all(0 <= hit.distance <= 1 for hit in hits)


@pytest.mark.parametrize("colors", [{"#ff0000": 0.3, "#000080": 0.2}, {"red": 0.3, "blue": 0.2}])
def test_shares_decide_and_the_rest_is_anything(index, colors):
    pictures = {
        "asked": banded(red=30, navy=20),
        "asked, with yellow": banded(red=30, navy=20, yellow=50),
        "too much red": banded(red=80, navy=20),
        "too little red": banded(red=5, navy=20),
        "no navy": banded(red=30),
        "neither": banded(lime=50),
    }
    index.add_images(pictures.items(), descriptors="palette")
    hits = index.search_colors(colors)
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


SHADES = {
    "black": "#000000 #141414 #0c1016",
    "white": "#ffffff #f0f0ea #dcdde0",
    "grey": "#808080 #505052 #a8aaa8",
    "red": "#ff0000 #c81e28 #a01010",
    "orange": "#ff8000 #f07818 #e06010",
    "yellow": "#ffff00 #f5d520 #fff060",
    "green": "#00ff00 #008000 #46642a #90d070",
    "blue": "#0000ff #2050b0 #6ea0dc #102060",
    "purple": "#800080 #6a30a0 #a040d0",
    "pink": "#ffc0cb #ff69b4 #f090b0",
    "brown": "#8b4513 #5c4033 #8a6a48",
}
NARROWER = {
    "navy": ("#14204a", "#0000ff"),
    "beige": ("#dccca8", "#e8e8e8"),
    "teal": ("#008080", "#208030"),
    "turquoise": ("#40d0c8", "#50c060"),
    "maroon": ("#701020", "#e01010"),
    "olive": ("#707020", "#308020"),
    "gold": ("#d4af37", "#a8c030"),
    "cream": ("#fffdd0", "#ffff00"),
    "lilac": ("#c8a0e8", "#90b8f0"),
    "violet": ("#8a2be2", "#2040e0"),
    "light blue": ("#a0c8f0", "#2040c0"),
    "dark green": ("#204020", "#60c040"),
}


def distances(colors, records):
    probe = color_probe(colors)
    vectors = frozen(probe.term.metric.vectors(Palette(), records))
    return probe.measure(vectors, frozen(np.arange(len(records))))


def fit(word, shade):
    """How much of a picture in one shade counts as the word."""
    record = np.zeros(1, Palette().dtype)
    record["colors"][0, 0], record["roots"][0, 0] = parse_color(shade).rgb, 255
    return (1 - distances(word, record)[0]) ** 2


@pytest.mark.parametrize("word", SHADES)
def test_a_basic_word_covers_its_shades_and_no_other_words(word):
    for owner, shades in SHADES.items():
        for shade in shades.split():
            assert fit(word, shade) > 0.6 if owner == word else fit(word, shade) < 0.4, shade


@pytest.mark.parametrize(
    ("word", "shade"),
    [("brown", "#a52a2a"), ("pink", "#b0a09c"), ("yellow", "#a0b040"), ("purple", "#4060c0")],
    ids=["red", "elephant", "grass", "sky"],
)
def test_a_word_leaves_out_what_people_call_otherwise(word, shade):
    assert fit(word, shade) < 0.1


@pytest.mark.parametrize("word", NARROWER)
def test_a_narrower_word_means_what_people_mean(word):
    inside, outside = NARROWER[word]
    assert fit(word, inside) > 0.6
    assert fit(word, outside) < 0.15


def test_every_word_covers_its_best_example_and_no_unused_place():
    for name, (rgb, word) in color_words().items():
        assert parse_color(name) == (rgb, word)
        (table,) = ranges((word,))
        place = to_squeezed_bytes(np.uint8([[rgb]]))[0] // [RANGE_HEIGHT, RANGE_WIDTH, RANGE_WIDTH]
        assert table.reshape(RANGE_SHAPE)[*place] >= 230, name
        assert table[0] == 0


def test_every_css_name_is_a_word_or_its_exact_value():
    for name in list(ImageColor.colormap):
        color = parse_color(name)
        assert color.word is not None or color.rgb == ImageColor.getrgb(name)
    assert parse_color("Dark Gray") == parse_color("dark-grey") != parse_color("grey")


@pytest.mark.parametrize("colors", ["green:30,#cc0000:20", "#cc0000:20,green:30"])
def test_a_words_share_counts_all_its_shades_and_mixes_with_hex(index, colors):
    pictures = {
        "asked": banded(lime=10, green=10, olivedrab=10, **{"#cc0000": 20}),
        "too much green": banded(lime=40, green=40, **{"#cc0000": 20}),
        "too little green": banded(green=10, **{"#cc0000": 20}),
        "no red": banded(green=30),
    }
    index.add_images(pictures.items(), descriptors="palette")
    hits = index.search_colors(colors)
    assert paths(hits) == list(pictures)
    assert hits[0].distance < 0.02


@pytest.mark.parametrize("name", sorted(color_words()))
def test_a_words_floor_is_never_above_its_distance(name):
    records = np.zeros(3000, Palette().dtype)
    records["colors"][:, 0] = np.random.default_rng(0).integers(0, 256, (3000, 3))
    records["roots"][:, 0] = 255
    probe = color_probe(name)
    floor, query = probe.term.metric.floor(probe.query)
    vectors, rows = frozen(floor.vectors(Palette(), records)), frozen(np.arange(3000))
    assert (floor.measure(Palette(), query, vectors, rows) <= distances(name, records) + 1e-6).all()


@given(start=st.integers(0, 199), count=st.integers(1, 200))
def test_a_distance_does_not_depend_on_the_pictures_scanned_with_it(start, count):
    records = np.frombuffer(np.random.default_rng(0).bytes(200 * 128), Palette().dtype)
    colors, some = "green:20,#cc0000:20,navy", slice(start, start + count)
    assert (distances(colors, records[some]) == distances(colors, records)[some]).all()


def test_the_shipped_ranges_are_those_that_the_script_derives():
    derived = fit_color_words.derive()
    with np.load(WORDS_FILE) as shipped:
        assert shipped.keys() == derived.keys()
        assert shipped["names"].tolist() == derived.pop("names").tolist()
        for key, array in derived.items():
            assert np.abs(shipped[key].astype(int) - array).max() <= 1


@pytest.mark.parametrize("way", ["Word", "Word, 30%", "Picked hex"])
def test_flowers_are_found_by_their_colour(wang_index, way):
    assert np.mean(color_precisions(wang_index, "flower", WAYS_TO_ASK[way])) >= 0.83
