"""`lookalike evaluate`, and the files that it writes."""

import base64
import csv
import json
import os
import subprocess
import sys

import lxml.etree
import lxml.html
import pytest

ODD_LABELS = ["=1+1", "<img src=x onerror=alert(1)>", r"$\bad{$ 猫", os.fsdecode(b"\x1b[2J\xff")]


@pytest.fixture
def evaluate(run, photos):
    return lambda *more, truth="folders": run("evaluate", photos, "--truth", truth, *more)


@pytest.fixture
def odd_names(photos):
    for folder, label in zip(sorted(photos.iterdir()), ODD_LABELS, strict=True):
        folder.rename(photos / label)


def test_json_has_a_document_for_each_method(evaluate):
    result = evaluate("-m", "cld", "-m", "threshold", "-k", 3, "--json", "--by", "query")
    cld, threshold = json.loads(result.stdout)
    assert (cld["method"], threshold["method"]) == ("cld", "threshold")
    assert {"anmrr", "map", "precision_at_20", "precision_at_3", "map_low"} <= cld.keys()
    assert cld["minus"]["threshold"]["map"]["value"] == pytest.approx(cld["map"] - threshold["map"])
    assert [row["class"] for row in cld["per_class"]] == ["city", "desert", "forest", "sunset"]
    assert sum(row["nmrr"] for row in cld["per_query"]) / 16 == pytest.approx(cld["anmrr"])
    assert len(cld["precision_recall_curve"]) == 11


def test_the_default_method_is_that_of_search(evaluate):
    assert [each["method"] for each in json.loads(evaluate("--json").stdout)] == ["combined"]


def test_tables_show_the_figures(evaluate):
    methods = ("-m", "ehd", "-m", "threshold")
    ehd, threshold = json.loads(evaluate(*methods, "--json").stdout)
    shown = evaluate(*methods).stdout
    assert f"{ehd['map']:.3f} [{ehd['map_low']:.3f}, {ehd['map_high']:.3f}]" in shown
    assert f" {threshold['rejected']:.0%} " in shown
    assert "Differences from ehd" in shown
    assert len(evaluate(*methods, "--by", "class").stdout.splitlines()) == 2 + 8
    means = evaluate(*methods, "--by", "query").stdout.splitlines()[-1]
    assert means.split() == ["ANMRR", f"{ehd['anmrr']:.3f}", f"{threshold['anmrr']:.3f}"]


def test_what_is_left_out_is_said(evaluate, photos, tmp_path):
    (photos / "bad.jpg").write_bytes(b"\xff\xd8\xff broken")
    truth = tmp_path / "truth.csv"
    truth.write_text("city/0.jpg,city\ncity/1.jpg,city\ncity/2.jpg,cty\n")
    result = evaluate("-m", "cld", "--trec", tmp_path / "trec", "--trec-depth", 2, truth=truth)
    assert result.returncode == 0
    for message in ("bad.jpg", "Distractors among them: 14", "such as city/2.jpg", "rank 2"):
        assert message in result.stderr
    assert len((tmp_path / "trec/cld.run").read_text().splitlines()) == 4


def test_an_unknown_name_fails_on_one_line(evaluate, tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("image,label\ngone.jpg,a\n")
    result = evaluate("-m", "cld", truth=truth)
    assert (result.returncode, result.stdout) == (1, "")
    assert "line 2: 'gone.jpg' matches no picture" in result.stderr.splitlines()[-1]


@pytest.mark.usefixtures("odd_names")
def test_csv_holds_no_formula_and_keeps_its_numbers(evaluate, tmp_path):
    path = tmp_path / "out.csv"
    result = evaluate("-m", "cld", "-m", "threshold", "--by", "query", "--csv", path)
    assert "\x1b" not in result.stdout
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert len(rows) == 32
    assert {row["class"] for row in rows} == {"'=1+1", *ODD_LABELS[1:3], r"\x1b[2J\xff"}
    assert {row["ng"] for row in rows} == {3}


@pytest.mark.usefixtures("odd_names")
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_report_is_self_contained_and_keeps_names_as_text(evaluate, tmp_path):
    assert evaluate("-m", "cld", "-m", "threshold", "--report", tmp_path / "r.html").returncode == 0
    page = lxml.html.parse(tmp_path / "r.html").getroot()
    assert not page.xpath("//script | //*[@onerror]")
    links = [link for _, _, link, _ in page.iterlinks()]
    assert all(link.startswith("data:image/") for link in links)
    assert set(ODD_LABELS[:3]) <= set(page.xpath("//td/text()"))
    assert len(page.xpath("//table[.//th='NG']/tbody/tr")) == 16 + 1
    assert len(page.xpath("//figure[@class='query']")) == 2 * 6
    _, bars = (base64.b64decode(link.partition(",")[2]) for link in links if "svg+xml" in link[:20])
    assert ODD_LABELS[2] in lxml.etree.fromstring(bars).xpath("//text()")
    for row in page.xpath("//details//div"):
        query, *hits = row
        label = query.text_content().rpartition("/")[0]
        for hit in hits:
            assert (hit.get("class") == "relevant") == hit.text_content().startswith(label)


@pytest.mark.parametrize("option", ["--csv", "--report", "--trec"])
def test_no_output_replaces_a_file_of_the_users(evaluate, photos, tmp_path, option):
    truth, notes, link = tmp_path / "truth.csv", tmp_path / "notes.html", tmp_path / "link.csv"
    truth.write_text("city/0.jpg,a\ncity/1.jpg,a\n")
    notes.write_text("<!DOCTYPE html>\nMine")
    link.symlink_to(photos / "city/0.jpg")
    for target in (truth, notes, link, photos / "city/1.jpg"):
        before = target.read_bytes()
        assert evaluate("-m", "cld", option, target, truth=truth).returncode == 2
        assert target.read_bytes() == before


def test_earlier_results_are_replaced_but_not_as_ground_truth(evaluate, tmp_path):
    outputs = ("--csv", tmp_path / "t.csv", "--report", tmp_path / "r.html", "--trec", tmp_path)
    for by in ("query", "class", "method"):
        assert evaluate("-m", "cld", "--by", by, *outputs).returncode == 0
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 2
    assert not list(tmp_path.glob(".*"))
    result = evaluate("-m", "cld", *outputs, truth=tmp_path / "lookalike.qrels")
    assert result.returncode == 2
    assert "is the ground truth" in result.stderr


def test_matplotlib_and_lxml_are_loaded_only_for_a_report(photos):
    code = (
        "import sys; from lookalike.cli.app import run;"
        "assert run(sys.argv[1:]) == 0; assert not {'matplotlib', 'lxml'} & sys.modules.keys()"
    )
    arguments = ["evaluate", photos, "--truth", "folders", "-m", "cld"]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)
