"""Indexes that were made one by one, as for each drive."""

import json
import shutil

import pytest

import lookalike
from lookalike import Filter, Index, Query, Shards, StoreError, UsageError
from tests.shards.support import copies_of, groups_of, told
from tests.siglip.tiny import write_model
from tests.support import save_scene


def test_files_are_found_across_shards(drives, index, photos):
    query, where = photos / "city/0.jpg", Filter(folder=photos / "forest")
    with Shards(drives) as shards:
        hits = shards.search(query)
        assert [hit.path for hit in hits[:2]] == [
            str(photos / scene / "same.jpg") for scene in ("desert", "forest")
        ]
        for search in (
            lambda each: each.search(query),
            lambda each: each.search(each.entry(query), None, "gla", where=where),
            lambda each: each.search(query, region=(0, 0, 100, 100)),
            lambda each: each.search_colors("orange"),
        ):
            assert told(search(shards)) == told(search(index))
        assert shards.descriptions(query) == index.descriptions(query)
        assert shards.facets("color") == index.facets("color")
        assert {entry.path: told(near) for entry, near in shards.neighbors(2)} == {
            entry.path: told(near) for entry, near in index.neighbors(2)
        }


def test_copies_are_found_across_shards(drives, index, photos):
    with Shards(drives) as shards:
        found = groups_of(shards)
        assert sorted(len(group.members) for group in shards.duplicates()) == [3, 3]
        assert found == groups_of(index)
        archive = {"folder": photos / "desert", "against": photos / "city"}
        assert groups_of(shards, **archive) == groups_of(index, **archive) != []
        for name in ("city/0.jpg", "city/large.png"):
            assert copies_of(shards, photos / name) == copies_of(index, photos / name)
            assert len(shards.copies_of(photos / name)) == 2


def test_a_shards_own_verdict_holds(drives, photos):
    twin = shutil.copy(photos / "sunset/0.jpg", photos / "sunset/twin.jpg")
    with Shards(drives[::-1]) as shards, Index(drives[0]) as sunsets:
        shards.add(photos / "sunset")
        assert len(shards.duplicates()) == 3
        sunsets.mark_not_duplicates([twin, photos / "sunset/0.jpg"])
        assert len(shards.duplicates()) == 2
        assert shards.entry(twin) in shards.verdicts()[0].entries


