"""What the descriptors say of a picture, and of a pair."""

import contextlib
from pathlib import PurePosixPath

from fastapi import APIRouter, Response

import lookalike
from lookalike.web.library import Served
from lookalike.web.models import Model
from lookalike.web.routes._shared import Id, binary, saved_as
from lookalike.web.routes.metadata import NamedColor, colors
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
    colors: list[NamedColor]
    """As in `/colors`."""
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
    likeness: float
    """From 0 to 1, as in a hit's `explanation`."""


@router.get("/analysis")
def analysis(id: Id, library: Served) -> Analysis:
    """The picture's dominant colours, its match ratio and its match weight."""
    found = library.index.analyse(library.query(id))
    named = []
    with contextlib.suppress(lookalike.MissingDescriptorError):
        named = colors(id, library)
    return Analysis(
        colors=named,
        palettes={
            key: [
                Swatch(color=f"#{bytes(color).hex()}", share=share)
                for color, share in zip(value.colors, value.shares, strict=True)
            ]
            for key, value in found.palettes.items()
        },
        match_ratio=found.match_ratio,
        match_weight=found.match_weight,
    )


@router.get("/distances/{other}")
def distances(id: Id, other: Id, library: Served) -> list[Gap]:
    """The distance between two pictures under each descriptor that both have."""
    first, second = (library.index.analyse(library.query(each)) for each in (id, other))
    return [Gap(**gap._asdict(), likeness=gap.likeness) for gap in first.gaps(second)]


@router.get("/mpeg7", response_class=Response, responses={200: binary("application/xml")})
def mpeg7(id: Id, library: Served) -> Response:
    """The picture's descriptors as an MPEG-7 document."""
    picture = library.picture(id)
    name = None if isinstance(picture, Upload) else picture.path
    document = lookalike.to_xml(library.index.analyse(library.query(id)).standard, name)
    headers = saved_as(f"{PurePosixPath(name or '').stem or 'picture'}.xml")
    return Response(document, media_type="application/xml", headers=headers)
