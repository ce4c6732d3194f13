"""Find the pictures and their descriptors in a document, as its bytes come.

No tree is built beyond that of one descriptor, so memory does not grow with the document.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from xml.parsers import expat

from lookalike.descriptors import Description, Descriptor
from lookalike.mpeg7.elements import NAME_OF, Element, LineError, element_value
from lookalike.mpeg7.uris import name_of
from lookalike.mpeg7.values import DOMINANT_COLOR, MOST_VALUES, Assumptions, Described
from lookalike.mpeg7.writing import NOTE

_MOST_DEPTH = 100
_MOST_ELEMENTS = 200
_MOST_TEXT = 1 << 16
_MOST_MARKUP_BYTES = 1 << 20

_BARE_COLORS = {"ColorSpace", "ColorQuantization", "SpatialCoherency", "Value"}
_PICTURES = {"Image", "Video"}
_PICTURE_TYPES = {"StillRegionType", "VideoSegmentType"}
_COLLECTIONS = {"DescriptionUnit", "DescriptorCollection"}
# What these hold is about a part of the picture, or about something else.
_PASSED_OVER = {
    "CreationInformation",
    "DescriptionMetadata",
    "GridLayoutDescriptors",
    "IlluminationInvariantColor",
    "MultipleView",
    "Semantic",
    "SpatialDecomposition",
    "UsageInformation",
}


@dataclass
class _Scope:
    """An open element whose descriptors belong together."""

    depth: int
    line: int
    is_picture: bool
    label: str | None = None
    uri: str | None = None
    values: dict[Descriptor, Description] = field(default_factory=dict)
    is_series: bool = False
    """It lists one descriptor for picture after picture, as the reference software does."""


class Parser:
    """Takes a document in pieces, and returns the pictures that each piece completes."""

    def __init__(self, assumptions: Assumptions, encoding: str | None) -> None:
        self._assumptions = assumptions
        self._found: list[Described] = []
        self._scopes: list[_Scope] = []
        self._depth = self._fed = 0
        self._passing_from: int | None = None
        self._open: list[Element] = []  # The descriptor or URI being read, and what is open in it.
        self._kind = ""
        self._note: str | None = None
        self._elements = 0

        self._expat = expat.ParserCreate(encoding, namespace_separator=" ")
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text
        self._expat.ProcessingInstructionHandler = self._instruction
        self._expat.StartDoctypeDeclHandler = self._refuse_doctype

    def feed(self, piece: bytes) -> list[Described]:
        """An empty piece ends the document."""
        try:
            self._expat.Parse(piece, not piece)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            raise LineError(error.lineno, f"this is not well-formed XML: {reason}") from None
        except (ValueError, LookupError) as error:  # An encoding that Expat does not have.
            raise self._error(f"{error!s:.80}: save the file as UTF-8") from None
        self._fed += len(piece)
        if self._fed - self._expat.CurrentByteIndex > _MOST_MARKUP_BYTES:
            raise self._error("a tag or comment is longer than 1 MiB")
        found, self._found = self._found, []
        return found

    def _error(self, reason: str) -> LineError:
        return LineError(self._expat.CurrentLineNumber, reason)

    def _refuse_doctype(self, *declaration: object) -> None:
        raise self._error("a DOCTYPE and its entities are not read: remove the declaration")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise self._error(f"elements are nested more than {_MOST_DEPTH} deep")
        if self._passing_from is not None:
            return
        element = Element(_local_name(tag), self._expat.CurrentLineNumber, attributes)
        if not self._open and self._depth == 2 and element.name in _BARE_COLORS:
            self._begin(Element("Mpeg7", element.line, {}), DOMINANT_COLOR)
        if self._open:
            self._elements += 1
            if self._elements > _MOST_ELEMENTS:
                raise self._error(f"a descriptor has more than {_MOST_ELEMENTS} elements")
            self._open[-1].children.append(element)
            self._open.append(element)
            return

        kind = _type_of(element)
        is_picture = element.name in _PICTURES or kind in _PICTURE_TYPES
        if is_picture or element.name in _COLLECTIONS or not self._scopes:
            label = attributes.get("name") or attributes.get("id")
            self._scopes.append(_Scope(self._depth, element.line, is_picture, label))
        if kind in NAME_OF or element.name == "MediaUri":
            self._begin(element, kind)
        elif self._depth > self._scopes[-1].depth and (
            element.name in _PASSED_OVER or element.name in ("Descriptor", "VisualDescriptor")
        ):
            self._passing_from = self._depth

    def _begin(self, element: Element, kind: str) -> None:
        self._open, self._kind, self._note, self._elements = [element], kind, None, 0

    def _text(self, text: str) -> None:
        if self._open:
            element = self._open[-1]
            element.text += text
            if len(element.text) > _MOST_TEXT:
                raise self._error(f"{element.name:.40} is longer than {_MOST_TEXT:,} characters")

    def _instruction(self, target: str, data: str) -> None:
        if target == NOTE and self._open:
            self._note = data

    def _end(self, tag: str) -> None:
        if self._passing_from == self._depth:
            self._passing_from = None
        elif self._open:
            element = self._open.pop()
            if not self._open:
                self._take(element, self._scopes[-1])
        if self._scopes[-1].depth == self._depth:
            scope = self._scopes.pop()
            if scope.values or (scope.is_picture and scope.uri):
                self._finish(scope)
        self._depth -= 1

    def _take(self, element: Element, scope: _Scope) -> None:
        if self._kind not in NAME_OF:
            scope.uri = scope.uri or element.text.strip()
            return
        value = element_value(element, self._kind, self._note, self._assumptions)
        is_repeat = value.descriptor in scope.values
        if is_repeat and len(scope.values) == 1 and not (scope.is_picture or scope.uri):
            scope.is_series = True
            self._finish(scope)
            scope.line = element.line
        elif scope.is_series or scope.values.get(value.descriptor, value) != value:
            raise LineError(
                element.line,
                f"it is not clear which picture this {self._kind} describes:"
                " give each picture an Image element, with one descriptor of a kind",
            )
        elif len(scope.values) >= MOST_VALUES:
            raise LineError(element.line, f"a picture has more than {MOST_VALUES} descriptors")
        scope.values[value.descriptor] = value

    def _finish(self, scope: _Scope) -> None:
        name = name_of(scope.uri) if scope.uri else None if scope.is_series else scope.label
        self._found.append(Described(name or None, list(scope.values.values()), scope.line))


@lru_cache(maxsize=256)
def _local_name(tag: str) -> str:
    """The name of one of MPEG-7's elements. Those of other namespaces keep theirs in front."""
    namespace, _, name = tag.rpartition(" ")
    return name if not namespace or "mpeg7" in namespace.lower() else f"{{{namespace}}}{name}"


def _type_of(element: Element) -> str:
    """Its xsi:type without the prefix, or else the type that an element of its name has."""
    if not element.name.startswith("{"):
        for name, value in element.attributes.items():
            if name.endswith("/XMLSchema-instance type"):
                return value.strip().rpartition(":")[2]
    return f"{element.name}Type"
