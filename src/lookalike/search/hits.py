"""What a search returns."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import count, repeat
from typing import TYPE_CHECKING, Any

from lookalike.common.paths import PathLike
from lookalike.common.slots import made
from lookalike.images.reading import ImageSource
from lookalike.store.entry import Entry
from lookalike.store.moments import Later

_MOST_IN_A_NOTEBOOK = 60


@dataclass(frozen=True, slots=True)
class ThresholdCounts:
    """What a threshold method did. A test that the method does not make is None."""

    accepted: int
    rejected: int
    color_threshold: float | None = None
    """CTh: the query's own match ratio."""
    edge_threshold: float | None = None
    """ETh: the query's own match weight."""


class _Awaiting:
    """A hit whose fields are empty finds them in a row that is read when first wanted."""

    __slots__ = ("_place", "_rows")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in _PLACES:
                raise AttributeError(f"'Hit' object has no attribute {name!r}", name=name, obj=self)
            return self._rows.result()[self._place][_PLACES[name]]


@dataclass(frozen=True, slots=True)
class Hit(_Awaiting):
    """One picture that a search found."""

    path: str
    """Absolute; or the name, for an entry without a file."""
    distance: float
    """On the method's own scale. It never falls from one hit to the next."""
    similarity: float
    """The distance as a score: 1 at 0, and 1/16 at that of unrelated photographs.

    Marks and re-ranking move it. `Index.explain` says how alike the pair itself is.
    """
    parts: dict[str, float] = field(repr=False, hash=False)
    """Each descriptor's or aspect's part in the similarity. They sum to it."""
    entry: Entry = field(repr=False, compare=False)
    is_weak: bool = field(default=False, repr=False)
    """In a search by words: the picture probably does not show what they say."""

    def _repr_html_(self) -> str:
        from lookalike.figures.panels import html_tile

        caption = f"{os.path.basename(self.path)}, {self.distance:.4g}"
        caption += ", weak" * self.is_weak
        return html_tile(self.entry.file, caption, self.path)


type Row = tuple[str, float, float, dict[str, float], Entry, bool]
"""The fields of a hit."""

_PLACES = {each.name: place for place, each in enumerate(fields(Hit))}


def hits_from(rows: list[Row]) -> list[Hit]:
    """A hit for each row."""
    return made(Hit, len(rows), **dict(zip(_PLACES, zip(*rows, strict=True), strict=False)))


def awaited_hits(distances: list[float], rows: Later[list[Row]]) -> list[Hit]:
    """Hits of which only the distances are known yet."""
    return made(Hit, len(distances), distance=distances, _rows=repeat(rows), _place=count())


class Hits(list[Hit]):
    """A list of hits from the nearest on, with what the search has to say about itself."""

    def __init__(
        self, hits: Iterable[Hit] = (), *, left_out: int = 0, counts: ThresholdCounts | None = None
    ) -> None:
        super().__init__(hits)
        self.left_out = left_out
        """How many entries were not searched, because they lack a descriptor."""
        self.counts = counts
        """For a threshold method: CTh, ETh, and how many entries were accepted and rejected."""

    def save_sheet(self, path: PathLike, query: ImageSource | None = None) -> None:
        """Draw the hits as a PNG or JPEG. It replaces an earlier sheet, and no other file."""
        from lookalike.figures.sheet import Tile, save_sheet

        save_sheet([Tile(hit.path, hit.distance, hit.entry.file) for hit in self], path, query)

    def _repr_html_(self) -> str:
        tiles = "".join(hit._repr_html_() for hit in self[:_MOST_IN_A_NOTEBOOK])
        more = len(self) - _MOST_IN_A_NOTEBOOK
        return f"<div>{tiles or 'No hits.'}{f'<p>and {more:,} more</p>' if more > 0 else ''}</div>"
