"""Pictures under the caller's own ids."""

import contextlib
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Path, Query
from pydantic import Base64Bytes, Field, TypeAdapter, ValidationError

from lookalike.common.fields import checked
from lookalike.errors import ImageError, UsageError
from lookalike.indexing.named import Named, new_name
from lookalike.indexing.report import Report
from lookalike.web import limits
from lookalike.web.library import Library, Served
from lookalike.web.models import Fields, Model, Picture, SkippedFile
from lookalike.web.routes._shared import TAKES_A_PICTURE, RawBody

router = APIRouter(prefix="/named", tags=["Own ids"])

_FIELDS = TypeAdapter(Fields)

Name = Annotated[str, Path(examples=["sku-1"])]


class Addition(Model):
    """One picture to add or replace."""

    name: str
    picture: Base64Bytes
    """The bytes of its file."""
    metadata: Fields | None = None
    """Replaces what the name has. Without it, that stays."""


class Batch(Model):
    """Several changes. The removals come first."""

    put: list[Addition] = Field([], max_length=limits.MOST_IN_A_BATCH)
    remove: list[str] = Field([], max_length=limits.MOST_IN_A_BATCH)


class Changed(Model):
    """What a batch did."""

    added: int
    updated: int
    unchanged: int
    removed: int
    """Unknown names are not counted."""
    skipped: list[SkippedFile]
    """The names whose pictures could not be read. They are as they were."""


@router.post("")
async def change_named(batch: Batch, library: Served) -> Changed:
    """Add, replace and remove several."""

    def change(_: object) -> Changed:
        items = [_item(library, each.name, each.picture, each.metadata) for each in batch.put]
        removed = 0
        for name in batch.remove:
            with contextlib.suppress(HTTPException, UsageError):
                removed += library.index.remove(library.named(name))
        report = library.index.add_images(items) if items else Report()
        return Changed(
            added=report.added,
            updated=report.updated,
            unchanged=report.unchanged,
            removed=removed,
            skipped=SkippedFile.each_of(report.skipped),
        )

    return await library.writing(change)


@router.patch("/{name:path}/metadata")
def merge_named_metadata(
    name: Name, metadata: Annotated[Fields, Body()], library: Served
) -> Picture:
    """Merge a JSON object into its metadata. null removes a key."""
    library.index.set_metadata(library.named(name).id, metadata)
    return Picture.of(library.named(name))


@router.put("/{name:path}", openapi_extra=TAKES_A_PICTURE)
async def put_named(
    name: Name,
    file: RawBody,
    library: Served,
    metadata: Annotated[
        str | None, Query(description="A JSON object, to replace what it has.")
    ] = None,
) -> Picture:
    """Add or replace the picture with this name. Once this is answered, a kill cannot undo it."""

    def put(_: object) -> Picture:
        try:
            fields = None if metadata is None else _FIELDS.validate_json(metadata)
        except ValidationError:
            raise UsageError('metadata has to be a JSON object, as in {"price": 9}') from None
        if skipped := library.index.add_images([_item(library, name, file, fields)]).skipped:
            raise ImageError(skipped[0].reason)
        return Picture.of(library.named(name))

    return await library.writing(put)


@router.get("/{name:path}")
def show_named(name: Name, library: Served) -> Picture:
    """The picture with this name."""
    return Picture.of(library.named(name))


@router.delete("/{name:path}", status_code=204)
async def remove_named(name: Name, library: Served) -> None:
    """Remove the picture with this name."""
    await library.writing(lambda index: index.remove(library.named(name)))


def _item(library: Library, name: str, file: bytes, metadata: Fields | None) -> Named:
    new_name(name)
    if not library.covers(name):
        raise HTTPException(403, "this server shows one folder alone: start it without a folder")
    return name, file, None if metadata is None else checked(metadata)
