"""However a picture was saved, it loads as a viewer shows it."""

import io
import struct
import subprocess
import zlib
from datetime import datetime

import numpy as np
import pillow_jxl
import pytest
import simplejpeg
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

import lookalike
from lookalike import load_image
from lookalike.errors import ImageError
from lookalike.images.jxl_header import read_header
from lookalike.images.nclx import profile_for
from lookalike.images.reading import read_picture, read_with_alpha
from tests.images.making import (
    difference,
    dng,
    encoded,
    oriented,
    png,
    predicted_tiff,
    psd,
    scene,
    tiff,
)
from tests.support import COMMAND

PLAIN = scene()
PIXELS = np.asarray(PLAIN)


def two_frames(format_name, **options):
    return encoded(scene(), format_name, save_all=True, append_images=[scene("forest")], **options)


def in_lab():
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    return ImageCms.applyTransform(PLAIN, ImageCms.buildTransform(*profiles, "RGB", "LAB"))


def as_ycck():
    inverted_ink = np.dstack([PIXELS, np.full(PIXELS.shape[:2], 255, np.uint8)])
    return simplejpeg.encode_jpeg(inverted_ink, 95, colorspace="CMYK")


WAYS = {
    "progressive": lambda: encoded(PLAIN, "JPEG", quality=95, progressive=True),
    "cmyk": lambda: encoded(PLAIN.convert("CMYK"), "JPEG", quality=95),
    "ycck": as_ycck,
    "mpo": lambda: two_frames("MPO", quality=95),
    "png": lambda: encoded(PLAIN, "PNG"),
    "apng": lambda: two_frames("PNG"),
    "gif": lambda: two_frames("GIF"),
    "webp": lambda: two_frames("WEBP", quality=95),
    "bmp": lambda: encoded(PLAIN, "BMP"),
    "avif": lambda: encoded(PLAIN, "AVIF", quality=90, speed=10),
    "heic": lambda: encoded(PLAIN, "HEIF", quality=80, enc_params={"preset": "ultrafast"}),
    "jxl": lambda: encoded(PLAIN, "JXL", effort=1),
    "jp2": lambda: encoded(PLAIN, "JPEG2000"),
    "ppm": lambda: encoded(PLAIN, "PPM"),
    "psd": lambda: psd(np.moveaxis(PIXELS, 2, 0)),
    "tga": lambda: encoded(PLAIN, "TGA", rle=True),
    "qoi": lambda: encoded(PLAIN, "QOI"),
    "dds": lambda: encoded(PLAIN, "DDS", pixel_format="DXT1"),
    "pcx": lambda: encoded(PLAIN, "PCX"),
    "sgi": lambda: encoded(PLAIN, "SGI"),
    "dng": lambda: dng(PLAIN),
    "tiff pages": lambda: two_frames("TIFF", compression="tiff_lzw"),
    "tiff lab": lambda: encoded(in_lab(), "TIFF"),
    "tiff 16": lambda: tiff(PIXELS * np.uint16(257)),
    "tiff 16 planes": lambda: tiff(
        np.moveaxis(PIXELS, 2, 0) * np.uint16(257), photometric="rgb", planarconfig="separate"
    ),
    "tiff predicted": lambda: predicted_tiff(PIXELS / 255),
    "tiff half": lambda: tiff((PIXELS / 255).astype("f2"), photometric="rgb"),
    "tiff float": lambda: tiff((PIXELS / 255).astype("f4"), photometric="rgb", compression="zlib"),
    "tiff double": lambda: tiff(PIXELS.astype("f8"), photometric="rgb"),
    "tiff planes": lambda: tiff(
        np.moveaxis(PIXELS / 255, 2, 0).astype("f4"), photometric="rgb", planarconfig="separate"
    ),
}


@pytest.fixture(scope="module")
def saved():
    return {way: save() for way, save in WAYS.items()}


