"""Reviewing copies. Nothing here moves a file."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query
from pydantic import Field

from lookalike.store.entry import Entry
from lookalike.web import limits
from lookalike.web.library import Library, Served
from lookalike.web.models import Clauses, Model, Picture

router = APIRouter(prefix="/duplicates", tags=["Duplicates"])

_MOST_SHOWN = 12
_ENTRY_ID = r"^[0-9]{1,18}$"
EntryId = Annotated[str, Field(pattern=_ENTRY_ID)]
PathId = Annotated[str, Path(pattern=_ENTRY_ID)]


Strictness = Literal["exact", "strict", "normal", "loose"]
Keep = Literal["original", "sharpest", "resolution", "largest", "smallest", "oldest", "newest"]


class Rule(Model):
    """Which copy is the best."""

    keep: Keep


class Bulk(Model):
    """All the copies with one relation, among the groups that were last listed."""

    strictness: Strictness = "normal"
    where: Clauses = Field([])
    relation: Literal["same bytes", "same picture", "mirrored", "turned", "cropped"]


class GroupsRequest(Model):
    """Which groups to list."""

    strictness: Strictness = "normal"
    keep: Keep | None = None
    """Which copy is the best. By default, the rule that the index remembers."""
    relation: str | None = Field(None, max_length=40)
    """Only the groups with such a copy."""
    where: Clauses = Field([])
    order: Literal["path", "space"] = "path"
    offset: int = Field(0, ge=0)
    """0 looks for copies afresh. Later pages come from that same run."""
    limit: int = Field(20, ge=1, le=limits.MOST_IN_A_PAGE)


class Copy(Model):
    """One member of a group."""

    picture: Picture
    relation: str
    """`best`, `same bytes`, `same picture`, `mirrored`, `turned`, `cropped`, `edited` or
    `another shot`."""
    changes: list[str]
    """What sets it and the best copy apart, such as `cropped` and `watermarked`."""
    reason: str
    """Why the best copy goes before this one. The best has the weightiest reason."""
    corners: list[tuple[float, float]] | None
    """Its corners, clockwise from its top left, as x and y in the best copy's pixels."""
    is_mirrored: bool
    quarter_turns: int
    """Mirror the best copy if need be, then turn it anticlockwise this often, to get this one."""
    is_marked: bool
    """Whether the user has marked it as an extra copy."""
    score: float
    """How well it agrees with the best copy. Only equal bytes reach 1."""
    objection: str | None
    """What kind of file it is, if that keeps it out of every clean-up."""


class Groups(Model):
    """Some groups, each with its best copy first."""

    groups: list[list[Copy]]
    total: int
    bytes: int
    """What would be freed if only their best copies stayed."""
    keep: str
    relations: dict[str, int]
    """How many copies have each relation, whichever was asked for."""
    stale: int
    """Likely copies that were passed over because their files have changed or vanished."""
    left_out: int
    """Pictures that lack a descriptor, among which only equal bytes are found."""
    without_landmarks: int
    """Pictures that were indexed before there were landmarks. Their crops are not found."""


class StoredVerdict(Model):
    """Pictures that were called not duplicates."""

    id: int
    pictures: list[Picture]
    """Up to twelve."""


class Decision(Model):
    """It is refused if a picture's content is no longer what the user saw."""

    versions: dict[EntryId, str] = Field({}, max_length=2 * limits.MOST_IN_A_VERDICT)
    """Each picture's `version` as it was seen. By default, as a group last listed it."""


class Mark(Decision):
    """What an extra copy gives way to."""

    kept: EntryId


class Verdict(Decision):
    """Pictures that are not copies of each other, nor of those in `of`."""

    pictures: list[EntryId] = Field(min_length=1, max_length=limits.MOST_IN_A_VERDICT)
    of: list[EntryId] = Field([], max_length=limits.MOST_IN_A_VERDICT)


