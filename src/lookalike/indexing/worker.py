"""The work on one batch of pictures. It runs in a thread or on a cluster, and writes nothing."""

import errno
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from lookalike._jit import frozen
from lookalike.descriptors import Descriptor
from lookalike.errors import ImageError
from lookalike.images.decode import Picture, decode, identify
from lookalike.images.formats import extension_of, format_named
from lookalike.images.sources import (
    ImageSource,
    content_hash,
    looks_like_picture,
    open_file,
    read_hashed,
    reason_for,
)
from lookalike.indexing.recipe import Recipe
from lookalike.store.catalogue import Versioned
from lookalike.store.editor import PictureRow


class Problem(NamedTuple):
    """Why a picture could not be read."""

    reason: str
    may_pass: bool = False
    """The file is not at fault, so what the index knows of it stands and it is tried again."""


Outcome = PictureRow | Problem | None
"""None for a file that is no picture."""

AlreadyStored = Callable[[bytes], Collection[Versioned]]
"""From a content hash to the descriptors that need not be computed for it."""


def describe_files(
    paths: Sequence[bytes], recipe: Recipe, already_stored: AlreadyStored | None = None
) -> list[Outcome]:
    """Read and describe files. No file, whatever is wrong with it, stops the rest."""
    return [_describe_file(path, recipe, already_stored) for path in paths]


def describe_images(images: Sequence[ImageSource], recipe: Recipe) -> list[PictureRow | Problem]:
    """Describe pictures that are not files."""
    outcomes: list[PictureRow | Problem] = []
    for image in images:
        try:
            outcomes.append(_describe(*read_hashed(image, recipe.working_size), recipe.descriptors))
        except ImageError as error:
            outcomes.append(Problem(error.reason))
    return outcomes


def _describe_file(path: bytes, recipe: Recipe, already_stored: AlreadyStored | None) -> Outcome:
    if not format_named(extension_of(path)) and not looks_like_picture(path):
        return None
    try:
        with open_file(path) as stream:
            identify(stream)
            digest = content_hash(stream)
            stored = already_stored(digest) if already_stored else ()
            lacking = [kind for kind in recipe.descriptors if kind.versioned not in stored]
            if not lacking:
                return PictureRow(digest, None, {})
            picture = decode(stream, recipe.working_size)
    except ImageError as error:
        return Problem(error.reason)
    except MemoryError:
        return Problem("there is not enough memory to decode it", may_pass=True)
    except OSError as error:
        return Problem(reason_for(error), may_pass=error.errno not in (errno.ENOENT, errno.ELOOP))
    return _describe(picture, digest, lacking)


def _describe(picture: Picture, digest: bytes, descriptors: Sequence[Descriptor]) -> PictureRow:
    pixels = frozen(picture.pixels)
    return PictureRow(
        digest, picture.facts, {kind.versioned: kind.extract(pixels) for kind in descriptors}
    )
