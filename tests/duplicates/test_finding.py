import itertools
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import lookalike
from benchmarks import edits
from lookalike.descriptors.miniature import Miniature
from tests.duplicates.conftest import names, photo


@pytest.mark.parametrize(("is_mirrored", "turns"), list(itertools.product([False, True], range(4))))
def test_each_orientation_is_found_and_named(find, folder, is_mirrored, turns):
    pixels = np.asarray(photo(0).reduce(2))
    Image.fromarray(np.rot90(pixels[:, ::-1] if is_mirrored else pixels, turns)).save(
        folder / "c.jpg"
    )
    (group,) = find()
    best, copy = group.members
    assert names([group]) == [["0.png", "c.jpg"]]
    assert (best.relation, copy.is_mirrored, copy.quarter_turns) == ("best", is_mirrored, turns)
    assert copy.relation == ("mirrored" if is_mirrored else "turned" if turns else "same picture")


@pytest.mark.parametrize("edit", edits.EDITS)
def test_each_edit_is_found(find, folder, edit):
    edits.EDITS[edit](photo(1), random.Random(edit)).save(folder / "copy.jpg", quality=85)
    (group,) = find()
    assert set(names([group])[0]) == {"1.png", "copy.jpg"}
    if edit != "three edits at once":
        assert (group.members[1].relation == "cropped") == edit.startswith("cropped")


@given(st.tuples(*[st.integers(3, 60)] * 4), st.sampled_from(["white", "black", "yellow"]))
def test_a_frame_leaves_the_miniature_as_it_was(sides, color):
    plain, framed = (
        lookalike.describe(image, "miniature").to_dict()
        for image in (photo(0), ImageOps.expand(photo(0), sides, color))
    )
    left, top, _, _ = sides
    assert framed["SceneBox"] == [top, top + 200, left, left + 300]
    assert framed["Subject"] == plain["Subject"]


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 256]))
def test_any_picture_has_a_miniature_that_survives_its_fields(rows, columns, greys):
    pixels = np.random.default_rng(0).integers(0, greys, (rows, columns, 3), np.uint8)
    value = lookalike.describe(pixels, "miniature")
    assert Miniature().from_fields(value.to_dict()) == value.data


def test_levels_widen(find, folder):
    shutil.copy(folder / "0.png", folder / "same.png")
    photo(0).save(folder / "jpeg.jpg")
    photo(0).crop((0, 0, 255, 170)).save(folder / "crop.png")
    photo(0).crop((170, 115, 300, 200)).save(folder / "small.png")
    found = [names(find(strictness=level)) for level in ("exact", "strict", "normal", "loose")]
    members = ["0.png", "same.png", "jpeg.jpg", "crop.png", "small.png"]
    assert found == [[members[:count]] for count in (2, 3, 4, 5)]


def test_the_rule_picks_the_best_and_a_frame_adds_no_resolution(find, folder):
    ImageOps.expand(photo(0).reduce(2), 100, "white").save(folder / "framed.jpg")
    assert names(find()) == [["0.png", "framed.jpg"]]
    assert names(find(keep="smallest")) == [["framed.jpg", "0.png"]]


def test_ever_smaller_crops_do_not_chain(find, folder):
    image = photo(9, (900, 600))
    for step in range(7):
        image.crop((0, 0, 900 * 0.82**step, 600 * 0.82**step)).save(folder / f"step{step}.jpg")
    groups = [[int(name[4]) for name in group] for group in names(find())]
    assert len(groups) > 1
    assert all(max(steps) - steps[0] <= 4 for steps in groups)


def test_blank_frames_pages_and_screenshots_are_copies_only_of_themselves(find, folder):
    chance = random.Random(0)
    for number in range(3):
        Image.new("RGB", (300, 200 + number), "black").save(folder / f"blank{number}.jpg")
        edits.page(chance).save(folder / f"page{number}.png")
        edits.screenshot(chance).save(folder / f"window{number}.png")
    for name in ("page1", "window2"):
        Image.open(folder / f"{name}.png").reduce(2).save(folder / f"{name}.jpg")
    assert names(find()) == [["page1.png", "page1.jpg"], ["window2.png", "window2.jpg"]]


