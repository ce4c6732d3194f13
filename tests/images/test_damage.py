"""A file with all of its picture is read, whatever else it lacks. One without is refused."""

import re

import numpy as np
import pytest

from lookalike import load_image
from lookalike.errors import ImageError
from lookalike.images.reading import read_picture
from tests.images.making import encoded, oriented, scene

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
