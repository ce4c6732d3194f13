"""Colour layout, edges, histograms and texture against plain statements of their formulas."""

import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lookalike import describe, distance
from lookalike.descriptors._hue import hmmd_bins, hsv_bins
from lookalike.descriptors.standard.cld import COEFFICIENT_COUNTS
from tests.descriptors import oracles
from tests.descriptors.pictures import bands, every_color, flat, patchwork, pictures

counts = st.sampled_from(COEFFICIENT_COUNTS)
LEADING_WEIGHTS = {
    "reference": [(2, 2, 2), (2, 1, 1), (4, 2, 2)],
    "older": [(3, 3, 3), (2, 2, 2), (4, 2, 2)],
}


def codes(value):
    return np.hstack([*value.to_dict().values()])


@given(pictures())
@example(bands(((0, 0, 255), 8), ((255, 255, 0), 8)))
@example(bands(((255, 0, 0), 8), ((0, 255, 255), 8)))
@example(bands((255, 8), (0, 8)))
@settings(max_examples=15)
def test_color_layout_of_every_length(pixels):
    y, cb, cr = oracles.cld(pixels)
    for luma, chroma in itertools.product(COEFFICIENT_COUNTS, repeat=2):
        assert describe(pixels, "cld", y_coefficients=luma, c_coefficients=chroma).to_dict() == {
            "YDCCoeff": y[0],
            "CbDCCoeff": cb[0],
            "CrDCCoeff": cr[0],
            f"YACCoeff{luma - 1}": y[1:luma],
            f"CbACCoeff{chroma - 1}": cb[1:chroma],
            f"CrACCoeff{chroma - 1}": cr[1:chroma],
        }


def test_color_layout_has_six_and_three_coefficients_by_default():
    assert list(describe(flat(0), "cld").to_dict())[3:] == ["YACCoeff5", "CbACCoeff2", "CrACCoeff2"]


@given(pictures())
def test_the_match_ratio_is_the_mean_level_of_the_grid_over_1000(pixels):
    value = describe(pixels, "cld")
    expected = oracles.grid_means(pixels.mean(axis=2)).mean() / 1000
    assert value.descriptor.extras(value.records[0]) == {"MatchRatio": pytest.approx(expected)}


@given(pictures(), pictures(), st.tuples(counts, counts, counts, counts), st.booleans())
def test_layouts_are_compared_on_the_coefficients_that_both_have(a, b, sizes, is_older):
    weights = "older" if is_older else "reference"
    first = describe(a, "cld", y_coefficients=sizes[0], c_coefficients=sizes[1])
    second = describe(b, "cld", y_coefficients=sizes[2], c_coefficients=sizes[3])
    shared = min(sizes[0::2]), min(sizes[1::2]), min(sizes[1::2])
    expected = oracles.cld_distance(a, b, shared, LEADING_WEIGHTS[weights])
    assert distance(first, second, weights=weights) == pytest.approx(expected)


@given(pictures(70, 260), st.sampled_from([300, 1100, 5000]), st.sampled_from([0, 11, 40.5]))
def test_edge_histogram(pixels, blocks, threshold):
    value = describe(pixels, "ehd", blocks=blocks, edge_threshold=threshold)
    assert value.to_dict() == {"BinCounts": oracles.edge_histogram(pixels, blocks, threshold)}


@pytest.mark.parametrize(
    ("kind", "block"),
    list(
        enumerate(
            [[[0, 99]] * 2, [[0, 0], [99, 99]], [[0, 50], [50, 100]], [[50, 0], [100, 50]],
             [[0, 99], [99, 0]]]
        )
    ),
)  # fmt: skip
def test_each_kind_of_edge_fills_its_own_bin(kind, block):
    counts = describe(np.tile(np.uint8(block), (40, 40)), "ehd").to_dict()["BinCounts"]
    assert counts == [7 * (place == kind) for place in range(5)] * 16


def test_a_small_picture_is_enlarged_with_its_last_pixel_repeated():
    small = patchwork(1, 35, 50, patch=3)
    grey = small.sum(axis=2) // 3
    for _ in range(2):
        places = np.arange(2 * grey.shape[1]) / 2
        grey = np.array([np.interp(places, np.arange(len(row)), row) for row in grey]).T
    assert describe(small, "ehd") == describe((grey + 0.5).astype(np.uint8), "ehd")


