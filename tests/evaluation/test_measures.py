"""The measures, against trec_eval, the first paper's Table 3 and sums done by hand."""

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from lookalike.evaluation.bootstrap import estimate_means
from lookalike.evaluation.measures import (
    USUAL_CUTS,
    interpolated_precisions,
    measure_query,
    relevance_rank,
)

TABLE_3_NG = [32, 29, 25, 20, 8, 10, 29, 100, 100, 19, 20, 17, 11, 11, 36, 26, 82, 47, 54, 26]
TABLE_3_K = "128 116 100 80 32 40 116 200 200 76 80 68 44 44 144 104 200 188 200 104"

rankings = st.lists(st.booleans(), min_size=1, max_size=150).filter(any)


def measured(ranks, ng, gtm=None, k=20, returned=20):
    return measure_query(np.array(ranks, np.intp), ng, gtm or ng, k, returned)


def test_k_is_that_of_the_first_papers_table():
    assert [relevance_rank(ng, max(TABLE_3_NG)) for ng in TABLE_3_NG] == [
        int(k) for k in TABLE_3_K.split()
    ]


def test_both_forms_of_nmrr_by_hand():
    # NG 4 and GTM 10 make K 16, so rank 17 is a miss: it counts as 20, or as 17.
    measures = measured([1, 5, 16, 17], ng=4, gtm=10)
    assert measures["anmrr"] == pytest.approx(((1 + 5 + 16 + 20) / 4 - 2.5) / (20 - 2.5))
    assert measures["anmrr_k_plus_1"] == pytest.approx(
        ((1 + 5 + 16 + 17) / 4 - 0.5 - 4 / 2) / (16 + 0.5 - 0.5 * 4)
    )


@pytest.mark.parametrize("form", ["anmrr", "anmrr_k_plus_1"])
@pytest.mark.parametrize("ng", [1, 2, 99])
def test_nmrr_runs_from_zero_to_one(form, ng):
    assert measured(range(1, ng + 1), ng)[form] == 0
    assert measured(range(1000, 1000 + ng), ng)[form] == 1
    assert measured([], ng)[form] == 1


def test_an_empty_result_set_scores_zero():
    measures = measured([], ng=3, returned=0)
    assert [measures[name] for name in ("precision", "recall", "f_measure", "map")] == [0] * 4


@given(rankings, st.integers(0, 3))
def test_measures_are_those_of_trec_eval(is_relevant, never_found):
    ranks = np.flatnonzero(is_relevant) + 1
    ng = len(ranks) + never_found
    qrels = {f"d{rank}": 1 for rank in [*ranks, *range(1000, 1000 + never_found)]}
    run = {f"d{rank}": float(-rank) for rank in range(1, len(is_relevant) + 1)}
    wanted = {"map", "set_P", "set_recall", "set_F", "P.1,5,7,10,20,100"}
    theirs = pytrec_eval.RelevanceEvaluator({"q": qrels}, wanted).evaluate({"q": run})["q"]

    ours = measured(ranks, ng, k=7, returned=len(is_relevant))
    names = {"map": "map", "precision": "set_P", "recall": "set_recall", "f_measure": "set_F"}
    names |= {f"precision_at_{cut}": f"P_{cut}" for cut in (*USUAL_CUTS, 7)}
    assert {name: ours[name] for name in names} == pytest.approx(
        {name: theirs[their_name] for name, their_name in names.items()}
    )


@given(rankings, st.integers(0, 3))
def test_the_curve_is_the_best_precision_from_each_recall_on(is_relevant, never_found):
    found = np.cumsum(is_relevant)
    ng = found[-1] + never_found
    precision = found / np.arange(1, len(found) + 1)
    expected = [precision[10 * found >= tenths * ng].max(initial=0) for tenths in range(11)]
    assert interpolated_precisions(np.flatnonzero(is_relevant) + 1, ng) == pytest.approx(expected)


def test_an_interval_is_that_of_normal_theory():
    values = np.random.default_rng(1).normal(3, 2, (900, 1))
    [estimate] = estimate_means(values)
    mean, half = values.mean(), 1.96 * values.std() / 30
    assert estimate == pytest.approx((mean, mean - half, mean + half), abs=half / 10)
    assert estimate_means(values) == [estimate]


def test_weights_move_the_mean_and_its_interval():
    values = np.repeat([[0.0], [1.0]], [300, 100], axis=0)
    [estimate] = estimate_means(values, np.repeat([1 / 300, 1 / 100], [300, 100]))
    assert estimate.value == pytest.approx(0.5)
    assert 0.4 < estimate.low < 0.5 < estimate.high < 0.6
