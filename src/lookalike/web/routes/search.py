"""The ways to search."""

from typing import Annotated

from fastapi import APIRouter, Query

from lookalike.web.library import Served
from lookalike.web.models import ColorSearch, ExampleSearch, ImageSearch, Results, Search
from lookalike.web.routes._shared import TAKES_A_PICTURE, RawBody

router = APIRouter(prefix="/search", tags=["Search"])


@router.post("")
async def search(asked: ExampleSearch, library: Served) -> Results:
    """The pictures that look most like an indexed or uploaded one."""
    return await library.results(
        lambda index: index.search(
            library.query(asked.picture),
            asked.k,
            asked.method,
            like=[library.query(id_) for id_ in asked.like],
            unlike=[library.query(id_) for id_ in asked.unlike],
            region=asked.region,
            where=library.filter(asked),
        )
    )


@router.post("/image", openapi_extra=TAKES_A_PICTURE)
async def search_image(
    asked: Annotated[ImageSearch, Query()], file: RawBody, library: Served
) -> Results:
    """The pictures that look most like the file in the body."""
    return await library.results(
        lambda index: index.search(file, asked.k, asked.method, where=library.filter(asked))
    )


@router.post("/colors")
async def search_colors(asked: ColorSearch, library: Served) -> Results:
    """The pictures that hold some colours."""
    return await library.results(
        lambda index: index.search_colors(asked.colors, asked.k, where=library.filter(asked))
    )


@router.post("/sketch", openapi_extra=TAKES_A_PICTURE)
async def search_sketch(
    asked: Annotated[Search, Query()], png: RawBody, library: Served
) -> Results:
    """The pictures that fit the painting in the body. Transparent parts stand for anything."""
    return await library.results(
        lambda index: index.search_sketch(png, asked.k, where=library.filter(asked))
    )
