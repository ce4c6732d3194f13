"""Write results without harm: a file is replaced whole, and only if it is an earlier result."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from lookalike.errors import UsageError
from lookalike.images.sources import PathLike
from lookalike.search.filters import real_path

_HEAD_BYTES = 1 << 15


class Kind(NamedTuple):
    """A kind of result, and the pattern that its files start with."""

    noun: str
    start: bytes


CSV = Kind("an earlier table of results", rb'"method",.*"a?nmrr_k_plus_1"')
REPORT = Kind(
    "an earlier report", rb'<!DOCTYPE html>\n.*<meta name="generator" content="Lookalike '
)
RUN = Kind("an earlier run file", rb"\S+ Q0 \S+ 1 \d+ lookalike:")
QRELS = Kind("an earlier qrels file", rb"\S+ 0 \S+ 1\n")


def check_output(path: PathLike, kind: Kind, truth: Path | None = None) -> Path:
    """The real place of a result, if it may be written there."""
    target = Path(os.fsdecode(real_path(path)))
    if not os.path.isdir(target.parent):
        raise UsageError(f"there is no folder {target.parent} to write {target.name} in: make it")
    if os.path.exists(target):
        if truth is not None and target.samefile(truth):
            raise UsageError(f"{target} is the ground truth: choose another name for the result")
        if not target.is_file() or not _is_replaceable(target, kind):
            raise UsageError(f"{target} exists and is not {kind.noun}: choose another name")
    return target


@contextmanager
def replacing(path: PathLike, kind: Kind, truth: Path | None = None) -> Iterator[TextIO]:
    """A file to write, which takes its name only when it is complete."""
    target = check_output(path, kind, truth)
    draft = target.with_name(f".lookalike-{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(target)) from error
    finally:
        draft.unlink(missing_ok=True)


def legible(text: str) -> str:
    """A name with escapes for its control characters, and for bytes that are not text."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _is_replaceable(path: Path, kind: Kind) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or re.match(kind.start, head) is not None
