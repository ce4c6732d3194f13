"""Results go to standard output and messages to standard error. Names never act as controls."""

import io
import json
import os
import sys
from collections.abc import Iterable, Sequence

from lookalike.common.fields import as_json
from lookalike.common.text import on_one_line, printable, write_csv


def say(message: str) -> None:
    """Print one line on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def show(line: str = "") -> None:
    """Print one line on standard output."""
    encoding = sys.stdout.encoding
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def show_json(document: object) -> None:
    """Print one JSON document."""
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None, default=as_json))


def show_paths(paths: Iterable[str], *, null: bool = False) -> None:
    """Print paths for another program: one a line, or byte for byte with a NUL after each."""
    sys.stdout.flush()
    for path in paths:
        record = f"{path}\0" if null else on_one_line(path) + "\n"
        sys.stdout.buffer.write(os.fsencode(record))


def show_csv(rows: Iterable[Sequence[object]]) -> None:
    """Print rows as CSV. A pipe gets names byte for byte, and a terminal gets them escaped."""
    if sys.stdout.isatty():
        rows = ([printable(c) if isinstance(c, str) else c for c in row] for row in rows)
    write_csv(text := io.StringIO(), rows)
    sys.stdout.flush()
    sys.stdout.buffer.write(os.fsencode(text.getvalue()))


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, text_column: int = -1
) -> None:
    """Print columns. All are set flush right, except the one with text."""
    lines = [[printable(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [cell.rjust(width) for cell, width in zip(line, widths, strict=True)]
        cells[text_column] = line[text_column].ljust(widths[text_column])
        show("  ".join(cells).rstrip(" "))


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 picture" and "2,000 pictures"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
