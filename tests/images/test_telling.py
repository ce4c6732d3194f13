"""Which files are taken for pictures."""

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
