"""The commands that move descriptions out of an index and into one."""

import sys
from dataclasses import asdict
from typing import Annotated

from lookalike.cli.indexing import summary
from lookalike.cli.options import AsJson, IndexedFolder, Indexes, open_index
from lookalike.cli.output import counted, say, show, show_json
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.errors import UsageError


def export(
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="Ends in .xml, .jsonl or .npz. A hyphen is standard output.",
        ),
    ],
    format: Annotated[
        str | None, Option(metavar="F", help="xml, jsonl or npz, if the name does not tell.")
    ] = None,
    descriptors: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="By default, all that the format can hold."),
    ] = None,
    folder: IndexedFolder = None,
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """Write the index's descriptors as MPEG-7 XML, JSON Lines or NumPy arrays."""
    from lookalike.exchange import export_descriptions

    is_piped = file == "-"
    if is_piped and as_json:
        raise UsageError("--json and the export cannot share standard output: name a file")
    with open_index(index) as opened, progress_shown() as progress:
        exported = export_descriptions(
            opened,
            sys.stdout.buffer if is_piped else file,
            format=format or ("jsonl" if is_piped else None),
            descriptors=",".join(descriptors) if descriptors else None,
            folder=folder,
            progress=progress,
        )
    if exported.not_in_xml:
        say(f"XML cannot hold {', '.join(exported.not_in_xml)}: a .jsonl export has everything.")
    if exported.left_out:
        say(f"Left out {counted(exported.left_out, 'picture')} without these descriptors.")
    if as_json:
        show_json(asdict(exported))
    elif not is_piped:
        listed = ", ".join(exported.descriptors)
        show(f"Wrote {counted(exported.pictures, 'picture')} to {file}, with {listed}.")


def import_(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="XML or JSON Lines, or folders of them."),
    ],
    dominant: Annotated[
        str,
        Option(
            metavar="D",
            help="What other software's dominant colours count as: gla or frcfe."
            " Add :bits=8 for undeclared indices of 0 to 255.",
        ),
    ] = "gla",
    texture: Annotated[
        str,
        Option(metavar="T", help="What other software's texture describes: corner or whole."),
    ] = "corner",
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """Make descriptions searchable without their pictures."""
    from lookalike.exchange import import_descriptions

    with open_index(index) as opened, progress_shown() as progress:
        report = import_descriptions(
            opened, *files, dominant=dominant, texture=texture, progress=progress
        )
    if report.skipped:
        first = report.skipped[0]
        more = f" Likewise {len(report.skipped) - 1:,} more." * (len(report.skipped) > 1)
        say(f"Skipped {first.path}: {first.reason}.{more}")
    if as_json:
        show_json(report.to_dict())
        return
    show(summary(report))
    if report.descriptors:
        show(f"Methods to search them by: {', '.join(report.descriptors)}.")


COMMANDS = {"export": export, "import": import_}
