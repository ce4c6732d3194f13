"""What is a copy and what only looks like one, on pictures that the tests draw."""

import json
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageFont, ImageOps

import lookalike
from benchmarks import edits
from lookalike.descriptors.landmarks import Landmarks
from lookalike.duplicates import judging
from tests.duplicates.conftest import names, photo

SIZE = (600, 400)
CHANGES = {
    "straightened": "straightened",
    "cropped to half": "cropped",
    "cropped and squeezed": "squeezed",
    "in a screenshot": "inset",
    "a print on a table": "inset",
    "colour filter": "recoloured",
    "watermarked": "watermarked",
}


def camera(second=0):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Acme"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
        f"2024:05:01 10:00:{second:02}"
    )
    return exif


def written_on(image, text, place, size=40, **style):
    image = image.copy()
    ImageDraw.Draw(image).text(place, text, "white", ImageFont.load_default(size), **style)
    return image


def shot(x, noise):
    """One scene from a tripod, with a small subject and the sensor's own noise."""
    scene = photo(20, SIZE)
    scene.paste(photo(21, (36, 54)), (x, 180))
    grain = np.random.default_rng(noise).normal(0, 2, (*SIZE[::-1], 1))
    return Image.fromarray((np.asarray(scene) + grain).clip(0, 255).astype(np.uint8))


def variants(kind):
    """Three different pictures that have most of their pixels in common."""
    for number, words in enumerate(
        ["WHEN THE TEST PASSES", "MONDAY ONCE AGAIN", "NO COFFEE LEFT NOW"]
    ):
        if kind == "burst":
            yield shot(200 + 50 * number, number)
        elif kind == "joke":
            yield written_on(photo(20, SIZE), words, (60, 330), stroke_width=2, stroke_fill="black")
        elif kind == "wallpaper":
            ground = ImageOps.colorize(Image.linear_gradient("L").resize(SIZE), "navy", "teal")
            yield written_on(ground, words, (200, 190), 18)
        elif kind == "screenshot":
            yield edits.on_a_phone(photo(30 + number), random.Random(1))
        elif kind == "texture":
            weave = np.random.default_rng(5).normal(128, 50, (400, 1800)).clip(0, 255)
            cloth = Image.fromarray(weave.astype(np.uint8)).filter(ImageFilter.GaussianBlur(1.5))
            yield cloth.crop((600 * number, 0, 600 * number + 600, 400)).convert("RGB")
        else:
            shading = np.asarray(photo(7, (200, 160)).convert("L"))[..., None] / 400 + 0.5
            product = Image.fromarray(
                (shading * (200, 40 + 35 * number, 40)).clip(0, 255).astype(np.uint8)
            )
            scene = photo(8, SIZE).convert("L").convert("RGB")
            scene.paste(product, (200, 120))
            yield scene


