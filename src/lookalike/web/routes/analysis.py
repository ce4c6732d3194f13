"""What the descriptors say of a picture, and of a pair."""

import contextlib
from collections.abc import Iterable

from fastapi import APIRouter, Response

import lookalike
from lookalike import Description
from lookalike.common.arrays import frozen
from lookalike.descriptors import STANDARD, parse_descriptor
from lookalike.descriptors.standard.dominant import DominantColors
from lookalike.errors import MissingDescriptorError
from lookalike.images.decode import WORKING_SIZE
from lookalike.mpeg7 import to_xml
from lookalike.search.queries.example import Example
from lookalike.search.terms import parse_term
from lookalike.search.thresholds import MATCH_RATIO, MATCH_WEIGHT, Summary
from lookalike.web.library import Library, Served
from lookalike.web.models import Model
from lookalike.web.rendering import pixels_of
from lookalike.web.routes._shared import Id, binary
from lookalike.web.uploads import Upload

router = APIRouter(prefix="/pictures/{id}", tags=["Analysis"])


class Swatch(Model):
    """A dominant colour."""

    color: str
    """As in `#cc0000`."""
    share: float


class Analysis(Model):
    """The papers' values for one picture. What its descriptors cannot give is left out."""

    palettes: dict[str, list[Swatch]]
    """By descriptor: `frcfe` and `gla`."""
    match_ratio: float | None
    """MR, which is CTh when the picture is the query."""
    match_weight: float | None
    """MW, which is ETh when the picture is the query."""


class Gap(Model):
    """How far apart two pictures are under one descriptor."""

    descriptor: str
    distance: float
    typical: float
    """The distance between unrelated photographs."""


@router.get("/analysis")
def analysis(id: Id, library: Served) -> Analysis:
    """The picture's dominant colours, its match ratio and its match weight."""
    values = _descriptions(library, id)
    return Analysis(
        palettes={
            key: [
                Swatch(color=f"#{bytes(color).hex()}", share=share)
                for color, share in zip(value.colors, value.shares, strict=True)
            ]
            for key, value in values.items()
            if isinstance(value, DominantColors)
        },
        match_ratio=_summary(MATCH_RATIO, values.values()),
        match_weight=_summary(MATCH_WEIGHT, values.values()),
    )


@router.get("/distances/{other}")
def distances(id: Id, other: Id, library: Served) -> list[Gap]:
    """The distance between two pictures under each descriptor that both have."""
    first, second = (_descriptions(library, each) for each in (id, other))
    return [
        Gap(
            descriptor=key,
            distance=lookalike.distance(value, second[key]),
            typical=parse_term(key).typical,
        )
        for key, value in first.items()
        if key in second
    ]


@router.get("/mpeg7", response_class=Response, responses={200: binary("application/xml")})
def mpeg7(id: Id, library: Served) -> Response:
    """The picture's descriptors as an MPEG-7 document."""
    picture = library.picture(id)
    name = None if isinstance(picture, Upload) else picture.path
    document = to_xml(_descriptions(library, id), name)
    headers = {"content-disposition": f'attachment; filename="picture-{id}.xml"'}
    return Response(document, media_type="application/xml", headers=headers)


def _descriptions(library: Library, id_: str) -> dict[str, Description]:
    """The values that a search compares: the stored ones, or those of an upload at that size."""
    picture = library.picture(id_)
    if isinstance(picture, Upload):
        example = Example(frozen(pixels_of(picture, WORKING_SIZE)))
        return {name: example.value(parse_descriptor(name)) for name in STANDARD}
    stored = library.index.descriptions(picture)
    return {key: stored[key] for name in STANDARD for key in stored if stored[key].name == name}


def _summary(summary: Summary, values: Iterable[Description]) -> float | None:
    with contextlib.suppress(MissingDescriptorError):
        return summary.of(Example(values=list(values)))
    return None
