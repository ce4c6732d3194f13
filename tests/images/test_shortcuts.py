"""Reduced pictures that are read without decoding all of the file."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lookalike
from lookalike.images.decode import decode
from lookalike.images.jpeg import for_an_eighth
from lookalike.images.reading import read_picture
from tests.duplicates.conftest import photo
from tests.images.making import difference, encoded, oriented

SIZE = (768, 576)


def heic(number, **options):
    quick = {"quality": 70, "thumbnails": [320], "enc_params": {"preset": "ultrafast"}}
    return encoded(photo(number).resize(SIZE), "HEIF", **quick | options)


def with_the_thumbnail_of(other, data):
    """As an editor would leave it that rewrites the picture alone."""

    def thumbnail_extent(file):
        at = file.index(b"iloc") - 4
        end = at + int.from_bytes(file[at : at + 4])
        # The last item: its base offset, a count of 1, and its extent's offset and length.
        return (
            end - 14,
            int.from_bytes(file[end - 14 : end - 10]) + int.from_bytes(file[end - 8 : end - 4]),
            int.from_bytes(file[end - 4 : end]),
        )

    (place, _, _), (_, start, length) = thumbnail_extent(data), thumbnail_extent(other)
    extent = (len(data) + 8).to_bytes(4) + b"\0\1" + bytes(4) + length.to_bytes(4)
    appended = (length + 8).to_bytes(4) + b"mdat" + other[start : start + length]
    return data[:place] + extent + data[place + 14 :] + appended


@given(
    st.tuples(st.integers(64, 200), st.integers(64, 200)),
    st.sampled_from(["4:4:4", "4:2:2", "4:2:0"]),
    st.integers(5, 100),
    st.integers(0, 2),
)
def test_an_eighth_of_a_progressive_jpeg_is_what_all_its_scans_give(size, sampling, quality, rows):
    options = {"subsampling": sampling, "quality": quality, "restart_marker_rows": rows}
    data = encoded(photo(0).resize(size), "JPEG", progressive=True, **options)
    shorter, eighths = for_an_eighth(data), []
    for each in (data, shorter):
        image = Image.open(io.BytesIO(each))
        image.draft(None, (size[0] // 8, size[1] // 8))
        eighths.append(np.asarray(image))
    assert len(shorter) < len(data)
    assert np.array_equal(*eighths)


def test_a_progressive_jpeg_reads_as_a_baseline_one_and_not_if_it_is_cut_off():
    plain, progressive = (encoded(photo(0), "JPEG", progressive=so) for so in (False, True))
    assert np.array_equal(read_picture(plain, 40).pixels, read_picture(progressive, 40).pixels)
    for cut in (len(progressive) - 500, progressive.rindex(b"\xff\xda")):
        with pytest.raises(lookalike.ImageError, match="cut-off"):
            read_picture(progressive[:cut], 40)


@pytest.mark.parametrize("orientation", [1, 6, 2])
def test_a_thumbnail_stands_for_its_picture_upright_and_with_its_facts(orientation):
    data = heic(0, exif=oriented(orientation))
    quick, whole = (decode(io.BytesIO(data), 384, trusts_thumbnail=so) for so in (True, False))
    assert quick.facts == whole.facts
    assert 0 < difference(quick.pixels, whole.pixels) < 8


def test_a_phones_photo_goes_by_its_thumbnail(data):
    file = (data / "formats/heic/arrow.heic").read_bytes()
    quick, whole = (decode(io.BytesIO(file), 384, trusts_thumbnail=so) for so in (True, False))
    assert (quick.facts.width, quick.facts.height, quick.facts.taken.year) == (3024, 4032, 2018)
    assert 0 < difference(quick.pixels, whole.pixels) < 5
    with pytest.raises(lookalike.ImageError, match="cut-off"):
        read_picture(file[: len(file) // 2], 384)


@pytest.mark.parametrize(("side", "bound"), [(160, 384), (320, 500), (320, None)])
def test_a_thumbnail_that_is_too_small_is_not_used(side, bound):
    with_it, without = (read_picture(heic(0, thumbnails=each), bound) for each in ([side], []))
    assert np.array_equal(with_it.pixels, without.pixels)


def test_a_stale_thumbnail_makes_no_copy_and_a_query_takes_the_same_path(index, tmp_path):
    (folder := tmp_path / "phone").mkdir()
    original, stale = heic(0), with_the_thumbnail_of(heic(0), heic(1))
    (folder / "original.heic").write_bytes(original)
    (folder / "stale.heic").write_bytes(stale)
    photo(0).resize(SIZE).save(folder / "copy.jpg", quality=90)
    index.add(folder)
    assert index.search(folder / "original.heic", 1, "look")[0].distance == 0  # It is stale.
    (group,) = index.duplicates()
    assert {path.rpartition("/")[2] for path in group.paths} == {"original.heic", "copy.jpg"}
    assert not index.copies_of(stale, where=lookalike.Filter(types="jpeg"))
