"""What the API takes and returns. The docstrings go into the OpenAPI document."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from typing import Annotated, Literal, Self, TypeGuard

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, JsonValue

import lookalike
from lookalike.common.fields import MOST_KEY_LETTERS, MOST_KEYS, as_json, iso_date
from lookalike.common.text import as_text
from lookalike.indexing.report import Skipped
from lookalike.search.conditions import parse_where
from lookalike.web import limits
from lookalike.web.uploads import Upload

ID_PATTERN = r"^([0-9]{1,18}|u[0-9a-f]{32})$"

PictureId = Annotated[str, Field(pattern=ID_PATTERN, examples=["1"])]
Count = Annotated[int, Field(ge=1, le=limits.MOST_HITS)]
Judged = Annotated[list[PictureId], Field(max_length=limits.MOST_JUDGED)]
Region = Annotated[
    tuple[int, int, int, int],
    Field(
        description="Left, top, right and bottom, in pixels of the upright picture at full size."
    ),
]
Method = Annotated[str, Field(max_length=400, examples=["combined", "cld+ehd:weight=2"])]
Share = Annotated[float, Field(ge=0, le=1)]
Colors = Annotated[
    dict[str, Share | None],
    Field(min_length=1, max_length=limits.MOST_COLORS, examples=[{"#cc0000": 0.3, "navy": None}]),
]
Key = Annotated[str, Field(max_length=MOST_KEY_LETTERS, examples=["brand"])]
Clauses = Annotated[
    list[Annotated[str, Field(examples=["brand=acme", "price=10..20"])]],
    Field(
        max_length=MOST_KEYS, description="On metadata. A key that is repeated takes either value."
    ),
]
Fields = dict[str, JsonValue]


class Model(BaseModel):
    """A misspelt field is refused: passed over, it would change a result in silence."""

    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


class Problem(Model):
    """Why a request was refused."""

    detail: str


class Conditions(Model):
    """What a picture has to meet. One that lacks what is asked about does not meet it."""

    folder: str | None = Field(default=None, max_length=4096)
    """Only files at or below this folder."""
    types: str = ""
    """File types by content, as in `jpeg,png`."""
    min_width: int = Field(default=0, ge=0)
    min_height: int = Field(default=0, ge=0)
    orientation: Literal["landscape", "portrait", "square"] | None = None
    taken_from: str | None = None
    """The first day: `2019`, `2019-07` or `2019-07-14`."""
    taken_until: str | None = None
    """The last day, likewise."""
    where: Clauses = []

    def wanted(self) -> dict[str, object]:
        """What a filter is to ask of the metadata."""
        return parse_where(
            line for each in self.where for line in each.splitlines() if line.strip()
        )


class JsonConditions(Conditions):
    """Conditions in a body."""

    metadata: Fields = Field({}, examples=[{"brand": "acme", "price": [10, None]}])
    """A list means any of its values. Two numbers or dates are a range, and null is an open end."""

    def wanted(self) -> dict[str, object]:
        """What a filter is to ask of the metadata."""
        given = {
            key: tuple(each) if _is_range(each) else each for key, each in self.metadata.items()
        }
        if both := given.keys() & (clauses := super().wanted()).keys():
            raise lookalike.UsageError(f"{min(both)} is in both metadata and where: keep one")
        return given | clauses


def _is_range(wanted: JsonValue) -> TypeGuard[list[JsonValue]]:
    return (
        isinstance(wanted, list)
        and len(wanted) == 2
        and all(
            iso_date(each) if isinstance(each, str) else type(each) in (int, float, type(None))
            for each in wanted
        )
    )


class Search(Conditions):
    """What all searches share."""

    k: Count = 20
    facets: list[Key] = Field([], max_length=limits.MOST_FACETS)
    """Metadata keys by whose values to count the hits."""


class ImageSearch(Search):
    """A search by a picture."""

    method: Method = "combined"


class QueryParts(Model):
    """An indexed or uploaded picture, words, colours, a sketch, or several of these."""

    picture: PictureId | None = None
    name: str | None = None
    """A picture that was added under this name."""
    text: str | None = Field(None, max_length=limits.MOST_LETTERS, examples=["a red bus"])
    """What a picture shows, in any language. It needs `meaning`: see `/api/meaning`."""
    colors: Colors | None = None
    """As for a search by colours."""
    sketch: Base64Bytes | None = None
    """A PNG in base64. Its transparent parts can be anything."""
    region: Region | None = None
    like: Judged = []
    """Good hits. Like the bad ones, they are left out of the results."""
    unlike: Judged = []
    method: Method = "combined"
    """How pictures are compared with pictures."""


class JointSearch(QueryParts, Search, JsonConditions):
    """A search by any parts."""

    explain: bool = False
    """Give each hit its `explanation`."""


class ColorSearch(Search, JsonConditions):
    """A search by colours."""

    colors: Colors
    """Colour words or hex values, each with its share of the picture, or null for any share."""


class Picture(Model):
    """An indexed or uploaded picture."""

    id: str
    version: str
    """Changes with the content. Given as `v` to a picture's address, it lets browsers cache."""
    path: str = ""
    """Absolute; or the name, for an entry without a file; or empty, for an upload."""
    has_pixels: bool = True
    width: int
    height: int
    format: str
    size: int
    """In bytes."""
    taken: datetime | None
    modified: float | None = None
    """In seconds since 1970."""
    metadata: Fields = {}

    @classmethod
    def of(cls, source: lookalike.Entry | Upload) -> Self:
        """What the API tells of an entry or an upload."""
        version = version_of(source)
        if isinstance(source, Upload):
            return cls(id=source.id, version=version, size=len(source.data), **asdict(source.facts))
        return cls(
            id=str(source.id),
            version=version,
            path=as_text(source.path),
            has_pixels=source.is_file or source.has_thumbnail,
            metadata={key: as_json(value) for key, value in source.metadata.items()},
            width=source.width,
            height=source.height,
            format=source.format,
            size=source.size,
            taken=source.taken,
            modified=source.modified_ns / 1e9 if source.is_file else None,
        )


