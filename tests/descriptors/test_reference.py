"""Values and distances against those of the MPEG-7 reference software (XM)."""

import numpy as np
import pytest

import lookalike
from tests.descriptors import oracles
from tests.descriptors.pictures import from_fields

KEYS = {
    "cld": "cld:y_coefficients=64:c_coefficients=64",
    "ehd": "ehd",
    "scd": "scd",
    "csd256": "csd",
    "csd64": "csd:bins=64",
    "htd": "htd:region=corner",
    "dcd": "gla:bits=5:variance=on:coherency=on",
    "dcd-rgb256": "gla:variance=on:coherency=on",
}
IDENTICAL = ["cld", "ehd", "scd", "csd256", "csd64"]
DOMINANT_VARIANTS = {
    "basic": {"form": "xm"},
    "coherency": {"form": "xm", "match_coherency": True},
    "variance": {"form": "variance"},
}
VARIANTS = {
    ("cld", "64-64"): {},
    ("cld", "6-3"): {},
    ("cld", "64-64-older-weights"): {"weights": "older"},
    ("ehd", "local-global-semiglobal"): {},
    ("scd", "l1"): {},
    ("csd256", "l1"): {},
    ("csd64", "l1"): {},
    ("htd", "basic"): {},
    ("htd", "rotation-invariant"): {"rotation_invariant": True},
} | {
    (name, variant): options
    for name in ("dcd", "dcd-rgb256")
    for variant, options in DOMINANT_VARIANTS.items()
}


def texture_gaps(value, fields):
    return np.abs(np.hstack([*value.to_dict().values()]) - np.hstack([*fields.values()]))


def palette_gap(first, second):
    """The mean L*u*v* distance from a colour to the other side's nearest, by share, both ways."""
    gaps = oracles.gaps(first.colors, second.colors)
    there = np.average(gaps.min(axis=1), weights=first.shares)
    return (there + np.average(gaps.min(axis=0), weights=second.shares)) / 2


@pytest.mark.parametrize("name", IDENTICAL)
def test_wang_is_identical(name, described, xm):
    ours = described(KEYS[name])
    assert len(xm(name)) == 1000
    assert [image for image, fields in xm(name).items() if ours[image].to_dict() != fields] == []


def test_wang_textures_are_within_one_code(described, xm):
    gaps = np.array([texture_gaps(v, xm("htd")[n]) for n, v in described(KEYS["htd"]).items()])
    assert gaps.max() <= 1
    assert np.mean(gaps == 0) > 0.999


def test_other_sizes(wang, xm_lines):
    assert len(xm_lines("sizes")) == 24
    for line in xm_lines("sizes"):
        tile = wang[line["image"]]
        rows, columns = np.arange(line["height"]), np.arange(line["width"])
        pixels = tile.take(rows, 0, mode="wrap").take(columns, 1, mode="wrap")
        for name in ("cld", "ehd", "scd", "csd256"):
            assert lookalike.describe(pixels, KEYS[name]).to_dict() == line[name], pixels.shape
        if "htd" in line:
            assert texture_gaps(lookalike.describe(pixels, KEYS["htd"]), line["htd"]).max() <= 1
        theirs = from_fields(KEYS["dcd"], line["dcd"])
        assert palette_gap(lookalike.describe(pixels, "gla"), theirs) < 255**0.5


def test_every_variant_of_distance_is_tested(xm_lines):
    assert {(line["descriptor"], line["variant"]) for line in xm_lines("distances")} == {*VARIANTS}


@pytest.mark.parametrize(("name", "variant"), VARIANTS)
def test_distances(name, variant, wang, xm, xm_lines):
    def value(image):
        if variant == "6-3":
            return lookalike.describe(wang[image], "cld")
        return from_fields(KEYS[name], xm(name)[image])

    lines = [x for x in xm_lines("distances") if (x["descriptor"], x["variant"]) == (name, variant)]
    options = VARIANTS[name, variant]
    ours = [lookalike.distance(value(x["a"]), value(x["b"]), **options) for x in lines]
    assert ours == pytest.approx([line["distance"] for line in lines], rel=2e-5, abs=1e-12)


def test_lloyd_palettes_are_close(described, xm):
    ours = list(described("gla").values())
    theirs = [from_fields(KEYS["dcd"], xm("dcd")[name]) for name in described("gla")]
    same = [palette_gap(a, b) for a, b in zip(ours, theirs, strict=True)]
    unrelated = [palette_gap(a, b) for a, b in zip(ours, np.roll(theirs, 137), strict=True)]
    assert np.mean(same) < 5
    assert np.percentile(same, 95) < 9
    assert np.mean(unrelated) > 3 * np.mean(same)


def test_lloyd_coherency_and_variances_are_close(wang, xm):
    coherencies, bits = [], []
    for name in list(wang)[::20]:
        ours = lookalike.describe(wang[name], KEYS["dcd-rgb256"])
        theirs = from_fields(KEYS["dcd-rgb256"], xm("dcd-rgb256")[name])
        a, b = ours.to_dict(), theirs.to_dict()
        coherencies.append(abs(a["SpatialCoherency"] - b["SpatialCoherency"]))
        for value, gaps in zip(a["Value"], oracles.gaps(ours.colors, theirs.colors), strict=True):
            if gaps.min() < 3:
                bits += list(
                    np.equal(value["ColorVariance"], b["Value"][gaps.argmin()]["ColorVariance"])
                )
    assert np.mean(coherencies) < 1.5
    assert np.mean(bits) > 0.85