def test_edges_are_counted_all_along_a_strip():
    strip = np.random.default_rng(0).integers(0, 256, (70, 30_000, 3), np.uint8)
    counts = describe(strip, "ehd", edge_threshold=0).to_dict()["BinCounts"]
    assert np.reshape(counts, (16, 5)).any(axis=1).all()


@given(pictures(), pictures())
def test_edge_matching(a, b):
    first, second = describe(a, "ehd"), describe(b, "ehd")
    for matching, expected in oracles.edge_distances(codes(first), codes(second)).items():
        assert distance(first, second, matching=matching) == pytest.approx(expected)


def test_every_color_falls_in_its_hsv_and_hmmd_bins():
    for picture in every_color():
        assert np.array_equal(hsv_bins(picture.ravel()), oracles.hsv_bins(picture).ravel())
        assert np.array_equal(hmmd_bins(picture.ravel()), oracles.hmmd_bins(picture).ravel())


@given(pictures())
@settings(max_examples=15)
def test_scalable_color_with_every_option(pixels):
    for count, planes in itertools.product((16, 32, 64, 128, 256), (0, 1, 2, 3, 4, 6, 8)):
        assert describe(pixels, "scd", coefficients=count, discarded_planes=planes).to_dict() == {
            "numOfCoeff": count,
            "numOfBitplanesDiscarded": planes,
            "Coeff": oracles.scalable_color(pixels, count, planes),
        }


@given(pictures(1, 130), st.sampled_from([32, 64, 128, 256]))
@example(patchwork(0, 256, 511, patch=30), 256)
@example(patchwork(0, 256, 512, patch=30), 256)
@example(patchwork(0, 727, 731, patch=30), 128)
def test_color_structure(pixels, bins):
    assert describe(pixels, "csd", bins=bins).to_dict() == {
        "colorQuant": {32: 1, 64: 2, 128: 3, 256: 4}[bins],
        "Values": oracles.color_structure(pixels, bins),
    }


@given(pictures(), pictures())
def test_histograms_are_compared_by_l1(a, b):
    first, second = describe(a, "scd"), describe(b, "scd", coefficients=64)
    assert distance(first, second) == np.abs(codes(first)[2:66] - codes(second)[2:]).sum()
    first, second = describe(a, "csd"), describe(b, "csd")
    assert distance(first, second) == pytest.approx(
        np.abs(codes(first) - codes(second)).sum() / 255
    )


@given(pictures(128, 160))
@settings(max_examples=12)
def test_texture_of_the_corner(pixels):
    expected = oracles.texture(pixels[:128, :128].sum(axis=2) // 3)
    assert np.abs(codes(describe(pixels, "htd", region="corner")) - expected).max() <= 1


@given(pictures(1, 400))
@settings(max_examples=20)
def test_texture_of_the_whole_picture_scaled_by_area(pixels):
    expected = oracles.texture(np.floor(oracles.scaled_by_area(pixels) + 0.001))
    assert np.abs(codes(describe(pixels, "htd")) - expected).max() <= 1


@given(pictures(), pictures(), st.booleans())
@settings(max_examples=20)
def test_texture_matching_reads_deviations_only_if_both_have_them(a, b, deviations):
    first, second = describe(a, "htd"), describe(b, "htd", deviations=deviations)
    own, other = codes(first)[: 32 + 30 * deviations], codes(second)
    assert distance(first, second) == pytest.approx(oracles.texture_distance(own, other))
    assert distance(first, second, rotation_invariant=True) <= distance(first, second)


def test_a_quarter_turn_matters_little_to_rotation_invariant_matching():
    stripes = (
        patchwork(0, 128, 128, patch=2)[:1].repeat(128, 0) // 2 + patchwork(1, 128, 128, 1) // 4
    )
    upright, turned = describe(stripes, "htd"), describe(np.rot90(stripes), "htd")
    assert distance(upright, turned, rotation_invariant=True) < distance(upright, turned) / 3
