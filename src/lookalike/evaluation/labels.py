"""Read a table of pictures with labels or captions, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence

from lookalike.common.tables import (
    DELIMITER,
    IMAGE_HEADINGS,
    MISSING_VALUE,
    delimiter_of,
    heading_word,
    trimmed,
)
from lookalike.errors import FormatError, UsageError
from lookalike.evaluation.names import Names
from lookalike.search.queries.words import tidy_words

_SAMPLE_LINES = 30
# In the order of preference, and without spaces or punctuation.
_LABEL_HEADINGS = ("label", "labels", "class", "classname", "category", "group")
_CAPTION_HEADINGS = ("caption", "captions")


def is_captions(text: str) -> bool:
    """Whether a table has a heading for captions, and none for labels."""
    head = io.StringIO(text).readlines()[:_SAMPLE_LINES]
    return _start(head, _LABEL_HEADINGS) is None and _start(head, _CAPTION_HEADINGS) is not None


def read_captions(text: str, pictures: Names) -> list[tuple[int, str]]:
    """Pictures with their captions, of which each may have several."""
    pairs = []

    def take(name: str, caption: str) -> None:
        number = pictures.number_of(name)
        if caption:
            pairs.append((number, tidy_words(caption)))

    _read(text, pictures, _CAPTION_HEADINGS, take)
    return pairs


def read_labels(text: str, pictures: Names) -> dict[int, str]:
    """Each listed picture's label, which is empty for a distractor."""
    labels: dict[int, str] = {}
    spellings: dict[str, str] = {}

    def take(name: str, label: str) -> None:
        if (other := spellings.setdefault(_gist(label), label)) != label:
            raise FormatError(
                f"{label!r} and {other!r} may be one class or two: spell them alike, or apart"
            )
        if (earlier := labels.setdefault(pictures.number_of(name), label)) != label:
            raise FormatError(
                f"{name!r} is labelled both {earlier!r} and {label!r}:"
                " keep one, or use TREC qrels for sets that overlap"
            )

    _read(text, pictures, _LABEL_HEADINGS, take)
    return labels


def _read(
    text: str, pictures: Names, second: Sequence[str], take: Callable[[str, str], None]
) -> None:
    """Hand over each row's picture, and its cell under one of the headings `second`."""
    lines = io.StringIO(text).readlines()
    head = lines[:_SAMPLE_LINES]
    start = _start(head, second)
    delimiter = delimiter_of(head if start is None else [head[start]])
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    line = first_line = 1 + (start or 0)
    headings: list[str] = []
    columns, is_under_way = [0, 1], False
    try:
        for row in reader:
            cells = trimmed(row)
            is_comment = cells and cells[0].startswith("#") and not pictures.matches(cells[0])
            if start is not None and not headings:
                headings, columns = cells, _columns(cells, second)
                if not columns:
                    raise FormatError("the headings are not parted alike: use one delimiter")
                if len(columns) > 2:
                    raise FormatError(f"two columns are {cells[columns[1]]!r}: rename one")
            elif cells and cells != headings and not is_comment:
                take(*_name_and_label(cells, columns, len(headings) or 2, delimiter))
                is_under_way = True
            line = first_line + reader.line_num
    except csv.Error as error:
        raise FormatError(f"line {line}: {error}: check that each quote is closed") from None
    except (FormatError, UsageError) as error:
        hint = "" if is_under_way or headings else ", or head two columns image and label"
        raise FormatError(f"line {line}: {error}{hint}") from None


def _start(lines: Sequence[str], second: Sequence[str]) -> int | None:
    """Which line holds the headings."""
    return next(
        (n for n, line in enumerate(lines) if _columns(DELIMITER.split(line), second)), None
    )


def _columns(cells: Sequence[str], second: Sequence[str]) -> list[int]:
    """Where the pictures and the labels are, if these cells are headings."""
    words = list(map(heading_word, cells))
    chosen = [
        next((word for word in known if word in words), "") for known in (IMAGE_HEADINGS, second)
    ]
    return [n for each in chosen for n, word in enumerate(words) if word == each and all(chosen)]


def _name_and_label(cells: list[str], columns: list[int], width: int, mark: str) -> tuple[str, str]:
    name, label = (cells[column] if column < len(cells) else "" for column in columns)
    if len(cells) > width:
        raise FormatError(f"{len(cells)} cells where {width} belong: quote text with a {mark!r}")
    if len(cells) == 1 and DELIMITER.search(cells[0]):
        raise FormatError(f"{cells[0]!r:.200} is one cell: part the two by {mark!r}")
    if not name:
        raise FormatError("the row names no picture: fill it in, or remove it")
    if mark in label.partition("\n")[2]:
        raise FormatError("the label runs on into the next row: close its quote")
    if MISSING_VALUE.fullmatch(label):
        raise FormatError(f"{label!r} may be a class or a missing value: rename it, or delete it")
    return name, unicodedata.normalize("NFC", " ".join(label.split()))


def _gist(label: str) -> str:
    """The same for labels that differ only as "Cat." and "cat" do, or as 1 and 1.0."""
    folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    number = re.fullmatch(r"0*([1-9][0-9]*|0)(?:[.,]0+)?", folded)
    return number[1] if number else folded
