"""Rows of metadata from CSV or JSON Lines, as people save them."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.common.fields import checked_key
from lookalike.common.tables import (
    DELIMITER,
    IMAGE_HEADINGS,
    delimiter_of,
    heading_word,
    read_text,
    trimmed,
)
from lookalike.errors import FormatError, UsageError
from lookalike.exchange.cells import values_of
from lookalike.exchange.jsonl import metadata_in, parsed_line

ID_HEADINGS = ("sku", "id", "productid", "itemid", "articlenumber", "handle", "name")
NAMING = tuple(dict.fromkeys([*IMAGE_HEADINGS[:-1], *ID_HEADINGS]))
"""The headings of the columns that may name a row's picture."""

_SAMPLE_LINES = 30


class Row(NamedTuple):
    """One picture's metadata."""

    line: int
    texts: dict[str, str]
    """The cells as they were typed, in the columns that may name a picture."""
    fields: dict[str, Any]


def read_rows(path: Path, by: str | None) -> list[Row]:
    """The rows of a file. `by` is the heading of a further column that may name pictures."""
    text, naming = read_text(path), {*NAMING, heading_word(by or "")} - {""}
    if re.search("[\udc80-\udcff]", text):
        raise FormatError(f'{path} is not UTF-8 text: save it as UTF-8, or as "CSV UTF-8"')
    try:
        if re.match(r"\s*\[\s*\{", text):
            raise FormatError("it is one JSON list: write one object a line")
        rows = (_of_lines if text.lstrip().startswith("{") else _of_table)(text, naming)
        if not rows:
            raise FormatError("it has no rows")
    except FormatError as error:
        raise FormatError(f"{path}: {error}") from None
    return rows


def _of_lines(text: str, naming: set[str]) -> list[Row]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                found = parsed_line(line.encode())
                texts = {
                    key: str(value)
                    for key, value in found.items()
                    if heading_word(key) in naming and isinstance(value, str | int)
                }
                is_nested = isinstance(found.get("metadata"), dict)
                rows.append(Row(number, texts, metadata_in(found) if is_nested else found))
        except (FormatError, UsageError) as error:
            raise FormatError(f"line {number}: {error}") from None
    return rows


def _of_table(text: str, naming: set[str]) -> list[Row]:
    lines = io.StringIO(text).readlines()
    for start, line in enumerate(lines[:_SAMPLE_LINES]):  # noqa: B007
        words = list(filter(None, map(heading_word, DELIMITER.split(line))))
        if len(words) > 1 and naming.intersection(words):
            break
    else:
        raise FormatError(
            "no line of headings names the pictures: head that column image or sku, or name it"
        )
    delimiter = delimiter_of([lines[start]])
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    numbered, number = [], start + 1
    try:
        for cells in map(trimmed, reader):
            numbered += [(number, cells)] * bool(cells)
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"line {number}: {error}: check that each quote is closed") from None
    (_, typed), *body = numbered
    headings = _headings(typed, start + 1)
    body = [(number, cells) for number, cells in body if cells != typed]
    for number, cells in body:
        if len(cells) > len(headings):
            raise FormatError(
                f"line {number}: {len(cells)} cells where {len(headings)} belong:"
                f" quote text with a {delimiter!r}"
            )
        cells += [""] * (len(headings) - len(cells))
        if cells[-1].count("\n") and cells[-1].split("\n")[1].count(delimiter) >= len(headings) - 1:
            raise FormatError(f"line {number}: a cell runs on into the next row: close its quote")
    columns = [
        (at, heading, values_of(heading, {cells[at]: None for _, cells in body}, delimiter))
        for at, heading in enumerate(headings)
        if heading
    ]
    named = [(at, heading) for at, heading, _ in columns if heading_word(heading) in naming]
    return [
        Row(
            number,
            {heading: cells[at] for at, heading in named},
            {heading: values[cells[at]] for at, heading, values in columns},
        )
        for number, cells in body
    ]


def _headings(cells: list[str], line: int) -> list[str]:
    """In lower case. A column without one, such as a data frame's numbers, is passed over."""
    try:
        headings = [cell and checked_key(" ".join(cell.lower().split())) for cell in cells]
    except UsageError as error:
        raise FormatError(f"line {line}: {error}") from None
    for heading, count in Counter(filter(None, headings)).items():
        if count > 1:
            raise FormatError(f"line {line}: two columns are {heading!r}: rename one")
    return headings
