"""A RAW file's preview and date are read without touching the sensor's data."""

import io
import struct
from datetime import datetime

import numpy as np
import pytest
import rawpy
import tifffile

from lookalike.images.reading import read_picture
from tests.images.making import difference, dng, encoded, scene

SHOT = datetime(2019, 5, 4, 3, 2, 1)
JPEG_XL = 52546


def with_jpeg_preview(*tags):
    """A RAW file whose only date is `DateTime`, and whose preview has no metadata."""
    stream, preview = io.BytesIO(), encoded(scene(), "JPEG", quality=95)
    tags = [*tags, (271, "s", 0, "OLYMPUS"), (272, "s", 0, "Model")]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(stream) as file:
        small = np.zeros((320, 480, 3), np.uint8)
        file.write(small, rowsperstrip=320, subfiletype=1, subifds=1, extratags=tags, datetime=SHOT)
        file.write(np.zeros((640, 960), np.uint16), photometric="cfa", extratags=pattern)
    stream.seek(0)
    with tifffile.TiffFile(stream) as file:  # It cannot write JPEG itself.
        page = file.pages.first
        page.tags["Compression"].overwrite(7)
        page.tags["StripByteCounts"].overwrite(len(preview))
        stream.seek(page.dataoffsets[0])
        stream.write(preview)
    return stream.getvalue()


def test_preview_serves_where_the_sensor_data_cannot_be_unpacked():
    data = bytearray(dng(scene()))
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        place = file.pages.first.pages[0].tags["Compression"].valueoffset
    struct.pack_into("<H", data, place, JPEG_XL)
    with rawpy.imread(io.BytesIO(data)) as raw, pytest.raises(rawpy.LibRawError):
        raw.unpack()
    picture = read_picture(bytes(data))
    assert np.array_equal(picture.pixels, scene())
    assert picture.facts.taken == SHOT


def test_date_of_a_camera_makers_format_comes_with_the_preview():
    picture = read_picture(b"IIRO" + with_jpeg_preview()[4:])
    assert difference(picture.pixels, scene()) < 3
    assert picture.facts.taken == SHOT


def test_date_on_which_a_dng_was_changed_does_not_count():
    picture = read_picture(with_jpeg_preview((50706, "B", 4, (1, 4, 0, 0))))
    assert difference(picture.pixels, scene()) < 3
    assert picture.facts.taken is None
