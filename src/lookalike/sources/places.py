"""Questions about a file or a folder, be it on this machine or in object storage."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import batched
from typing import TYPE_CHECKING, BinaryIO

from lookalike.common.paths import is_object, reason_for
from lookalike.errors import UsageError
from lookalike.sources.files import Stamp, open_file
from lookalike.sources.unreachable import StoreUnreachableError

if TYPE_CHECKING:
    from lookalike.sources.s3 import Client

_ASKED_AT_ONCE = 64


def store() -> Client:
    """The client for object storage."""
    try:
        from lookalike.sources.s3 import client
    except ModuleNotFoundError as error:
        reason = "object storage needs one more package: pip install s3fs"
        raise StoreUnreachableError(errno.ENOSYS, reason) from error
    return client()


def open_path(path: str | bytes) -> BinaryIO:
    """Open a file or an object, as a stream that can seek."""
    if not is_object(path):
        return open_file(path)
    stream = store().download(os.fsencode(path)).result()
    assert stream is not None
    return stream


def is_file(path: str | bytes) -> bool:
    """Whether a file or an object is there, and within reach."""
    return any(object_stamps([os.fsdecode(path)])) if is_object(path) else os.path.isfile(path)


def object_stamps(urls: Iterable[str]) -> Iterator[tuple[str, Stamp]]:
    """Those of some objects that are within reach, each with its stamp."""
    with suppress(StoreUnreachableError):
        for some in batched(urls, _ASKED_AT_ONCE, strict=False):
            client, outages = store(), 0
            for url, answer in [(url, client.stamp(os.fsencode(url))) for url in some]:
                if (error := answer.exception()) is None:
                    yield url, answer.result()
                outages += isinstance(error, StoreUnreachableError)
            if outages == len(some):
                return


def is_folder(path: str | bytes) -> bool:
    """Whether a folder is there. In object storage, it has to be listable and hold something."""
    with suppress(UsageError):
        require_folder(path)
        return True
    return False


def require_folder(path: str | bytes) -> None:
    """Refuse what `is_folder` denies, with the reason."""
    name = os.fsdecode(path)
    try:
        if any(store().objects(os.fsencode(path), 1)) if is_object(path) else os.path.isdir(path):
            return
    except OSError as error:
        raise UsageError(f"cannot list {name}: {reason_for(error)}") from error
    if is_file(path):
        raise UsageError(f"{name} is a file: give the folder that holds it")
    raise UsageError(f"there is no folder {name}: check the path")


def may_be_folder(path: str | bytes) -> bool:
    """As `is_folder`, with no request: one in object storage is taken to be there."""
    return is_object(path) or os.path.isdir(path)
