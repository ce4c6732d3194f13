"""A picture to search by."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast

from lookalike.common.arrays import frozen
from lookalike.common.paths import real_path
from lookalike.descriptors import Description, Descriptor, stored_descriptor
from lookalike.descriptors.base import Pixels
from lookalike.errors import MissingDescriptorError, UsageError
from lookalike.images.reading import ImageSource, read_hashed, read_picture
from lookalike.mpeg7.reading import XmlSource, from_xml, is_xml
from lookalike.store.catalogue import NO_FOLDER, Catalogue, Entry

type Query = ImageSource | Entry | Description | Sequence[Description]
"""A picture in any form, an entry of the index or its name, or its descriptions, also as XML."""

type Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright picture at full size."""


@dataclass
class Example:
    """Pixels to describe on demand, or values that are known already."""

    pixels: Pixels | None = None
    values: list[Description] = field(default_factory=list)
    content_hash: bytes | None = None
    path: str | None = None
    """The file or the named entry that it came from."""
    is_whole: bool = True
    """False for a region, whose copies have no claim to come first."""

    def value(self, descriptor: Descriptor) -> Description:
        """The example under a descriptor."""
        alike = [value for value in self.values if value.name == descriptor.name]
        for known in sorted(alike, key=lambda value: value.descriptor != descriptor):
            if adopted := descriptor.adopt(known):
                return adopted
        if self.pixels is None:
            has = ", ".join(value.descriptor.key for value in self.values)
            raise MissingDescriptorError(
                f"this method needs {descriptor.key}, and the query has only {has}:"
                " choose a method among those"
            )
        self.values.append(descriptor.describe(self.pixels))
        return self.values[-1]

    def is_entry(self, entry: Entry) -> bool:
        """Whether an entry is this very file or name, and not a copy of it."""
        may_be_a_link = entry.is_file and entry.content_hash == self.content_hash
        return entry.path == self.path or (
            may_be_a_link and os.path.realpath(entry.path) == self.path
        )


def resolve(catalogue: Catalogue, query: Query, region: Region | None = None) -> Example:
    """Prepare a query just as the index prepares its own pictures."""
    if is_xml(query):
        query = from_xml(cast("XmlSource", query))
    if isinstance(query, Description | list | tuple):
        values = [query] if isinstance(query, Description) else list(query)
        if region or not values or not all(isinstance(value, Description) for value in values):
            raise UsageError("a query that is a list or XML describes one whole picture")
        return Example(values=values)
    if isinstance(query, str | os.PathLike) and not os.path.isfile(os.path.expanduser(query)):
        query = find_entry(catalogue, os.fspath(query)) or query
    if isinstance(query, Entry):
        if region is None:
            return _from_entry(catalogue, query)
        if not query.is_file:
            raise UsageError(f"{query.path} has no file to cut a region from")
        query = query.path
    assert not isinstance(query, Sequence) or isinstance(query, str | bytes | bytearray)

    bound = catalogue.working_size()
    picture, digest = read_hashed(query, bound)
    path = os.fsdecode(real_path(query)) if isinstance(query, str | os.PathLike) else None
    if region is not None:
        box, whole = (
            _checked(region, picture.facts.width, picture.facts.height),
            read_picture(query).pixels,
        )
        scale = (
            whole.shape[1] / picture.facts.width
        )  # A RAW file's preview is smaller than its sensor.
        left, top, right, bottom = (int(edge * scale) for edge in box)
        top, left = min(top, len(whole) - 1), min(left, whole.shape[1] - 1)
        picture = read_picture(
            whole[top : max(bottom, top + 1), left : max(right, left + 1)], bound
        )
    return Example(frozen(picture.pixels), content_hash=digest, path=path, is_whole=region is None)


def find_entry(catalogue: Catalogue, name: str) -> Entry | None:
    """The picture's entry with this name, or at this path."""
    number = catalogue.entry_id(NO_FOLDER, os.fsencode(name))
    for path in spellings(name):
        number = number or catalogue.entry_id_at(path)
    return next(iter(catalogue.entries([number] if number else [])), None)


def spellings(path: str) -> list[bytes]:
    """The absolute paths that the catalogue may know a file by: as given, and without links."""
    resolved = real_path(path)
    given = os.path.abspath(os.path.expanduser(path))
    parent, name = os.path.split(given)
    return [os.fsencode(given), os.path.join(real_path(parent), os.fsencode(name)), resolved]


def stored_values(catalogue: Catalogue, entry: Entry) -> Iterable[Description]:
    """An entry's stored descriptions, those of earlier versions aside."""
    for (key, version), data in catalogue.descriptions(entry.picture_id).items():
        if descriptor := stored_descriptor(key, version):
            yield descriptor.wrap(data)


def _from_entry(catalogue: Catalogue, entry: Entry) -> Example:
    current = catalogue.entries([entry.id])
    if not current or current[0].path != entry.path:
        raise UsageError(f"{entry.path} is no longer in the index")
    path = os.path.realpath(entry.path) if entry.is_file else entry.path
    return Example(None, list(stored_values(catalogue, current[0])), current[0].content_hash, path)


def _checked(region: Region, width: int, height: int) -> Region:
    """The part of a region that lies within the picture."""
    try:
        left, top, right, bottom = (max(0, round(edge)) for edge in region)
    except TypeError, ValueError, OverflowError:
        raise UsageError(
            f"a region is (left, top, right, bottom) in pixels, not {region!r}"
        ) from None
    if left >= min(right, width) or top >= min(bottom, height):
        raise UsageError(
            f"the region {region} holds nothing of a {width}x{height} picture:"
            " give left, top, right, bottom in pixels"
        )
    return left, top, right, bottom
