"""Photoshop files, icons, cursors and textures."""

import struct

import numpy as np
import pytest
from PIL import Image

from lookalike import load_image
from lookalike.errors import ImageError
from lookalike.images.reading import read_picture, read_with_alpha
from tests.images.making import difference, encoded, png, psd, scene

ICON = scene().resize((64, 64))
PLANES = np.moveaxis(np.asarray(ICON), 2, 0)
ALPHA = np.tile(np.repeat(np.uint8([0, 255]), 32), (64, 1))
CUT_OUT = Image.fromarray(np.dstack([ICON, ALPHA]))


@pytest.mark.parametrize("packed", [False, True])
def test_saved_selections_in_a_psd_change_nothing(packed):
    for count in (1, 2):
        assert np.array_equal(
            load_image(psd(np.stack([*PLANES, *[ALPHA] * count]), 3, packed)), ICON
        )
    assert np.array_equal(
        load_image(psd(np.stack([PLANES[0], ALPHA]), 1, packed))[..., 0], PLANES[0]
    )


def test_transparent_psd_is_laid_over_white_only_once():
    alpha = np.tile(np.arange(0, 256, 4, np.uint8), (64, 1))
    shown = load_image(np.dstack([ICON, alpha]))
    data = psd(np.stack([*np.moveaxis(shown, 2, 0), alpha]))
    assert difference(load_image(data), shown) < 1
    assert np.array_equal(read_with_alpha(data)[..., 3], alpha)


@pytest.mark.parametrize("inside", ["png", "bmp"])
def test_largest_icon_is_read_with_its_alpha(inside):
    data = encoded(CUT_OUT, "ICO", sizes=[(16, 16), (64, 64)], bitmap_format=inside)
    assert np.array_equal(load_image(data), load_image(CUT_OUT))


def test_cursor_keeps_its_transparency():
    def as_cursor(icon):
        return b"\0\0\2\0" + icon[4:10] + struct.pack("<HH", 5, 7) + icon[14:]

    options = {"sizes": [(64, 64)], "bitmap_format": "bmp"}
    mask = np.packbits(ALPHA == 0).tobytes()
    for icon in (
        encoded(CUT_OUT, "ICO", sizes=[(64, 64)]),
        encoded(CUT_OUT, "ICO", **options),
        encoded(ICON, "ICO", **options)[: -len(mask)] + mask,
    ):
        picture = read_picture(as_cursor(icon))
        assert np.array_equal(picture.pixels, load_image(CUT_OUT))
        assert picture.facts.format == "cur"


def icns(content):
    return struct.pack(">4sI4sI", b"icns", len(content) + 16, b"icp6", len(content) + 8) + content


def test_mac_icon():
    for image in (CUT_OUT, ICON, CUT_OUT.quantize()):
        assert np.array_equal(load_image(icns(encoded(image, "PNG"))), load_image(image))


@pytest.mark.filterwarnings("ignore:Image was not the expected size")
def test_pixel_limit_holds_for_the_picture_inside_an_icon():
    vast = png(20_000, 20_000, 8, 2, [])
    ico = struct.pack("<3H4B2H2I", 0, 1, 1, 64, 64, 0, 0, 1, 32, len(vast), 22) + vast
    for data in (icns(vast), ico):
        with pytest.raises(ImageError, match="limit of"):
            load_image(data)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("rle", [False, True])
def test_tga_loads_the_same_from_a_path_and_from_bytes(mode, rle, tmp_path):
    image = (CUT_OUT if "A" in mode else ICON).convert(mode)
    data = encoded(image, "TGA", rle=rle, orientation=1 if rle else -1, id_section=b"name" * rle)
    for content in (data, data[:-26]):  # Older files have no footer.
        (tmp_path / "texture").write_bytes(content)
        for source in (content, tmp_path / "texture"):
            picture = read_picture(source)
            assert np.array_equal(picture.pixels, load_image(image))
            assert picture.facts.format == "tga"
