"""`evaluate`, against `Index.search` and trec_eval."""

import os
import shutil
from urllib.parse import unquote

import numpy as np
import pytest
import pytrec_eval

import lookalike
from tests.support import default_methods, save_scene


def read_run(path):
    """Each query's ranked names."""
    rankings = {}
    for line in path.read_text().splitlines():
        query, _, name, *_ = (unquote(word) for word in line.split())
        rankings.setdefault(query, []).append(name)
    return rankings


@pytest.fixture
def with_copies(photos):
    shutil.copy(photos / "city/0.jpg", photos / "city/10 same bytes.jpg")
    shutil.copy(photos / "city/0.jpg", photos / "city/9.jpg")
    shutil.copy(photos / "city/0.jpg", photos / "desert/misfiled.jpg")
    (photos / "forest/link.jpg").symlink_to(photos / "forest/1.jpg")
    return photos


def test_rankings_are_those_of_search(with_copies, index, tmp_path):
    methods = [*default_methods(), "frcfe:form=printed", "cld+ehd:weight=2"]
    lookalike.evaluate(with_copies, "folders", methods, trec=tmp_path / "trec", workers=2)
    index.add(with_copies)
    runs = {unquote(path.stem): read_run(path) for path in (tmp_path / "trec").glob("*.run")}
    assert sorted(runs) == sorted(methods)
    for method, rankings in runs.items():
        for entry in index.entries():
            hits = index.search(entry.path, None, method)
            expected = [os.path.relpath(hit.path, with_copies) for hit in hits]
            assert rankings.get(os.path.relpath(entry.path, with_copies), []) == expected, method


@pytest.mark.parametrize("method", ["ehd", "threshold-cld:color_tolerance=0.04"])
def test_trec_eval_makes_the_same_of_our_files(with_copies, tmp_path, method):
    ours = lookalike.evaluate(with_copies, "folders", method, k=3, trec=tmp_path / "trec")
    qrels, [run] = tmp_path / "trec/lookalike.qrels", (tmp_path / "trec").glob("*.run")
    judge = pytrec_eval.RelevanceEvaluator(
        pytrec_eval.parse_qrel(qrels.read_text().splitlines()),
        {"map", "P.3,20", "recall.3", "num_rel", "set_P", "set_recall"},
    )
    theirs = judge.evaluate(pytrec_eval.parse_run(run.read_text().splitlines()))
    names = {"average_precision": "map", "precision_at_20": "P_20", "ng": "num_rel"}
    names |= {"precision": "P_3", "recall": "recall_3"}
    if method != "ehd":
        names |= {"precision": "set_P", "recall": "set_recall"}
    rows = {row["query"]: row for row in ours.rows("query")}
    assert len(theirs) == len(rows) == 20
    for query, expected in theirs.items():
        row = rows[unquote(query)]
        assert [row[name] for name in names] == pytest.approx([expected[n] for n in names.values()])

    [again] = lookalike.evaluate(with_copies, qrels, method, k=3).rows()
    assert again["anmrr"] == ours.mean(method, "anmrr").value


def test_the_share_rejected_is_that_of_search(photos, index):
    evaluation = lookalike.evaluate(photos, "folders", ["threshold-cld", "cld"])
    index.add(photos, descriptors="cld")
    counts = [index.search(each, None, "threshold-cld").counts for each in index.entries()]
    threshold, plain = evaluation.rows()
    assert 0 < threshold["rejected"] < 1
    assert threshold["rejected"] == pytest.approx(np.mean([each.rejected / 15 for each in counts]))
    assert (threshold["result_set"], plain["result_set"]) == ("accepted", "first 20")
    assert {"rejected", "time_saved"} <= threshold.keys() - plain.keys()


def test_differences_are_paired(photos):
    evaluation = lookalike.evaluate(photos, "folders", ["ehd", "ehd:weight=2", "cld"])
    alone = evaluation.mean("ehd", "map")
    assert alone.low < alone.value < alone.high
    assert evaluation.difference("ehd", "ehd:weight=2", "map") == (0, 0, 0)
    gap = evaluation.difference("cld", "ehd", "map")
    assert gap.value == pytest.approx(evaluation.mean("cld", "map").value - alone.value)
    assert evaluation.difference("ehd", "cld", "map") == (-gap.value, -gap.high, -gap.low)
    with pytest.raises(lookalike.UsageError, match="unknown measure 'mAP'"):
        evaluation.mean("ehd", "mAP")


