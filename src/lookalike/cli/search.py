"""The command that searches."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

import lookalike
from lookalike.cli.indexing import refresh
from lookalike.cli.options import AsJson, IndexFolder
from lookalike.cli.output import counted, say, show_json, show_paths, show_table
from lookalike.cli.progress import progress_shown
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike import Hits


def search(
    image: Annotated[str, typer.Argument(metavar="IMAGE", show_default=False)],
    folder: Annotated[
        str | None,
        typer.Option("--in", metavar="FOLDER", help="Index this folder first, and search only it."),
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", min=1, help="How many hits.")] = 20,
    every: Annotated[
        bool, typer.Option("--all", help="All hits; for a threshold, all that it accepts.")
    ] = False,
    method: Annotated[
        str,
        typer.Option(
            "--method",
            "-m",
            metavar="M",
            help="combined, frcfe, gla, cld, ehd, scd, csd, htd, threshold, threshold-cld or"
            " threshold-ehd. Options follow colons, and plus signs make a mix: cld+ehd.",
        ),
    ] = "combined",
    sheet: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also draw a contact sheet, such as out.png.")
    ] = None,
    table: Annotated[
        bool, typer.Option("--table", help="Print the table, even into a pipe.")
    ] = False,
    null: Annotated[
        bool, typer.Option("--null", "-0", help="Print paths, each ended by a NUL.")
    ] = False,
    index: IndexFolder = None,
    as_json: AsJson = False,
) -> None:
    """Find the pictures that look most like one."""
    with lookalike.Index(index) as opened, progress_shown() as progress:
        where = lookalike.Filter(folder=folder)
        if folder is not None:
            opened.check_search(image, method)
            refresh(opened, folder, progress)
        hits = opened.search(image, None if every else k, method, where=where)
        if not hits and folder is None and not len(opened):
            raise LookalikeError(
                f"the index {opened.path} is empty: name a folder with --in,"
                " or run `lookalike index FOLDER` first"
            )
    if sheet is not None:
        from lookalike.sheet import save_sheet

        save_sheet(hits, sheet, query=image)
    _say_notes(hits)
    if as_json:
        fields = ("path", "distance", "similarity", "parts")
        show_json([{name: getattr(hit, name) for name in fields} for hit in hits])
    elif table or (sys.stdout.isatty() and not null):
        show_hits(hits)
    else:
        show_paths((hit.path for hit in hits), null=null)


def show_hits(hits: "Hits") -> None:
    """Print hits as a table."""
    rows = [
        (str(rank), f"{hit.distance:.4g}", f"{hit.similarity:.2f}", hit.path)
        for rank, hit in enumerate(hits, 1)
    ]
    if rows:
        show_table(("Rank", "Distance", "Similarity", "Picture"), rows)


def _say_notes(hits: "Hits") -> None:
    if counts := hits.counts:
        thresholds = {"CTh": counts.color_threshold, "ETh": counts.edge_threshold}
        listed = ", ".join(
            f"{name} {value:.4g}" for name, value in thresholds.items() if value is not None
        )
        say(f"{listed}: {counts.accepted:,} accepted, {counts.rejected:,} rejected.")
    if hits.left_out:
        say(
            f"Left out {counted(hits.left_out, 'picture')} without the descriptors that this method needs."
        )
    if not hits:
        say("No picture was found.")


COMMANDS = {"search": search}
