"""The command that searches."""

import contextlib
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import lookalike
from lookalike.cli.indexing import refresh
from lookalike.cli.options import AsJson, Cluster, Indexes, Meaning, Where, metadata_of, open_index
from lookalike.cli.output import counted, say, show, show_json, show_paths, show_table
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.threads import worker_count
from lookalike.errors import LookalikeError, MissingDescriptorError, UsageError
from lookalike.kernels.ahead import expecting

if TYPE_CHECKING:
    from lookalike import Explanation, Hits, Index

_METHODS = (
    "A method that `lookalike methods` lists. Options follow colons, and plus signs make a mix:"
    " cld+ehd:weight=2."
)


def _option(name: str, metavar: str, help_: str) -> Any:
    return Option(name, metavar=metavar, help=help_)


def search(
    image: Annotated[
        str | None,
        Argument(metavar="IMAGE", help="A picture, or its MPEG-7 XML."),
    ] = None,
    text: Annotated[
        str | None, _option("--text", "WORDS", "Search by what a picture shows, in any language.")
    ] = None,
    colors: Annotated[
        list[str] | None,
        _option(
            "--color",
            "C[:PERCENT]",
            "Search by a word (navy, 'light blue') or an exact colour ('#cc0000', 204,0,0), with an"
            " optional share, as in navy:20. Up to 8.",
        ),
    ] = None,
    sketch: Annotated[
        str | None, _option("--sketch", "FILE", "Search by a painting; transparent means anything.")
    ] = None,
    region: Annotated[
        str | None, _option("--region", "L,T,R,B", "Use only this box of IMAGE, in pixels.")
    ] = None,
    like: Annotated[
        list[str] | None, _option("--like", "IMAGE", "Another good example. Repeatable.")
    ] = None,
    unlike: Annotated[
        list[str] | None, _option("--unlike", "IMAGE", "A bad example. Repeatable.")
    ] = None,
    method: Annotated[str | None, Option("--method", "-m", metavar="M", help=_METHODS)] = None,
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many hits.")] = 20,
    every: Annotated[
        bool, Option("--all", help="All hits; for a threshold, all that it accepts.")
    ] = False,
    strong: Annotated[
        bool, Option("--strong", help="Leave out the hits that fit the words only weakly.")
    ] = False,
    folder: Annotated[
        str | None, _option("--in", "FOLDER", "Index this folder first, and search only it.")
    ] = None,
    meaning: Meaning = False,
    types: Annotated[
        list[str] | None, _option("--type", "A,B", "Only these file types, as in jpeg,png.")
    ] = None,
    min_size: Annotated[
        str | None, _option("--min-size", "WxH", "Only pictures at least this large, in pixels.")
    ] = None,
    orientation: Annotated[
        str | None, _option("--orientation", "O", "Only landscape, portrait or square.")
    ] = None,
    taken_from: Annotated[
        str | None, _option("--taken-from", "DATE", "Only from 2019, 2019-07 or 2019-07-14 on.")
    ] = None,
    taken_until: Annotated[
        str | None,
        _option("--taken-until", "DATE", "Only up to the end of this year, month or day."),
    ] = None,
    where: Where = None,
    facets: Annotated[
        list[str] | None, _option("--facet", "KEY", "Also count the hits by a key's values.")
    ] = None,
    sheet: Annotated[
        str | None, _option("--sheet", "FILE", "Also draw a contact sheet, such as out.png.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Say why each hit matches, in the table or the JSON.")
    ] = False,
    table: Annotated[bool, Option("--table", help="Print the table, even into a pipe.")] = False,
    null: Annotated[bool, Option("--null", "-0", help="Print paths, each ended by a NUL.")] = False,
    index: Indexes = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find pictures by a picture, by words, by colours, by a sketch, or by these together."""
    examples = [*([] if image is None else [image]), *(like or [])]
    if image is None and text is None and not colors and sketch is None:
        raise UsageError("search by IMAGE, --text, --color, --sketch or several of them")
    if method and not (examples or unlike):
        raise UsageError("--method needs an IMAGE to search by")
    if region and image is None:
        raise UsageError("--region needs an IMAGE to search by")
    if meaning and folder is None:
        raise UsageError("--meaning goes with --in FOLDER, or with `lookalike index`")
    box = region and _numbers("--region", region, "left,top,right,bottom, as in 10,20,300,200", 4)
    size = _numbers("--min-size", min_size or "0", "1024x768, or 800 for both sides", 1, 2)
    conditions = lookalike.Filter(
        folder=folder,
        types=",".join(types or []),
        min_width=size[0],
        min_height=size[-1],
        orientation=orientation,
        taken_from=taken_from,
        taken_until=taken_until,
        metadata=metadata_of(where),
    )

    from lookalike.search.methods import DEFAULT_METHOD

    query = lookalike.Query(text, examples, unlike or (), colors, sketch)
    method = DEFAULT_METHOD if method is None else method
    part = (box[0], box[1], box[2], box[3]) if box else None
    is_table = not as_json and (table or explain or (sys.stdout.isatty() and not null))

    def ask(opened: Index) -> Hits:
        return opened.search(query, None if every else k, method, region=part, where=conditions)

    from lookalike.search.engine import rehearse

    with (
        open_index(index, cluster) as opened,
        progress_shown() as progress,
        expecting([rehearse] if examples and method == DEFAULT_METHOD else [], worker_count(None)),
    ):
        if folder is not None:
            trying, fill = (
                _after_trying(lambda: ask(opened), progress),
                text is not None or bool(examples),
            )
            refresh(opened, folder, trying, meaning=meaning, fill=fill or meaning)
        hits = ask(opened)
        if not hits and folder is None and not len(opened):
            raise LookalikeError(
                f"the index {opened.path} is empty: name a folder with --in,"
                " or run `lookalike index FOLDER` first"
            )
        _say_notes(hits, text)
        if strong:
            hits[:] = [hit for hit in hits if not hit.is_weak]
        for key in facets or ():
            counts = opened.facets(key, among=hits).items()
            say(f"{key}: {', '.join(f'{value} {count:,}' for value, count in counts) or 'none'}")
        explained = []
        if hits and (is_table or explain):
            unmarked = replace(query, like=examples[:1] if image else (), unlike=())
            explained = opened.explain(unmarked, [hit.entry for hit in hits], method, region=part)
    if sheet is not None:
        hits.save_sheet(sheet, query=image or sketch)
    if as_json:
        fields = ("path", "distance", "similarity", "parts", *["is_weak"] * (text is not None))
        records = [
            {name: getattr(hit, name) for name in fields} | {"metadata": hit.entry.metadata}
            for hit in hits
        ]
        for record, explanation in zip(records, explained, strict=False):
            record["explanation"] = asdict(explanation)
        show_json(records)
    elif is_table:
        show_hits(hits, explained, with_reasons=explain)
    else:
        show_paths((hit.path for hit in hits), null=null)


def _after_trying(ask: Callable[[], object], progress: ProgressCallback) -> ProgressCallback:
    """Try the search before any describing starts, so that a typing slip does not wait for it."""

    def try_first(state: Progress) -> None:
        if state.stage == "Describing" and state.total and not state.done:
            with contextlib.suppress(MissingDescriptorError):
                ask()
        progress(state)

    return try_first


def _numbers(name: str, text: str, wanted: str, *counts: int) -> list[int]:
    words = re.split(r"\s*[,x ]\s*", text.strip().lower())
    if len(words) not in counts or not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
        raise UsageError(f"{name} cannot be {text!r}: write it as {wanted}")
    return [int(word) for word in words]


def show_hits(hits: Hits, explained: Sequence[Explanation], *, with_reasons: bool = False) -> None:
    """Print hits as a table, and the weak ones as another."""
    measure = "Fit" if any(each.fits for each in explained) else "Alike"
    for is_weak in (False, True):
        rows = [
            (
                str(rank),
                f"{hit.distance:.4g}",
                "" if why.overall is None else f"{why.overall:.0%}",
                f"{hit.path}  {why.summary}" if with_reasons else hit.path,
            )
            for rank, (hit, why) in enumerate(zip(hits, explained, strict=True), 1)
            if hit.is_weak == is_weak
        ]
        if rows and is_weak:
            if len(rows) < len(hits):
                show()
            show("Weak hits:")
        if rows:
            show_table(("Rank", "Distance", measure, "Picture"), rows)


def _say_notes(hits: Hits, text: str | None) -> None:
    if counts := hits.counts:
        thresholds = {"CTh": counts.color_threshold, "ETh": counts.edge_threshold}
        listed = ", ".join(
            f"{name} {value:.4g}" for name, value in thresholds.items() if value is not None
        )
        say(f"{listed}: {counts.accepted:,} accepted, {counts.rejected:,} rejected.")
    if hits.left_out and text is not None:
        say(
            f"Words have not seen {counted(hits.left_out, 'picture')} yet."
            " `lookalike index` goes on with them, unless it is running."
        )
    elif hits.left_out:
        say(f"Left out {counted(hits.left_out, 'picture')} that lack what this method needs.")
    if not hits:
        say("No picture was found.")
    elif (weak := sum(hit.is_weak for hit in hits)) == len(hits):
        say(f"No picture seems to show {text!r}. The nearest are weak hits.")
    elif weak:
        say(f"Of {len(hits):,} hits, {weak:,} are weak. --strong leaves them out.")


def methods(index: Indexes = None, cluster: Cluster = None, as_json: AsJson = False) -> None:
    """List the methods of search by example, those of other packages too."""
    with open_index(index, cluster) as opened:
        known, stored = opened.methods(), opened.info().descriptors
    if as_json:
        show_json([asdict(method) for method in known])
        return
    width = max(len(method.name) for method in known)
    for method in known:
        lacks = ",".join(key for key in method.needs if key not in stored)
        note = f" (not stored: index --descriptors {lacks})" if lacks and stored else ""
        show(f"{method.name:{width}}  {method.title}{note}")


COMMANDS = {"search": search, "methods": methods}
