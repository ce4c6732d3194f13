"""From one descriptor's XML element to its checked value."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lookalike.descriptors import Description
from lookalike.errors import FormatError
from lookalike.mpeg7.values import DOMINANT_COLOR, TYPE_OF, Assumptions, own_value
from lookalike.mpeg7.writing import ATTRIBUTES, MOST_BINS, NOTE

NAME_OF = {kind: name for name, kind in TYPE_OF.items()}

_LIST_OF_NUMBERS = re.compile(
    r"(Y|Cb|Cr)(DCCoeff|ACCoeff\d+)|BinCounts|Coeff|Values|Average|StandardDeviation"
    r"|Energy|EnergyDeviation|SpatialCoherency|Percentage|Index|ColorVariance"
)
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,20}")


class LineError(Exception):
    """A fault in a document whose name is not known here."""

    def __init__(self, line: int, reason: object) -> None:
        super().__init__(f"line {line}: {reason}")


@dataclass(slots=True)
class Element:
    """An element, under its local name."""

    name: str
    line: int
    attributes: dict[str, str]
    text: str = ""
    children: list[Element] = field(default_factory=list)


def element_value(
    element: Element, kind: str, note: str | None, assumptions: Assumptions
) -> Description:
    """The value of an element of one of the schema's types, with our note if it has one."""
    fields = _fields(element)
    if element.name == "Mpeg7":  # The first paper's bare form.
        fields.setdefault("NumOfBins", [256] * 3)
    try:
        if note is None:
            return assumptions.value(NAME_OF[kind], fields)
        key, extras = _read_note(note, kind)
        return own_value(key, extras | fields)
    except FormatError as error:
        is_unstated = kind == DOMINANT_COLOR and "NumOfBins" not in fields
        hint = " (without ColorQuantization: for 256 bins, import with --dominant gla:bits=8)"
        reason = f"{error}{hint * bool(is_unstated and re.match('Index .* range', str(error)))}"
        raise LineError(_line_at_fault(element, str(error)), reason) from None


def _fields(element: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {
        name: _numbers(Element(name, element.line, {}, text))
        for name, text in element.attributes.items()
        if name in ATTRIBUTES
    }
    for child in element.children:
        if child.name in fields and child.name != "Value":
            raise LineError(child.line, f"{child.name} is there twice: keep one")
        if _LIST_OF_NUMBERS.fullmatch(child.name):
            fields[child.name] = _numbers(child)
        elif child.name == "Value":
            fields.setdefault("Value", []).append(_fields(child))
        elif child.name == "ColorSpace":
            fields["ColorSpace"] = child.attributes.get("type", "no stated space")
        elif child.name == "ColorQuantization":
            counts = [n for c in child.children if c.name == "NumOfBins" for n in _numbers(c)]
            fields["NumOfBins"] = [count + (count == MOST_BINS) for count in counts]
        else:
            raise LineError(child.line, f"{child.name:.40} does not belong in this descriptor")
    return fields


def _numbers(element: Element) -> list[int]:
    words = element.text.split()
    try:
        if element.text.isascii() and "_" not in element.text and not element.children:
            return list(map(int, words))
    except ValueError:
        pass
    stray = next((word for word in words if not _WHOLE_NUMBER.fullmatch(word)), None)
    found = f"{stray!r:.40}" if stray else "something else"
    raise LineError(
        element.line, f"{element.name} holds {found} where whole numbers belong, parted by spaces"
    )


def _read_note(note: str, kind: str) -> tuple[str, dict[str, Any]]:
    try:
        extras = json.loads(note)
        key = extras.pop("key")
        if TYPE_OF[key.partition(":")[0]] == kind:
            return key, extras
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        pass
    raise FormatError(f"the <?{NOTE} ...?> note does not fit this {kind}: remove it")


def _line_at_fault(element: Element, message: str) -> int:
    """A descriptor's checks start their messages with the field, and then the value, at fault."""
    name, _, rest = message.partition(" ")
    named = [each for each in _descendants(element) if each.name == name]
    stray = rest.removeprefix("holds ").partition(",")[0]
    suspects = [each for each in named if stray in each.text.split()]
    if suspects or len({each.line for each in named}) == 1:
        return (suspects or named)[0].line
    return element.line


def _descendants(element: Element) -> Iterator[Element]:
    for child in element.children:
        yield child
        yield from _descendants(child)
