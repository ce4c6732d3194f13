"""Which files are taken for pictures."""

import os

import numpy as np
import pytest

from lookalike.images.formats import FORMATS, claims_to_be_picture, format_named, sniff
from lookalike.images.reading import looks_like_picture
from tests.images.making import encoded, scene


def test_each_format_has_a_short_name_that_finds_it():
    for format_ in FORMATS:
        assert len(format_.name.encode("ascii")) <= 8
        assert format_named(format_.name) is format_


@pytest.mark.parametrize(
    "head",
    [
        b"\0\0\1\0ftypisom" + bytes(52),
        b"\0\0\1\xba" + b"\x44" * 60,
        b"\0\0\2\0\6\4\6\0\x08" + bytes(55),  # A Lotus spreadsheet.
        b"\0\0\1\0\1\0" + bytes(58),
        b"\0\0\2\0" + bytes(60),
        b"\n\n\nSome text",
        b"icns are icons",
        b"qoif is its magic",
        b"DDS is a format",
    ],
)
def test_short_signatures_match_no_other_file(head):
    assert sniff(head) is None


def test_noise_is_no_picture():
    heads = np.random.default_rng(0).integers(0, 256, (20_000, 64), np.uint8)
    found = {sniff(head.tobytes()) for head in heads}
    assert found <= {None, format_named("jxl")}  # Its signature is two bytes.


def test_tga_under_another_name_needs_its_footer(tmp_path):
    data = encoded(scene().reduce(8), "TGA")
    (tmp_path / "texture").write_bytes(data)
    (tmp_path / "table.bin").write_bytes(data[:-26])
    assert looks_like_picture(tmp_path / "texture")
    assert not looks_like_picture(tmp_path / "table.bin")
    assert claims_to_be_picture("OLD.TGA")


def test_videos_and_the_like_are_counted_without_being_opened(index, tmp_path, monkeypatch):
    def noting(path, *arguments, **options):
        opened.append(os.path.basename(os.fsdecode(path)))
        return open(path, *arguments, **options)

    opened, others = [], ["MOV", "mp4", "flac", "zip", "iso", "docx"]
    for extension in (*others, "dat"):
        (tmp_path / f"a.{extension}").write_bytes(encoded(scene(), "JPEG"))
    monkeypatch.setattr("lookalike.images.reading.open", noting, raising=False)
    report = index.add(tmp_path, descriptors="cld")
    assert (report.added, report.skipped, opened) == (1, [], ["a.dat"])
    assert report.other_files == {extension.lower(): 1 for extension in others}
