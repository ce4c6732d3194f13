"""The keywords, rating and camera that a file names."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image

from lookalike.common.fields import MOST_ITEMS, MOST_LETTERS, Metadata
from lookalike.images.dates import iptc_record, xmp_packet, xmp_search

_IPTC_KEYWORDS = (2, 25)
_INFO_WITH_TAGS = {"xmp", "XML:com.adobe.xmp", "Raw profile type xmp", "photoshop"}

type _Tags = Iterator[tuple[str, Any]]


def tags_of(image: Image.Image) -> Metadata:
    """XMP goes first, as editors keep that up to date. Like a viewer, we pass over broken tags."""
    found: Metadata = {}
    has_more = not _INFO_WITH_TAGS.isdisjoint(image.info)
    for source in (_in_xmp, _in_iptc, _in_exif) if has_more else (_in_exif,):
        with suppress(Exception):
            for key, value in source(image):
                if value:
                    found.setdefault(key, value)
    return found


def _in_xmp(image: Image.Image) -> _Tags:
    if (packet := xmp_packet(image.info)) and (b"subject" in packet or b"Rating" in packet):
        search = xmp_search(packet)
        yield "keywords", _keywords(search("//rdf:RDF/*/dc:subject//rdf:li/text()"))
        yield "rating", _rating(search("string(//rdf:RDF/*/@xmp:Rating | //rdf:RDF/*/xmp:Rating)"))


def _in_iptc(image: Image.Image) -> _Tags:
    words = iptc_record(image).get(_IPTC_KEYWORDS, [])
    listed = [words] if isinstance(words, bytes) else words
    yield "keywords", _keywords([word.decode(errors="replace") for word in listed if word])


def _in_exif(image: Image.Image) -> _Tags:
    if exif := image.getexif():
        make, model = (
            _tidy(exif.get(tag, "")) for tag in (ExifTags.Base.Make, ExifTags.Base.Model)
        )
        # Many models repeat the maker, as NIKON CORPORATION's NIKON D70 does.
        is_named = model.lower().startswith(make.lower().partition(" ")[0])
        yield "camera", model if is_named else f"{make} {model}".strip()
        yield "rating", _rating(exif.get(ExifTags.Base.Rating))
        if words := exif.get(ExifTags.Base.XPKeywords):
            yield "keywords", _keywords(bytes(words).decode("utf-16-le", "replace").split(";"))


def _keywords(words: list[str]) -> list[str]:
    kept, letters = [], 0
    for word in list(dict.fromkeys(filter(None, map(_tidy, words))))[:MOST_ITEMS]:
        if (letters := letters + len(word)) <= MOST_LETTERS:
            kept.append(word)
    return kept


def _rating(stars: Any) -> int:
    """From 1 to 5, or -1 for a rejected picture. 0 is none."""
    return max(-1, min(5, round(float(stars or 0))))


def _tidy(text: object) -> str:
    return " ".join(str(text).partition("\0")[0].split())[:200] if isinstance(text, str) else ""
