"""A file with all of its picture is read, whatever else it lacks. One without is refused."""

import re
import zlib

import numpy as np
import pytest

from lookalike import load_image
from lookalike.errors import ImageError
from lookalike.images.reading import read_picture
from tests.images.making import chunk, encoded, oriented, scene

SMALL = scene().reduce(8)
THUMBNAIL = encoded(SMALL.reduce(4), "JPEG")
JPEGS = {
    "baseline": encoded(SMALL, "JPEG"),
    "progressive": encoded(SMALL, "JPEG", progressive=True),
    "restarts": encoded(SMALL, "JPEG", restart_marker_rows=1),
    "grey": encoded(SMALL.convert("L"), "JPEG", progressive=True),
    "cmyk": encoded(SMALL.convert("CMYK"), "JPEG"),
    "thumbnail": encoded(SMALL, "JPEG", progressive=True, exif=oriented(6) + THUMBNAIL),
}


@pytest.mark.parametrize("kind", JPEGS)
@pytest.mark.parametrize("missing", [1, 2])
def test_jpeg_without_its_end_marker_loads_as_with_it(kind, missing):
    for bound in (None, 20):
        mended, whole = (
            read_picture(data, bound) for data in (JPEGS[kind][:-missing], JPEGS[kind])
        )
        assert np.array_equal(mended.pixels, whole.pixels)
        assert mended.facts == whole.facts


@pytest.mark.parametrize("kind", JPEGS)
def test_jpeg_cut_anywhere_else_is_refused(kind):
    data = JPEGS[kind]
    for length in range(3, len(data) - 2):
        with pytest.raises(ImageError, match="damaged"):
            load_image(data[:length])


def test_cut_off_arithmetic_jpeg_is_refused():
    # Any bytes are a valid arithmetic code, so the frame's type is all that has to change.
    data = re.sub(b"\xff\xc0", b"\xff\xc9", JPEGS["baseline"], count=1)
    with pytest.raises(ImageError, match="damaged"):
        load_image(data[: data.index(b"\xff\xda") + 20])


def with_bad_checksum(data):
    return data[:-1] + bytes([data[-1] ^ 1])


PNG = encoded(SMALL, "PNG", exif=oriented(3))
LONG_TEXT = zlib.compress(bytes(3 << 20))
SIDE_CHUNKS = {
    "checksum": with_bad_checksum(chunk(b"tEXt", b"Comment\0words")),
    "unknown": with_bad_checksum(chunk(b"prVt", b"words")),
    "codes": with_bad_checksum(chunk(b"cICP", bytes([9, 16, 0, 1]))),
    "ztxt": chunk(b"zTXt", b"Comment\0\0" + LONG_TEXT),
    "itxt": chunk(b"iTXt", b"Comment\0\1\0\0\0" + LONG_TEXT),
    "profile": chunk(b"iCCP", b"name\0\0" + LONG_TEXT),
    "method": chunk(b"zTXt", b"Comment\0\7words"),
    "short": chunk(b"pHYs", b"\0") + chunk(b"gAMA", b"") + chunk(b"acTL", b"\0"),
}


@pytest.mark.parametrize("kind", SIDE_CHUNKS)
@pytest.mark.parametrize("before", [b"IDAT", b"IEND"])
def test_bad_side_chunk_is_passed_over_and_the_others_count(kind, before):
    place = PNG.index(before) - 4
    data = PNG[:place] + SIDE_CHUNKS[kind] + PNG[place:]
    assert np.array_equal(load_image(data), SMALL.rotate(180))


def test_png_may_be_cut_off_after_its_pixels_but_not_in_them():
    data = PNG[:-12] + chunk(b"tEXt", b"Comment\0" + bytes(100))
    assert np.array_equal(load_image(data[:-50]), SMALL.rotate(180))
    for damaged in (PNG[:-100], with_bad_checksum(PNG[:33]) + PNG[33:]):
        with pytest.raises(ImageError, match="damaged"):
            load_image(damaged)