@pytest.fixture(scope="module")
def plain_copies(tmp_path_factory):
    with lookalike.Index(tmp_path_factory.mktemp("plain")) as index:
        names = [(name, number) for name in ("city", "forest", "sunset") for number in range(6)]
        index.add_images([(f"{name}{n}", scene(name, n)) for name, n in names])
        yield index


@pytest.mark.parametrize("way", WAYS)
def test_loads_like_its_plain_copy_and_finds_it_first(way, saved, plain_copies):
    assert difference(load_image(saved[way]), PIXELS) < 3.5
    assert difference(read_picture(saved[way], 120).pixels, read_picture(PLAIN, 120).pixels) < 3.5
    assert plain_copies.search(saved[way], k=1)[0].path == "city0"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("way", WAYS)
def test_cut_off_file_is_refused(way, saved):
    with pytest.raises(ImageError):
        load_image(saved[way][: len(saved[way]) // 8])


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("way", WAYS)
def test_damaged_header_gives_pixels_or_our_error(way, saved):
    random = np.random.default_rng(1)
    for _ in range(8):
        data = np.frombuffer(saved[way], np.uint8).copy()
        data[random.integers(4, 300, 3)] ^= 1 << random.integers(0, 8, 3, np.uint8)
        try:
            outcome = read_picture(data.tobytes(), 64).pixels.shape[2]
        except ImageError as error:
            outcome = len(str(error).splitlines())
        assert outcome in (3, 1)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_orientation_is_applied_once(format_name, orientation):
    small = PLAIN.reduce(4)
    data = (
        encoded(small, format_name, exif=oriented(orientation), quality=95)
        if format_name != "TIFF"
        else encoded(small, "TIFF", exif=oriented(orientation))
    )
    upright = ImageOps.exif_transpose(
        Image.open(io.BytesIO(encoded(small, "PNG", exif=oriented(orientation))))
    )
    assert difference(load_image(data), upright) < 5
    facts = read_picture(data, 30).facts
    assert (facts.width, facts.height) == upright.size


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_of_raw_float_tiff_and_rebuilt_jpeg(orientation, tmp_path):
    jpeg = tmp_path / "a.jpg"
    jpeg.write_bytes(encoded(PLAIN, "JPEG", exif=oriented(orientation), quality=95))
    with Image.open(jpeg) as image:
        rebuilt = encoded(image, "JXL", lossless_jpeg=True)
        upright = ImageOps.exif_transpose(image)
    tags = [(274, "H", 1, orientation)]
    floats = tiff((PIXELS / 255).astype("f4"), photometric="rgb", extratags=tags)
    for data in (rebuilt, floats, dng(PLAIN, orientation)):
        assert difference(load_image(data), upright) < 3


def test_raw_with_a_mere_thumbnail_is_developed():
    picture = read_picture(dng(PLAIN.reduce(4), orientation=6), 96)
    assert picture.pixels.shape == (96, 64, 3)
    assert picture.pixels.std(axis=(0, 1)).max() < 2
    assert (picture.facts.width, picture.facts.height, picture.facts.format) == (640, 960, "raw")
    assert picture.facts.taken == datetime(2019, 5, 4, 3, 2, 1)


RAMP = np.tile(np.arange(256, dtype=np.uint8), (8, 1))


@pytest.mark.parametrize(
    "data",
    [
        encoded(Image.fromarray(RAMP * np.uint16(257)), "PNG"),
        encoded(Image.fromarray(RAMP * np.uint16(257)), "PPM"),
        tiff(RAMP * np.uint16(257), byteorder=">"),
        tiff((255 - RAMP) * np.uint16(257), photometric="miniswhite"),
        tiff((RAMP / 255).astype("f4")),
        tiff(RAMP / 255),
        tiff(RAMP.astype("i4")),
        tiff(RAMP * np.uint32(0x01010101)),
        tiff((RAMP / 255).astype(">f4"), compression="zlib"),
        encoded(
            Image.fromarray(RAMP / np.float32(255)),
            "TIFF",
            compression="tiff_adobe_deflate",
            tiffinfo={317: 3},
        ),
        encoded(Image.fromarray(RAMP), "JPEG", quality=100),
    ],
    ids=lambda data: str(len(data)),
)
def test_grey_is_scaled_and_not_clipped(data):
    assert difference(load_image(data), np.dstack([RAMP] * 3)) < 0.5


@pytest.mark.parametrize("format_name", ["PNG", "TIFF", "WEBP", "JXL", None])
def test_hidden_pixels_decide_nothing(format_name):
    alpha = np.zeros(PIXELS.shape[:2], np.uint8)
    alpha[:, 201:] = 255
    shown = np.where(alpha[..., None], PIXELS, 255).astype(np.uint8)
    source = np.dstack([PIXELS, alpha])
    if format_name:
        source = encoded(Image.fromarray(source), format_name, lossless=True, exact=True, effort=1)
    assert np.array_equal(load_image(source), shown)
    assert np.array_equal(read_picture(source, 100).pixels, read_picture(shown, 100).pixels)
    assert np.array_equal(read_with_alpha(source)[..., 3], alpha)


@pytest.mark.parametrize(("kind", "red"), [("unassalpha", 1.0), ("assocalpha", 0.5)])
def test_alpha_in_a_float_tiff(kind, red):
    data = tiff(np.full((4, 4, 4), (red, 0, 0, 0.5), "f4"), photometric="rgb", extrasamples=[kind])
    assert load_image(data)[0, 0].tolist() == pytest.approx([255, 127, 127], abs=1)


def test_transparent_colour_of_shallow_and_deep_pngs():
    two_bits = png(4, 1, 2, 0, [bytes([0b00011011])], tRNS=struct.pack(">H", 1))
    assert load_image(two_bits)[0, :, 0].tolist() == [0, 255, 170, 255]
    row = struct.pack(">9H", *[0x1020] * 3, *[0x1021] * 3, *[0x2000] * 3)
    deep = png(3, 1, 16, 2, [row], tRNS=row[:6])
    assert load_image(deep)[0, :, 0].tolist() == [255, 0x10, 0x20]


def test_painting_keeps_its_alpha_upright_and_bounded():
    painting = Image.new("RGBA", (200, 100), (0, 255, 0, 0))
    painting.paste((200, 0, 0, 255), (0, 0, 101, 100))
    pixels = read_with_alpha(encoded(painting, "PNG", exif=oriented(6)), 50)
    assert pixels.shape == (50, 25, 4)
    assert pixels[0, 0].tolist() == [200, 0, 0, 255]
    assert pixels[-1, 0, 3] == 0
    assert not pixels[pixels[..., 3] > 0][:, 1].any()
    assert (read_with_alpha(PIXELS, 50)[..., 3] == 255).all()


@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "shown"),
    [
        (1, 13, (200, 80, 60), (200, 80, 60)),
        (12, 13, (234, 51, 35), (255, 0, 0)),  # CSS Color 4's red in Display P3.
        (9, 16, (148, 148, 148), (255, 255, 255)),  # Reference white is 58% in PQ,
        (9, 18, (191, 191, 191), (255, 255, 255)),  # and 75% in HLG.
        (1, 8, (55, 55, 55), (128, 128, 128)),
    ],
)
def test_colour_codes_are_converted(primaries, transfer, stored, shown):
    image = Image.new("RGB", (64, 64), stored)
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    heic = encoded(image, "HEIF", quality=-1, chroma=444, matrix_coefficients=0, **codes)
    avif = encoded(image, "AVIF", quality=100, subsampling="4:4:4")
    start = avif.index(b"colrnclx") + 8
    avif = avif[:start] + struct.pack(">HH", primaries, transfer) + avif[start + 4 :]
    coded = png(64, 64, 8, 2, [bytes(stored) * 64] * 64, cICP=bytes([primaries, transfer, 0, 1]))
    for data in (heic, avif, coded):
        assert load_image(data)[9, 9].tolist() == pytest.approx(shown, abs=5)


