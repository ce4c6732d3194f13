"""Colours as a shop means them."""

import io
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import lookalike
from benchmarks.products import BACKDROPS, COLORS, product


def shares(picture, **options):
    return {each.name: each.share for each in lookalike.colors(picture, **options)}


def flag(ground):
    """A tenth of it is a thing, of which three quarters are red and the rest is blue."""
    image = Image.new("RGBA", (400, 400), ground)
    ImageDraw.Draw(image).rectangle((100, 100, 259, 199), "#cc0000")
    ImageDraw.Draw(image).rectangle((220, 100, 259, 199), "#2050d0")
    return image


@pytest.mark.parametrize("backdrop", BACKDROPS)
def test_the_main_colour_of_drawn_products(backdrop):
    chance = Random(5)
    found = [lookalike.colors(product(name, backdrop, chance))[0].name for name in COLORS]
    assert sum(map(str.__eq__, found, COLORS, strict=True)) >= len(COLORS) - 1


def test_a_backdrop_is_set_aside_and_transparency_is_no_colour():
    thing = pytest.approx({"red": 0.75, "blue": 0.25}, abs=0.03)
    assert shares(flag("white")) == thing
    assert lookalike.colors(flag("white"))[0].hex == "#cc0000"
    assert shares(flag("white"), with_backdrop=True)["white"] == pytest.approx(0.9, abs=0.02)
    assert shares(flag((0, 255, 0, 0)), with_backdrop=True) == thing


def test_a_dark_edge_and_a_floor_do_not_hide_the_backdrop():
    ImageDraw.Draw(image := flag("white")).rectangle((0, 385, 399, 399), "#e3d2b0")
    ImageDraw.Draw(image).rectangle((0, 0, 399, 399), outline="#333333", width=3)
    assert lookalike.colors(image)[0].name == "red"


def test_a_search_by_colour_sees_no_white_in_a_cut_out(index):
    index.add_images([("cut-out", flag((0, 0, 0, 0))), ("on white", flag("white"))])
    assert [index.search_colors(color, 1)[0].path for color in ("red", "white")] == [
        "cut-out",
        "on white",
    ]
    flag((0, 0, 0, 0)).save(stream := io.BytesIO(), "PNG")
    assert index.search(stream, 1, "palette")[0].distance == 0
    assert index.colors("cut-out") == index.colors(stream) == lookalike.colors(stream)


@given(
    st.integers(1, 120), st.integers(1, 120), st.sampled_from([1, 4, 256]), st.sampled_from([3, 4])
)
def test_any_picture_has_colours(rows, columns, levels, channels):
    pixels = np.random.default_rng(0).integers(0, levels, (rows, columns, channels), np.uint8)
    assert 0.85 < sum(shares(pixels).values()) < 1.02


def test_the_main_colour_is_a_key_that_a_shop_can_overrule(index):
    names = ["red", "navy", "navy", "white"]
    index.add_images(
        (str(n), product(c, "white", Random(n)), {"n": n}) for n, c in enumerate(names)
    )
    assert index.facets("color") == {"navy": 2, "red": 1, "white": 1}
    assert index.facets("color", lookalike.Filter(metadata={"n": (2, None)})) == {
        "navy": 1,
        "white": 1,
    }
    index.set_metadata("1", {"color": "midnight"})
    assert [e.path for e in index.browse(where=lookalike.Filter(metadata={"color": "navy"}))] == [
        "2"
    ]
    assert index.facets("color")["midnight"] == 1
