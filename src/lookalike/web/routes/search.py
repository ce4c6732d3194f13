"""The ways to search."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

import lookalike
from lookalike.errors import UsageError
from lookalike.index import Index
from lookalike.search.hits import Hits
from lookalike.web import limits
from lookalike.web.library import Library, Served
from lookalike.web.models import (
    ColorSearch,
    Explanation,
    ImageSearch,
    JointSearch,
    PictureId,
    QueryParts,
    Results,
    Search,
)
from lookalike.web.routes._shared import TAKES_A_PICTURE, RawBody

router = APIRouter(prefix="/search", tags=["Search"])


class ExplanationRequest(QueryParts):
    """A query, and the pictures to compare with it."""

    pictures: list[PictureId] = Field(max_length=limits.MOST_HITS)


@router.post("")
async def search(asked: JointSearch, library: Served) -> Results:
    """The pictures that best fit a picture, words, colours, a sketch, or several of these."""
    explained: list[Explanation] = []

    def ask(index: Index) -> Hits:
        query, where = _query(library, asked), library.filter(asked)
        hits = index.search(query, asked.k, asked.method, region=asked.region, where=where)
        if asked.explain:
            explained.extend(_explained(library, asked, [hit.entry for hit in hits]))
        return hits

    results = await library.results(asked, ask)
    for hit, explanation in zip(results.hits, explained, strict=False):
        hit.explanation = explanation
    return results


@router.post("/explain")
async def explain(asked: ExplanationRequest, library: Served) -> list[Explanation]:
    """How each of some pictures compares with a query."""
    return await library.searching(
        lambda _: _explained(library, asked, list(map(library.query, asked.pictures)))
    )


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


def _query(library: Library, asked: QueryParts) -> lookalike.Query:
    if asked.region and not asked.picture:
        raise UsageError("a region is a part of a picture: give picture too")
    like: list[lookalike.Entry | bytes] = [] if asked.name is None else [library.named(asked.name)]
    like += [library.query(id_) for id_ in (asked.picture, *asked.like) if id_]
    unlike = [library.query(id_) for id_ in asked.unlike]
    return lookalike.Query(asked.text, like, unlike, asked.colors, asked.sketch)


def _explained(
    library: Library, asked: QueryParts, pictures: Sequence[lookalike.Entry | bytes]
) -> list[Explanation]:
    """A good mark stands in for the query's picture only if there is nothing else to go by."""
    has_more = asked.picture or asked.name or asked.text or asked.colors or asked.sketch
    unmarked = asked.model_copy(update={"like": [] if has_more else asked.like[:1], "unlike": []})
    found = library.index.explain(
        _query(library, unmarked), pictures, asked.method, region=asked.region
    )
    return [Explanation(**asdict(each)) for each in found]
