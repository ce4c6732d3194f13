"""The two ways to dominant colours, and the quadratic distance."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike import MissingDescriptorError, describe, distance
from lookalike.descriptors.standard import dominant
from lookalike.descriptors.standard.frcfe import PALETTE, nearest_fixed_colors
from tests.descriptors import oracles
from tests.descriptors.pictures import bands, every_color, flat, from_fields, patchwork, pictures

both = pytest.mark.parametrize("name", ["frcfe", "gla"])
names = st.sampled_from(["frcfe", "gla"])
RED, GREEN, BLUE = (255, 0, 0), (0, 128, 0), (0, 0, 255)


def test_the_palette_has_38_different_colors():
    assert len(np.unique(PALETTE, axis=0)) == 38


def test_every_color_goes_to_the_nearest_fixed_one_and_the_lowest_on_a_tie():
    red, green, blue = np.square(np.arange(256)[:, None] - PALETTE.T[:, None]).astype(np.int32)
    green_and_blue = (green[:, None] + blue).reshape(-1, 38)
    for level, picture in enumerate(every_color()):
        expected = (green_and_blue + red[level]).argmin(axis=1)
        assert np.array_equal(nearest_fixed_colors(picture.ravel()), expected)


@given(pictures())
def test_fixed_colors_are_the_top_eight_with_their_shares_of_the_whole(pixels):
    value, (colors, shares) = describe(pixels, "frcfe"), oracles.frcfe(pixels)
    assert value.colors == colors
    assert value.shares == pytest.approx(shares, abs=2**-15)
    percentages = [each["Percentage"] for each in value.to_dict()["Value"]]
    assert percentages == np.floor(31.99999 * shares).tolist()


@both
@pytest.mark.parametrize("rows", [10, 300])
def test_plain_areas_are_found_with_their_shares(name, rows):
    value = describe(bands((BLUE, 20), (RED, 50), (GREEN, 30), rows=rows), name)
    assert np.abs(np.subtract(value.colors, [RED, GREEN, BLUE])).max() <= 1
    assert value.shares == pytest.approx([0.5, 0.3, 0.2], abs=0.002)


@given(st.tuples(*[st.integers(0, 255)] * 3), st.booleans())
def test_lloyd_finds_the_color_of_a_flat_picture(color, weights):
    value = describe(flat(color), "gla", weights=weights)
    assert oracles.gaps(value.colors, [color]) < 0.5
    assert value.shares == pytest.approx([1], abs=1e-4)


def test_lloyd_merges_near_colors():
    value = describe(bands((120, 30), (130, 30), (RED, 20)), "gla")
    assert value.colors == [(125, 125, 125), RED]


@pytest.mark.parametrize("period", [1, 2, 4, 8])
def test_lloyd_sample_is_not_fooled_by_a_regular_pattern(period):
    y, x = np.indices((512, 512)) // period
    for pattern in (x, x + y, y):
        value = describe(np.uint8([RED, BLUE])[pattern % 2], "gla")
        assert value.shares == pytest.approx([0.5, 0.5], abs=0.03)


@given(pictures(1, 64))
def test_lloyd_colors_are_the_means_of_the_pixels_nearest_to_them(pixels):
    value, colors = describe(pixels, "gla"), pixels.reshape(-1, 3)
    nearest = oracles.gaps(colors, value.colors).argmin(axis=1)
    means = [oracles.luv(colors[nearest == i]).mean(axis=0) for i in range(len(value.colors))]
    drift = np.linalg.norm(oracles.luv(value.colors) - means, axis=1)
    assert drift @ value.shares < 2.5
    assert sum(value.shares) == pytest.approx(1, abs=1e-3)
    assert value.shares == sorted(value.shares, reverse=True)


def test_perceptual_weights_let_smooth_areas_pull_harder():
    picture = flat(100, 64, 64)
    picture[:, 32:] = 125
    picture[::2, 32:] = 255  # Lines that make the second grey a textured area.
    plain, weighted = (describe(picture, "gla", weights=on) for on in (False, True))
    assert plain.colors[0][0] == pytest.approx(108, abs=1)
    assert weighted.colors[0][0] == pytest.approx(102, abs=1)
    assert weighted.shares == plain.shares


@both
@pytest.mark.parametrize("bits", range(1, 13))
def test_indices_have_one_to_twelve_bits(name, bits):
    value = describe(bands((255, 30), ((153, 51, 102), 20), (0, 10)), name, bits=bits)
    fields, colors = value.to_dict(), np.array([(255,) * 3, (153, 51, 102), (0,) * 3])
    indices = np.array([each["Index"] for each in fields["Value"]])
    assert fields["NumOfBins"] == [2**bits] * 3
    assert indices.max() < 2**bits
    assert np.abs(indices - colors * 2**bits // 256).max() <= (2**bits >> 9 if name == "gla" else 0)
    assert np.abs(value.colors - colors).max() <= max(1, 128 >> bits)


@given(pictures(1, 40), names)
def test_variance_bits_mark_wide_scatter(pixels, name):
    value, colors = describe(pixels, name, variance=True), pixels.reshape(-1, 3)
    if name == "frcfe":
        owners = PALETTE[oracles.nearest_fixed(pixels)]
    else:
        owners = np.array(value.colors)[oracles.gaps(colors, value.colors).argmin(axis=1)]
    for color, each in zip(value.colors, value.to_dict()["Value"], strict=True):
        deviations = oracles.luv(colors[(owners == color).all(axis=1)]) - oracles.luv(color)
        assert each["ColorVariance"] == (np.square(deviations).mean(axis=0) > 50).tolist()


@given(pictures(1, 30), names)
def test_coherency_is_the_share_of_neighbours_near_the_same_color(pixels, name):
    value = describe(pixels, name, coherency=True)
    assert value.to_dict()["SpatialCoherency"] == oracles.coherency(pixels, value.colors)


@both
def test_coherency_tells_areas_from_speckle_and_is_zero_unless_asked_for(name):
    areas = bands((RED, 100), (BLUE, 100), rows=200)
    speckle = np.random.default_rng(0).permuted(areas[..., 0], axis=1)
    speckle = np.uint8([BLUE, RED])[speckle // 255]
    found = [describe(p, name, coherency=True).to_dict() for p in (areas, speckle)]
    assert [fields["SpatialCoherency"] for fields in found] == [31, 1]
    assert describe(areas, name).to_dict()["SpatialCoherency"] == 0


@both
@pytest.mark.parametrize("strip_pixels", [1, 150, 400])
def test_working_in_strips_changes_nothing(name, strip_pixels, monkeypatch):
    pixels = patchwork(3, 41, 50, patch=20, noise=3)
    whole = describe(pixels, name, variance=True, coherency=True)
    monkeypatch.setattr(dominant, "_STRIP_PIXELS", strip_pixels)
    assert describe(pixels, name, variance=True, coherency=True) == whole


@given(pictures(), pictures(), names, st.floats(10, 20), st.floats(1, 1.5))
@settings(max_examples=60)
def test_quadratic_distance(a, b, name, td, alpha):
    first, second = describe(a // 3, name), describe(b // 3, name)  # Dark, so that colours meet.
    full = max(0, oracles.quadratic(first, second, td, alpha))
    printed = oracles.quadratic(first, second, td, alpha, printed=True)
    assert distance(first, second, td=td, alpha=alpha) ** 2 == pytest.approx(full, abs=1e-5)
    assert distance(first, second, td=td, alpha=alpha, form="printed") == pytest.approx(
        printed, abs=1e-5
    )


def test_the_printed_equation_puts_a_picture_at_a_negative_distance_from_itself():
    value = describe(bands((PALETTE[5], 10), (PALETTE[6], 10)), "frcfe")
    assert distance(value, value, form="printed") < -0.5
    assert distance(value, value) == 0


def test_the_full_form_is_euclidean_on_the_fixed_palette():
    gaps = oracles.gaps(PALETTE, PALETTE)
    assert np.linalg.eigvalsh(np.where(gaps <= 20, 1 - gaps / 24, 0)).min() > 0


def test_coherency_is_matched_only_where_both_sides_state_it():
    def value(color, coherency):
        fields = {"SpatialCoherency": coherency, "Value": [{"Percentage": 31, "Index": color}]}
        return from_fields("gla:coherency=on", fields)

    plain = distance(value(RED, 1), value(BLUE, 1))
    for other, factor in ((1, 0.7), (31, 0.7 + 0.3 * 30 / 31), (0, 1)):
        matched = distance(value(RED, 1), value(BLUE, other), match_coherency=True)
        assert matched == pytest.approx(plain * factor)


@pytest.mark.parametrize(
    ("options", "needed"),
    [({"form": "variance"}, "gla:variance=on"), ({"match_coherency": True}, "gla:coherency=on")],
)
def test_matching_names_the_option_that_it_needs(options, needed):
    value = describe(flat(RED), "gla")
    with pytest.raises(MissingDescriptorError, match=needed):
        distance(value, value, **options)


@both
def test_reduce_paints_a_picture_in_its_colors(name):
    picture = bands((RED, 30), (BLUE, 20))
    noisy = picture ^ np.random.default_rng(0).integers(0, 2, picture.shape, np.uint8)
    assert np.abs(describe(noisy, name).reduce(noisy) - picture.astype(int)).max() <= 2
