"""The file formats that we read, told by content and not by name."""

import importlib
import importlib.util
import os
import re
from dataclasses import dataclass
from functools import cache

from lookalike.errors import ImageError

HEAD_BYTES = 64
"""How much of a file `sniff` needs."""


@dataclass(frozen=True, eq=False)
class Format:
    """A file format. `name` is what a file-type filter calls it."""

    name: str
    extensions: tuple[str, ...]
    signature: bytes
    """A regular expression for the start of a file."""
    pillow_name: str
    module: str
    """Importing it makes the format readable."""
    bytes_a_pixel: int = 12
    """The memory that decoding takes."""
    package: str = ""
    """The package that has `module`, if the base install lacks it."""

    @property
    def missing_package(self) -> str:
        """Why a file was skipped, if its package is not installed."""
        return f"{self.name.upper()} files need one more package: pip install {self.package}"


RAW = Format(
    "raw",
    (
        *("raw", "dng", "cr2", "cr3", "crw", "nef", "nrw", "arw", "sr2", "srf", "raf", "orf"),
        *("rw2", "rwl", "pef", "srw", "mrw", "x3f", "3fr", "erf", "kdc", "dcr", "iiq"),
    ),
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|FUJIFILMCCD-RAW|IIR[OS]\x08|MMOR\0|IIU\0"
    rb"|\0MRM|FOVb",
    "",
    "rawpy",
    package="rawpy",
)
"""Many RAW files start as a TIFF does, and only their tags tell them apart."""

FORMATS = (
    RAW,
    Format(
        "jpeg",
        ("jpg", "jpeg", "jpe", "jfif", "mpo"),
        rb"\xff\xd8\xff",
        "JPEG",
        "PIL.JpegImagePlugin",
    ),
    Format("png", ("png", "apng"), rb"\x89PNG\r\n", "PNG", "PIL.PngImagePlugin"),
    Format("gif", ("gif",), rb"GIF8[79]a", "GIF", "PIL.GifImagePlugin"),
    Format("webp", ("webp",), rb"RIFF....WEBP", "WEBP", "PIL.WebPImagePlugin", 20),
    Format("tiff", ("tif", "tiff"), rb"II[*+]\0|MM\0[*+]", "TIFF", "PIL.TiffImagePlugin"),
    Format("bmp", ("bmp",), rb"BM.{13}\0\0\0", "BMP", "PIL.BmpImagePlugin"),
    Format(
        "avif", ("avif", "avifs"), rb"....ftyp(....)*?avi[fs]", "AVIF", "PIL.AvifImagePlugin", 20
    ),
    Format(
        "heic",
        ("heic", "heif", "hif"),
        rb"....ftyp(he[iv][cxms]|mif1|msf1)",
        "HEIF",
        "pillow_heif.HeifImagePlugin",
        20,
    ),
    Format(
        "jxl",
        ("jxl",),
        rb"\xff\x0a|\0\0\0\x0cJXL \r\n",
        "JXL",
        "pillow_jxl",
        32,
        package="pillow-jxl-plugin",
    ),
    Format(
        "jp2",
        ("jp2", "j2k"),
        rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
        "JPEG2000",
        "PIL.Jpeg2KImagePlugin",
        24,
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


def claims_to_be_picture(name: str | bytes) -> bool:
    """Whether a file's extension promises a picture. Sound and data files are called .raw too."""
    extension = extension_of(name)
    return extension in _BY_EXTENSION and extension != "raw"


def extension_of(name: str | bytes) -> str:
    """A file name's extension, in lower case and without the dot."""
    return os.fsdecode(os.path.splitext(name)[1][1:]).lower()


def format_named(word: str) -> Format | None:
    """The format that a name or an extension stands for."""
    return _BY_EXTENSION.get(word.lower().lstrip("."))


@cache
def load_plugin(format_: Format) -> None:
    """Make Pillow ready for a format. Loading all of its plug-ins would slow every start."""
    try:
        importlib.import_module(format_.module)
    except ModuleNotFoundError as error:
        if not format_.package:
            raise
        raise ImageError(format_.missing_package) from error


def outgrown_reasons() -> set[str]:
    """The reasons for skipping a file that no longer hold, because the package is there now."""
    return {
        format_.missing_package
        for format_ in FORMATS
        if format_.package and importlib.util.find_spec(format_.module)
    }
