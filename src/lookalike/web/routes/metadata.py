"""Metadata, counts by its values, and colours."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from pydantic import Field

from lookalike.web import limits
from lookalike.web.library import Served
from lookalike.web.models import Conditions, Fields, Model, Picture, ValueCount
from lookalike.web.routes._shared import Id
from lookalike.web.uploads import Upload

router = APIRouter(tags=["Metadata"])


class FacetRequest(Conditions):
    """Which pictures to count."""

    limit: int = Field(100, ge=1, le=limits.MOST_HITS)


class Facet(Model):
    """A key's values, the commonest first."""

    values: list[ValueCount]
    total: int
    """How many different values there are."""


class NamedColor(Model):
    """One colour of a picture."""

    name: str
    hex: str
    share: float


@router.get("/facets")
async def metadata_keys(library: Served) -> list[str]:
    """The keys that any picture has, and `color`."""
    where = library.filter(Conditions())
    return await library.searching(
        lambda index: [
            key
            for key in dict.fromkeys(["color", *index.metadata_keys()])
            if not library.folder or index.facets(key, where)
        ]
    )


@router.get("/facets/{key:path}")
async def facet(key: str, asked: Annotated[FacetRequest, Query()], library: Served) -> Facet:
    """How many of the pictures that meet the conditions have each value of a key."""
    counts = await library.searching(lambda index: index.facets(key, library.filter(asked)))
    return Facet(values=ValueCount.each_of(counts, asked.limit), total=len(counts))


@router.patch("/pictures/{id}/metadata")
def merge_metadata(id: Id, metadata: Annotated[Fields, Body()], library: Served) -> Picture:
    """Merge a JSON object into any indexed picture's metadata. null removes a key."""
    if isinstance(entry := library.picture(id), Upload):
        raise HTTPException(400, "an upload has no metadata: add it under a name")
    library.index.set_metadata(entry.id, metadata)
    return Picture.of(library.entry(entry.id))


@router.get("/pictures/{id}/colors")
def colors(id: Id, library: Served, with_backdrop: bool = False) -> list[NamedColor]:
    """The picture's colours, the largest first. A plain backdrop is set aside."""
    found = library.index.colors(library.query(id), with_backdrop=with_backdrop)
    return [NamedColor(**swatch._asdict()) for swatch in found]
