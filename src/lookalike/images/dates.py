"""When a picture was taken. The dates on which a file was changed or saved never count."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from PIL import ExifTags, Image

EXIF_DATES = {
    "exif:DateTimeOriginal": ExifTags.Base.DateTimeOriginal,
    "exif:DateTimeDigitized": ExifTags.Base.DateTimeDigitized,
}
"""The names that XMP and PNG text give to EXIF's tags. They are read from `info` too."""

_BEST_FIRST = (
    "exif:DateTimeOriginal",
    "photoshop:DateCreated",
    "exif:DateTimeDigitized",
    "xmp:CreateDate",
    "Creation Time",
)
_INFO_WITH_DATES = {*_BEST_FIRST, "xmp", "XML:com.adobe.xmp", "Raw profile type xmp", "photoshop"}
_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
_IPTC_RESOURCE, _IPTC_DAY, _IPTC_TIME = 0x0404, (2, 55), (2, 60)
_YEAR_FIRST = re.compile(
    r"\s*(\d{4})\D?(\d\d?+)\D?(\d\d?+)(?:[ T_:]+([01]?\d|2[0-3])\D?([0-5]\d)(?:[:.]?([0-5]\d))?)?"
)

type _Stamps = Iterator[tuple[str, object]]


def date_taken(image: Image.Image) -> datetime | None:
    """The time on the camera's clock, with no zone. Like a viewer, we pass over broken metadata."""
    with suppress(Exception):  # What nearly every camera writes spares us the search.
        if exif := image.getexif():
            stamp = exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
            year, month, day, hour, minute, second = map(int, re.findall(r"\d+", stamp)[:6])
            return datetime(year, month, day, hour, minute, second)
        if _INFO_WITH_DATES.isdisjoint(image.info):
            return None
    return _best(_in_exif(image), _in_xmp(image.info), _in_iptc(image), _in_text(image.info))


def date_in_info(info: Mapping[Any, Any]) -> datetime | None:
    """As `date_taken`, from metadata in the form of an image's `info`."""
    return _best(_in_text(info), _in_xmp(info))


def parse_date(stamp: object) -> datetime | None:
    """A day and perhaps a time, with the year first or the month in English."""
    text = stamp.decode("latin-1") if isinstance(stamp, bytes) else stamp
    if not text or not isinstance(text, str):
        return None
    with suppress(ValueError, OverflowError):
        if match := _YEAR_FIRST.match(text):
            year, month, day, hour, minute, second = map(int, match.groups("0"))
            return datetime(year, month, day, hour, minute, second)
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(text if ":" in text else f"{text} 00:00").replace(tzinfo=None)
    return None


def _best(*sources: _Stamps) -> datetime | None:
    found: dict[str, datetime] = {}
    for source in sources:
        with suppress(Exception):
            for name, stamp in source:
                if taken := parse_date(stamp):
                    found.setdefault(name, taken)
    return found[min(found, key=_BEST_FIRST.index)] if found else None


def _in_exif(image: Image.Image) -> _Stamps:
    if exif := image.getexif():
        for name, tag in EXIF_DATES.items():
            yield name, exif.get_ifd(ExifTags.IFD.Exif).get(tag)
            yield name, exif.get(tag)  # Where TIFF/EP has it.


def _in_xmp(info: Mapping[Any, Any]) -> _Stamps:
    if (packet := xmp_packet(info)) and b"Date" in packet:
        search = xmp_search(packet)
        for name in _BEST_FIRST:
            if ":" in name:  # Deeper down lie the dates of the pictures that this was made from.
                yield name, search(f"string(//rdf:RDF/*/@{name} | //rdf:RDF/*/{name})")


def xmp_search(packet: bytes) -> Callable[[str], Any]:
    """Answers XPath about an XMP packet."""
    from lxml import etree

    root = etree.fromstring(packet, etree.XMLParser(recover=True, resolve_entities=False))
    return partial(root.xpath, namespaces=_NAMESPACES, smart_strings=False)


def xmp_packet(info: Mapping[Any, Any]) -> bytes | None:
    """The XMP in an image's `info`."""
    if profile := info.get("Raw profile type xmp"):  # ImageMagick's: a name, a length, then hex.
        return bytes.fromhex(profile.split(maxsplit=2)[2])
    packet = info.get("xmp") or info.get("XML:com.adobe.xmp")
    return packet.encode() if isinstance(packet, str) else packet


def iptc_record(image: Image.Image) -> Any:
    """An image's IPTC fields, by record and number."""
    if _IPTC_RESOURCE not in image.info.get("photoshop", ()):
        return {}
    from PIL import IptcImagePlugin

    return IptcImagePlugin.getiptcinfo(image)  # type: ignore[arg-type]


def _in_iptc(image: Image.Image) -> _Stamps:
    if record := iptc_record(image):
        yield "photoshop:DateCreated", record[_IPTC_DAY] + b" " + (record.get(_IPTC_TIME) or b"")


def _in_text(info: Mapping[Any, Any]) -> _Stamps:
    return ((name, info[name]) for name in _BEST_FIRST if name in info)