def test_a_crowd_without_files_is_one_group_in_any_order(tmp_path):
    noise, pixels = np.random.default_rng(0), np.asarray(photo(0, (96, 64)), np.int16)
    pairs = [
        (f"{number}", (pixels + noise.integers(-3, 4, pixels.shape)).clip(0, 255).astype(np.uint8))
        for number in range(300)
    ]
    results = []
    for name, ordered in (("a", pairs), ("b", pairs[::-1])):
        with lookalike.Index(tmp_path / name) as index:
            index.add_images(ordered, descriptors="miniature")
            results.append(names(index.duplicates()))
    assert results[0] == results[1]
    assert [len(group) for group in results[0]] == [300]


def test_a_raw_file_and_its_jpeg_are_companions(index, find, folder):
    photo(5).save(folder / "IMG_1.jpg")
    photo(5).save(folder / "img_1.tif")
    photo(5).reduce(2).save(folder / "web.jpg")
    assert len(find()[0].paths) == 3
    with index.editor() as editor:
        editor.connection.execute("UPDATE pictures SET format = 'raw' WHERE format = 'tiff'")
    assert names(find()) == [["IMG_1.jpg", "web.jpg"]]


def test_an_archive_is_not_compared_with_itself(index, folder):
    new = folder / "new"
    new.mkdir()
    shutil.copy(folder / "2.png", folder / "old twin.png")
    shutil.copy(folder / "0.png", new / "equal.png")
    photo(1).resize((600, 400)).save(new / "larger.jpg")
    photo(2).crop((30, 20, 300, 200)).save(new / "crop.jpg")
    for name in ("a.png", "b.png"):
        photo(7).save(new / name)
    index.add(folder, descriptors="miniature")
    assert names(index.duplicates(new, against=folder)) == [
        ["0.png", "equal.png"],
        ["1.png", "larger.jpg"],
        ["2.png", "crop.jpg"],
    ]
    assert index.extra_copies(new, against=folder) == [str(new / "equal.png")]
    assert names(index.duplicates(new)) == [["a.png", "b.png"]]


def test_mistakes_are_named(index, folder):
    assert index.duplicates() == []
    index.add(folder, descriptors="cld")
    with pytest.raises(lookalike.MissingDescriptorError, match="--descriptors miniature"):
        index.duplicates()
    for options, message in [
        ({"strictness": "lose"}, "did you mean 'loose'"),
        ({"keep": "big"}, "choose from original"),
        ({"folder": folder, "against": folder}, "against itself"),
        ({"folder": folder / "missing"}, "not in the index"),
    ]:
        with pytest.raises(lookalike.UsageError, match=message):
            index.duplicates(**options)


def test_real_photographs(index, data, tmp_path):
    chance, wanted = random.Random(3), set()
    for number, edit in zip(range(0, 1000, 10), itertools.cycle(edits.EDITS.values())):
        source, copy = data / f"wang/{number}.jpg", tmp_path.resolve() / f"{number}.jpg"
        edit(Image.open(source), chance).save(copy)
        wanted.add(frozenset(map(str, (source, copy))))
    index.add(data / "wang", data / "holidays", tmp_path, descriptors="miniature")
    found = {frozenset(group.paths) for group in index.duplicates()}
    assert len(wanted - found) <= 2
    assert len(found - wanted) <= 1


def test_a_product_in_another_colour_is_no_copy(find, folder):
    shading = np.asarray(photo(7, (100, 70)).convert("L"))[..., None] / 255
    for name, color in {
        "red": (170, 120, 120),
        "blue": (120, 130, 175),
        "green": (115, 150, 115),
    }.items():
        product = Image.fromarray((shading * color).astype(np.uint8))
        scene = photo(8).convert("L").convert("RGB")
        scene.paste(product, (100, 65))
        scene.save(folder / f"{name}.png")
    assert find() == []