@router.get("")
def duplicates(asked: Annotated[GroupsRequest, Query()], library: Served) -> Groups:
    """The groups of copies. In a large collection the first page takes a while."""
    keep = asked.keep or library.index.keep
    groups = library.duplicates(asked.strictness, keep, asked.where, afresh=not asked.offset)
    chosen = [
        group
        for group in groups
        if not asked.relation or any(each.relation == asked.relation for each in group.members)
    ]
    if asked.order == "space":
        chosen.sort(key=lambda group: -group.bytes)
    page = chosen[asked.offset : asked.offset + asked.limit]
    library.note_listed(member.entry for group in page for member in group.members)
    marked = {entry.id for entry in library.index.marked_extras()}
    return Groups(
        groups=[
            [
                Copy(
                    picture=Picture.of(member.entry),
                    relation=member.relation,
                    changes=list(member.changes),
                    reason=member.reason,
                    corners=list(member.corners) if member.corners else None,
                    is_mirrored=member.is_mirrored,
                    quarter_turns=member.quarter_turns,
                    is_marked=member.entry.id in marked,
                    score=member.score,
                    objection=member.objection,
                )
                for member in group.members
            ]
            for group in page
        ],
        total=len(chosen),
        bytes=sum(group.bytes for group in chosen),
        keep=keep,
        relations=Counter(each.relation for group in groups for each in group.members[1:]),
        stale=groups.stale,
        left_out=groups.left_out,
        without_landmarks=groups.without_landmarks,
    )


@router.put("/rule", status_code=204)
def choose_rule(rule: Rule, library: Served) -> None:
    """Set the rule for the best copy that the index remembers. The clean-up follows it."""
    library.index.keep = rule.keep


@router.post("/extras")
def mark_extras(asked: Bulk, library: Served) -> int:
    """Tick all copies with one relation, but those that were unticked. Returns their number."""
    groups = library.duplicates(asked.strictness, library.index.keep, asked.where, afresh=False)
    return library.index.mark_extras(groups, asked.relation)


@router.get("/extras")
def marked_extras(library: Served) -> list[str]:
    """The ids of the files that are marked as extra copies."""
    return [str(each.id) for each in library.index.marked_extras() if library.covers(each.path)]


@router.put("/extras/{id}", status_code=204)
def mark_extra(id: PathId, mark: Mark, library: Served) -> None:
    """Tick a file, for as long as the kept one exists.

    It is refused if the kept one is marked, or if the two were called not duplicates.
    """
    extra, kept = _to_decide_on(library, [id, mark.kept], mark)
    library.index.mark_extra(extra, kept=kept, overrule=False)


@router.delete("/extras/{id}", status_code=204)
def unmark_extra(id: PathId, library: Served) -> None:
    """Untick a file. It stays out of the clean-up, even if another has its bytes."""
    library.index.unmark_extra(library.entry(int(id)))


@router.get("/verdicts")
def verdicts(library: Served) -> list[StoredVerdict]:
    """Every "not duplicates" about pictures that are served, the latest first."""
    return [
        StoredVerdict(id=verdict.id, pictures=list(map(Picture.of, served[:_MOST_SHOWN])))
        for verdict in library.index.verdicts()
        if (served := [entry for entry in verdict.entries if library.covers(entry.path)])
    ]


@router.delete("/verdicts/{id}", status_code=204)
def undo_verdict(id: PathId, library: Served) -> None:
    """Take one verdict back."""
    if all(verdict.id != int(id) for verdict in verdicts(library)):
        raise HTTPException(404, f"there is no verdict {id}")
    library.index.undo_verdict(int(id))


@router.post("/verdicts", status_code=204)
def mark_not_duplicates(verdict: Verdict, library: Served) -> None:
    """Remember that pictures are not duplicates."""
    pictures, others = (
        _to_decide_on(library, ids, verdict) for ids in (verdict.pictures, verdict.of)
    )
    library.index.mark_not_duplicates(pictures, of=others)


@router.post("/verdicts/undo", status_code=204)
def unmark_not_duplicates(verdict: Verdict, library: Served) -> None:
    """Take back each verdict that parts two of the pictures."""
    library.index.unmark_not_duplicates(
        _to_decide_on(library, verdict.pictures + verdict.of, verdict)
    )


def _to_decide_on(library: Library, ids: list[str], decision: Decision) -> list[Entry]:
    return [library.as_seen(int(id_), decision.versions.get(id_)) for id_ in ids]
