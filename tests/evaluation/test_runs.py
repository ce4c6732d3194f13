"""The user's own TREC runs, against trec_eval."""

import csv
import json
import shutil
from urllib.parse import unquote

import lxml.html
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import lookalike
from lookalike import FormatError, UsageError

NAMES = [f"{scene}/{n}.jpg" for scene in ("city", "desert", "forest", "sunset") for n in range(4)]
HIT = "city/0.jpg Q0 city/1.jpg 1 0.5 mine\n"


@pytest.fixture
def mine(tmp_path):
    def write(content, name="mine.run"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


# Few values make ties, and two of these differ only beyond single precision.
scores = st.sampled_from([-2.5, 0, 1, 1 + 1e-10, 3e4, float("inf")]) | st.floats(-1e3, 1e3)
rankings = st.dictionaries(st.sampled_from(NAMES), scores, min_size=1)


@given(st.dictionaries(st.sampled_from(NAMES), rankings, min_size=1), st.randoms())
def test_trec_eval_makes_the_same_of_any_run(photos, mine, hits, random):
    lines = [f"{q} Q0 {name} 0 {score!r} t\n" for q in hits for name, score in hits[q].items()]
    random.shuffle(lines)
    result = lookalike.evaluate(photos, "folders", mine("".join(lines)), k=3, workers=1)

    qrels = {q: {n: 1 for n in NAMES if n != q and n[:3] == q[:3]} for q in NAMES}
    run = {q: {name: score for name, score in hits[q].items() if name != q} for q in hits}
    judge = pytrec_eval.RelevanceEvaluator(qrels, {"map", "P.1,5", "recall.3"})
    expected = judge.evaluate({query: each for query, each in run.items() if each})
    keys = {"average_precision": "map", "recall": "recall_3"}
    keys |= {"precision_at_1": "P_1", "precision_at_5": "P_5"}
    for row in result.rows("query"):
        theirs = expected.get(row["query"], dict.fromkeys(keys.values(), 0))
        assert [row[key] for key in keys] == pytest.approx([theirs[key] for key in keys.values()])
    assert result.rows()[0]["queries_missing"] == 16 - len(hits)


def test_our_own_runs_come_back_with_the_same_measures(photos, tmp_path):
    shutil.copy(photos / "city/0.jpg", photos / "desert/100% same.jpg")
    (photos / "forest/link.jpg").symlink_to(photos / "forest/1.jpg")
    methods = ["ehd", "cld+ehd:weight=2", "threshold-cld:color_tolerance=0.04"]
    ours = lookalike.evaluate(photos, "folders", methods, k=3, trec=tmp_path / "trec")
    files = {unquote(path.stem): path for path in (tmp_path / "trec").glob("*.run")}
    again = lookalike.evaluate(photos, "folders", [files[name] for name in methods], k=3)
    for first, second in zip(ours.rows(), again.rows(), strict=True):
        assert second["method"] == files[first["method"]].name
        assert all(second[key] == first[key] for key in first.keys() - {"method", "time_saved"})


def test_a_run_stands_beside_the_default_method_in_every_output(run, photos, mine, tmp_path):
    path = mine(HIT + "city/0.jpg Q0 city/0.jpg 0 9 mine\n", r"_$\bad{$ <b>.run")
    table, page, trec = tmp_path / "t.csv", tmp_path / "r.html", tmp_path / "trec"
    command = ("evaluate", photos, "--truth", "folders", "--run", path)
    result = run(*command, "--json", "--csv", table, "--report", page, "--trec", trec)
    ours, theirs = json.loads(result.stdout)
    assert (ours["method"], theirs["method"]) == ("combined", path.name)
    assert theirs["map"] == pytest.approx(1 / 3 / 16)
    assert theirs["minus"]["combined"]["map"]["high"] < 0
    [note] = theirs["notes"]
    assert note.endswith("finding nothing: 15, such as city/1.jpg.")
    assert note in result.stderr
    assert f"{path.name}: {note}" in lxml.html.parse(page).xpath("//p/text()")
    rows = csv.DictReader(table.read_text().splitlines())
    assert [row["queries_missing"] for row in rows] == ["", "15"]
    assert len(list(trec.glob("*.run"))) == 2
    assert run(*command).stdout.count(path.name) == 3


def test_a_named_method_keeps_the_default_out(run, photos, mine):
    def evaluated(*arguments):
        result = run("evaluate", photos, "--truth", "folders", "--json", *arguments)
        return [each["method"] for each in json.loads(result.stdout)]

    first, second = mine(HIT, "a/x.txt"), mine(HIT, "b/x.txt")
    assert evaluated("-m", first) == ["x.txt"]
    assert evaluated("--run", mine(HIT, "cld"), "-m", "cld")[0] == "cld"
    assert len(evaluated("--run", mine(HIT, "cld"), "-m", "cld")) == 2
    assert evaluated("-m", first, "--run", second, "--run", first) == [str(first), str(second)]


def test_their_results_alone_fill_no_other_descriptor(photos, mine, private_home):
    lookalike.evaluate(photos, "folders", [], runs=mine(HIT))
    [folder] = (private_home / "cache/lookalike/evaluation").iterdir()
    with lookalike.Index(folder) as own:
        assert list(own.info().descriptors) == ["cld"]


def test_distances_in_place_of_scores_and_unasked_queries_are_pointed_out(photos, mine):
    path = mine(HIT + "city/0.jpg Q0 city/2.jpg 2 0.7 mine\nforest/0 Q0 city/1 1 1 mine\n")
    [document] = lookalike.evaluate(photos, {"city/0": 1, "city/1": 1}, path).to_list()
    _, unasked, reversed_ = document["notes"]
    assert unasked.endswith("passed over: 1, such as forest/0.jpg.")
    assert "ranks disagree with their scores" in reversed_


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# A comment\r\n\r\n" + HIT.replace("\n", "\r\n"),
        HIT.replace(" ", "\t").strip(),
        "  CITY\\0.JPG  0  city%2F1  1.0  -5E-1  mine  \n",
    ],
)
def test_a_run_reads_the_same_however_it_was_saved(photos, mine, text):
    assert lookalike.evaluate(photos, "folders", mine(text)).rows("query")[0]["precision_at_1"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HIT + "city/0.jpg Q0 gone.jpg 2 0.4 mine", "line 2: 'gone.jpg' matches no picture"),
        (HIT + "\n" + HIT, "line 3: 'city/1.jpg' is ranked twice for 'city/0.jpg'"),
        (HIT.replace("0.5", "0,5"), "line 1: '0,5' is not a score"),
        (HIT.replace("0.5", "nan"), "line 1: 'nan' is not a score"),
        (HIT.replace("1 0.5", "0.5 1"), "line 1: .* a whole number as the rank"),
        ("city/0.jpg 0 city/1.jpg 1", "line 1: .* QUERY Q0 PICTURE RANK SCORE TAG"),
        (HIT.encode("utf-16"), "line 1: .* not UTF-8"),
        ("# Nothing\n", "is empty"),
    ],
)
def test_a_bad_run_is_refused_before_indexing(photos, mine, private_home, content, message):
    with pytest.raises(FormatError, match=f"mine.run,? {message}"):
        lookalike.evaluate(photos, "folders", runs=mine(content))
    assert not list(private_home.iterdir())


