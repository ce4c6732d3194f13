"""What the user passed becomes a typed query here, once. Nothing further in guesses again."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from PIL import Image

from lookalike.common.arrays import frozen
from lookalike.common.options import listed, of_type
from lookalike.common.paths import PathLike, check_path, is_object, real_path, resolved
from lookalike.descriptors import REGISTRY, Description, stored_descriptor
from lookalike.descriptors.base import Pixels
from lookalike.errors import ConflictError, UsageError
from lookalike.images.decode import LOADER_VERSION, SIZE_FOR_SLOW, Facts
from lookalike.images.reading import ImageSource, drained, read_hashed, read_picture
from lookalike.mpeg7.reading import from_xml, is_xml
from lookalike.search.filters import EVERYTHING, Filter
from lookalike.search.queries.example import Example
from lookalike.sources.places import is_file
from lookalike.store.catalogue import NO_FOLDER, Catalogue
from lookalike.store.entry import Entry

type Likeness = ImageSource | Entry | Description | Sequence[Description]
"""A picture in any form, an entry of the index or its name, or its descriptions, also as XML."""

type Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright picture at full size."""

type EntryKey = Entry | int | PathLike
"""An entry, or its id, name or path."""

_ONE_PICTURE = (str, bytes, os.PathLike, Entry, Description, Image.Image, np.ndarray)


def example_of(catalogue: Catalogue, query: Likeness, region: Region | None = None) -> Example:
    """Prepare a query just as the index prepares its own pictures."""
    given: Any = drained(query)
    if isinstance(given, str | os.PathLike):
        given = _meant_by(catalogue, given)
    match given:
        case Entry() if region is None:
            return _of_entry(catalogue, given)
        case Entry(file=None):
            raise UsageError(f"{given.path} has no file to cut a region from")
        case Entry():
            return example_of_picture(catalogue, given.path, region)
        case Description():
            return _of_values([given], region)
        case list() | tuple():
            return _of_values(list(given), region)
    if is_xml(given):
        return _of_values(from_xml(given), region)
    return example_of_picture(catalogue, given, region)


def filter_of(where: Filter | None) -> Filter:
    """The argument `where`."""
    return EVERYTHING if where is None else of_type("where", where, Filter, "a lookalike.Filter")


def pictures_in(name: str, given: Likeness | Iterable[Likeness]) -> list[Likeness]:
    """The pictures in an argument that takes one or several."""
    if type(given) in (list, tuple):  # As it mostly is. The tests for one picture take longer.
        return list(cast("Iterable[Likeness]", given))
    return listed(name, drained(given), _ONE_PICTURE)


def entry_of(catalogue: Catalogue, key: EntryKey) -> Entry:
    """The entry with an id, a name or a path. An `Entry` has to be as it was when it was seen."""
    if isinstance(key, Entry):
        now = next(iter(catalogue.entries([key.id])), None)
        if now is None or (now.path, now.content_hash) != (key.path, key.content_hash):
            raise ConflictError(f"{key.path} has changed since it was shown: look at it again")
        return now
    if isinstance(key, int):
        found = next(iter(catalogue.entries([key])), None)
    else:
        check_path(key, "an entry's name")
        found = catalogue.find_entry(key)
    if found is None:
        raise UsageError(f"the index has no picture {key!r}")
    return found


def entries_of(catalogue: Catalogue, name: str, keys: Iterable[EntryKey]) -> list[Entry]:
    """The distinct entries in an argument that takes one or several."""
    lone = (str, os.PathLike, Entry, int)
    return list(dict.fromkeys(entry_of(catalogue, key) for key in listed(name, keys, lone)))


def stored_values(catalogue: Catalogue, picture: int) -> list[Description]:
    """A picture's stored descriptions, those of earlier versions and other models aside."""
    return [
        descriptor.wrap(data)
        for versioned, data in catalogue.descriptions(picture).items()
        if (descriptor := stored_descriptor(*versioned, catalogue.models))
    ]


