"""The ways to hand us a picture: a path, bytes, a file object, a Pillow image or an array."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, cast

import numpy as np
import xxhash
from numpy.typing import NDArray
from PIL import Image

from lookalike.common.paths import PathLike, check_path, is_object, is_url, real_path, reason_for
from lookalike.errors import ImageError, UsageError
from lookalike.images.decode import Facts, Picture, decode, fitted, from_pillow
from lookalike.images.formats import HEAD_BYTES, TGA, TGA_FOOTER, claims_to_be_other, sniff
from lookalike.images.limits import check_size
from lookalike.sources.files import content_hash
from lookalike.sources.places import open_path

type ImageSource = PathLike | bytes | BinaryIO | Image.Image | NDArray[np.uint8]

NO_MEMORY = "there is not enough memory to decode it"


class _WrongArrayError(ImageError, UsageError):
    """It is a picture that cannot be read, and a wrong argument too."""


def load_image(source: ImageSource) -> NDArray[np.uint8]:
    """A picture as a viewer shows it: (rows, columns, 3) uint8, sRGB, upright, at full size.

    Args:
        source: A path or an ``s3://`` URL, the bytes of a file, a binary file object, a Pillow
            image, or a uint8 array that is grey, RGB or RGBA.

    Raises:
        ImageError: If it cannot be read. The message says why.
    """
    pixels = read_picture(source).pixels
    return pixels.copy() if pixels is source or not pixels.flags.writeable else pixels


def read_picture(source: ImageSource, bound: int | None = None) -> Picture:
    """A picture with at most `bound` pixels on its long side."""
    return _read(source, bound, keep_alpha=False)


def read_with_alpha(source: ImageSource, bound: int | None = None) -> NDArray[np.uint8]:
    """As `read_picture`, with the opacity kept: (rows, columns, 4), not premultiplied."""
    pixels = _read(source, bound, keep_alpha=True).pixels
    if pixels.shape[2] == 4:
        return pixels
    return np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])


def read_hashed(source: ImageSource, bound: int) -> tuple[Picture, bytes]:
    """A picture and its content hash: that of a file's bytes, or else that of the pixels."""
    if isinstance(source, np.ndarray | Image.Image):
        picture = read_picture(source, bound)
        digest = xxhash.xxh3_128(f"{picture.facts.width}x{picture.facts.height}".encode())
        digest.update(picture.pixels.data)
        digest.update(b"" if picture.opacity is None else picture.opacity.data)
        return picture, digest.digest()
    with open_source(source) as stream:
        return decode(stream, bound), content_hash(stream)


@contextmanager
def open_source(source: PathLike | bytes | BinaryIO) -> Iterator[BinaryIO]:
    """A file's bytes, a file object or a path as a stream. Errors in the block gain the path."""
    source = drained(source)
    if isinstance(source, bytes | bytearray | memoryview):
        path = None
    elif isinstance(source, str | os.PathLike) and "\0" not in os.fsdecode(source):
        path = os.path.expanduser(os.fsdecode(source))
        if is_url(path) and not is_object(path := check_path(path)):
            path = os.fsdecode(real_path(path))
    else:
        raise UsageError(
            "a picture is a path, bytes, a binary file, a Pillow image or an array,"
            f" not {source!r:.60}"
        )
    try:
        with io.BytesIO(cast("bytes", source)) if path is None else open_path(path) as stream:
            yield stream
    except OSError as error:
        raise ImageError(reason_for(error), path) from error
    except ImageError as error:
        raise ImageError(error.reason, path) from error
    except MemoryError as error:
        raise ImageError(NO_MEMORY, path) from error


def drained[Source](source: Source) -> Source | bytes:
    """A file object as all of its bytes, so that it can be read again. Anything else as it is."""
    file: Any = source
    if not hasattr(file, "read"):
        return source
    if isinstance(file, io.TextIOBase):
        raise UsageError(f"{source!r:.80} is open as text: open it with the mode 'rb'")
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        return bytes(file.read())
    except (OSError, ValueError) as error:
        raise ImageError(str(error)) from error


def looks_like_picture(path: str | bytes) -> bool:
    """Whether a file whose name promises no picture holds one. Only a few bytes are read."""
    if claims_to_be_other(path):  # Opening it would make a sync client download all of it.
        return False
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return False
        with open(path, "rb", buffering=0) as file:
            return holds_picture(file)
    except OSError as error:
        if isinstance(error, PermissionError) or os.path.islink(path):
            return False
        raise


def holds_picture(stream: BinaryIO) -> bool:
    """`looks_like_picture`, for a stream at its start."""
    format_ = sniff(stream.read(HEAD_BYTES))
    if format_ is TGA:  # Any table of small numbers may start so.
        stream.seek(-len(TGA_FOOTER), os.SEEK_END)
        return stream.read() == TGA_FOOTER
    return format_ is not None


def _read(source: ImageSource, bound: int | None, *, keep_alpha: bool) -> Picture:
    if isinstance(source, np.ndarray):
        return _from_array(source, bound, keep_alpha)
    if isinstance(source, Image.Image):
        check_size(*source.size)
        try:
            return from_pillow(source, bound, keep_alpha=keep_alpha)
        except (OSError, ValueError) as error:
            raise ImageError(str(error)) from error
    with open_source(source) as stream:
        return decode(stream, bound, keep_alpha=keep_alpha)


def _from_array(array: NDArray[np.uint8], bound: int | None, keep_alpha: bool) -> Picture:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.dtype != np.uint8 or array.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise _WrongArrayError(
            f"an array of shape {array.shape} and type {array.dtype} is not a picture:"
            " give uint8, as (rows, columns) or (rows, columns, 3 or 4)"
        )
    size = array.shape[1], array.shape[0]
    check_size(*size)
    if channels == 3 and fitted(size, bound) == size:
        return Picture(np.ascontiguousarray(array), Facts(*size))
    image = Image.fromarray(array.reshape(array.shape[:2]) if channels == 1 else array)
    return from_pillow(image, bound, keep_alpha=keep_alpha)
