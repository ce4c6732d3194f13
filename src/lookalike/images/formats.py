"""The file formats that we read, told by content and not by name."""

import importlib
import os
import re
from dataclasses import dataclass
from functools import cache

HEAD_BYTES = 64
"""How much of a file `sniff` needs."""


@dataclass(frozen=True)
class Format:
    """A file format. `name` is what a file-type filter calls it."""

    name: str
    extensions: tuple[str, ...]
    signature: bytes
    """A regular expression for the start of a file."""
    pillow_name: str
    pillow_module: str


FORMATS = (
    Format(
        "jpeg",
        ("jpg", "jpeg", "jpe", "jfif", "mpo"),
        rb"\xff\xd8\xff",
        "JPEG",
        "PIL.JpegImagePlugin",
    ),
    Format("png", ("png", "apng"), rb"\x89PNG\r\n", "PNG", "PIL.PngImagePlugin"),
    Format("gif", ("gif",), rb"GIF8[79]a", "GIF", "PIL.GifImagePlugin"),
    Format("webp", ("webp",), rb"RIFF....WEBP", "WEBP", "PIL.WebPImagePlugin"),
    Format("tiff", ("tif", "tiff"), rb"II[*+]\0|MM\0[*+]", "TIFF", "PIL.TiffImagePlugin"),
    Format("bmp", ("bmp",), rb"BM.{13}\0\0\0", "BMP", "PIL.BmpImagePlugin"),
    Format("avif", ("avif", "avifs"), rb"....ftyp(....)*?avi[fs]", "AVIF", "PIL.AvifImagePlugin"),
    Format(
        "heic",
        ("heic", "heif", "hif"),
        rb"....ftyp(he[iv][cxms]|mif1|msf1)",
        "HEIF",
        "pillow_heif.HeifImagePlugin",
    ),
    Format(
        "jp2",
        ("jp2", "j2k"),
        rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
        "JPEG2000",
        "PIL.Jpeg2KImagePlugin",
    ),
    Format(
        "pnm", ("pbm", "pgm", "ppm", "pnm"), rb"P[1-6]\s+(#|\d+\s+\d)", "PPM", "PIL.PpmImagePlugin"
    ),
)

_SIGNATURES = [(re.compile(format_.signature, re.DOTALL), format_) for format_ in FORMATS]
_BY_EXTENSION = {extension: format_ for format_ in FORMATS for extension in format_.extensions}


def sniff(head: bytes) -> Format | None:
    """The format of a file that starts with these bytes, if it is one of ours."""
    return next((format_ for pattern, format_ in _SIGNATURES if pattern.match(head)), None)


def extension_of(name: str | bytes) -> str:
    """A file name's extension, in lower case and without the dot."""
    return os.fsdecode(os.path.splitext(name)[1][1:]).lower()


def format_named(word: str) -> Format | None:
    """The format that a name or an extension stands for."""
    return _BY_EXTENSION.get(word.lower().lstrip("."))


@cache
def load_plugin(format_: Format) -> None:
    """Make Pillow ready for a format. Loading all of its plug-ins would slow every start."""
    importlib.import_module(format_.pillow_module)