def test_classes_can_count_equally(with_copies):
    evaluation = lookalike.evaluate(with_copies, "folders", ["ehd", "cld"])
    ehd, cld = np.reshape([row["map"] for row in evaluation.rows("class")], (2, 4))
    gap = evaluation.difference("ehd", "cld", "map", equal_classes=True)
    assert gap.value == pytest.approx(ehd.mean() - cld.mean())


def test_distractors_are_ranked_but_never_asked(photos):
    shutil.copy(photos / "city/0.jpg", photos / "copy.jpg")
    evaluation = lookalike.evaluate(photos, {"city/0": "a", "city/1": "a"}, "cld")
    first, _ = evaluation.rows("query")
    assert (first["query"], first["ng"], first["k"]) == ("city/0.jpg", 1, 2)
    assert first["precision_at_1"] == 0


def test_only_an_index_of_its_own_is_made(photos, private_home):
    before = sorted(photos.rglob("*"))
    lookalike.evaluate(photos, "folders", ["cld", "csd:bins=64"])
    assert [path.name for path in private_home.iterdir()] == ["cache"]
    assert sorted(photos.rglob("*")) == before
    [folder] = (private_home / "cache/lookalike/evaluation").iterdir()
    with lookalike.Index(folder) as own:
        assert sorted(own.info().descriptors) == ["cld", "csd:bins=64"]


def test_each_working_size_has_its_own_values(photos):
    usual, small, large = (
        lookalike.evaluate(photos, "folders", "ehd", working_size=size).rows("query")
        for size in (None, 64, 5000)
    )
    assert small != usual == large


def test_an_earlier_run_leaves_no_trace_in_the_figures(photos, tmp_path):
    elsewhere = shutil.move(photos / "city", tmp_path / "city")
    (photos / "city").symlink_to(elsewhere)
    assert len(lookalike.evaluate(photos, "folders", "ehd").pictures) == 16
    shutil.rmtree(elsewhere)
    (photos / "forest/0.jpg").unlink()
    save_scene(photos / "desert/0.jpg", "desert", 9)

    again = lookalike.evaluate(photos, "folders", ["cld", "ehd"], workers=1)
    copy = shutil.copytree(photos, tmp_path / "copy", symlinks=True)
    assert again.to_list() == lookalike.evaluate(copy, "folders", ["cld", "ehd"]).to_list()

    shutil.rmtree(photos)
    photos.mkdir()
    with pytest.raises(lookalike.UsageError, match="no readable picture"):
        lookalike.evaluate(photos, "folders", "ehd")


def test_a_folder_that_changes_meanwhile_stops_the_run(photos):
    def meddle(progress):
        if progress.stage == "Ranking by cld":
            (photos / "city/0.jpg").unlink()
            lookalike.evaluate(photos, "folders", "cld")

    with pytest.raises(lookalike.StoreError, match="changed during"):
        lookalike.evaluate(photos, "folders", ["cld", "ehd"], progress=meddle)


def test_a_listed_picture_that_cannot_be_read_is_named(photos):
    (photos / "bad.jpg").write_bytes(b"\xff\xd8\xff broken")
    with pytest.raises(lookalike.FormatError, match=r"'bad.jpg' cannot be read"):
        lookalike.evaluate(photos, {"bad.jpg": 1, "city/0.jpg": 1}, "cld")


@pytest.mark.parametrize(
    "arguments",
    [{"methods": "sift"}, {"methods": []}, {"k": 0}, {"truth": "none.csv"}, {"folder": "none"}],
)
def test_a_mistake_is_refused_before_indexing(photos, private_home, arguments):
    with pytest.raises(lookalike.UsageError):
        lookalike.evaluate(**{"folder": photos, "truth": "folders"} | arguments)
    assert not list(private_home.iterdir())
