"""Find the pictures and their descriptors in a document, as its bytes come.

No tree is built beyond that of one descriptor, so memory does not grow with the document.
"""

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lookalike.descriptors import Description
from lookalike.mpeg7.elements import NAME_OF, ElementError, LineError, element_value, local_name
from lookalike.mpeg7.uris import name_of
from lookalike.mpeg7.values import DOMINANT_COLOR, MOST_VALUES, Assumptions, Described
from lookalike.mpeg7.writing import NOTE

_MOST_DEPTH = 100
_MOST_ELEMENTS = 200
_MOST_DESCRIPTOR_BYTES = 1 << 18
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
    values: dict[tuple[str, str], Description] = field(default_factory=dict)
    is_series: bool = False
    """It lists one descriptor for picture after picture, as the reference software does."""


@dataclass(slots=True)
class _Tree:
    """The descriptor or URI that is being read."""

    builder: TreeBuilder
    root: Element
    kind: str
    line: int
    start: int
    """In bytes."""
    note: str | None = None


class Parser:
    """Takes a document in pieces, and returns the pictures that each piece completes."""

    def __init__(self, assumptions: Assumptions, encoding: str | None) -> None:
        self._assumptions = assumptions
        self._found: list[Described] = []
        self._scopes: list[_Scope] = []
        self._depth = self._fed = 0
        self._passing_from: int | None = None
        self._tree: _Tree | None = None

        self._expat = expat.ParserCreate(encoding, namespace_separator=" ", intern=None)
        self._expat.buffer_text = True
        self._listen()
        self._expat.ProcessingInstructionHandler = self._instruction
        self._expat.CommentHandler = self._comment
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
        if self._tree:
            self._check_size(self._tree)
        found, self._found = self._found, []
        return found

    def _error(self, reason: str) -> LineError:
        return LineError(self._expat.CurrentLineNumber, reason)

    def _refuse_doctype(self, *declaration: object) -> None:
        raise self._error("a DOCTYPE and its entities are not read: remove the declaration")

    def _listen(self) -> None:
        self._tree = None
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise self._error(f"elements are nested more than {_MOST_DEPTH} deep")
        if self._passing_from is not None:
            return
        name = local_name(tag)
        if self._depth == 2 and name in _BARE_COLORS:
            self._depth = 1
            self._build("Mpeg7", {}, DOMINANT_COLOR).start(tag, attributes)
            return

        kind = _type_of(name, attributes)
        is_picture = name in _PICTURES or kind in _PICTURE_TYPES
        if is_picture or name in _COLLECTIONS or not self._scopes:
            label, line = (
                attributes.get("name") or attributes.get("id"),
                self._expat.CurrentLineNumber,
            )
            self._scopes.append(_Scope(self._depth, line, is_picture, label))
        if kind in NAME_OF or name == "MediaUri":
            self._build(name, attributes, kind)
        elif self._depth > self._scopes[-1].depth and (
            name in _PASSED_OVER or name in ("Descriptor", "VisualDescriptor")
        ):
            self._passing_from = self._depth

    def _build(self, name: str, attributes: dict[str, str], kind: str) -> TreeBuilder:
        """Hand Expat's events to the compiled builder of trees, until this element ends."""
        builder, parser = TreeBuilder(), self._expat
        root, close = builder.start(name, attributes), builder.end
        tree = _Tree(builder, root, kind, parser.CurrentLineNumber, parser.CurrentByteIndex)

        def end(tag: str) -> None:
            if close(tag) is root:
                self._check_size(tree)
                self._listen()
                try:
                    self._take(tree)
                except ElementError as error:
                    raise LineError(self._line_of(error.element, tree), error) from None
                self._end(tag)

        parser.StartElementHandler, parser.EndElementHandler = builder.start, end
        self._tree, parser.CharacterDataHandler = tree, builder.data
        return builder

    def _line_of(self, element: Element, tree: _Tree) -> int:
        """Counted back from the end of its tree, since noting every line would take long."""
        if element is tree.root:
            return tree.line
        element.text = f"\0{element.text or ''}"  # No document holds this character.
        after = "".join(tree.root.itertext()).partition("\0")[2]
        return self._expat.CurrentLineNumber - after.count("\n")

    def _comment(self, text: str) -> None:
        if self._tree:
            self._tree.builder.data("\n" * text.count("\n"))

    def _check_size(self, tree: _Tree) -> None:
        if len(list(tree.root.iter())) > _MOST_ELEMENTS:
            raise LineError(tree.line, f"a descriptor has more than {_MOST_ELEMENTS} elements")
        if self._expat.CurrentByteIndex - tree.start > _MOST_DESCRIPTOR_BYTES:
            raise LineError(tree.line, f"{tree.root.tag:.40} is longer than 256 KiB")

    def _instruction(self, target: str, data: str) -> None:
        if target == NOTE and self._tree:
            self._tree.note = data

    def _end(self, tag: str) -> None:
        if self._passing_from == self._depth:
            self._passing_from = None
        if self._scopes[-1].depth == self._depth:
            scope = self._scopes.pop()
            if scope.values or (scope.is_picture and scope.uri):
                self._finish(scope)
        self._depth -= 1

    def _take(self, tree: _Tree) -> None:
        scope, line = self._scopes[-1], tree.line
        if tree.kind not in NAME_OF:
            scope.uri = scope.uri or (tree.root.text or "").strip()
            return
        value = element_value(tree.root, tree.kind, tree.note, self._assumptions)
        key = value.descriptor.versioned
        if key in scope.values and len(scope.values) == 1 and not (scope.is_picture or scope.uri):
            scope.is_series = True
            self._finish(scope)
            scope.line = line
        elif scope.is_series or scope.values.get(key, value).data != value.data:
            raise LineError(
                line,
                f"it is not clear which picture this {tree.kind} describes:"
                " give each picture an Image element, with one descriptor of a kind",
            )
        elif len(scope.values) >= MOST_VALUES:
            raise LineError(line, f"a picture has more than {MOST_VALUES} descriptors")
        scope.values[key] = value

    def _finish(self, scope: _Scope) -> None:
        name = name_of(scope.uri) if scope.uri else None if scope.is_series else scope.label
        self._found.append(Described(name or None, list(scope.values.values()), scope.line))


def _type_of(name: str, attributes: dict[str, str]) -> str:
    """Its xsi:type without the prefix, or else the type that an element of its name has."""
    if attributes and name[0] != "{":
        for attribute, value in attributes.items():
            if attribute.endswith("/XMLSchema-instance type"):
                return value.strip().rpartition(":")[2]
    return f"{name}Type"
