"""The command that finds duplicates."""

import io
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

import lookalike
from lookalike.cli.indexing import refresh
from lookalike.cli.options import AsJson, IndexFolder
from lookalike.cli.output import counted, say, show, show_json, show_paths, show_table
from lookalike.cli.progress import progress_shown
from lookalike.common.text import printable, write_csv
from lookalike.errors import LookalikeError, UsageError

if TYPE_CHECKING:
    from lookalike.duplicates.groups import Extras, Groups, Member

_CSV_FIELDS = ("relation", "width", "height", "bytes", "taken", "changes", "reason")


def duplicates(
    folder: Annotated[
        str | None,
        typer.Argument(
            metavar="[FOLDER]",
            help="Index this folder first, and look only there. By default, the whole index.",
            show_default=False,
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="ARCHIVE", help="Report only what this folder has a copy of."),
    ] = None,
    strictness: Annotated[
        str,
        typer.Option(
            metavar="LEVEL",
            help="exact (equal bytes), strict (no crops, captions or edits), normal,"
            " or loose (other shots too).",
        ),
    ] = "normal",
    keep: Annotated[
        str,
        typer.Option(
            metavar="RULE",
            help="The best copy: original, sharpest, resolution (most pixels), largest,"
            " smallest, oldest or newest.",
        ),
    ] = "original",
    as_csv: Annotated[bool, typer.Option("--csv", help="Print one CSV row for each copy.")] = False,
    extras: Annotated[
        bool,
        typer.Option(
            "--extras",
            "--null",
            "-0",
            help="Print the files that can go: those with the bytes of a kept file, and those"
            " marked in the web page. Into a pipe, each is ended by a NUL.",
        ),
    ] = False,
    index: IndexFolder = None,
    as_json: AsJson = False,
) -> None:
    """Find copies, also mirrored, turned, cropped and edited ones. Nothing is deleted."""
    from lookalike.duplicates.rules import ranking_named, strictness_named
    from lookalike.duplicates.scope import Scope

    if as_csv and (as_json or extras):
        raise UsageError("--csv goes with neither --json nor --extras: choose one output")
    # A mistake should show before a long run of indexing.
    strictness_named(strictness)
    ranking_named(keep)
    Scope.of(folder, against)
    with lookalike.Index(index) as opened, progress_shown() as progress:
        for named in (against, folder):
            if named is not None:
                refresh(opened, named, progress)
        if folder is None and not len(opened):
            raise LookalikeError(f"the index {opened.path} is empty: name a folder to look in")
        if extras:
            paths = opened.extra_copies(folder, against=against, keep=keep, progress=progress)
        else:
            groups = opened.duplicates(
                folder, against=against, strictness=strictness, keep=keep, progress=progress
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
    _say_notes(groups)


def _show_extras(extras: Extras, as_json: bool) -> None:
    if as_json:
        show_json(extras)
    elif sys.stdout.isatty():
        for path in extras:
            show(path)
    else:
        show_paths(extras, null=True)
    for kind, count in extras.held_back.items():
        say(f"Not listed: {counted(count, 'file')} {kind}.")
    say(f"{counted(len(extras), 'file')} can go.")


def _show_table(groups: Groups) -> None:
    rows = [
        (
            "" if at else str(number),
            member.relation,
            f"{member.entry.width}x{member.entry.height}",
            f"{member.entry.size:,}" if member.entry.is_file else "",
            ", ".join(member.changes) if at else member.reason,
            member.path,
        )
        for number, group in enumerate(groups, 1)
        for at, member in enumerate(group.members)
    ]
    show_table(("Group", "Relation", "Pixels", "Bytes", "Why, or changes", "Picture"), rows)


def _show_csv(groups: Groups) -> None:
    text, spell = io.StringIO(), printable if sys.stdout.isatty() else str
    rows = (
        [spell(member.path), number, *map(_cells(member).get, _CSV_FIELDS)]
        for number, group in enumerate(groups, 1)
        for member in group.members
    )
    write_csv(text, [["path", "group", *_CSV_FIELDS], *rows])
    sys.stdout.flush()
    sys.stdout.buffer.write(os.fsencode(text.getvalue()))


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
    say(
        f"{pictures} in {counted(len(groups), 'group')}." if groups else "No duplicates were found."
    )


COMMANDS = {"duplicates": duplicates}
