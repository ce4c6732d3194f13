"""The command that lists every picture's nearest others."""

import json
from typing import TYPE_CHECKING, Annotated

import lookalike
from lookalike.cli.indexing import refresh
from lookalike.cli.options import Cluster, Indexes, Where, Workers, metadata_of, open_index
from lookalike.cli.output import counted, say, show_csv
from lookalike.cli.parameters import Option
from lookalike.cli.progress import progress_shown
from lookalike.common.options import unknown
from lookalike.common.progress import Progress
from lookalike.errors import LookalikeError

if TYPE_CHECKING:
    from lookalike import Hits

_FORMATS = ("csv", "jsonl")
_FIELDS = ("path", "distance", "similarity")


def neighbors(
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many for each.")] = 10,
    method: Annotated[
        str, Option("--method", "-m", metavar="M", help="As for `search`.")
    ] = "combined",
    folder: Annotated[
        str | None,
        Option("--in", metavar="FOLDER", help="Index this folder first, and take only it."),
    ] = None,
    where: Where = None,
    format: Annotated[str, Option(metavar="F", help="csv or jsonl.")] = "csv",
    workers: Workers = None,
    index: Indexes = None,
    cluster: Cluster = None,
) -> None:
    """Write every picture's nearest others to standard output, as CSV or JSON Lines."""
    if format.lower() not in _FORMATS:
        raise unknown("format", format, _FORMATS)
    conditions = lookalike.Filter(folder=folder, metadata=metadata_of(where))
    done = left_out = 0
    with open_index(index, cluster) as opened, progress_shown() as progress:
        found = opened.neighbors(k, method, where=conditions, workers=workers)
        if folder is not None:
            refresh(opened, folder, progress, fill=True)
        total = None if where else opened.count(folder) if folder else len(opened)
        for entry, hits in found:
            if hits is None:
                left_out += 1
                continue
            if format.lower() == "csv":
                _write_rows(entry.path, hits, with_headings=not done)
            else:
                near = [{name: getattr(hit, name) for name in _FIELDS} for hit in hits]
                print(json.dumps({"path": entry.path, "neighbors": near}))
            done += 1
            progress(Progress("Searching", done + left_out, total))
    if left_out:
        say(f"Left out {counted(left_out, 'picture')} that lack what this method needs.")
    if not done:
        raise LookalikeError("there is no picture to find neighbours for: see `lookalike info`")


def _write_rows(path: str, hits: Hits, *, with_headings: bool) -> None:
    if with_headings:
        show_csv([["path", "rank", "neighbor", *_FIELDS[1:]]])
    show_csv(
        [path, rank, hit.path, hit.distance, hit.similarity] for rank, hit in enumerate(hits, 1)
    )


COMMANDS = {"neighbors": neighbors}