@pytest.mark.parametrize(
    ("codes", "shown"),
    [((1, 13, 0, 1), (16, 55, 235)), ((1, 13, 0, 0), (0, 45, 255)), ((2, 2, 0, 1), (71, 128, 246))],
    ids=["srgb", "narrow range", "unspecified"],
)
def test_known_png_colour_codes_outrank_its_profile(codes, shown):
    linear = b"name\0\0" + zlib.compress(profile_for(1, 8))
    data = png(1, 1, 8, 2, [bytes([16, 55, 235])], cICP=bytes(codes), iCCP=linear)
    assert load_image(data)[0, 0].tolist() == pytest.approx(shown, abs=1)


def test_unusable_profile_is_ignored():
    assert np.array_equal(load_image(encoded(PLAIN, "PNG", icc_profile=b"junk" * 50)), PIXELS)


@given(st.sampled_from([8, 24, 32, 48, 64, 300, 601]), st.integers(1, 600), st.booleans())
def test_jxl_header_gives_the_size(width, height, use_container):
    for size in (width, height), (width, width), (2 * width, width):
        data = encoded(Image.new("L", size), "JXL", effort=1, use_container=use_container)
        assert read_header(data) == (size, False)


def test_every_sample_file_is_indexed_without_a_word_from_a_decoder(data):
    arguments = ["index", data / "formats", "--descriptors", "cld"]
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
    assert result.stdout.startswith("Pictures: 230 added.")
    assert [line for line in result.stderr.splitlines() if "Compiling" not in line] == []


