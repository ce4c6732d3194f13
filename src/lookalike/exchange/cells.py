"""What the cells of a spreadsheet's column stand for. The whole column decides."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import date

from lookalike.common.fields import Value, iso_date
from lookalike.common.tables import MISSING_VALUE, heading_word
from lookalike.errors import FormatError

type _Reading = Callable[[str], Value | None]
"""None for a cell that is not of that kind."""

_LIST_HEADINGS = ("tags", "tag", "keywords", "labels", "categories")
_AMOUNT = re.compile(r"([-+]?)[$€£¥₹]?\s?([-+]?[0-9][0-9.,'\s]*?)\s?[$€£¥₹]?")
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,][0-9]+)?[eE][-+][0-9]{2}")
_MONTH_NAMED = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")
_DAY = re.compile(r"([0-9]{1,2})([./-])([0-9]{1,2})\2([0-9]{4})")
_YEAR_FIRST = re.compile(r"([0-9]{4})[./-]([0-9]{1,2})[./-]([0-9]{1,2})")
_TRUTH = {"true": True, "false": False}


def values_of(heading: str, cells: Collection[str], delimiter: str) -> dict[str, Value | None]:
    """The value of each distinct cell of a column. An empty one is None."""
    filled = [cell for cell in cells if cell]
    known = [cell for cell in filled if not MISSING_VALUE.fullmatch(cell)]
    values: dict[str, Value | None] = dict.fromkeys(cells)
    if heading_word(heading) in _LIST_HEADINGS or any("|" in cell for cell in filled):
        marks = "[|;,]" if heading_word(heading) in _LIST_HEADINGS else "[|]"
        return values | {cell: _items(cell, marks) for cell in known}
    if not any(map(_CODE.fullmatch, known)):
        for reading in (_as_truth, _dates(heading, known), _numbers(heading, known, delimiter)):
            found = {cell: reading(cell) for cell in known}
            # A price "on request" among many is no reason to take the others for text.
            if 2 * sum(value is not None for value in found.values()) > len(found):
                return values | {cell: cell if v is None else v for cell, v in found.items()}
    return values | {cell: _composed(cell) for cell in filled if not cell.startswith("#N/A")}


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _items(cell: str, marks: str) -> list[str]:
    """A data frame writes a list as ``['a', 'b']``."""
    if is_bracketed := cell[0] + cell[-1] == "[]":
        cell = cell[1:-1]
    items = (item.strip().strip("'\"" * is_bracketed) for item in re.split(marks, cell))
    return [_composed(item) for item in items if item]


def _as_truth(cell: str) -> bool | None:
    return _TRUTH.get(cell.lower())


def _numbers(heading: str, cells: list[str], delimiter: str) -> _Reading:
    """With a decimal point or a decimal comma, whichever the column as a whole allows."""

    def reading(decimal: str, grouping: str) -> _Reading:
        form = re.compile(rf"[-+]?(\d+|\d{{1,3}}([{grouping}'\s]\d{{3}})+)([{decimal}]\d+)?")

        def read(cell: str) -> Value | None:
            if _SCIENTIFIC.fullmatch(cell):
                return float(cell.replace(",", "."))
            amount = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell))
            if not amount or not form.fullmatch(text := amount[1] + amount[2]):
                return None
            number = float(re.sub(rf"[{grouping}'\s]", "", text).replace(decimal, "."))
            return int(number) if number.is_integer() and abs(number) < 2**53 else number

        return read

    point, comma = reading(".", ","), reading(",", ".")
    both = [(cell, point(cell), comma(cell)) for cell in cells]
    needs_point = next((cell for cell, a, b in both if a is not None and b is None), None)
    needs_comma = next((cell for cell, a, b in both if a is None and b is not None), None)
    is_numeric = 2 * sum((a, b) != (None, None) for _, a, b in both) > len(both)
    unsure = next((cell for cell, a, b in both if a != b and None not in (a, b)), None)
    if (
        is_numeric
        and unsure
        and bool(needs_point) == bool(needs_comma)
        and (delimiter == ";" or needs_point)
    ):
        raise FormatError(
            f"in the column {heading}, {unsure!r} may be thousands or a fraction:"
            " save the numbers without a mark for thousands, and with two decimals"
        )
    first, second = (comma, point) if needs_comma and not needs_point else (point, comma)
    return lambda cell: second(cell) if (number := first(cell)) is None else number


def _dates(heading: str, cells: list[str]) -> _Reading:
    """With the day or the month first, whichever the column as a whole allows."""
    days = list(filter(None, map(_DAY.fullmatch, cells)))
    is_day_first = any(int(day[1]) > 12 or day[2] == "." for day in days)
    is_month_first = any(int(day[3]) > 12 for day in days)
    unsure = next((day[0] for day in days if int(day[1]) != int(day[3])), None)
    if unsure and is_day_first == is_month_first and 2 * len(days) > len(cells):
        raise FormatError(
            f"in the column {heading}, {unsure!r} may have its day or its month first:"
            " save the dates as in 2024-05-31"
        )

    def read(cell: str) -> date | None:
        if day := _DAY.fullmatch(cell):
            parts = day.group(4, 3, 1) if is_day_first else day.group(4, 1, 3)
        elif day := _YEAR_FIRST.fullmatch(cell):
            parts = day.group(1, 2, 3)
        else:
            return iso_date(cell) or _with_month_named(cell)
        return iso_date("-".join(part.zfill(2) for part in parts))

    return read


def _with_month_named(cell: str) -> date | None:
    words = re.findall(r"[^\s,.-]+", cell[:24])
    for form in _MONTH_NAMED if len(words) == 3 and len(words[2]) == 4 else ():
        with contextlib.suppress(ValueError):
            return date.strptime(" ".join(words), form)
    return None
