"""Read a table of pictures and labels, as a spreadsheet saves it."""

import contextlib
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from lookalike.errors import FormatError
from lookalike.evaluation.pictures import Pictures

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 30
# In the order of preference, and without spaces or punctuation.
_IMAGE_HEADINGS = (
    *("image", "imagepath", "path", "filepath", "filename", "file"),
    *("imagename", "picture", "photo", "images", "imageid", "name"),
)
_LABEL_HEADINGS = ("label", "labels", "class", "classname", "category", "group")
_MISSING_VALUE = re.compile(r"#?N/?A|NaN|nan|n/a|NULL|null|\\N|[-?]|#[A-Z/0]+[!?]")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


class _Layout(NamedTuple):
    delimiter: str
    image: int = 0
    label: int = 1
    headings: tuple[str, ...] = ()
    heading_line: int = 0


def read_labels(text: str, pictures: Pictures) -> dict[int, str]:
    """Each listed picture's label, which is empty for a distractor."""
    layout = _headed_layout(text) or _bare_layout(text, pictures)
    labels: dict[int, str] = {}
    spellings: dict[str, str] = {}
    for line, cells in _rows(text, layout.delimiter):
        is_comment = cells[0].startswith("#") and not pictures.matches(cells[0])
        if line <= layout.heading_line or tuple(cells) == layout.headings or is_comment:
            continue
        try:
            name, label = _name_and_label(cells, layout)
            number = pictures.number_of(name)
            if _MISSING_VALUE.fullmatch(label):
                raise FormatError(
                    f"{label!r} may be a class or a missing value: rename it, or empty the cell"
                )
            if (other := spellings.setdefault(_gist(label), label)) != label:
                raise FormatError(
                    f"{label!r} and {other!r} may be one class or two: spell them alike, or apart"
                )
            if (earlier := labels.setdefault(number, label)) != label:
                raise FormatError(
                    f"{name!r} is labelled both {earlier!r} and {label!r}:"
                    " keep one, or use TREC qrels for sets that overlap"
                )
        except FormatError as error:
            hint = "" if labels or layout.headings else ", or head two columns image and label"
            raise FormatError(f"line {line}: {error}{hint}") from None
    return labels


def _name_and_label(cells: list[str], layout: _Layout) -> tuple[str, str]:
    width = len(layout.headings) or 2
    if len(cells) > width:
        raise FormatError(
            f"there are {len(cells)} cells where {width} belong:"
            f" put quotes around text that holds {layout.delimiter!r}"
        )
    if len(cells) == 1 and any(delimiter in cells[0] for delimiter in _DELIMITERS):
        raise FormatError(f"{cells[0]!r:.200} is one cell: part the two by {layout.delimiter!r}")
    padded = cells + [""] * (width - len(cells))
    if not padded[layout.image]:
        raise FormatError("the row names no picture: fill it in, or remove it")
    if layout.delimiter in padded[layout.label].partition("\n")[2]:
        raise FormatError("the label runs on into the next row: close its quote")
    label = unicodedata.normalize("NFC", " ".join(padded[layout.label].split()))
    return padded[layout.image], label


def _gist(label: str) -> str:
    """The same for labels that differ only as "Cat." and "cat" do, or as 1 and 1.0."""
    folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    number = re.fullmatch(r"0*([1-9][0-9]*|0)(?:[.,]0+)?", folded)
    return number[1] if number else folded


def _headed_layout(text: str) -> _Layout | None:
    for delimiter in _DELIMITERS:
        for line, cells in _first_rows(text, delimiter):
            words = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
            images = [word for word in _IMAGE_HEADINGS if word in words]
            labels = [word for word in _LABEL_HEADINGS if word in words]
            if images and labels:
                for word in (images[0], labels[0]):
                    if words.count(word) > 1:
                        raise FormatError(f"line {line}: two columns are {word!r}: rename one")
                columns = words.index(images[0]), words.index(labels[0])
                return _Layout(delimiter, *columns, tuple(cells), line)
    return None


def _bare_layout(text: str, pictures: Pictures) -> _Layout:
    """Without headings, the delimiter is the one that follows the names of the pictures."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows = [cells for _, cells in _first_rows(text, delimiter) if len(cells) > 1]
        return sum(bool(pictures.matches(cells[0])) for cells in rows), len(rows)

    return _Layout(max(_DELIMITERS, key=fit))


def _first_rows(text: str, delimiter: str) -> list[Row]:
    """As many as this delimiter, which may be the wrong one, lets us read."""
    rows: list[Row] = []
    with contextlib.suppress(FormatError):
        rows.extend(itertools.islice(_rows(text, delimiter), _MOST_TITLE_ROWS))
    return rows


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that hold something, without the empty cells at their ends."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip().strip("\ufeff\u200b\x1a") for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"line {line}: {error}: check that each quote is closed") from None