@pytest.mark.parametrize("kind", ["burst", "joke", "wallpaper", "screenshot", "texture", "product"])
def test_different_pictures_are_no_copies_and_their_own_copies_are(find, folder, kind):
    for number, image in enumerate(variants(kind)):
        image.save(folder / f"v{number}.jpg", quality=92)
    image.resize((image.width * 2 // 3, image.height * 2 // 3)).save(
        folder / "small.jpg", quality=85
    )
    assert names(find()) == [["v2.jpg", "small.jpg"]]


@pytest.mark.parametrize("extension", ["tif", "gif"])
def test_later_pages_and_frames_count(find, folder, extension):
    def save(name, seeds, size=(300, 200)):
        first, *rest = (photo(seed).resize(size) for seed in seeds)
        first.save(folder / f"{name}.{extension}", save_all=True, append_images=rest)

    save("one", (10, 11, 12))
    save("small", (10, 11, 12), (210, 140))
    save("other", (10, 11, 13))
    save("shorter", (10, 11))
    assert names(find()) == [[f"one.{extension}", f"small.{extension}"]]


def test_a_tiff_with_a_thumbnail_is_one_picture(find, folder):
    photo(0).save(folder / "scan.tif", save_all=True, append_images=[photo(0).reduce(4)])
    assert sorted(*names(find())) == ["0.png", "scan.tif"]


def test_shots_of_one_moment_are_found_at_loose_and_the_sharpest_leads(find, folder):
    for number in range(3):
        image = shot(200 + 50 * number, number)
        blurred = image.filter(ImageFilter.GaussianBlur(0 if number == 1 else 1.2))
        blurred.save(folder / f"shot{number}.jpg", quality=92, exif=camera(number))
    assert find() == []
    (group,) = find(strictness="loose", keep="sharpest")
    assert names([group])[0][0] == "shot1.jpg"
    assert [each.relation for each in group.members] == ["best", "another shot", "another shot"]
    assert group.members[0].reason == "sharper"


@pytest.mark.parametrize("edit", edits.HEAVY_EDITS)
def test_a_heavy_edit_is_found_and_named(find, folder, edit):
    (original := photo(20, SIZE)).save(folder / "original.jpg", quality=92, exif=camera())
    edits.HEAVY_EDITS[edit](original, random.Random(3)).save(folder / "edit.jpg", quality=88)
    (group,) = find()
    assert names([group]) == [["original.jpg", "edit.jpg"]]
    assert group.members[1].relation == "edited"
    assert CHANGES[edit] in group.members[1].changes
    assert 0 < group.members[1].score < 1
    assert find(strictness="strict") == []


def _cut_off(image):
    image.paste("gray", (0, 300, *SIZE))
    return image


@pytest.mark.parametrize(
    ("name", "derive", "has_camera", "reason"),
    [
        ("export.png", lambda image: image, True, "has the camera's metadata"),
        ("export.png", lambda image: image, False, "the original format"),
        (
            "enlarged.jpg",
            lambda image: image.resize((1200, 800), Image.BICUBIC),
            False,
            "not enlarged",
        ),
        ("grey.png", lambda image: image.convert("L"), False, "full colour"),
        ("mirrored.png", ImageOps.mirror, True, "has the camera's metadata"),
        ("damaged.png", _cut_off, False, "undamaged"),
        (
            "captioned.png",
            lambda image: written_on(image, "summer by the river", (40, 330)),
            False,
            "nothing written on it",
        ),
    ],
)
def test_the_original_is_the_best_copy(find, folder, name, derive, has_camera, reason):
    grain = np.random.default_rng(0).normal(0, 6, (*SIZE[::-1], 1))
    source = Image.fromarray((np.asarray(photo(20, SIZE)) + grain).clip(0, 255).astype(np.uint8))
    source.save(folder / "original.jpg", quality=92, exif=camera() if has_camera else b"")
    derive(Image.fromarray(np.asarray(Image.open(folder / "original.jpg")))).save(
        folder / name, quality=95
    )
    (group,) = find()
    assert (names([group]), group.members[0].reason) == ([["original.jpg", name]], reason)


def test_a_cut_out_and_its_flattened_copy(find, folder):
    cutout, mask = photo(20, SIZE), Image.new("L", SIZE)
    ImageDraw.Draw(mask).ellipse((80, 40, 520, 360), 255)
    Image.composite(cutout, Image.new("RGB", SIZE), mask).save(folder / "flat.jpg", quality=90)
    cutout.putalpha(mask)
    cutout.save(folder / "cutout.png")
    assert names(find()) == [["cutout.png", "flat.jpg"]]


def test_a_second_run_compares_only_what_is_new_and_finds_the_same(
    index, find, folder, monkeypatch
):
    for number in range(3):
        photo(number).save(folder / f"{number}.jpg")
    find()
    photo(4).save(folder / "4.png")
    photo(4).crop((20, 20, 300, 200)).save(folder / "4.jpg")
    compare, pairs = judging.compare, []
    monkeypatch.setattr(
        judging, "compare", lambda pair, *a, **k: pairs.append(pair) or compare(pair, *a, **k)
    )
    again = find()
    assert [{each.source[-5:-4] for each in pair} for pair in pairs] == [{"4"}]
    for path in (index.path / "comparisons").iterdir():
        path.write_bytes(path.read_bytes()[:200])
    assert find() == again
    assert len(again) == 4


@given(st.integers(1, 60), st.integers(1, 60), st.sampled_from([1, 256]))
def test_any_picture_has_landmarks_that_survive_their_fields(rows, columns, greys):
    pixels = np.random.default_rng(0).integers(0, greys, (rows, columns, 3), np.uint8)
    value = lookalike.describe(pixels, "landmarks")
    assert Landmarks().from_fields(value.to_dict()) == value.data


@pytest.fixture
def collage(index, folder, tmp_path):
    """A picture that holds 0.png at (40, 60), and 1.png at half its size at (420, 200)."""
    image = Image.new("RGB", (640, 420), "white")
    image.paste(photo(0), (40, 60))
    image.paste(photo(1).resize((180, 120)), (420, 200))
    image.save(tmp_path / "collage.png")
    index.add(folder)
    return tmp_path / "collage.png"


def test_copies_says_where_each_picture_lies(index, collage):
    found = {copy.path[-5:]: copy for copy in index.copies_of(collage)}
    assert found.keys() == {"0.png", "1.png"}
    for name, (x, y, width, height) in {
        "0.png": (40, 60, 300, 200),
        "1.png": (420, 200, 180, 120),
    }.items():
        corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        assert np.array(found[name].corners) == pytest.approx(np.array(corners), abs=2)


def test_copies_of_a_part_of_itself_and_of_nothing(index, folder, collage):
    (whole,) = index.copies_of(photo(2).crop((60, 40, 270, 180)))
    assert (whole.path[-5:], whole.relation) == ("2.png", "cropped")
    assert np.array(whole.corners[::2]) == pytest.approx(np.array([(-60, -40), (240, 160)]), abs=2)
    assert index.copies_of(photo(9)) == index.copies_of(folder / "2.png") == []
    assert index.copies_of(collage, where=lookalike.Filter(types="jpeg")) == []
    shutil.copy(folder / "2.png", folder / "twin.png")
    index.add(folder)
    assert [(c.path[-8:], c.relation) for c in index.copies_of(folder / "2.png")] == [
        ("twin.png", "same bytes")
    ]


def test_the_command_and_its_empty_answer(run, folder, collage):
    listed = json.loads(run("copies", collage, "--in", folder, "--json").stdout)
    assert [each["relation"] for each in listed] == ["edited", "edited"]
    assert len(listed[0]["corners"]) == 4
    assert "inset" in run("copies", collage).stdout
    none = run("copies", folder / "2.png", "--json")
    assert (none.returncode, json.loads(none.stdout)) == (0, [])


def test_the_reported_cases(data, tmp_path):
    for path in sorted((data.parent / "cases").glob("*/expected.json")):
        if (expected := json.loads(path.read_text()).get("groups")) is not None:
            with lookalike.Index(tmp_path / path.parent.name) as index:
                index.add(path.parent, descriptors="miniature")
                assert sorted(names(index.duplicates())) == sorted(expected), path.parent.name


def test_other_shots_are_no_copies_and_other_scenes_no_shots(index, data):
    index.add(data / "holidays", descriptors="miniature")
    assert index.duplicates() == []
    groups = names(index.duplicates(strictness="loose"))
    assert len(groups) > 10
    assert [group for group in groups if len({name[:4] for name in group}) > 1] == []
