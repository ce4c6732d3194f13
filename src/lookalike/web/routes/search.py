"""The ways to search."""

from typing import Annotated

from fastapi import APIRouter, Query

import lookalike
from lookalike.errors import UsageError
from lookalike.index import Index
from lookalike.search.hits import Hits
from lookalike.web.library import Served
from lookalike.web.models import ColorSearch, ImageSearch, JointSearch, Results, Search
from lookalike.web.routes._shared import TAKES_A_PICTURE, RawBody

router = APIRouter(prefix="/search", tags=["Search"])


@router.post("")
async def search(asked: JointSearch, library: Served) -> Results:
    """The pictures that best fit an indexed or uploaded one, some words, some colours, or all."""
    if asked.region and not asked.picture:
        raise UsageError("a region is a part of a picture: give picture too")

    def ask(index: Index) -> Hits:
        like: list[lookalike.Entry | bytes] = (
            [] if asked.name is None else [library.named(asked.name)]
        )
        like += [library.query(id_) for id_ in (asked.picture, *asked.like) if id_]
        unlike = [library.query(id_) for id_ in asked.unlike]
        query = lookalike.Query(asked.text, like, unlike, asked.colors)
        where = library.filter(asked)
        return index.search(query, asked.k, asked.method, region=asked.region, where=where)

    return await library.results(asked, ask)


@router.post("/image", openapi_extra=TAKES_A_PICTURE)
async def search_image(
    asked: Annotated[ImageSearch, Query()], file: RawBody, library: Served
) -> Results:
    """The pictures that look most like the file in the body."""
    return await library.results(
        asked, lambda index: index.search(file, asked.k, asked.method, where=library.filter(asked))
    )


@router.post("/colors")
async def search_colors(asked: ColorSearch, library: Served) -> Results:
    """The pictures that hold some colours."""
    return await library.results(
        asked, lambda index: index.search_colors(asked.colors, asked.k, where=library.filter(asked))
    )


@router.post("/sketch", openapi_extra=TAKES_A_PICTURE)
async def search_sketch(
    asked: Annotated[Search, Query()], png: RawBody, library: Served
) -> Results:
    """The pictures that fit the painting in the body. Transparent parts stand for anything."""
    return await library.results(
        asked, lambda index: index.search_sketch(png, asked.k, where=library.filter(asked))
    )
