"""Figures on Wang: those of the reference software, and those in docs/papers.md."""

import json

import pytest

import lookalike
from tests.support import save_scene

# mAP, precision at 20 and ANMRR of the MPEG-7 reference software, under the same protocol.
REFERENCE = {
    "cld": (0.421, 0.532, 0.481),
    "ehd": (0.408, 0.535, 0.507),
    "scd": (0.513, 0.681, 0.402),
    "csd:bins=64": (0.507, 0.675, 0.408),
}


def test_figures_agree_with_the_reference_software(data):
    rows = lookalike.evaluate(data / "wang", "hundreds", REFERENCE).rows()
    for row, expected in zip(rows, REFERENCE.values(), strict=True):
        figures = row["map"], row["precision_at_20"], row["anmrr"]
        assert figures == pytest.approx(expected, abs=0.003), row["method"]


def test_larger_pictures_agree_at_their_own_size(data):
    methods = ["scd", "csd:bins=64"]
    rows = lookalike.evaluate(data / "holidays", "hundreds", methods, working_size=10_000).rows()
    assert [row["map"] for row in rows] == pytest.approx([0.654, 0.657], abs=0.003)


def test_the_verdicts_are_those_in_the_manual(data, run):
    document = json.loads(run("papers", data / "wang", "--json").stdout)
    *verdicts, _of_time = (claim["verdict"] for claim in document["claims"])
    assert verdicts == ["failed", "failed", "unclear", "unclear", "held", "held", "held"]
    assert document["color_groups"][0]["queries"] == 221
    assert document["thresholds"][0]["per_class"][4]["class"] == "4 dinosaurs"


def test_papers_takes_other_groups_and_writes_a_report(run, tmp_path):
    for number in (0, 1, 2, 100, 101, 102):
        save_scene(tmp_path / f"set/{number}.jpg", "city" if number < 100 else "forest", number)
    assert "'600.jpg' matches no picture" in run("papers", tmp_path / "set").stderr

    groups, report = tmp_path / "groups.csv", tmp_path / "papers.html"
    groups.write_text("image,label\n0,a\n1,a\n")
    result = run("papers", tmp_path / "set", "--groups", groups, "--report", report)
    assert "Ground truth: groups.csv. Queries: 2." in result.stdout
    assert result.stdout.count("FRCFE beats GLA") == report.read_text().count("FRCFE beats") == 4
