"""Read MPEG-7 XML from text, bytes or a file."""

import io
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from lookalike.descriptors import Description
from lookalike.errors import FormatError, UsageError
from lookalike.mpeg7.elements import LineError
from lookalike.mpeg7.parser import Parser
from lookalike.mpeg7.values import Assumptions, Described

XmlSource = str | bytes | os.PathLike[str]
"""A document as text or bytes, or the path of a file."""

_PIECE_BYTES = 1 << 16
_HEAD_BYTES = 4096
# SVG and HTML are left to be refused as pictures, which is what they were meant as.
_XML_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(?!.*<(svg|html)\b)[?!\w]", re.S)


def from_xml(
    source: XmlSource, *, dominant: str = "gla", texture: str = "corner"
) -> list[Description]:
    """The values in an MPEG-7 document about one picture, ready for `distance` or `search`.

    Args:
        source: The document as text or bytes, or the path of its file.
        dominant: What the dominant colours of other software count as: ``"gla"`` or ``"frcfe"``.
            ``"gla:bits=8"`` also reads indices of 0 to 255 that no ColorQuantization declares.
        texture: What its texture describes: the top-left ``"corner"``, or the ``"whole"`` picture.

    Raises:
        FormatError: With the line at fault.
    """
    pictures = (p for p in read_xml(source, dominant=dominant, texture=texture) if p.values)
    with closing(pictures):
        first, *others = itertools.islice(pictures, 2)
    if others:
        raise FormatError(
            f"the XML describes several pictures, the second on line {others[0].line}:"
            " import it, and search by one of its names"
        )
    return first.values


def read_xml(
    source: XmlSource, *, dominant: str = "gla", texture: str = "corner"
) -> Iterator[Described]:
    """Each picture of a document of any size, in turn. The arguments are those of `from_xml`."""
    assumptions = Assumptions(dominant, texture)
    if isinstance(source, bytes):
        yield from read_stream(io.BytesIO(source), "the XML", assumptions)
    elif isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<"):
        encoded = source.lstrip("\ufeff \t\r\n").encode(errors="surrogatepass")
        yield from read_stream(io.BytesIO(encoded), "the XML", assumptions, "utf-8")
    else:
        with opened(source) as file:
            yield from read_stream(file, os.fspath(source), assumptions)


def read_stream(
    stream: BinaryIO, title: str, assumptions: Assumptions, encoding: str | None = None
) -> Iterator[Described]:
    """Each picture of a document. `title` is what messages call it."""
    parser, has_values = Parser(assumptions, encoding), False
    try:
        for piece in itertools.chain(iter(lambda: stream.read(_PIECE_BYTES), b""), [b""]):
            for picture in parser.feed(piece):
                has_values = has_values or bool(picture.values)
                yield picture
    except LineError as error:
        raise FormatError(f"{title}, {error}") from None
    if not has_values:
        raise FormatError(
            f"{title} holds none of MPEG-7's colour and texture descriptors: check its xsi:type"
            " values, and that its namespace is urn:mpeg:mpeg7:schema:2004 or 2001"
        )


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    """A file of descriptions. Failing to read it is one of our errors."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise UsageError(f"{path!r:.60} is neither descriptions nor the path of their file")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            yield file
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        raise FormatError(f"cannot read {os.fspath(path):.300}: {reason}") from error


def is_xml(source: object) -> bool:
    """Whether these bytes, or the file at this path, start as XML does."""
    if isinstance(source, str | os.PathLike) and os.path.isfile(os.path.expanduser(source)):
        try:
            with opened(source) as file:
                source = file.read(_HEAD_BYTES)
        except FormatError:
            return False
    # Without its NULs, UTF-16 reads as ASCII.
    return isinstance(source, bytes) and bool(
        _XML_START.match(source[:_HEAD_BYTES].replace(b"\0", b""))
    )
