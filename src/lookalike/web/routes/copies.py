"""Where did this picture come from?"""

from typing import Annotated, Self

from fastapi import APIRouter, Query

import lookalike
from lookalike.web.library import Served
from lookalike.web.models import Conditions, JsonConditions, Model, Picture, PictureId
from lookalike.web.routes._shared import TAKES_A_PICTURE, RawBody

router = APIRouter(prefix="/copies", tags=["Duplicates"])


class CopiesRequest(JsonConditions):
    """An indexed or uploaded picture."""

    picture: PictureId


class FoundCopy(Model):
    """An indexed picture that the query is a copy of, holds, or is a part of."""

    picture: Picture
    relation: str
    """`same bytes`, `same picture`, `mirrored`, `turned`, `cropped` or `edited`."""
    changes: list[str]
    """What sets the two apart, such as `cropped` and `watermarked`."""
    corners: list[tuple[float, float]]
    """Its corners, clockwise from its top left, as x and y in the query's pixels."""
    score: float
    is_mirrored: bool
    quarter_turns: int
    """Mirror the query if need be, then turn it anticlockwise this often, to get this one."""


class FoundCopies(Model):
    """The copies, the closest first."""

    copies: list[FoundCopy]
    stale: int
    """Likely copies that were passed over because their files have changed or vanished."""
    left_out: int
    """Pictures without stored landmarks, of which crops and edits are not found."""

    @classmethod
    def of(cls, found: lookalike.Copies) -> Self:
        """The library's answer."""
        copies = [
            FoundCopy(
                picture=Picture.of(copy.entry),
                relation=copy.relation,
                changes=list(copy.changes),
                corners=list(copy.corners),
                score=copy.score,
                is_mirrored=copy.is_mirrored,
                quarter_turns=copy.quarter_turns,
            )
            for copy in found
        ]
        return cls(copies=copies, stale=found.stale, left_out=found.left_out)


@router.post("")
async def copies(asked: CopiesRequest, library: Served) -> FoundCopies:
    """The copies of an indexed or uploaded picture. It is left out itself."""
    return await library.searching(
        lambda index: FoundCopies.of(
            index.copies_of(library.query(asked.picture), where=library.filter(asked))
        )
    )


@router.post("/image", openapi_extra=TAKES_A_PICTURE)
async def copies_of_image(
    asked: Annotated[Conditions, Query()], file: RawBody, library: Served
) -> FoundCopies:
    """The copies of the file in the body."""
    return await library.searching(
        lambda index: FoundCopies.of(index.copies_of(file, where=library.filter(asked)))
    )