def test_meaning_that_is_half_filled(photos, index, tiny_model, tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path, filled, unfilled in zip(paths, ["city", "forest"], ["desert", "sunset"], strict=True):
        with Index(path) as one:
            for each in (one, index):
                each.add(photos / filled, descriptors="look,meaning", model=tiny_model)
                each.add(photos / unfilled, fill=False)
    with Shards(paths) as shards:
        for query in (photos / "city/1.jpg", Query("a bus"), Query("a bus", photos / "city/1.jpg")):
            assert told(shards.search(query)) == told(index.search(query))
        assert shards.search_text("a bus").left_out == shards.info().unfilled["meaning"] == 8


def test_a_missing_shard_is_named_and_not_made(drives, photos, tmp_path, run):
    with pytest.raises(StoreError, match=f"shard {tmp_path / 'typo'} is out of reach"):
        Shards([*drives, tmp_path / "typo"])
    done = run("info", "--index", drives[0], "--index", tmp_path / "typo")
    assert (done.returncode, done.stdout, "typo" in done.stderr) == (1, "", True)
    assert not (tmp_path / "typo").exists()
    with Shards(drives) as shards:
        before = shards.search(photos / "city/1.jpg")
        drives[1].rename(tmp_path / "away")
        for call in (lambda: shards.search(photos / "city/1.jpg"), shards.duplicates, shards.add):
            with pytest.raises(StoreError, match=f"shard {drives[1]} is out of reach"):
                call()
        (tmp_path / "away").rename(drives[1])
        assert shards.search(photos / "city/1.jpg") == before


def test_a_shard_that_is_named_twice_counts_once(drives, tmp_path):
    (tmp_path / "link").symlink_to(drives[0])
    with Shards([*drives, tmp_path / "link", f"{drives[1]}/"]) as twice, Shards(drives) as once:
        assert twice.info().shards == once.info().shards


@pytest.mark.parametrize("paths", [[], 7, [7], [""]])
def test_what_is_no_list_of_folders_is_refused(paths):
    with pytest.raises(UsageError):
        Shards(paths)


def test_shards_that_differ_are_refused_by_name(photos, tiny_model, tmp_path):
    other_model = write_model(tmp_path / "model", seed=1)
    made = {"cld": None, "cld,ehd": None, "cld,meaning": tiny_model, "meaning,cld": other_model}
    paths = [tmp_path / str(number) for number in range(len(made))]
    for path, (descriptors, model) in zip(paths, made.items(), strict=True):
        with Index(path) as one:
            one.add(photos / "city", descriptors=descriptors, model=model)
    with pytest.raises(UsageError, match=f"{paths[0]} and {paths[1]} differ .* only one has ehd"):
        Shards(paths[:2])
    with pytest.raises(UsageError, match=f"{paths[2]} and {paths[3]} differ in their models"):
        Shards(paths[2:])
    with Index(paths[0]) as one:
        one.add(descriptors="ehd")
        with Shards(paths[:2]) as shards:
            one.add(descriptors="scd")
            with pytest.raises(UsageError, match="only one has scd"):
                shards.search(photos / "city/0.jpg", method="cld")


def test_writes_go_to_the_shard_that_has_the_picture(drives, photos, tmp_path):
    new, table = save_scene(photos / "city/new.jpg", "city", 9), tmp_path / "table.csv"
    table.write_text(f"path,brand\n{new},acme\n{photos / 'desert/0.jpg'},bolt\n")
    with Shards(drives) as shards, Index(drives[2]) as cities:
        assert shards.add().added == 1
        assert lookalike.load_metadata(shards, table).pictures == 2
        shards.set_metadata(new, {"price": 3})
        assert cities.entry(new).metadata == {"brand": "acme", "price": 3}
        assert shards.facets("brand") == {"acme": 1, "bolt": 1}
        with pytest.raises(UsageError, match="nowhere is not in the index"):
            shards.remove(new, "nowhere")
        assert shards.remove(new, photos / "sunset") == 6
        shards.relocate(photos, photos.rename(tmp_path / "moved"))
        assert cities.folders() == [str(tmp_path / "moved/city")]


def test_writes_without_a_shard_are_refused(drives, photos, tmp_path):
    pair = photos / "forest/same.jpg", photos / "city/0.jpg"
    with Shards(drives) as shards:
        before = shards.info()
        for call in (lambda: shards.add(photos), lambda: shards.add_images([("a", pair[0])])):
            with pytest.raises(UsageError, match="add it to one of them"):
                call()
        for call in (
            lambda: shards.mark_extra(pair[0], kept=pair[1]),
            lambda: shards.mark_not_duplicates(pair),
            lambda: lookalike.export_descriptions(shards, tmp_path / "all.jsonl"),
            shards.plan_clean_up,
            shards.extra_copies,
            shards.restore,
        ):
            with pytest.raises(UsageError, match="one index, and not on shards"):
                call()
        assert shards.info().shards == before.shards


def test_the_command_takes_several_indexes(drives, photos, run):
    named = [word for drive in drives for word in ("--index", drive)]
    for words in (
        ("search", photos / "city/0.jpg", "--in", photos / "forest", "--json"),
        ("search", "--color", "navy", "--json"),
        ("copies", photos / "city/large.png", "--json"),
        ("duplicates", "--json"),
        ("facets", "color", "--json"),
    ):
        assert json.loads(run(*words, *named).stdout) == json.loads(run(*words).stdout) != []
    assert run(*named, "info").stdout.count("Shard: ") == 4
    refused = run("clean", "--yes", *named)
    assert (refused.returncode, "not on shards" in refused.stderr) == (2, True)
    assert (photos / "forest/same.jpg").exists()
