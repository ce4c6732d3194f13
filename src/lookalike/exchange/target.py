"""The file that an export goes to: whole or not at all, and never over anything else."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from typing import BinaryIO

from lookalike.errors import LookalikeError, UsageError
from lookalike.images.formats import extension_of, format_named
from lookalike.images.sources import reason_for

_EARLIER_EXPORT = re.compile(
    rb'\Z|<\?xml [^>]*>\s*<Mpeg7 .*<\?lookalike |\{"path":|PK\x03\x04.{26}paths\.npy', re.DOTALL
)
_HEAD_BYTES = 1 << 16


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A draft that takes the place of `path` once the block has ended without an error."""
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        raise UsageError(f"there is no folder {folder} to export into: make it, or check the path")
    draft = os.path.join(folder, f".lookalike-{secrets.token_hex(8)}.part")
    try:
        _refuse_unless_free(path)
        with open(draft, "xb") as file:
            with contextlib.suppress(OSError):
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _refuse_unless_free(path)  # A long export leaves time for a file to appear.
        os.replace(draft, path)
    except OSError as error:
        raise LookalikeError(f"cannot write {path}: {reason_for(error)}") from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def _refuse_unless_free(path: str) -> None:
    if format_named(extension_of(path)):
        raise UsageError(f"{path} is a picture's name: end it in .xml, .jsonl or .npz")
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if _EARLIER_EXPORT.match(file.read(_HEAD_BYTES)):
                return
    if os.path.lexists(path):
        raise UsageError(f"{path} exists and is not an earlier export: choose another name")
