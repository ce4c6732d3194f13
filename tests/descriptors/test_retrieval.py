"""How the descriptors rank Wang, and the scales that mixes rely on."""

import numpy as np
import pytest

from lookalike.common.arrays import frozen
from lookalike.search.methods import parse_method

LABELS = np.arange(1000) // 100


def distances(described, method, step=1):
    """From every `step`th picture to all."""
    (term,) = parse_method(method).terms
    records = np.concatenate([value.records for value in described(term.descriptor.key).values()])
    vectors, rows = frozen(term.metric.vectors(term.descriptor, records)), frozen(np.arange(1000))
    return np.array(
        [term.metric.measure(term.descriptor, q, vectors, rows) for q in vectors[::step]]
    )


def anmrr(matrix):
    """Each query has NG = 99 partners, so K = 198."""
    np.fill_diagonal(matrix, np.inf)
    is_hit = LABELS[matrix.argsort(axis=1, kind="stable")[:, :198]] == LABELS[:, None]
    mean_rank = (is_hit @ np.arange(1, 199) + (99 - is_hit.sum(axis=1)) * 1.25 * 198) / 99
    return np.mean((mean_rank - 50) / (1.25 * 198 - 50))


def test_this_measure_gives_the_published_figure_for_edges(described):
    assert anmrr(distances(described, "ehd")) == pytest.approx(0.507, abs=0.001)


def test_lloyd_ranks_no_worse_than_the_reference_and_weights_do_not_help(described):
    plain, weighted = (anmrr(distances(described, key)) for key in ("gla", "gla:weights=on"))
    assert plain <= 0.527
    assert plain < weighted


def test_lloyd_ranks_no_worse_under_the_reference_distance_either(described):
    assert anmrr(distances(described, "gla:form=xm")) <= 0.527


def test_the_whole_picture_has_a_more_telling_texture_than_its_corner(described):
    whole, corner = (anmrr(distances(described, key)) for key in ("htd", "htd:region=corner"))
    assert whole < corner - 0.05


@pytest.mark.parametrize(
    "method",
    [
        *(f"{name}:form={form}" for name in ("frcfe", "gla") for form in ("full", "printed", "xm")),
        "cld",
        "cld:weights=older",
        "cld:y_coefficients=64:c_coefficients=64",
        *(f"ehd:matching={kind}" for kind in ("all", "local", "semi-global", "global")),
        "scd",
        "scd:coefficients=16:discarded_planes=3",
        "scd:coefficients=64:discarded_planes=8",
        "csd",
        "csd:bins=64",
        "htd",
        "htd:rotation_invariant=on",
        "htd:region=corner",
    ],
)
def test_typical_is_the_median_between_unrelated_pictures(described, method):
    median = np.median(distances(described, method, step=20)[LABELS[::20, None] != LABELS])
    assert parse_method(method).typical == pytest.approx(median, rel=0.25)