def test_what_shows_only_among_the_pictures_is_refused_too(photos, mine):
    for text, message in {
        HIT.replace("city/1", "1"): "line 1: '1.jpg' may be",
        HIT + HIT.replace("1.jpg", "1"): "line 2: 'city/1' is ranked twice",
        HIT.replace("city/0", "forest/0"): "answers none of the queries",
    }.items():
        with pytest.raises(FormatError, match=message):
            lookalike.evaluate(photos, {"city/0": 1, "city/1": 1}, mine(text))


def test_no_output_replaces_a_run_that_is_being_evaluated(photos, tmp_path):
    lookalike.evaluate(photos, "folders", "cld", trec=tmp_path)
    with pytest.raises(UsageError, match=r"is being evaluated as cld\.run"):
        lookalike.evaluate(photos, "folders", ["cld", tmp_path / "cld.run"], trec=tmp_path)


def test_a_wrong_argument_is_named(photos, mine):
    for arguments, message in [
        ({"methods": "gone.run"}, "no file gone.run"),
        ({"methods": mine(HIT, "x.dat")}, "pass it as runs or vectors"),
        ({"runs": 3}, "runs takes text or paths, not 3"),
        ({"runs": f"{mine(HIT)}:metric=l2"}, "unknown run option 'metric'"),
        ({"vectors": f"{mine(HIT)}:metric=l3"}, "unknown metric 'l3'"),
        ({"metric": "l2"}, "is for vectors"),
    ]:
        with pytest.raises(UsageError, match=message):
            lookalike.evaluate(photos, "folders", **arguments)
