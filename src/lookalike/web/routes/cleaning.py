"""The clean-up: its plan, carrying it out, and putting it back."""

import os
import shlex
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from lookalike.common.text import as_text
from lookalike.duplicates import plan as plans
from lookalike.duplicates.scope import Scope
from lookalike.errors import ConflictError, UsageError
from lookalike.shards import Shards
from lookalike.web import limits
from lookalike.web.library import Library, Served, pasted_path
from lookalike.web.models import Model, Picture, SkippedFile

router = APIRouter(prefix="/cleanup", tags=["Duplicates"])

_NO_PLAN = plans.Plan((), {}, Scope((), None), "")


class PlanRequest(Model):
    """Which of the plan's files to describe."""

    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=0, le=limits.MOST_IN_A_PAGE)


class Removal(Model):
    """A file that goes, and the one that stays for it."""

    picture: Picture
    kept: Picture
    reason: str
    """`same bytes`, or else `ticked`."""


class Plan(Model):
    """What a clean-up would move: the ticked files."""

    ids: list[str]
    """Of all of them."""
    bytes: int
    removals: list[Removal]
    """The page that was asked for."""
    held_back: dict[str, str]
    """By id: why an equal or marked file stays all the same."""
    digest: str
    """Names this very plan."""
    command: str
    """Does the same in a shell on the server's machine."""
    can_clean: bool
    restorable: int
    """How many files the last clean-up has moved."""


class Confirmation(Model):
    """A plan that the user has seen."""

    digest: str = Field(max_length=64)
    to: str | None = Field(None, min_length=1, max_length=4096)
    """A folder to move the files to, as an absolute path. By default, the system's trash."""


class Cleaned(Model):
    """What a clean-up did."""

    moved: int
    bytes: int
    skipped: list[SkippedFile]


class Restored(Model):
    """What was put back."""

    restored: list[str]
    renamed: dict[str, str]
    """For those whose name had been taken: the name that they had."""
    skipped: list[SkippedFile]


@router.get("")
def plan(asked: Annotated[PlanRequest, Query()], library: Served) -> Plan:
    """The plan. That of shards is empty."""
    index = library.index
    made = _NO_PLAN if isinstance(index, Shards) else index.plan_clean_up(library.folder)
    words = ["lookalike", "clean", *filter(None, [library.folder]), "--index", str(index.path)]
    return Plan(
        ids=[str(removal.entry.id) for removal in made],
        bytes=made.bytes,
        removals=[
            Removal(
                picture=Picture.of(each.entry), kept=Picture.of(each.kept_entry), reason=each.reason
            )
            for each in made[asked.offset : asked.offset + asked.limit]
        ],
        held_back={str(number): reason for number, reason in made.objections.items()},
        digest=made.digest,
        command=as_text(shlex.join(words)),
        can_clean=library.is_local and made is not _NO_PLAN,
        restorable=len(_restorable(library)),
    )


@router.post("")
def clean(asked: Confirmation, library: Served) -> Cleaned:
    """Move the plan's files, if it is still the one that was seen. Loopback only."""
    library.require_local("files cannot be moved", "lookalike clean")
    to = asked.to and pasted_path(asked.to)
    if to is not None and not os.path.isabs(to):
        raise UsageError(f"{to} is not a full path: start it with / or ~")
    made = library.index.plan_clean_up(library.folder)
    if made.digest != asked.digest:
        raise ConflictError("the plan has changed since it was shown: look at it again")
    try:
        cleaned = library.index.clean(made, to=to)
    finally:
        library.indexer.note_change()
    return Cleaned(
        moved=len(cleaned.moved), bytes=cleaned.bytes, skipped=SkippedFile.each_of(cleaned.skipped)
    )


@router.post("/restore")
def restore(library: Served) -> Restored:
    """Put the last clean-up back. Loopback only."""
    library.require_local("files cannot be moved", "lookalike restore")
    if len(_restorable(library)) != len(library.index.last_clean_up()):
        raise UsageError("the last clean-up was not of this folder: run `lookalike restore`")
    try:
        result = library.index.restore(fill=False)
    finally:
        library.indexer.note_change()
    if any(library.index.info().unfilled.values()):
        for root in library.roots():
            library.indexer.add(root)
    return Restored(
        restored=list(map(as_text, result.restored)),
        renamed={as_text(new): as_text(old) for new, old in result.renamed.items()},
        skipped=SkippedFile.each_of(result.skipped),
    )


def _restorable(library: Library) -> list[str]:
    paths = library.index.last_clean_up()
    return paths if all(map(library.covers, paths)) else []
