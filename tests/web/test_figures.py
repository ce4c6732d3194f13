import numpy as np
import pytest
from lxml import html

import lookalike
from lookalike import figures
from lookalike.figures.edges import edge_shares
from tests.support import save_scene

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def flag():
    pixels = np.full((96, 128, 3), RED, np.uint8)
    pixels[:, 96:] = BLUE
    return pixels


@pytest.mark.parametrize("descriptor", ["frcfe", "gla"])
def test_two_colors_keep_their_places_and_shares(flag, descriptor):
    larger, smaller = lookalike.describe(flag, descriptor).colors
    picture = np.array(figures.reduced(flag, descriptor))
    assert (picture[:, :96] == larger).all()
    assert (picture[:, 96:] == smaller).all()
    bar = np.array(figures.palette(flag, descriptor))
    assert (bar == larger).all(axis=2).mean() == pytest.approx(0.75, abs=0.01)


def test_the_layout_shows_each_cells_mean():
    pixels = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    means = pixels.reshape(8, 4, 8, 6, 3).mean(axis=(1, 3))
    assert np.array(figures.layout(pixels))[::4, ::6] == pytest.approx(means, abs=1)


def test_vertical_edges_show_in_their_sub_image():
    pixels = np.full((256, 256, 3), 128, np.uint8)
    pixels[:64, 192:] = np.random.default_rng(0).integers(0, 256, (1, 64, 1))
    shares = edge_shares(lookalike.describe(pixels, "ehd"))
    assert np.unravel_index(shares.argmax(), shares.shape) == (0, 3, 0)
    rows, columns = np.nonzero((np.array(figures.edges(pixels)) == (0x56, 0xB4, 0xE9)).all(axis=2))
    assert np.median(rows) < 768 / 4
    assert np.median(columns) > 768 * 3 / 4


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_an_overview_takes_any_shape(shape):
    assert figures.overview(np.zeros((*shape, 3), np.uint8)).width > 1000


def test_the_threshold_figure_follows_the_tolerance(flag):
    narrow, wide = (
        figures.thresholds(flag, [flag // 2], color_tolerance=tolerance, edge_tolerance=0.001)
        for tolerance in (0.01, 0.1)
    )
    assert narrow.tobytes() != wide.tobytes()


def test_a_descriptor_without_colors_is_refused(flag):
    with pytest.raises(lookalike.UsageError, match="frcfe or gla"):
        figures.reduced(flag, "ehd")


def test_hits_show_as_thumbnails_with_names_as_text(index, tmp_path, flag):
    name = '<b onclick="x">.jpg'
    index.add(save_scene(tmp_path / "odd" / name).parent)
    index.add_images([("without a file", flag)])
    shown = html.fromstring(index.search(flag, method="cld")._repr_html_())
    assert [image.get("src")[:15] for image in shown.iter("img")] == ["data:image/jpeg"] * 2
    assert name in shown.text_content()
