"""Users' text, file names above all, made safe for where it is shown."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import IO

# Control characters, and marks that reorder text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
# The stand-ins for bytes that are not UTF-8.
_SURROGATES = re.compile("[\ud800-\udfff]")
_FORMULA_IN_FRONT = re.compile(r"^(?=\s*[=+\-@])")
_FORMULA_ANYWHERE = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@])""")


def as_text(name: str) -> str:
    r"""Text that UTF-8 can hold: other bytes are spelled as in ``\xe9``."""
    return _SURROGATES.sub(_escape, name)


def on_one_line(name: str) -> str:
    """Text with escapes for its control characters."""
    return _CONTROLS.sub(_escape, name)


def printable(name: str) -> str:
    """Text that is safe on a terminal and in a page, and stays on one line."""
    return on_one_line(as_text(name))


def folded(name: str) -> str:
    """The same for names that differ only in letter case, or in how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def byte_size(count: int) -> str:
    """A number of bytes as people read it, as in "1.4 MB"."""
    for unit, name in ((10**12, "TB"), (10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if count >= unit:
            return f"{count / unit:.1f} {name}"
    return f"{count} bytes"


def write_csv(file: IO[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows in which no spreadsheet finds a formula, even one that splits at semicolons.

    Such a reader honours the quotes of the first column alone, so only there does text that
    starts harmlessly stay exactly as it is.
    """
    writer = csv.writer(file, quoting=csv.QUOTE_STRINGS)
    for row in rows:
        writer.writerow(
            (_FORMULA_ANYWHERE if column else _FORMULA_IN_FRONT).sub("'", cell)
            if isinstance(cell, str)
            else cell
            for column, cell in enumerate(row)
        )


def _escape(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1].replace("\\udc", "\\x")
