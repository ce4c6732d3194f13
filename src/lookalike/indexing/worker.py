"""The work on one batch of pictures. It runs in a thread or on a cluster, and writes nothing."""

import errno
import os
from collections.abc import Callable, Collection, Sequence
from typing import BinaryIO, NamedTuple

from lookalike.common.arrays import frozen
from lookalike.common.paths import reason_for
from lookalike.descriptors import Descriptor
from lookalike.errors import ImageError
from lookalike.images.decode import Picture, decode, identify
from lookalike.images.formats import claims_to_be_picture
from lookalike.images.reading import NO_MEMORY, ImageSource, looks_like_picture, read_hashed
from lookalike.indexing.recipe import Recipe
from lookalike.sources.files import content_hash, open_file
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


def describe_images(images: Sequence[ImageSource], recipe: Recipe) -> list[PictureRow | Problem]:
    """Describe pictures that are not files."""
    outcomes: list[PictureRow | Problem] = []
    for image in images:
        try:
            outcomes.append(_describe(*read_hashed(image, recipe.working_size), recipe.descriptors))
        except ImageError as error:
            outcomes.append(Problem(error.reason))
        except MemoryError:
            outcomes.append(Problem(NO_MEMORY))
    return outcomes


def describe_file(
    path: bytes,
    recipe: Recipe,
    already_stored: AlreadyStored | None,
    decoder: Callable[[BinaryIO, int], Picture] = decode,
) -> Outcome:
    """Read and describe a file. Whatever is wrong with it is an outcome, not an exception."""
    try:
        if not claims_to_be_picture(path) and not looks_like_picture(path):
            return None
        with open_file(path) as stream:
            identify(stream)
            digest = content_hash(stream)
            stored = already_stored(digest) if already_stored else ()
            lacking = [kind for kind in recipe.descriptors if kind.versioned not in stored]
            if not lacking:
                return PictureRow(digest, None, {})
            picture = decoder(stream, recipe.working_size)
    except ImageError as error:
        return Problem(error.reason)
    except MemoryError:
        return Problem(NO_MEMORY, may_pass=True)
    except OSError as error:
        # Any other file that has gone since it was listed may be on a drive that was unplugged.
        is_dead_link = error.errno in (errno.ENOENT, errno.ELOOP) and os.path.islink(path)
        return Problem(reason_for(error), may_pass=not is_dead_link)
    try:
        return _describe(picture, digest, lacking)
    except MemoryError:  # Another thread's huge picture may have taken it all.
        return Problem(NO_MEMORY, may_pass=True)


def _describe(picture: Picture, digest: bytes, descriptors: Sequence[Descriptor]) -> PictureRow:
    pixels = frozen(picture.pixels)
    return PictureRow(
        digest, picture.facts, {kind.versioned: kind.extract(pixels) for kind in descriptors}
    )
