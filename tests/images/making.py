"""Files that Pillow cannot write, built from their specifications."""

import io
import itertools
import struct
import zlib

import numpy as np
import tifffile
from PIL import Image

from lookalike.demo.scenes import draw_scene


def scene(name="city", number=0):
    return draw_scene(name, number)


def encoded(image, format_name, **options):
    import pillow_heif.HeifImagePlugin  # noqa: F401

    if format_name == "JXL":
        import pillow_jxl  # noqa: F401
    stream = io.BytesIO()
    image.save(stream, format_name, **options)
    return stream.getvalue()


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif.tobytes()


def tiff(samples, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, samples, **options)
    return stream.getvalue()


def predicted_tiff(colors):
    """32-bit floats with the predictor of Adobe's TIFF Technical Note 3, in big-endian order."""
    rows = colors.astype(">f4").view(np.uint8).reshape(len(colors), -1, 4)
    rows = rows.swapaxes(1, 2).reshape(len(colors), -1)
    rows[:, 3:] = rows[:, 3:] - rows[:, :-3]
    placeholder = (318, "H", 1, 3)  # The writer refuses the predictor's own tag, 317.
    samples = rows.view(">f4").reshape(colors.shape)
    data = tiff(samples, photometric="rgb", compression="zlib", extratags=[placeholder])
    return data.replace(struct.pack(">HHI", 318, 3, 1), struct.pack(">HHI", 317, 3, 1), 1)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(width, height, depth, color_type, rows, **chunks):
    squeezer = zlib.compressobj(1)
    data = b"".join(squeezer.compress(b"\0" + row) for row in rows) + squeezer.flush()
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0)
    parts = {"IHDR": header, **chunks, "IDAT": data, "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(k.encode(), body) for k, body in parts.items())


def dng(preview, orientation=1):
    """A preview, with an even grey sensor of 960x640 below it."""
    stream = io.BytesIO()
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, orientation), (271, "s", 0, "Maker")]
    tags += [(272, "s", 0, "Model"), (36867, "s", 0, "2019:05:04 03:02:01")]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(stream) as file:
        file.write(np.asarray(preview), subfiletype=1, subifds=1, extratags=tags, metadata=None)
        sensor = np.full((640, 960), 20_000, np.uint16)
        file.write(sensor, photometric="cfa", extratags=pattern, metadata=None)
    return stream.getvalue()


def psd(planes, mode=3, packed=True, xmp=b""):
    """A Photoshop file without layers, from (channels, rows, columns). Mode 1 is grey, 3 RGB."""
    channels, height, width = planes.shape
    header = struct.pack(">4sH6xHIIHHI", b"8BPS", 1, channels, height, width, 8, mode, 0)
    resource = struct.pack(">4sHHI", b"8BIM", 1060, 0, len(xmp)) + xmp + bytes(len(xmp) % 2)
    header += struct.pack(">I", len(resource)) + resource + struct.pack(">IH", 0, packed)
    if not packed:
        return header + planes.tobytes()
    rows = [
        b"".join(bytes([len(run) - 1, *run]) for run in itertools.batched(row, 128, strict=False))
        for row in planes.reshape(-1, width).tolist()
    ]
    return header + b"".join([*(struct.pack(">H", len(row)) for row in rows), *rows])


def difference(first, second):
    """The mean absolute difference of two pictures of one shape."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    assert first.shape == second.shape
    return np.abs(first - second).mean()