def _meant_by(catalogue: Catalogue, name: PathLike) -> Entry | str:
    """Text means an entry of that name before a file, and a path object the file first."""
    path = os.path.expanduser(check_path(name, "the query"))
    is_name = isinstance(name, str) and catalogue.entry_id(NO_FOLDER, os.fsencode(name))
    if is_object(path):
        entry = catalogue.find_entry(name)
        return entry if entry and (is_name or not is_file(path)) else path
    is_there = is_file(path)
    if (is_name or not is_there) and (entry := catalogue.find_entry(name)):
        describes_the_file = is_there and entry.is_imported and os.path.isabs(entry.path)
        if not describes_the_file:
            return entry
    if not is_there:
        real_path(path)  # Refuses a URL.
    return path


def _of_entry(catalogue: Catalogue, entry: Entry) -> Example:
    now = next(iter(catalogue.entries([entry.id])), None)
    if now is None or now.path != entry.path:
        raise UsageError(f"{entry.path} is no longer in the index")
    file = now.file and resolved(now.file)
    return Example(None, stored_values(catalogue, now.picture_id), now.content_hash, now.id, file)


def _of_values(values: list[Description], region: Region | None) -> Example:
    if (
        region is not None
        or not values
        or not all(isinstance(value, Description) for value in values)
    ):
        raise UsageError("a query that is a list or XML describes one whole picture")
    return Example(values=values)


def example_of_picture(catalogue: Catalogue, source: ImageSource, region: Region | None) -> Example:
    """As `example_of`, for what is known to be a picture and no name."""
    bound = catalogue.working_size()
    picture, digest = read_hashed(source, bound)
    file = resolved(source) if isinstance(source, str) else None
    if region is None:
        values = _slow_values(catalogue, digest)
    else:
        source = region_of(source, picture.facts, region)
        picture, values = read_picture(source, bound), []

    def for_slow() -> tuple[Pixels, Pixels | None]:
        larger = read_picture(source, max(bound, SIZE_FOR_SLOW))
        return frozen(larger.pixels), larger.opacity

    pixels, is_whole = frozen(picture.pixels), region is None
    return Example(pixels, values, digest, None, file, is_whole, for_slow, picture.opacity)


def _slow_values(catalogue: Catalogue, content_hash: bytes) -> list[Description]:
    """What a model would make of these bytes again, if they are indexed. That spares loading it."""
    content = catalogue.content(content_hash) if _has_slow(catalogue) else None
    if content is None or content.loader != LOADER_VERSION:
        return []
    return [each for each in stored_values(catalogue, content.picture) if each.descriptor.is_slow]


def _has_slow(catalogue: Catalogue) -> bool:
    kinds = (REGISTRY.data.get(key) for key, _ in catalogue.stored)
    return any(kind and kind.is_slow for kind in kinds)


def region_of(source: ImageSource, facts: Facts, region: Region) -> Pixels:
    """The part of a region that lies within a picture."""
    try:
        left, top, right, bottom = box = [max(0, round(edge)) for edge in region]
    except TypeError, ValueError, OverflowError:
        raise UsageError(
            f"a region is (left, top, right, bottom) in pixels, not {region!r:.60}"
        ) from None
    if left >= min(right, facts.width) or top >= min(bottom, facts.height):
        raise UsageError(
            f"the region {region} holds nothing of a {facts.width}x{facts.height} picture:"
            " give left, top, right, bottom in pixels"
        )
    whole = read_picture(source).pixels
    scale = whole.shape[1] / facts.width  # A RAW file's preview is smaller than its sensor.
    left, top, right, bottom = (int(edge * scale) for edge in box)
    top, left = min(top, len(whole) - 1), min(left, whole.shape[1] - 1)
    return whole[top : max(bottom, top + 1), left : max(right, left + 1)]
