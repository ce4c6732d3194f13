"""Browsing, uploading and showing pictures."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from PIL import Image
from pydantic import Field

from lookalike import Entry, figures
from lookalike.images.decode import LOADER_VERSION, WORKING_SIZE
from lookalike.images.reading import ImageSource
from lookalike.web import limits
from lookalike.web.library import Served
from lookalike.web.models import Conditions, Page, Picture, version_of
from lookalike.web.rendering import jpeg, pixels_of, png
from lookalike.web.routes._shared import TAKES_A_PICTURE, Id, RawBody, binary
from lookalike.web.uploads import Upload

router = APIRouter(tags=["Pictures"])

_THUMBNAIL_SIDE = 512
_FIGURES: dict[str, Callable[[ImageSource], Image.Image]] = {
    "frcfe": partial(figures.reduced, descriptor="frcfe"),
    "gla": partial(figures.reduced, descriptor="gla"),
    "cld": figures.layout,
    "ehd": figures.edges,
}

Version = Annotated[str, Query(description="The picture's `version`, to let a browser cache it.")]


class PageRequest(Conditions):
    """Which page to list."""

    after: int = Field(0, ge=0, lt=2**63)
    limit: int = Field(100, ge=1, le=limits.MOST_IN_A_PAGE)


def _returns(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: binary(media_type)}}


@router.get("/pictures")
def browse(asked: Annotated[PageRequest, Query()], library: Served) -> Page:
    """A page of the collection."""
    entries = library.index.browse(asked.limit + 1, after=asked.after, where=library.filter(asked))
    return Page(
        pictures=[Picture.of(entry) for entry in entries[: asked.limit]],
        next=entries[-2].id if len(entries) > asked.limit else None,
    )


@router.post("/uploads", openapi_extra=TAKES_A_PICTURE)
def upload(file: RawBody, library: Served) -> Picture:
    """Keep the file in the body in memory, under an id that works like an indexed picture's."""
    return Picture.of(library.uploads.put(file))


@router.get("/pictures/{id}")
def picture(id: Id, library: Served) -> Picture:
    """One picture's path, size and dates."""
    return Picture.of(library.picture(id))


@router.get("/pictures/{id}/thumbnail", **_returns("image/jpeg"))
def thumbnail(id: Id, library: Served, v: Version = "") -> Response:
    """The picture within 512 pixels."""
    source = library.picture(id)

    def make() -> bytes:
        return jpeg(pixels_of(library.index, source, _THUMBNAIL_SIDE), quality=80)

    name = f"{source.content_hash.hex()}-{LOADER_VERSION}.jpg"
    if isinstance(source, Upload):
        data = make()
    elif source.is_file:
        data = library.thumbnails.get(name, make)
    else:
        data = library.index.thumbnail(source) or make()
    return _respond(data, "image/jpeg", source, v)


@router.get("/pictures/{id}/image", **_returns("image/jpeg"))
def image(
    id: Id, library: Served, side: Annotated[int, Query(ge=16, le=8192)] = 1600, v: Version = ""
) -> Response:
    """The picture within `side` pixels, upright and in sRGB, whatever its file's format."""
    source = library.picture(id)
    return _respond(
        jpeg(pixels_of(library.index, source, side), quality=93), "image/jpeg", source, v
    )


@router.get("/pictures/{id}/figures/{descriptor}", **_returns("image/png"))
def figure(
    id: Id, descriptor: Literal["frcfe", "gla", "cld", "ehd"], library: Served, v: Version = ""
) -> Response:
    """What a descriptor sees in the picture."""
    source = library.picture(id)
    drawn = _FIGURES[descriptor](pixels_of(library.index, source, WORKING_SIZE))
    return _respond(png(drawn), "image/png", source, v)


def _respond(data: bytes, media_type: str, source: Entry | Upload, version: str) -> Response:
    lasting = {"cache-control": "private, max-age=86400"} if version == version_of(source) else {}
    return Response(data, media_type=media_type, headers=lasting)
