"""Browsing, uploading and showing pictures."""

import io
import os
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from PIL import Image
from pydantic import Field

from lookalike import Entry, figures
from lookalike.common.text import write_csv
from lookalike.images.decode import LOADER_VERSION, WORKING_SIZE
from lookalike.images.reading import ImageSource
from lookalike.web import limits
from lookalike.web.library import Served
from lookalike.web.models import Conditions, Model, Page, Picture, PictureId, Region, version_of
from lookalike.web.rendering import jpeg, original_of, part_of, pixels_of, png
from lookalike.web.routes._shared import TAKES_A_PICTURE, Id, RawBody, binary, saved_as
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
    offset: int = Field(0, ge=0, lt=2**31)
    """How many pictures to pass over, to jump to a place."""
    limit: int = Field(100, ge=1, le=limits.MOST_IN_A_PAGE)


class ListRequest(Model):
    """Which pictures to list."""

    pictures: list[PictureId] = Field(max_length=limits.MOST_IN_A_VERDICT)


class CropRequest(Model):
    """Which part to cut out."""

    region: Region


def _returns(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: binary(media_type)}}


@router.get("/pictures")
def browse(asked: Annotated[PageRequest, Query()], library: Served) -> Page:
    """A page of the collection."""
    where = library.filter(asked)
    entries = library.index.browse(
        asked.limit + 1, after=asked.after, offset=asked.offset, where=where
    )
    return Page(
        pictures=[Picture.of(entry) for entry in entries[: asked.limit]],
        next=entries[-2].id if len(entries) > asked.limit else None,
    )


@router.post("/uploads", openapi_extra=TAKES_A_PICTURE)
def upload(file: RawBody, library: Served) -> Picture:
    """Keep the file in the body in memory, under an id that works like an indexed picture's."""
    return Picture.of(library.uploads.put(file))


@router.post("/pictures/list", **_returns("text/csv"))
def picture_list(asked: ListRequest, library: Served) -> Response:
    """Some pictures as a table, in which a spreadsheet finds no formula."""
    fields = ("path", "width", "height", "format", "size", "taken")
    pictures = (Picture.of(library.picture(id_)).model_dump(mode="json") for id_ in asked.pictures)
    table = io.StringIO()
    write_csv(table, [fields, *([picture[field] for field in fields] for picture in pictures)])
    # Without the mark in front, Excel takes UTF-8 for the system's own encoding.
    data = table.getvalue().encode("utf-8-sig")
    return Response(data, media_type="text/csv", headers=saved_as("pictures.csv"))


@router.get("/pictures/{id}")
def picture(id: Id, library: Served) -> Picture:
    """One picture's path, size and dates."""
    return Picture.of(library.picture(id))


@router.get("/pictures/{id}/thumbnail", **_returns("image/jpeg"))
def thumbnail(id: Id, library: Served, v: Version = "") -> Response:
    """The picture within 512 pixels."""
    source = library.picture(id)

    def make() -> bytes:
        # At the working size, a phone's photo goes by the thumbnail that it holds.
        is_heic = isinstance(source, Entry) and source.format == "heic"
        side = WORKING_SIZE if is_heic else _THUMBNAIL_SIDE
        return jpeg(pixels_of(library.index, source, side), quality=80)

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
    id: Id, library: Served, side: Annotated[int, Query(ge=16, le=16384)] = 1600, v: Version = ""
) -> Response:
    """The picture within `side` pixels, upright and in sRGB, whatever its file's format."""
    source = library.picture(id)
    return _respond(
        jpeg(pixels_of(library.index, source, side), quality=93), "image/jpeg", source, v
    )


@router.get("/pictures/{id}/original", **_returns("application/octet-stream"))
def original(id: Id, library: Served) -> Response:
    """The file as it is, metadata and all."""
    source = library.picture(id)
    name = f"picture.{source.facts.format}" if isinstance(source, Upload) else source.path
    return Response(
        original_of(source),
        media_type="application/octet-stream",
        headers=saved_as(os.path.basename(name)),
    )


@router.post("/pictures/{id}/crop")
def crop(id: Id, asked: CropRequest, library: Served) -> Picture:
    """A part of the picture, cut as a search cuts it, and kept like an upload."""
    part = Image.fromarray(part_of(library.picture(id), asked.region))
    return Picture.of(library.uploads.put(png(part)))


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
