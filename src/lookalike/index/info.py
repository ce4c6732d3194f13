"""What an index holds."""

import os
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from lookalike.descriptors import stored_descriptor
from lookalike.images.formats import extension_of
from lookalike.indexing.report import Skipped
from lookalike.sources.excludes import FORGOTTEN
from lookalike.sources.places import may_be_folder
from lookalike.store.catalogue import NO_FOLDER, Catalogue
from lookalike.store.migrations import FORMAT_VERSION
from lookalike.store.union import LocalUnion, Union


@dataclass(frozen=True, slots=True)
class FolderInfo:
    """A folder that was added."""

    path: str
    pictures: int
    is_reachable: bool
    excludes: list[str]
    forgotten: list[str]
    """The subfolders that were taken out. Adding one by name brings it back."""


@dataclass(frozen=True, slots=True)
class ShardInfo:
    """One of several indexes that answer as one."""

    path: str
    pictures: int


@dataclass(frozen=True, slots=True)
class Info:
    """A summary of an index."""

    path: str
    format_version: int
    pictures: int
    without_file: int
    """How many of the pictures were added by name or imported."""
    folders: list[FolderInfo]
    descriptors: list[str]
    models: dict[str, str]
    """Where the model of a descriptor comes from, by its name."""
    unfilled: dict[str, int]
    """For each slow descriptor, how many different pictures lack it."""
    working_size: int
    disk_bytes: int
    skipped: list[Skipped]
    other_files: dict[str, int]
    """The files that are not pictures, by extension."""
    shards: list[ShardInfo] = field(default_factory=list)
    """Empty for a lone index."""

    def to_dict(self) -> dict[str, Any]:
        """The summary, ready for JSON."""
        return asdict(self)


def summarise(catalogue: Catalogue, folder: Path) -> Info:
    """The summary of the index in a folder."""
    skipped, other_files = [], Counter[str]()
    for path, problem in catalogue.non_pictures():
        if problem:
            skipped.append(Skipped(path, problem))
        else:
            other_files[extension_of(path)] += 1
    stored = (stored_descriptor(*each, catalogue.models) for each in catalogue.descriptor_columns())
    slow = [each for each in stored if each and each.is_slow]
    return Info(
        path=str(folder),
        format_version=FORMAT_VERSION,
        pictures=catalogue.count_entries(),
        without_file=catalogue.count_entries([NO_FOLDER]),
        folders=[
            FolderInfo(
                os.fsdecode(root.path),
                catalogue.count_entries(catalogue.folder_ids(root.path)),
                may_be_folder(root.path),
                [glob for globs in root.excludes.values() for glob in globs if glob != FORGOTTEN],
                list(map(os.fsdecode, root.forgotten)),
            )
            for root in catalogue.roots()
        ],
        descriptors=list(dict.fromkeys(key for key, _ in catalogue.descriptor_columns())),
        models={name: model.source for name, model in catalogue.models.items()},
        unfilled={each.key: len(catalogue.lacking([each.versioned])) for each in slow},
        working_size=catalogue.working_size(),
        disk_bytes=_disk_bytes(folder),
        skipped=sorted(skipped, key=lambda file: file.path),
        other_files=dict(other_files.most_common()),
    )


def summarise_shards(union: Union, folder: Path) -> Info:
    """The sum of the shards' summaries."""
    by_number = {at: own for group in union.groups(_summaries).values() for at, own in group}
    shards = [by_number[number] for number in sorted(by_number)]
    folders: dict[str, FolderInfo] = {}
    unfilled, other_files = Counter[str](), Counter[str]()
    for shard in shards:
        unfilled.update(shard.unfilled)
        other_files.update(shard.other_files)
        for own in shard.folders:
            before = folders[own.path].pictures if own.path in folders else 0
            folders[own.path] = replace(own, pictures=before + own.pictures)
    return replace(
        max(shards, key=lambda shard: shard.pictures),
        path=str(folder),
        pictures=sum(shard.pictures for shard in shards),
        without_file=sum(shard.without_file for shard in shards),
        folders=[folders[path] for path in sorted(folders)],
        unfilled=dict(unfilled),
        disk_bytes=sum(shard.disk_bytes for shard in shards),
        skipped=sorted({file for each in shards for file in each.skipped}, key=lambda f: f.path),
        other_files=dict(other_files.most_common()),
        shards=[ShardInfo(shard.path, shard.pictures) for shard in shards],
    )


def _summaries(group: LocalUnion) -> list[tuple[int, Info]]:
    return [(at, summarise(own, Path(group.names[at]))) for at, own in group.members.items()]


def _disk_bytes(folder: Path) -> int:
    total = 0
    for path in (*folder.glob("*"), *folder.glob("columns/*")):
        try:
            total += path.stat().st_size
        except FileNotFoundError:  # A writer has just replaced it.
            continue
    return total
