"""The command that finds duplicates."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import lookalike
from lookalike.cli.indexing import refresh
from lookalike.cli.options import AsJson, Cluster, Indexes, Where, metadata_of, open_index
from lookalike.cli.output import counted, say, show, show_csv, show_json, show_paths, show_table
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.common.progress import ProgressCallback
from lookalike.common.text import byte_size
from lookalike.errors import LookalikeError, UsageError

if TYPE_CHECKING:
    from lookalike.duplicates.groups import Extras, Groups, Member

_CSV_FIELDS = ("relation", "width", "height", "bytes", "taken", "changes", "reason", "score")

Folders = Annotated[
    list[str] | None,
    Argument(
        metavar="[FOLDER]...",
        help="Index these folders first, and look only there. By default, the whole index.",
    ),
]
Against = Annotated[
    str | None, Option(metavar="ARCHIVE", help="Take only what this folder has a copy of.")
]
Keep = Annotated[
    str | None,
    Option(
        metavar="RULE",
        help="The best copy: original, sharpest, resolution (most pixels), largest, smallest,"
        " oldest or newest. By default original, or the rule last chosen in the page.",
    ),
]
Prefer = Annotated[str | None, Option(metavar="FOLDER", help="Keep the copy in this folder.")]


def duplicates(
    folders: Folders = None,
    against: Against = None,
    strictness: Annotated[
        str,
        Option(
            metavar="LEVEL",
            help="exact (equal bytes), strict (no crops, captions or edits), normal,"
            " or loose (other shots too).",
        ),
    ] = "normal",
    keep: Keep = None,
    prefer: Prefer = None,
    where: Where = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write a page with thumbnails.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print one CSV row for each copy.")] = False,
    extras: Annotated[
        bool,
        Option(
            "--extras",
            "--null",
            "-0",
            help="Print the files that `clean` would move. Into a pipe, each is ended by a NUL.",
        ),
    ] = False,
    index: Indexes = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find copies, also mirrored, turned, cropped and edited ones. No file is touched."""
    from lookalike.duplicates.rules import strictness_named
    from lookalike.figures.report import REPORT

    if as_csv and (as_json or extras):
        raise UsageError("--csv goes with neither --json nor --extras: choose one output")
    if extras and report is not None:
        raise UsageError("--report shows groups, and --extras lists files: choose one")
    if extras and where:
        raise UsageError("--where narrows the groups, and not the plan that --extras lists")
    strictness_named(strictness)
    conditions = lookalike.Filter(metadata=metadata_of(where))
    if report is not None:
        REPORT.check(report)
    choices: dict[str, Any] = {"against": against, "keep": keep, "prefer": prefer}
    with open_index(index, cluster) as opened, progress_shown() as progress:
        bring_up_to_date(opened, folders, against, keep, progress)
        if extras:
            paths = opened.extra_copies(folders, **choices, progress=progress)
        else:
            groups = opened.duplicates(
                folders, strictness=strictness, where=conditions, **choices, progress=progress
            )
    if extras:
        _show_extras(paths, as_json)
        return
    if as_json:
        show_json([group.to_dict() for group in groups])
    elif as_csv:
        _show_csv(groups)
    elif groups:
        _show_table(groups)
    if report is not None:
        groups.save_report(report)
    _say_notes(groups)


def verdicts(
    undo: Annotated[
        list[int] | None, Option(metavar="N", help="Take this verdict back. Repeatable.")
    ] = None,
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """List the pictures that were called "not duplicates", or undo that."""
    with open_index(index) as opened:
        for number in undo or ():
            opened.undo_verdict(number)
            say(f"Verdict {number} is undone.")
        listed = {each.id: [entry.path for entry in each.entries] for each in opened.verdicts()}
    if as_json:
        show_json([{"id": number, "paths": paths} for number, paths in listed.items()])
    elif listed and not undo:
        rows = (
            ("" if at else str(number), path)
            for number, paths in listed.items()
            for at, path in enumerate(paths or ["(pictures that have left the index)"])
        )
        show_table(("Verdict", "Picture"), rows)
    elif not undo:
        say('No pictures were called "not duplicates".')


def bring_up_to_date(
    opened: lookalike.Index,
    folders: list[str] | None,
    against: str | None,
    keep: str | None,
    progress: ProgressCallback,
) -> None:
    """Index the folders that a command names. A mistake shows before that long run."""
    from lookalike.duplicates.rules import DEFAULT_KEEP, ranking_named
    from lookalike.duplicates.scope import Scope

    Scope.of(folders, against, None)
    ranking_named(rule := opened.keep if keep is None else keep)
    if keep is None and rule != DEFAULT_KEEP:
        say(f"The best copy goes by --keep {rule}, which this index remembers.")
    for named in (against, *(folders or ())):
        if named is not None:
            refresh(opened, named, progress)
    if not folders and not len(opened):
        raise LookalikeError(f"the index {opened.path} is empty: name a folder to look in")


def say_held_back(held_back: Mapping[str, int]) -> None:
    """Count the equal or ticked files that stay all the same."""
    for kind, count in held_back.items():
        say(f"Not listed: {counted(count, 'file')} {kind}.")


def _show_extras(extras: Extras, as_json: bool) -> None:
    if as_json:
        show_json(extras)
    elif sys.stdout.isatty():
        for path in extras:
            show(path)
    else:
        show_paths(extras, null=True)
    say_held_back(extras.held_back)
    say(f"{counted(len(extras), 'file')} can go.")


def _show_table(groups: Groups) -> None:
    rows = [
        (
            "" if at else str(number),
            member.relation,
            f"{member.score:.2f}" if at else "",
            f"{member.entry.width}x{member.entry.height}",
            f"{member.entry.size:,}" if member.entry.is_file else "",
            ", ".join(member.changes) if at else member.reason,
            member.path,
        )
        for number, group in enumerate(groups, 1)
        for at, member in enumerate(group.members)
    ]
    show_table(
        ("Group", "Relation", "Score", "Pixels", "Bytes", "Why, or changes", "Picture"), rows
    )


def _show_csv(groups: Groups) -> None:
    rows = (
        [member.path, number, *map(_cells(member).get, _CSV_FIELDS)]
        for number, group in enumerate(groups, 1)
        for member in group.members
    )
    show_csv([["path", "group", *_CSV_FIELDS], *rows])


def _cells(member: Member) -> dict[str, object]:
    return member.to_dict() | {"changes": " ".join(member.changes)}


def _say_notes(groups: Groups) -> None:
    if groups.stale:
        say(
            f"Passed over {counted(groups.stale, 'file')} that changed or vanished since indexing:"
            " name the folder to bring it up to date."
        )
    if groups.left_out:
        say(f"Compared {counted(groups.left_out, 'picture')} without a miniature by bytes alone.")
    if groups.without_landmarks:
        older = counted(groups.without_landmarks, "picture")
        say(f"To find the crops and edits of {older} too, run `lookalike index`.")
    pictures = counted(sum(len(group.members) for group in groups), "picture")
    total = (
        f"{pictures} in {counted(len(groups), 'group')}: {byte_size(groups.bytes)} could be freed."
    )
    say(total if groups else "No duplicates were found.")


COMMANDS = {"duplicates": duplicates, "verdicts": verdicts}
