"""One plan: what starts ticked, and what ticks, verdicts and rules do to it."""

import json
import os
import random
import shutil

import lxml.html
import pytest

import lookalike
from benchmarks import edits
from tests.duplicates.conftest import names, photo


def planned(index, *folders, **options):
    plan = index.plan_clean_up(*folders, **options)
    assert index.extra_copies(*folders, **options) == [removal.path for removal in plan]
    return {os.path.basename(each.path): os.path.basename(each.kept) for each in plan}


@pytest.fixture
def three(folder, find):
    """0.png with two later twins, a.png and b.png."""
    for age, name in enumerate(["b.png", "a.png"], 1):
        os.utime(shutil.copy(folder / "0.png", folder / name), (2e9 - age, 2e9 - age))
    return find()[0]


def test_equal_bytes_start_ticked_and_stay_unticked(index, folder, find, three):
    assert planned(index) == {"a.png": "0.png", "b.png": "0.png"}
    assert index.plan_clean_up().bytes == three.bytes == 2 * (folder / "0.png").stat().st_size
    index.unmark_extra(folder / "a.png")
    (folder / "a.png").rename(folder / "moved.png")
    assert index.mark_extras(find(), "same bytes") == 1
    assert planned(index) == {"b.png": "0.png"}
    index.mark_extra(folder / "moved.png", kept=folder / "0.png")
    assert planned(index).keys() == {"moved.png", "b.png"}


def test_the_plan_follows_the_rule_that_the_index_remembers(index, run, three):
    index.keep = "newest"
    assert names(index.duplicates())[0][0] == "b.png"
    assert planned(index) == {"0.png": "b.png", "a.png": "b.png"}
    assert planned(index, keep="oldest").keys() == {"a.png", "b.png"}
    listed = run("duplicates", "--extras", "--json")
    assert json.loads(listed.stdout) == index.extra_copies()
    assert "--keep newest" in listed.stderr


def test_one_relation_is_ticked_at_once_and_edits_never(index, folder, find):
    for number in range(3):
        photo(number).reduce(2).save(folder / f"small{number}.jpg")
    edits.watermarked(photo(0), random.Random(3)).save(folder / "marked.jpg")
    (folder / "small1.xmp").touch()
    groups = find()
    index.mark_not_duplicates([folder / "2.png", folder / "small2.jpg"])
    assert index.mark_extras(groups, "same picture") == 1
    assert planned(index) == {"small0.jpg": "0.png"}
    for relation in ("edited", "another shot", "best"):
        with pytest.raises(lookalike.UsageError, match="all at once"):
            index.mark_extras(groups, relation)


def test_one_of_three_equal_files_leaves_alone(index, folder, find, three):
    index.mark_not_duplicates([folder / "b.png"], of=three.paths)
    assert names(find()) == [["0.png", "a.png"]]
    assert planned(index) == {"a.png": "0.png"}
    assert index.unmark_not_duplicates(three.paths) == 1
    assert planned(index).keys() == {"a.png", "b.png"}


def test_a_verdict_is_listed_and_undoing_it_brings_the_ticks_back(index, run, folder, find):
    photo(1).reduce(2).save(folder / "small.jpg")
    (group,) = find()
    index.mark_extra(folder / "small.jpg", kept=folder / "1.png")
    index.mark_not_duplicates(group.paths)
    assert planned(index) == {}
    assert json.loads(run("verdicts", "--json").stdout) == [{"id": 1, "paths": group.paths}]
    assert run("verdicts", "--undo", 2).returncode == 2
    assert run("verdicts", "--undo", 1).returncode == 0
    assert (planned(index), index.verdicts()) == ({"small.jpg": "1.png"}, [])


def test_several_folders_and_a_preferred_one(index, run, folder, tmp_path):
    for name in ("keep", "other", "unnamed"):
        (folder / name).mkdir()
        shutil.copy(folder / "0.png", folder / name / f"{name}.png")
    photo(1).save(folder / "other/large.png")
    photo(1).reduce(2).save(folder / "keep/small.jpg")
    index.add(folder, descriptors="miniature")
    both = [folder / "other", folder / "keep"]
    done = run("duplicates", *both, "--prefer", folder / "keep", "--json")
    groups = json.loads(done.stdout)
    assert [list(map(os.path.basename, each["paths"])) for each in groups] == [
        ["keep.png", "other.png"],
        ["small.jpg", "large.png"],
    ]
    assert [each["members"][1]["score"] == 1 for each in groups] == [True, False]
    assert groups[1]["members"][0]["reason"] == "in the preferred folder"
    assert done.stderr.splitlines()[-1].startswith("4 pictures in 2 groups: ")
    assert planned(index, both, prefer=folder / "other") == {"keep.png": "other.png"}


def test_the_report_has_thumbnails_and_replaces_only_itself(run, folder, tmp_path):
    shutil.copy(folder / "0.png", folder / "<img src=x onerror=a()>.png")
    for _ in range(2):
        assert run("duplicates", folder, "--report", tmp_path / "r.html").returncode == 0
    page = lxml.html.parse(tmp_path / "r.html").getroot()
    assert [image.get("src")[:15] for image in page.iter("img")] == ["data:image/jpeg"] * 2
    assert "<img src=x onerror=a()>.png" in page.text_content()
    assert run("duplicates", "--report", folder / "1.png").returncode == 2
