"""The second paper's methods, against its formulas stated in NumPy."""

import numpy as np
import pytest

import lookalike
from lookalike.descriptors.standard.ehd import _LEVELS


def match_ratio(pixels):
    return pixels.reshape(8, 20, 8, 30, 3).mean(axis=(1, 3)).mean() / 1000


def match_weight(pixels):
    codes = np.reshape(lookalike.describe(pixels, "ehd").to_dict()["BinCounts"], (16, 5))
    return np.mean([_LEVELS[kind][codes[:, kind]].sum() / 1e6 for kind in range(5)]) / 1000


@pytest.mark.parametrize(
    ("method", "color", "edge", "distance"),
    [
        ("threshold", 0.025, 0.0004, "cld+ehd"),
        ("threshold-cld", 0.025, np.inf, "cld"),
        ("threshold-ehd", np.inf, 0.0004, "ehd"),
        ("threshold:color_tolerance=0.05:edge_tolerance=0.0002", 0.05, 0.0002, "cld+ehd"),
    ],
)
def test_the_band_is_accepted_and_ranked_by_distance(
    scene_index, scenes, method, color, edge, distance
):
    ratio, weight = match_ratio(scenes["sea-0"]), match_weight(scenes["sea-0"])
    expected = [
        (hit.path, hit.distance)
        for hit in scene_index.search("sea-0", None, distance)
        if abs(match_ratio(scenes[hit.path]) - ratio) <= color
        and abs(match_weight(scenes[hit.path]) - weight) <= edge
    ]
    hits = scene_index.search("sea-0", None, method)
    assert 0 < len(expected) < 59
    assert [(hit.path, hit.distance) for hit in hits] == expected
    counts = scene_index.search("sea-0", 1, method).counts
    assert (counts.accepted, counts.rejected) == (len(expected), 59 - len(expected))
    assert counts.color_threshold == (pytest.approx(ratio) if color < np.inf else None)
    assert counts.edge_threshold == (pytest.approx(weight) if edge < np.inf else None)


def test_a_layout_without_a_match_ratio_is_left_out_and_not_rejected(index, scenes, tmp_path):
    layout = lookalike.describe(scenes["sea-1"], "cld")
    bare = layout.descriptor.wrap(layout.descriptor.from_fields(layout.to_dict()))
    (tmp_path / "bare.xml").write_text(lookalike.to_xml([bare]))
    lookalike.import_descriptions(index, tmp_path / "bare.xml")
    index.add_images([("sea", scenes["sea-1"])], descriptors="cld")
    hits = index.search(scenes["sea-1"], method="threshold-cld")
    assert (hits.counts.accepted, hits.counts.rejected, hits.left_out) == (1, 0, 1)
