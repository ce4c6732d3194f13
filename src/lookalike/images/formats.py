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

TGA = Format(
    "tga",
    ("tga",),
    # The kind of picture and its palette; origin, size and depth; direction and bits of alpha.
    rb".(\0[\x02\x03\x0a\x0b]\0{4}|\x01[\x01\x02\x09\x0a].{4})[\0\x0f\x10\x18\x20]"
    rb".{4}(?!\0\0)..(?!\0\0)..[\x01\x08\x10\x18\x20]"
    rb"[\0\x01\x08\x10\x11\x18\x20\x21\x28\x30\x31\x38]",
    "TGA",
    "PIL.TgaImagePlugin",
)
"""It has no signature: only a header that makes sense, and in newer files a footer."""

TGA_FOOTER = b"TRUEVISION-XFILE.\0"

# The count, then the first icon's shape, and a length and an offset that are not vast or zero.
_ICON_DIRECTORY = rb"[^\0]\0.{8}(?!\0{4})...\0(?!\0{4})...\0"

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
    Format("psd", ("psd",), rb"8BPS\0\x01", "PSD", "PIL.PsdImagePlugin", 24),
    Format("qoi", ("qoi",), rb"qoif.{8}[\x03\x04][\0\x01]", "QOI", "PIL.QoiImagePlugin", 16),
    Format("dds", ("dds",), rb"DDS \x7c\0\0\0", "DDS", "PIL.DdsImagePlugin", 16),
    Format("icns", ("icns",), rb"icns[\0-\x07]", "ICNS", "PIL.IcnsImagePlugin"),
    # These signatures are short, so the fields after them have to make sense too.
    Format("ico", ("ico",), rb"\0\0\x01\0" + _ICON_DIRECTORY, "ICO", "PIL.IcoImagePlugin"),
    Format("cur", ("cur",), rb"\0\0\x02\0" + _ICON_DIRECTORY, "CUR", "PIL.CurImagePlugin"),
    Format(
        "pcx", ("pcx",), rb"\n[\0\x02\x03\x05]\x01[\x01\x02\x04\x08]", "PCX", "PIL.PcxImagePlugin"
    ),
    Format(
        "sgi", ("sgi",), rb"\x01\xda[\0\x01][\x01\x02]\0[\x01-\x03]", "SGI", "PIL.SgiImagePlugin"
    ),
    TGA,
)

_OTHER_KINDS = {
    "video": "3g2 3gp asf avi braw divx flv insv lrv m2t m2ts m2v m4v mkv mod mov mp4 mpeg mpg mts"
    " mxf ogv qt r3d rm rmvb tod ts vob webm wmv",
    "audio": "aac ac3 aif aiff amr ape au caf flac m4a m4b m4p mid midi mka mp2 mp3 oga ogg opus"
    " wav wma wv",
    "archive": "7z apk bz2 cab cbr cbz deb gz jar lz lz4 lzma msi pkg rar rpm tar tbz2 tgz txz xz"
    " zip zst",
    "disk image": "dmg img iso ova qcow2 sparseimage vdi vhd vhdx vmdk wim",
    "document": "doc docm docx epub key numbers odg odp ods odt one pages pdf pps ppsx ppt pptm"
    " pptx pst rtf vsdx xls xlsb xlsm xlsx",
}
_OTHER_EXTENSIONS = {extension for kind in _OTHER_KINDS.values() for extension in kind.split()}

_SIGNATURES = [(re.compile(format_.signature, re.DOTALL), format_) for format_ in FORMATS]
_BY_EXTENSION = {extension: format_ for format_ in FORMATS for extension in format_.extensions}


def sniff(head: bytes) -> Format | None:
    """The format of a file that starts with these bytes, if it is one of ours."""
    return next((format_ for pattern, format_ in _SIGNATURES if pattern.match(head)), None)


def claims_to_be_picture(name: str | bytes) -> bool:
    """Whether a file's extension promises a picture. Sound and data files are called .raw too."""
    extension = extension_of(name)
    return extension in _BY_EXTENSION and extension != "raw"


def claims_to_be_other(name: str | bytes) -> bool:
    """Whether a file's extension says video, audio, archive, disk image or office document."""
    return extension_of(name) in _OTHER_EXTENSIONS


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
