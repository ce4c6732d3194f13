"""Text files of rows, as people save them."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from lookalike.errors import FormatError

# In the order of preference: a comma is the likeliest to be part of a cell.
_DELIMITERS = "\t;|,"
DELIMITER = re.compile(f"[{_DELIMITERS}]")
MISSING_VALUE = re.compile(r"#?N/?A|NaN|nan|n/a|NULL|null|\\N|[-?]|#[A-Z/0]+[!?]")
IMAGE_HEADINGS = (
    *("image", "imagepath", "path", "filepath", "filename", "file"),
    *("imagename", "picture", "photo", "images", "imageid", "name"),
)
"""In the order of preference, as `heading_word` spells them."""

_SAMPLE_WIDTH = 500
_MOST_BYTES = 1 << 28


def read_text(path: Path) -> str:
    """A file in UTF-8. Other bytes stay as they are, since a file's name may hold them."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise FormatError(f"{path} is over {_MOST_BYTES >> 20} MiB: give a smaller file")
        text = path.read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise FormatError(f"cannot read {path}: {error.strerror}") from error
    if "\0" in text:
        raise FormatError(f'{path} is not UTF-8 text: save it as UTF-8, or as "CSV UTF-8"')
    return text


def delimiter_of(lines: Sequence[str]) -> str:
    """What parts the cells of some lines."""
    rows = [line[-_SAMPLE_WIDTH:] for line in lines if DELIMITER.search(line)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff("".join(rows), _DELIMITERS).delimiter
    except csv.Error:  # The first row that commas do not fit is then named.
        return ","


def heading_word(cell: str) -> str:
    """A heading without spaces, punctuation or capitals."""
    return re.sub(r"[\W_]", "", cell).lower()


def trimmed(row: Sequence[str]) -> list[str]:
    """A row's cells without the spaces around them, and without the empty ones at its end."""
    cells = [cell.strip().strip("\ufeff\u200b\x1a") for cell in row]  # Joined files have marks.
    while cells and not cells[-1]:
        cells.pop()
    return cells
