"""Filters, which apply to every kind of search before the best k are cut."""

import datetime
import shutil
from pathlib import Path

import pytest
from PIL import ExifTags, Image

import lookalike
from lookalike import Filter
from lookalike.demo.scenes import draw_scene


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    folder = tmp_path_factory.mktemp("album")
    for number, (name, size, taken) in enumerate(
        [
            ("a/wide.jpg", (300, 200), "2019:07:14 23:59:59"),
            ("a/b/tall.jpg", (100, 300), "2019:12:31 12:00:00"),
            ("ab/square.png", (150, 150), None),
            ("ab/png-in-name-only.png", (90, 60), "2020:01:01 00:00:00"),
        ]
    ):
        exif = Image.Exif()
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        draw_scene("sea", number).resize(size).save(
            folder / name, "JPEG" if taken else "PNG", exif=exif
        )
    shutil.copy(folder / "ab/square.png", folder / "a/copy.png")
    with lookalike.Index(tmp_path_factory.mktemp("index")) as index:
        index.add(folder)
        index.add_images(
            (f"sunset-{n}", draw_scene("sunset", n).resize((60, 40))) for n in range(8)
        )
        yield folder, index


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"folder": "a"}, {"wide", "tall", "copy"}),
        ({"folder": "ab", "types": "PNG"}, {"square"}),
        ({"folder": "nowhere"}, set()),
        ({"types": [".jpg"]}, {"wide", "tall", "png-in-name-only"}),
        ({"min_width": 150, "min_height": 151}, {"wide"}),
        ({"orientation": "portrait"}, {"tall"}),
        ({"orientation": "Square"}, {"square", "copy"}),
        ({"taken_from": "2019", "taken_until": "2019"}, {"wide", "tall"}),
        ({"taken_until": datetime.date(2019, 7, 14)}, {"wide"}),
        ({"taken_from": "2019/8"}, {"tall", "png-in-name-only"}),
    ],
)
def test_every_kind_of_search_is_filtered_before_the_cut(album, conditions, expected):
    folder, index = album
    where = Filter(
        **conditions | ({"folder": folder / conditions["folder"]} if "folder" in conditions else {})
    )
    sunset = draw_scene("sunset", 0)
    for found in (
        index.search(sunset, 3, where=where),
        index.search(sunset, 3, "cld", like=["sunset-1"], where=where),
        index.search_colors("orange", 3, where=where),
        index.search_sketch(sunset, 3, where=where),
        index.browse(3, where=where),
    ):
        assert {Path(each.path).stem for each in found} == expected


def test_browsing_goes_through_every_entry_once(album):
    _, index = album
    ids = []
    while page := index.browse(4, after=ids[-1] if ids else 0):
        ids += [entry.id for entry in page]
    assert ids == sorted(entry.id for entry in index.entries())


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"types": "jpge"}, "did you mean 'jpeg'"),
        ({"orientation": "wide"}, "landscape"),
        ({"min_width": -1}, "min_width"),
        ({"taken_from": "01/02/2024"}, "2019-07-14"),
        ({"taken_from": "2019-02-30"}, "not a date"),
        ({"taken_from": "2020", "taken_until": "2019-12"}, "swap"),
    ],
)
def test_bad_conditions_are_explained(conditions, message):
    with pytest.raises(lookalike.UsageError, match=message):
        Filter(**conditions)
