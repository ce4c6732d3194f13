"""From one descriptor's XML element to its checked value."""

import json
import re
from functools import lru_cache
from operator import itemgetter
from typing import Any
from xml.etree.ElementTree import Element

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
_USUAL_NUMBERS = {str(number): number for number in range(-255, 257)}  # Quicker than `int`.


class LineError(Exception):
    """A fault in a document whose name is not known here."""

    def __init__(self, line: int, reason: object) -> None:
        super().__init__(f"line {line}: {reason}")


class ElementError(Exception):
    """A fault in an element whose line is not known here."""

    def __init__(self, element: Element, reason: str) -> None:
        super().__init__(reason)
        self.element = element


@lru_cache(maxsize=256)
def local_name(tag: str) -> str:
    """The name of one of MPEG-7's elements. Those of other namespaces keep theirs in front."""
    namespace, _, name = tag.rpartition(" ")
    return name if not namespace or "mpeg7" in namespace.lower() else f"{{{namespace}}}{name}"


def element_value(
    element: Element, kind: str, note: str | None, assumptions: Assumptions
) -> Description:
    """The value of an element of one of the schema's types, with our note if it has one."""
    fields = _fields(element)
    for name, text in element.items():
        if name in ATTRIBUTES:
            fields[name] = _numbers(element, text, name)
    if element.tag == "Mpeg7":  # The first paper's bare form.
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
        raise ElementError(_at_fault(element, str(error)), reason) from None


def _fields(element: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for child in element:
        name, is_numbers = _role(child.tag)
        if name == "Value":
            fields.setdefault(name, []).append(_fields(child))
        elif name in fields:
            raise ElementError(child, f"{name} is there twice: keep one")
        elif is_numbers:
            if len(child):
                raise _no_numbers(child, name, "something else")
            text = child.text or ""
            number = _USUAL_NUMBERS.get(text)
            fields[name] = _numbers(child, text, name) if number is None else number
        elif name == "ColorSpace":
            fields[name] = child.get("type", "no stated space")
        elif name == "ColorQuantization":
            fields["NumOfBins"] = [
                count + (count == MOST_BINS)
                for each in child
                if local_name(each.tag) == "NumOfBins"
                for count in _numbers(each, each.text or "", "NumOfBins")
            ]
        else:
            raise ElementError(child, f"{name:.40} does not belong in this descriptor")
    return fields


@lru_cache(maxsize=256)
def _role(tag: str) -> tuple[str, bool]:
    """An element's name, and whether it holds a list of numbers."""
    return local_name(tag), bool(_LIST_OF_NUMBERS.fullmatch(local_name(tag)))


def _numbers(element: Element, text: str, name: str) -> tuple[int, ...]:
    words = text.split()
    try:
        if len(words) > 1:
            return itemgetter(*words)(_USUAL_NUMBERS)  # type: ignore[no-any-return]
        return (_USUAL_NUMBERS[text],)
    except KeyError:
        for word in words:
            if not _WHOLE_NUMBER.fullmatch(word):
                raise _no_numbers(element, name, f"{word!r:.40}") from None
        return tuple(map(int, words))


def _no_numbers(element: Element, name: str, found: str) -> ElementError:
    return ElementError(
        element, f"{name} holds {found} where whole numbers belong, parted by spaces"
    )


@lru_cache(maxsize=32)  # Most notes hold a key alone.
def _read_note(note: str, kind: str) -> tuple[str, dict[str, Any]]:
    try:
        extras = json.loads(note)
        key = extras.pop("key")
        if TYPE_OF[key.partition(":")[0]] == kind:
            return key, extras
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        pass
    raise FormatError(f"the <?{NOTE} ...?> note does not fit this {kind}: remove it")


def _at_fault(element: Element, message: str) -> Element:
    """A descriptor's checks start their messages with the field, and then the value, at fault."""
    name, _, rest = message.partition(" ")
    named = [each for each in element.iterfind(".//*") if local_name(each.tag) == name]
    stray = rest.removeprefix("holds ").partition(",")[0]
    suspects = [each for each in named if stray in (each.text or "").split()]
    is_alike = len({each.text for each in named}) == 1
    return (suspects or named)[0] if suspects or is_alike else element
