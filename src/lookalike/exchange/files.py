"""The named pictures in files of descriptions, whichever their format."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lookalike.common.fields import Changes
from lookalike.common.paths import PathLike, reason_for
from lookalike.descriptors import Description
from lookalike.errors import FormatError, UsageError
from lookalike.exchange.jsonl import read_lines
from lookalike.exchange.verdicts import Share
from lookalike.images.decode import Facts
from lookalike.images.formats import extension_of, sniff
from lookalike.indexing.named import new_name
from lookalike.mpeg7.reading import is_xml, opened, read_stream
from lookalike.mpeg7.values import Assumptions, Described

_LINES_EXTENSIONS = ("jsonl", "ndjson")


class Arrival(NamedTuple):
    """A picture on its way into an index."""

    name: bytes
    values: list[Description]
    facts: Facts
    verdicts: list[Share]
    metadata: Changes
    origin: str
    """Its file and line."""


def arrivals(paths: Iterable[PathLike], assumptions: Assumptions) -> Iterator[Arrival]:
    """The pictures in files, and in the XML and JSON Lines files below folders."""
    for path in paths:
        is_folder = isinstance(path, str | os.PathLike) and os.path.isdir(os.path.expanduser(path))
        for file in _files_below(os.path.expanduser(path)) if is_folder else [path]:
            yield from _named(file, assumptions)


def _files_below(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise FormatError(f"cannot list {error.filename}: {reason_for(error)}")

    is_empty = True
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if extension_of(name) in ("xml", *_LINES_EXTENSIONS) and not name.startswith("."):
                is_empty = False
                yield os.path.join(parent, name)
    if is_empty:
        raise UsageError(
            f"{folder} holds no .xml or .jsonl file: for pictures, use `lookalike index`"
        )


def _named(path: PathLike, assumptions: Assumptions) -> Iterator[Arrival]:
    """A picture without a name takes its file's path, so that no two files share one."""
    number = 0
    for number, (picture, facts, verdicts, fields) in enumerate(_pictures(path, assumptions), 1):
        origin = f"{os.fspath(path)}, line {picture.line}"
        name = picture.name
        if name is None:
            name = os.path.abspath(os.path.expanduser(path)) + f"#{number}" * (number > 1)
        try:
            encoded = new_name(name)
        except UsageError as error:
            raise FormatError(f"{origin}: {error}") from None
        yield Arrival(encoded, picture.values, facts, verdicts, fields, origin)
    if not number:
        raise FormatError(f"{os.fspath(path)} is empty: give a file of descriptions")


def _pictures(
    path: PathLike, assumptions: Assumptions
) -> Iterator[tuple[Described, Facts, list[Share], Changes]]:
    with opened(path) as file:
        title, head = os.fspath(path), file.peek()
        if sniff(head):
            raise FormatError(f"{title} is a picture: add its folder with `lookalike index`")
        if head.startswith(b"PK"):
            raise FormatError(f"{title} is an archive: import reads XML and JSON Lines")
        if is_xml(head) or (extension_of(title) == "xml" and not head.startswith(b"{")):
            yield from (
                (picture, Facts(), [], {}) for picture in read_stream(file, title, assumptions)
            )
        else:
            yield from read_lines(file, title, assumptions)