def version_of(source: lookalike.Entry | Upload) -> str:
    """A short text that changes with a picture's content."""
    return source.content_hash[:8].hex()


class Page(Model):
    """Some pictures, in the order in which they were indexed."""

    pictures: list[Picture]
    next: int | None
    """The `after` of the next page, or null at the end."""


class Explanation(Model):
    """How a picture compares with a query. No mark and no other picture changes it.

    Each number runs from 0 to 1, and an unrelated photograph gets about 1/16.
    """

    summary: str
    """One plain sentence."""
    overall: float | None
    """The weighted mean of `likeness` and `fits`."""
    likeness: float | None
    """To the query's picture, under the method."""
    aspects: dict[str, float]
    """The same for each aspect or term of the method alone."""
    fits: dict[str, float]
    """To the query's `words`, `colors` and `sketch`."""


class Hit(Model):
    """One picture that a search found."""

    picture: Picture
    distance: float
    similarity: float
    """The distance as a score, 1 at distance 0. Marks and re-ranking move it."""
    parts: dict[str, float]
    """What the similarity is made of."""
    is_weak: bool
    """In a search by words: the picture probably does not show what they say."""
    explanation: Explanation | None = None


class Counts(Model):
    """What a threshold method did."""

    accepted: int
    rejected: int
    color_threshold: float | None
    """CTh."""
    edge_threshold: float | None
    """ETh."""


class ValueCount(Model):
    """How many pictures have one value of a key."""

    value: str | int | float
    count: int

    @classmethod
    def each_of(
        cls, counts: Mapping[str | int | float, int], limit: int | None = None
    ) -> list[Self]:
        """The library's counts, the commonest first."""
        return [cls(value=value, count=count) for value, count in islice(counts.items(), limit)]


class Results(Model):
    """The hits from the nearest on."""

    hits: list[Hit]
    left_out: int
    """How many pictures were not searched, because they lack a descriptor."""
    counts: Counts | None
    facets: dict[str, list[ValueCount]]
    """For each key that was asked for, its values among the hits."""

    @classmethod
    def of(
        cls, hits: lookalike.Hits, facets: Mapping[str, Mapping[str | int | float, int]]
    ) -> Self:
        """The library's hits."""
        return cls(
            hits=[
                Hit(
                    picture=Picture.of(hit.entry),
                    distance=hit.distance,
                    similarity=hit.similarity,
                    parts=hit.parts,
                    is_weak=hit.is_weak,
                )
                for hit in hits
            ],
            left_out=hits.left_out,
            facets={key: ValueCount.each_of(counts) for key, counts in facets.items()},
            counts=Counts(**asdict(hits.counts)) if hits.counts else None,
        )


class SkippedFile(Model):
    """A file that was passed over."""

    path: str
    reason: str

    @classmethod
    def each_of(cls, files: Iterable[Skipped]) -> list[Self]:
        """The library's."""
        return [cls(path=as_text(file.path), reason=as_text(file.reason)) for file in files]


class Outcome(Model):
    """What a run of indexing did. The counts are of pictures."""

    folder: str
    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: int = 0
    filled: int = 0
    """Those that were given a slow descriptor, such as `meaning`."""
    problem: str | None = None
    """Why the run ended early, or left a folder as it was."""

    @classmethod
    def of(cls, folder: str, report: lookalike.Report) -> Self:
        """The library's report."""
        counted = ("added", "updated", "moved", "removed", "unchanged", "filled")
        kept = "; ".join(f"{kept.path}: {kept.reason}" for kept in report.kept)
        return cls(
            folder=as_text(folder),
            skipped=len(report.skipped),
            problem=as_text(kept) or None,
            **{name: getattr(report, name) for name in counted},
        )


class Indexing(Model):
    """Where the background indexing stands."""

    folder: str | None
    """The folder under way, or null when there is nothing to do."""
    stage: str
    done: int
    total: int | None
    waiting: int
    """How many folders come after this one."""
    queued: list[str]
    runs: int
    """How many runs have ended since the server started."""
    last: Outcome | None
