"""Paths, bytes, images and arrays, and the limits on all of them."""

import io
import itertools
import os
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lookalike import load_image
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.limits import MemoryBudget, memory_allowance
from lookalike.images.reading import read_picture
from tests.images.making import difference, encoded, png, scene, tiff
from tests.support import require

PIXELS = np.asarray(scene())


def test_arrays_that_are_grey_strided_or_read_only():
    grey = PIXELS[..., 0]
    for array in (grey, grey[..., None]):
        assert np.array_equal(load_image(array), np.dstack([grey] * 3))
    for array in (PIXELS, PIXELS[::2, ::-3], np.asfortranarray(PIXELS)):
        loaded = load_image(array)
        assert np.array_equal(loaded, array)
        assert loaded.flags.c_contiguous
        assert not np.shares_memory(loaded, array)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((3, 9, 9), np.uint8), r"\(3, 9, 9\)"),
        (np.zeros((4, 4, 2), np.uint8), r"\(4, 4, 2\)"),
        (np.zeros((0, 4, 3), np.uint8), "no pixels"),
        (b"", "empty"),
        (b"<html>", "not a picture"),
        ("missing.jpg", "missing.jpg: no such file"),
        (".", "folder"),
        (17, "not 17"),
    ],
)
def test_what_is_no_picture_is_named(source, words):
    with pytest.raises(LookalikeError, match=words):
        load_image(source)


def test_named_pipe_hangs_nothing(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(ImageError, match="not a regular file"):
        load_image(tmp_path / "pipe.jpg")


@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from(["JPEG", "BMP"]))
def test_bound_keeps_the_shape_and_never_enlarges(width, height, format_name):
    picture = read_picture(encoded(Image.new("RGB", (width, height), "teal"), format_name), 100)
    scale = min(1, 100 / max(width, height))
    assert picture.pixels.shape == pytest.approx((height * scale, width * scale, 3), abs=1)
    assert (picture.facts.width, picture.facts.height) == (width, height)
    assert np.abs(picture.pixels - np.array([0, 128, 128])).max() <= 4


def test_big_jpeg_is_decoded_at_reduced_scale(monkeypatch):
    data = encoded(scene().resize((3840, 2560)), "JPEG")
    monkeypatch.setattr("lookalike.images.decode.DECODING", MemoryBudget(4 << 20))
    assert difference(read_picture(data, 480).pixels, PIXELS) < 3
    with pytest.raises(ImageError, match="not enough memory"):
        load_image(data)


def test_jpeg_pixels_are_pillows_also_from_a_long_file(tmp_path):
    data = encoded(scene(), "JPEG")
    (tmp_path / "with-video.jpg").write_bytes(data + bytes(17 << 20))
    for source in (data, tmp_path / "with-video.jpg"):
        assert np.array_equal(load_image(source), Image.open(io.BytesIO(data)))


def claiming_20000_square():
    jpeg = encoded(scene(), "JPEG")
    start = jpeg.index(b"\xff\xc0") + 5
    floats = tiff(np.zeros((7, 7, 3), "f4"), photometric="rgb")
    yield jpeg[:start] + struct.pack(">HH", 20_000, 20_000) + jpeg[start + 4 :]
    yield png(20_000, 20_000, 8, 2, [])
    yield png(90_000, 90_000, 8, 2, [])
    yield floats.replace(struct.pack("<HII", 4, 1, 7), struct.pack("<HII", 4, 1, 20_000))
    yield b"\xff\x0a" + (2 << 1 | 19_999 << 3 | 1 << 21).to_bytes(10, "little")


@pytest.mark.parametrize(
    "data", list(claiming_20000_square()), ids=["jpeg", "png", "vast", "tiff", "jxl"]
)
@pytest.mark.filterwarnings("ignore:Image size")
def test_pixel_limit_is_checked_from_the_header(data):
    with pytest.raises(ImageError, match="limit of 256,000,000 pixels"):
        load_image(data)


def test_200_megapixels_are_within_the_limit():
    data = encoded(Image.new("L", (16_320, 12_240), 90), "JPEG")
    assert read_picture(data, 384).pixels.shape == (288, 384, 3)


def test_avif_of_over_half_the_limit_is_read():
    data = encoded(Image.new("L", (11_400, 11_400), 90), "AVIF", speed=10, subsampling="4:0:0")
    assert read_picture(data, 384).pixels[0, 0].tolist() == pytest.approx([90] * 3, abs=2)


def test_budget_lets_in_what_fits_and_runs_larger_work_alone():
    budget, inside, seen = MemoryBudget(300), [], []

    def work(size):
        with budget.reserve(size):
            inside.append(size)
            threading.Event().wait(0.002)
            seen.append(list(inside))
            inside.remove(size)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [40, 40, 40, 250, 10] * 8))
    assert all(sum(sizes) <= 100 or sizes == [250] for sizes in seen)
    assert max(map(len, seen)) > 1


@pytest.mark.parametrize(
    ("line", "capped", "free"),
    [
        ("0::/a/b", "a/memory.max", "a/b/memory.max"),
        ("4:memory:/a", "memory/a/memory.limit_in_bytes", "memory/memory.limit_in_bytes"),
    ],
)
def test_control_group_caps_the_allowance(tmp_path, line, capped, free):
    files = {"proc/self/cgroup": line, f"sys/fs/cgroup/{capped}": 12345678}
    for name, text in (files | {f"sys/fs/cgroup/{free}": "max"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_allowance(tmp_path) == 12345678


UNDER_A_CAP = """
import resource, sys, numba, lookalike
mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (900 << 20),) * 2)
report = lookalike.Index().add(sys.argv[1], descriptors="cld", workers=8)
print(report.added, *[skipped.reason for skipped in report.skipped])
"""


def test_many_huge_pictures_under_a_memory_cap(tmp_path):
    require(sys.platform == "linux", "needs Linux")
    huge = png(7000, 7000, 8, 2, itertools.repeat(bytes(21_000), 7000))
    for number in range(8):  # Each takes 196 MB once it is decoded.
        (tmp_path / f"{number}.png").write_bytes(huge + bytes(number))
    (tmp_path / "vast.png").write_bytes(png(15_900, 15_900, 8, 2, []))
    environment = os.environ | {"MALLOC_ARENA_MAX": "2", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, tmp_path], env=environment)
    assert output == b"8 there is not enough memory to decode it\n"
