"""The command that says where one picture came from."""

import sys
from typing import Annotated

import lookalike
from lookalike.cli.indexing import refresh
from lookalike.cli.options import AsJson, Cluster, Indexes, Where, metadata_of, open_index
from lookalike.cli.output import counted, say, show_json, show_table
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.errors import LookalikeError


def copies(
    image: Annotated[
        str,
        Argument(metavar="IMAGE", help="A file, an indexed name, or - for standard input."),
    ],
    folder: Annotated[
        str | None,
        Option("--in", metavar="FOLDER", help="Index this folder first, and look only there."),
    ] = None,
    where: Where = None,
    index: Indexes = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find the pictures that one is a copy of, holds or is a part of."""
    from lookalike.images.reading import read_picture

    conditions = lookalike.Filter(folder=folder, metadata=metadata_of(where))
    query = sys.stdin.buffer.read() if image == "-" else image
    with open_index(index, cluster) as opened, progress_shown() as progress:
        if folder is not None:
            if image not in opened:
                read_picture(query, 1)  # A mistake should show before a long run of indexing.
            refresh(opened, folder, progress)
        found = opened.copies_of(query, where=conditions)
        if folder is None and not len(opened):
            raise LookalikeError(f"the index {opened.path} is empty: name a folder with --in")
    if as_json:
        show_json([copy.to_dict() for copy in found])
    elif found:
        rows = [(copy.relation, _box(copy), ", ".join(copy.changes), copy.path) for copy in found]
        show_table(("Relation", "Lies at", "Changes", "Picture"), rows)
    if found.stale:
        say(f"Passed over {counted(found.stale, 'file')} that changed or vanished since indexing.")
    if found.left_out:
        say(
            f"To find the edits of {counted(found.left_out, 'picture')} too, run `lookalike index`."
        )
    if not found:
        say("No copies were found.")


def _box(copy: lookalike.Copy) -> str:
    """Left, top, right and bottom, as `search --region` takes them."""
    xs, ys = zip(*copy.corners, strict=True)
    return ",".join(str(round(edge)) for edge in (min(xs), min(ys), max(xs), max(ys)))


COMMANDS = {"copies": copies}