def test_premultiplied_jxl_is_not_darkened(data):
    samples = {path.stem: path for path in data.glob("formats/jxl/*")}
    marked = [name for name, path in samples.items() if read_header(path.read_bytes())[1]]
    assert marked == ["alpha_premultiplied"]
    _, facts, pixels, *_ = pillow_jxl.Decoder()(samples[marked[0]].read_bytes())
    stored = np.frombuffer(pixels, np.uint8).reshape(facts.height, facts.width, 4).astype(float)
    over_white = np.minimum(stored[..., :3] + 255 - stored[..., 3:], 255)
    assert difference(load_image(samples[marked[0]]), over_white) < 1


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_jxl_is_not_turned_again_by_its_metadata():
    packet = b'<a tiff:Orientation="6"/>'
    for metadata in {"exif": oriented(6)}, {"xmp": packet}, {"exif": b"II*\0junk"}:
        data = encoded(PLAIN, "JXL", lossless=True, effort=1, compress_metadata=True, **metadata)
        assert np.array_equal(load_image(data), PIXELS)


def test_damaged_tiff_is_refused_quietly(capfd):
    """Fails if libtiff can no longer be reached through Pillow's extension."""
    data = encoded(PLAIN, "TIFF", compression="tiff_lzw")
    with pytest.raises(ImageError, match="damaged"):
        load_image(data[:100] + b"\xff" * 400 + data[500:])
    assert capfd.readouterr().err == ""


def test_broken_exif_is_passed_over_quietly(tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(encoded(PLAIN, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0\x12\x01"))
    script = "import lookalike, sys; print(lookalike.load_image(sys.argv[1]).shape)"
    result = subprocess.run([COMMAND[0], "-c", script, path], capture_output=True, text=True)
    assert (result.stdout.strip(), result.stderr) == (str(PIXELS.shape), "")


def test_sample_orientations_and_profiles(data):
    turned = [read_picture(path, 90).pixels for path in sorted(data.glob("formats/orient*/*.jpg"))]
    assert len(turned) == 8
    assert max(difference(pixels, turned[0]) for pixels in turned) < 3
    for path in data.glob("formats/icc/*.jpg"):
        with Image.open(path) as image:
            profile = io.BytesIO(image.info["icc_profile"])
            expected = ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"))
        assert difference(load_image(path), expected) < 1
