"""The work on one batch of pictures. It runs in a thread or on a cluster, and writes nothing."""

import errno
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from lookalike.common.arrays import frozen
from lookalike.common.paths import is_object, reason_for
from lookalike.descriptors import Descriptor
from lookalike.errors import ImageError, LookalikeError
from lookalike.images.decode import LOADER_VERSION, Picture, decode, identify
from lookalike.images.formats import claims_to_be_other, claims_to_be_picture, sniff
from lookalike.images.reading import (
    NO_MEMORY,
    ImageSource,
    holds_picture,
    looks_like_picture,
    read_hashed,
)
from lookalike.indexing.recipe import Recipe
from lookalike.sources.downloads import Downloads
from lookalike.sources.files import content_hash, open_file
from lookalike.store.catalogue import Content, Versioned
from lookalike.store.editor import PictureRow

_SAME_PIXELS_SINCE = {"jpeg": 1}
"""By format, the first loader that gave today's pixels. Later ones changed only the facts."""


class Problem(NamedTuple):
    """Why a picture could not be read."""

    reason: str
    may_pass: bool = False
    """The file is not at fault, so what the index knows of it stands and it is tried again."""


class Decoded(NamedTuple):
    """A picture that waits to be described."""

    picture: Picture
    content_hash: bytes
    lacking: Sequence[Descriptor]
    has_new_pixels: bool = False


Outcome = PictureRow | Problem | None
"""None for a file that is no picture."""

Lookup = Callable[[bytes], Content | None]
"""From a content hash to what need not be computed for it."""


def read_image(image: ImageSource, recipe: Recipe) -> Decoded | Problem:
    """Read a picture that is not a file."""
    try:
        return Decoded(*read_hashed(image, recipe.working_size), recipe.descriptors)
    except ImageError as error:
        return Problem(error.reason)
    except MemoryError:
        return Problem(NO_MEMORY)


def picture_downloads() -> Downloads:
    """For the objects of a run. As with files, one that its name gives away is not opened."""

    def wanted(url: bytes) -> bool | Callable[[bytes], bool]:
        if claims_to_be_picture(url):
            return True
        return not claims_to_be_other(url) and (lambda head: sniff(head) is not None)

    return Downloads(wanted)


def read_file(
    path: bytes,
    downloads: Downloads,
    recipe: Recipe,
    lookup: Lookup | None,
    decoder: Callable[[BinaryIO, int], Picture] = decode,
) -> Decoded | Outcome:
    """Read a file. Whatever is wrong with it is an outcome, not an exception."""
    try:
        if (opened := _open_picture(path, downloads)) is None:
            return None
        with opened as stream:
            identify(stream)
            digest = content_hash(stream)
            lacking, has_new_pixels = recipe.descriptors, False
            if stored := lookup and lookup(digest):
                has_new_pixels = stored.loader < _SAME_PIXELS_SINCE.get(
                    stored.format, LOADER_VERSION
                )
                if not has_new_pixels:
                    lacking = tuple(kind for kind in lacking if kind.versioned not in stored.values)
                if not lacking and stored.loader == LOADER_VERSION:
                    return PictureRow(digest, None, {})
            return Decoded(decoder(stream, recipe.working_size), digest, lacking, has_new_pixels)
    except ImageError as error:
        return Problem(error.reason)
    except MemoryError:
        return Problem(NO_MEMORY, may_pass=True)
    except OSError as error:
        # Any other file that has gone since it was listed may be on a drive that was unplugged.
        is_dead_link = error.errno in (errno.ENOENT, errno.ELOOP) and os.path.islink(path)
        return Problem(reason_for(error), may_pass=not is_dead_link)


def _open_picture(path: bytes, downloads: Downloads) -> BinaryIO | None:
    if not is_object(path):
        return open_file(path) if claims_to_be_picture(path) or looks_like_picture(path) else None
    stream = downloads.take(path)
    if stream is None or claims_to_be_picture(path) or holds_picture(stream):
        return stream
    stream.close()
    return None


def described(readings: Iterable[Decoded | Outcome], recipe: Recipe) -> Iterator[Outcome]:
    """Describe what was decoded. No more pictures are drawn ahead than a descriptor takes."""
    size = max((descriptor.batch_size for descriptor in recipe.descriptors), default=1)
    for batch in itertools.batched(readings, size, strict=False):
        decoded = [reading for reading in batch if isinstance(reading, Decoded)]
        try:
            rows: Iterator[Outcome] = iter(_describe(decoded) if decoded else ())
        except MemoryError:  # Another thread's huge picture may have taken it all.
            rows = itertools.repeat(Problem(NO_MEMORY, may_pass=True))
        yield from (next(rows) if isinstance(reading, Decoded) else reading for reading in batch)


def _describe(batch: Sequence[Decoded]) -> list[PictureRow]:
    pixels = [frozen(each.picture.pixels) for each in batch]
    values: list[dict[Versioned, bytes]] = [{} for _ in batch]
    wanted: dict[Versioned, tuple[Descriptor, list[int]]] = {}
    for place, each in enumerate(batch):
        for descriptor in each.lacking:
            wanted.setdefault(descriptor.versioned, (descriptor, []))[1].append(place)
    for key, (descriptor, places) in wanted.items():
        try:
            for start in range(0, len(places), descriptor.batch_size):
                some = places[start : start + descriptor.batch_size]
                found = descriptor.extract_many(
                    [descriptor.seen(pixels[at], batch[at].picture.opacity) for at in some]
                )
                for place, data in zip(some, found, strict=True):
                    values[place][key] = descriptor.checked(data)
        except LookalikeError, MemoryError:
            raise
        except Exception as error:  # It may be another package's.
            raise LookalikeError(f"the descriptor {descriptor.key} failed: {error!r}") from error
    return [
        PictureRow(each.content_hash, each.picture.facts, found, each.has_new_pixels)
        for each, found in zip(batch, values, strict=True)
    ]
