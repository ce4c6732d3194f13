"""What is laid behind a picture with transparency."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from lookalike import load_image
from lookalike.images.reading import read_picture, read_with_alpha
from tests.images.making import difference, encoded, scene


def outline(sides=3, **style):
    mask = Image.new("L", (400, 400))
    ImageDraw.Draw(mask).regular_polygon((200, 200, 170), sides, **(style or {"fill": 255}))
    return mask


def cut_out(filling, mask):
    image = Image.new("RGBA", mask.size)
    image.paste(filling, mask=mask.point(lambda level: 255 * bool(level)))
    image.putalpha(mask)
    return image


def copies(image):
    """Resized with and without regard to alpha, in several modes."""
    for side in (400, 701, 97, 48):
        yield image.resize((side, side), Image.Resampling.LANCZOS)
        yield Image.merge("RGBA", [band.resize((side, side)) for band in image.split()])
    yield image.quantize()


@pytest.mark.parametrize("color", ["white", "ivory", "#f0f0f0"])
@pytest.mark.parametrize("style", [{"fill": 255}, {"fill": 60}, {"outline": 255, "width": 24}])
def test_white_shape_is_over_black_at_any_size(color, style):
    for copy in copies(cut_out(color, outline(**style))):
        pixels = load_image(encoded(copy, "PNG"))
        assert pixels[0, 0].tolist() == [0, 0, 0]
        assert pixels.max() > 50


@pytest.mark.parametrize(
    "filling", ["black", "yellow", "pink", "silver", scene().resize((400, 400))]
)
def test_ordinary_cut_out_is_over_white_at_any_size(filling):
    for copy in copies(cut_out(filling, outline())):
        assert load_image(encoded(copy, "PNG"))[0, 0].tolist() == [255, 255, 255]


def test_page_with_clear_corners_and_empty_picture_are_over_white():
    page = Image.new("RGBA", (400, 400))
    pen = ImageDraw.Draw(page)
    pen.rounded_rectangle((0, 0, 399, 399), 12, "white")
    pen.multiline_text((20, 20), "Some words on a page, line after line\n" * 12, "black")
    for image in (page, Image.new("RGBA", (9, 9), (255, 255, 255, 0))):
        assert load_image(image)[0, 0].tolist() == [255, 255, 255]


def test_white_shapes_differ_and_keep_their_alpha():
    three, four = (cut_out("white", outline(sides)) for sides in (3, 4))
    assert difference(read_picture(three, 64).pixels, read_picture(four, 64).pixels) > 20
    assert np.array_equal(read_with_alpha(three), three)
