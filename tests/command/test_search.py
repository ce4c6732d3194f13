"""`lookalike search`, and how the command treats its user."""

import json
import os
import pty
import subprocess
import sys

import pytest
from PIL import Image

import lookalike
from tests.support import COMMAND, save_scene


def test_one_command_searches_from_a_cold_start(run, photos, index):
    query = photos / "forest/0.jpg"
    result = run("search", query, "--in", photos, "--method", "frcfe", "-k", 3, "--json")
    assert result.returncode == 0
    assert "16 added" in result.stderr
    found = [(hit["path"], hit["distance"]) for hit in json.loads(result.stdout)]
    assert found == [(hit.path, hit.distance) for hit in index.search(query, 3, "frcfe")]


def test_a_sketch_joins_a_picture_and_the_table_shows_the_pairs_likeness(run, photos, index):
    index.add(photos)
    query, sketch, bad = (photos / f"{scene}/0.jpg" for scene in ("forest", "desert", "city"))
    found = json.loads(run("search", query, "--sketch", sketch, "--explain", "--json").stdout)
    hits = index.search(lookalike.Query(like=query, sketch=sketch))
    assert [hit["path"] for hit in found] == [hit.path for hit in hits]
    assert list(found[0]["explanation"]["fits"]) == ["sketch"]
    _, _, alike, path, reason = (
        run("search", query, "--unlike", bad, "--explain").stdout.splitlines()[1].split(None, 4)
    )
    (pair,) = index.explain(query, path)
    assert (alike, reason) == (f"{pair.likeness:.0%}", pair.summary)


def test_the_folder_bounds_the_hits_and_a_pipe_gets_plain_paths(run, photos):
    run("index", photos)
    result = run("search", photos / "forest/0.jpg", "--in", photos / "city")
    assert sorted(result.stdout.splitlines()) == [str(photos / f"city/{n}.jpg") for n in range(4)]
    assert all(line.startswith("Compiling") for line in result.stderr.splitlines())


def test_the_index_can_be_named_before_or_after_the_command(run, photos, tmp_path):
    run("index", photos, "--index", tmp_path / "other")
    assert json.loads(run("info", "--json").stdout)["pictures"] == 0
    assert json.loads(run("--index", tmp_path / "other", "info", "--json").stdout)["pictures"] == 16


def test_a_threshold_reports_its_counts_on_standard_error(run, photos):
    result = run("search", photos / "city/0.jpg", "--in", photos, "-m", "threshold", "--all")
    accepted = len(result.stdout.splitlines())
    assert f"{accepted} accepted, {15 - accepted} rejected" in result.stderr
    assert "CTh" in result.stderr


def test_colours_sketches_regions_feedback_and_filters(run, photos, tmp_path):
    run("index", photos)
    sketch = Image.new("RGBA", (9, 9))
    sketch.paste("#a0d0f0", (0, 0, 9, 2))
    sketch.paste("#c08040", (0, 5, 9, 9))
    sketch.save(tmp_path / "sketch.png")
    city, forest = photos / "city/0.jpg", photos / "forest/0.jpg"
    assert "/forest/" in run("search", "--color", "#2f7040:50", "-k", 1).stdout
    assert "/desert/" in run("search", "--sketch", tmp_path / "sketch.png", "-k", 1).stdout
    assert "/city/" in run("search", city, "--region", "0,0,200,160", "-k", 1).stdout
    refined = run(
        "search", city, "--like", forest, "--unlike", photos / "city/1.jpg", "--all"
    ).stdout
    assert len(refined.splitlines()) == 13
    assert run(
        "search", city, "--min-size", "240x160", "--type", "jpg", "--orientation", "landscape"
    ).stdout
    for narrowing in (["--min-size", "200"], ["--type", "png"], ["--taken-from", "2001"]):
        assert run("search", city, *narrowing, "--json").stdout == "[]\n"


def test_a_contact_sheet_replaces_only_an_earlier_sheet(run, photos, tmp_path):
    arguments = ("search", photos / "city/0.jpg", "--in", photos, "--sheet")
    for k in (3, 10):
        assert run(*arguments, tmp_path / "sheet.png", "-k", k).returncode == 0
    assert len(lookalike.load_image(tmp_path / "sheet.png")) > 400
    before = (photos / "city/1.jpg").read_bytes()
    assert run(*arguments, photos / "city/1.jpg").returncode == 2
    assert (photos / "city/1.jpg").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("search", 2, "by IMAGE, --text, --color, --sketch or"),
        ("search city/0.jpg", 1, "is empty"),
        ("search missing.jpg --in .", 1, "missing.jpg: no such file"),
        ("search city --in .", 1, "it is a folder"),
        ("search city/0.jpg --in nowhere", 2, "no folder"),
        ("search city/0.jpg --in . --method edh", 2, "did you mean 'ehd'"),
        ("search city/0.jpg -k 0", 2, "-k"),
        ("search city/0.jpg --region 1,2", 2, "left,top,right,bottom"),
        ("search --color red --method cld", 2, "needs an IMAGE"),
        ("search --color rde --in .", 2, "'rde' is not a colour"),
        ("serch", 2, "serch"),
        ("index . --descriptors frcf", 2, "did you mean 'frcfe'"),
        ("describe city/0.jpg -d csd:bins=7", 2, "not '7'"),
        ("forget nothing", 2, "not in the index"),
    ],
)
def test_a_mistake_gets_one_line_and_no_picture_is_described(
    run, photos, index, monkeypatch, arguments, status, message
):
    monkeypatch.chdir(photos)
    result = run(*arguments.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert len(index) == 0


def test_names_stay_text(photos):
    odd = save_scene(photos / os.fsdecode(b"odd/\x1b[31m\n\xff.jpg"))
    search = [*COMMAND, "search", photos / "city/0.jpg", "--in", odd.parent]
    table, lines, nulls, document = (
        subprocess.run([*search, *more], capture_output=True, check=True).stdout
        for more in (["--table"], [], ["-0"], ["--json"])
    )
    assert table.endswith(rb"odd/\x1b[31m\n\xff.jpg" + b"\n")
    assert lines.count(b"\n") == 1
    assert nulls == os.fsencode(odd) + b"\0"
    assert json.loads(document)[0]["path"] == str(odd)


def test_a_terminal_gets_a_table_and_a_progress_bar(photos):
    screen, terminal = pty.openpty()
    script = (
        "import lookalike.cli as c, lookalike.cli.progress as p; p._QUIET_SECONDS = 0; c.main()"
    )
    arguments = [
        sys.executable,
        "-c",
        script,
        "search",
        photos / "city/0.jpg",
        "--in",
        photos,
        "-k",
        "3",
    ]
    with subprocess.Popen(
        arguments, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ):
        shown = b""
        while b"Alike" not in shown and b"Error" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"Describing" in shown
    assert b"16/16" in shown
    assert b"Rank  Distance" in shown


def test_describe_prints_the_standard_fields(run, photos):
    described = json.loads(run("describe", photos / "city/0.jpg", "--json").stdout)
    assert list(described) == ["frcfe", "gla", "cld", "ehd", "scd", "csd", "htd"]
    assert (
        f"YDCCoeff: {described['cld']['YDCCoeff']}\n"
        in run("describe", photos / "city/0.jpg", "-d", "cld").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "PIL", "rich"}),
        (["search", "--color", "red"], {"fastapi", "matplotlib", "lxml", "distributed"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    script = f"import sys, lookalike.cli.app as app; app.run({arguments}); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    ).stdout.split()
    assert "lookalike.cli.app" in modules
    assert not unwanted & set(modules)
