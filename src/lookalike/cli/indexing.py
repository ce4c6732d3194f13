"""The commands that change or summarise an index."""

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import lookalike
from lookalike.cli.options import (
    AsJson,
    Cluster,
    Indexes,
    Meaning,
    ModelName,
    Workers,
    index_folders,
    open_index,
)
from lookalike.cli.output import counted, say, show, show_json
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.common.progress import ProgressCallback
from lookalike.errors import UsageError

if TYPE_CHECKING:
    from lookalike import Report

_MOST_SKIPPED_SHOWN = 10


def index(
    folders: Annotated[
        list[str] | None,
        Argument(
            metavar="[FOLDER]...",
            help="Or s3://BUCKET/PREFIX. By default, every added folder.",
        ),
    ] = None,
    descriptors: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Descriptors to store, besides those stored already. By default, the quick ones.",
        ),
    ] = None,
    meaning: Meaning = False,
    model: ModelName = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Pass over these from now on. Repeatable. '' clears the list."),
    ] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    shards: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Divide among N indexes, in the --index folder."),
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Then go on, and follow each change until Ctrl+C.")
    ] = False,
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """Add folders to the index, or bring it up to date with them."""
    with open_index(index) if shards is None else _divided(index, shards, folders) as opened:
        if shards and not folders and not opened.folders():
            show(f"{opened.path} holds {counted(shards, 'shard')}, and no folder yet.")
            return
        with progress_shown() as progress:
            report = opened.add(
                *folders or (),
                descriptors=descriptors_wanted(opened, descriptors, meaning or model is not None),
                model=model,
                exclude=exclude,
                workers=workers,
                cluster=cluster,
                progress=progress,
            )
        _show_report(report, as_json)
        if watch:
            say("Watching for changes. Ctrl+C stops it.")
            for later in opened.watch(*folders or ()):
                if later.has_changes or later.skipped != report.skipped:
                    _show_report(later, as_json)
                report = later


def _divided(index: list[str] | None, shards: int, folders: list[str] | None) -> lookalike.Shards:
    from lookalike.common.paths import real_folder
    from lookalike.sources.places import require_folder

    home, *others = index_folders(index)
    if others:
        raise UsageError("--shards makes one folder of shards: give --index once")
    for folder in folders or () if not os.path.exists(home) else ():
        require_folder(real_folder(folder))  # So that a mistake does not make them.
    return lookalike.Shards.create(home, shards)


def _show_report(report: Report, as_json: bool) -> None:
    say_problems(report)
    if as_json:
        show_json(report.to_dict())
    else:
        show(summary(report))
        if report.filled:
            show(f"Filled in: {counted(report.filled, 'picture')}.")
        if report.other_files:
            show(f"Not pictures: {_by_type(report.other_files)}.")
    sys.stdout.flush()


def info(index: Indexes = None, cluster: Cluster = None, as_json: AsJson = False) -> None:
    """Show what the index holds, and which files were skipped."""
    with open_index(index, cluster) as opened:
        facts = opened.info()
    if as_json:
        show_json(facts.to_dict())
        return
    show(f"Index:        {facts.path} ({facts.disk_bytes / 2**20:,.1f} MiB)")
    show(
        f"Pictures:     {facts.pictures:,}"
        + f" ({facts.without_file:,} without a file)" * bool(facts.without_file)
    )
    show(
        f"Descriptors:  {', '.join(facts.descriptors) or 'none yet: run `lookalike index FOLDER`'}"
    )
    for name, source in facts.models.items():
        show(f"Model:        {source}, for {name}")
    for name, count in facts.unfilled.items():
        if count:
            show(f"Not filled:   {name}, for {counted(count, 'picture')}")
    show(f"Working size: {facts.working_size} pixels")
    for shard in facts.shards:
        show(f"Shard:        {shard.path} ({counted(shard.pictures, 'picture')})")
    for folder in facts.folders:
        notes = [
            counted(folder.pictures, "picture"),
            *(f"without {glob}" for glob in (*folder.excludes, *folder.forgotten)),
        ]
        if not folder.is_reachable:
            notes.append("out of reach")
        show(f"Folder:       {folder.path} ({', '.join(notes)})")
    if facts.other_files:
        show(f"Not pictures: {_by_type(facts.other_files)}")
    for skipped in facts.skipped:
        show(f"Skipped:      {skipped.path}: {skipped.reason}")


def forget(
    names: Annotated[list[str], Argument(metavar="PATH...")],
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """Take folders, files or named pictures out of the index. No file is touched."""
    with open_index(index) as opened:
        removed = opened.remove(*names)
    if as_json:
        show_json({"removed": removed})
    else:
        show(f"Forgot {counted(removed, 'picture')}.")


def relocate(old: str, new: str, index: Indexes = None) -> None:
    """Point an indexed folder at its new place."""
    with open_index(index) as opened:
        opened.relocate(old, new)
    show(f"The index now looks for {old} at {new}.")


def backup(
    folder: Annotated[str, Argument(metavar="DIR", help="A new folder.")],
    index: Indexes = None,
) -> None:
    """Copy the index, even while it is being served and written to."""
    with open_index(index) as opened:
        opened.backup(folder)
    show(f"{folder} is now an index like this one. --index opens it.")


def refresh(
    opened: lookalike.Index,
    folder: str,
    progress: ProgressCallback,
    *,
    meaning: bool = False,
    fill: bool = False,
) -> None:
    """Bring one folder up to date on the way to another job, and say what changed."""
    wanted = descriptors_wanted(opened, None, meaning)
    report = opened.add(folder, descriptors=wanted, fill=fill, progress=progress)
    say_problems(report)
    if report.has_changes:
        say(summary(report))


def descriptors_wanted(
    opened: lookalike.Index, named: list[str] | None, meaning: bool
) -> list[str] | None:
    """`meaning` comes on top of what the index would store without it."""
    if not meaning:
        return named or None
    return [*(named or ["default"] * (not opened.info().descriptors)), "meaning"]


def summary(report: Report) -> str:
    """A run's counts, on one line."""
    counts = {
        name: getattr(report, name)
        for name in ("added", "updated", "moved", "removed", "unchanged")
    }
    counts["skipped"] = len(report.skipped)
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return f"Pictures: {listed or 'none found'}."


def say_problems(report: Report) -> None:
    """Name the files that were skipped and the folders that are out of reach."""
    for skipped in report.skipped[:_MOST_SKIPPED_SHOWN]:
        say(f"Skipped {skipped.path}: {skipped.reason}")
    if (more := len(report.skipped) - _MOST_SKIPPED_SHOWN) > 0:
        say(f"Skipped {more:,} more: `lookalike info` lists them.")
    for glob in report.unmatched_excludes:
        say(f"Nothing matches --exclude {glob}: check it. It is remembered all the same.")
    if absent := ", ".join(report.absent_descriptors):
        say(f"The package of {absent} is not installed. Stored values are kept, and none added.")
    for kept in report.kept:
        say(
            f"Kept {counted(kept.entries, 'picture')} of {kept.path}, although {kept.reason}."
            " If it is gone for good, use `lookalike forget`."
        )


def _by_type(counts: Mapping[str, int]) -> str:
    ordered = sorted(counts.items(), key=lambda item: -item[1])
    return ", ".join(
        f"{count:,} {f'.{kind}' if kind else 'without extension'}" for kind, count in ordered
    )


COMMANDS = {"index": index, "info": info, "forget": forget, "relocate": relocate, "backup": backup}
