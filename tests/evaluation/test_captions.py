"""Captions as ground truth, and `meaning` in evaluations."""

import csv
import json

import numpy as np
import pytest
import pytrec_eval

import lookalike

ROWS = [
    ("city/0.jpg", "a red bus, on the beach"),
    ("city/0.jpg", "children"),
    ("forest/1.jpg", "a garden"),
    ("forest/2.jpg", "a garden"),
    ("desert/3.jpg", '"夜の街" 100%'),
    ("sunset/0.jpg", ""),
]


@pytest.fixture
def captions(tmp_path):
    with open(tmp_path / "captions.csv", "w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([["My set"], [], ["Image", "Caption"], *ROWS])
    return tmp_path / "captions.csv"


def test_recall_is_that_of_a_search_by_words(photos, captions, tiny_model, index, tmp_path):
    results = lookalike.evaluate(photos, captions, model=tiny_model, trec=tmp_path / "trec")
    index.add(photos, descriptors="meaning", model=tiny_model)
    firsts = {}
    for name, text in ROWS[:-1]:
        rank = [hit.path for hit in index.search_text(text, None)].index(str(photos / name)) + 1
        firsts[text] = min(rank, firsts.get(text, rank))
    assert {row["query"] for row in results.rows("query")} == firsts.keys()
    with (
        open(tmp_path / "trec/lookalike.qrels") as qrels,
        open(tmp_path / "trec/meaning.run") as run,
    ):
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {"success", "map"})
        theirs = list(judge.evaluate(pytrec_eval.parse_run(run)).values())
    for cut in (1, 5, 10):
        ours = results.mean("meaning", f"recall_at_{cut}").value
        assert ours == np.mean([rank <= cut for rank in firsts.values()])
        assert ours == np.mean([each[f"success_{cut}"] for each in theirs])
    assert results.mean("meaning", "map").value == pytest.approx(
        np.mean([e["map"] for e in theirs])
    )


def test_the_command_reports_recall(run, photos, captions, tiny_model, tmp_path):
    asked = ["evaluate", photos, "--truth", captions, "--model", tiny_model]
    assert "Recall@10" in run(*asked, "--report", tmp_path / "report.html").stdout
    assert "a garden" in (tmp_path / "report.html").read_text()
    assert json.loads(run(*asked, "--json").stdout)[0].keys() >= {"recall_at_1", "recall_at_5"}
    assert "name no method but meaning" in run(*asked, "-m", "cld").stderr


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("nothing.jpg,a bus", "line 2: 'nothing.jpg' matches no picture"),
        ("city/0.jpg,", "no row has a caption"),
        ("city/0.jpg,a bus, red", "line 2: 3 cells"),
    ],
)
def test_a_wrong_table_is_refused_before_any_model_is_needed(photos, tmp_path, rows, message):
    (tmp_path / "c.csv").write_text(f"image,caption\n{rows}\n")
    with pytest.raises(lookalike.FormatError, match=message):
        lookalike.evaluate(photos, tmp_path / "c.csv")


def test_combined_uses_meaning_only_where_it_is_asked_to(photos, tiny_model, index):
    def leaders(method="combined", **options):
        scores = lookalike.evaluate(photos, "folders", method, **options).scores[method]
        return [each.tolist() for each in scores.leaders]

    plain, with_meaning = leaders(), leaders(model=tiny_model)
    assert plain != with_meaning
    assert leaders() == leaders("combined:meaning=0", model=tiny_model) == plain
    index.add(photos, descriptors="default,meaning", model=tiny_model)
    paths = [entry.path for entry in sorted(index, key=lambda entry: entry.path)]
    assert with_meaning == [[paths.index(hit.path) for hit in index.search(p, 8)] for p in paths]
