"""Options that several commands share."""

from typing import Annotated

import lookalike
from lookalike.cli.parameters import Option

Indexes = Annotated[
    list[str] | None,
    Option(
        "--index",
        metavar="DIR",
        help="The index's folder. By default $LOOKALIKE_INDEX, or else one in your data folder."
        " Several are searched as one.",
    ),
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Let the workers of this Dask scheduler do the work."),
]
IndexedFolder = Annotated[
    str | None, Option("--in", metavar="FOLDER", help="Only this indexed folder.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
Meaning = Annotated[
    bool,
    Option(
        "--meaning",
        help="Also learn what each picture shows, for search by words. Downloads 1.5 GB once.",
    ),
]
ModelName = Annotated[
    str | None,
    Option(
        "--model",
        metavar="NAME_OR_FOLDER",
        help="As --meaning, with another SigLIP model: its name on Hugging Face, or its folder.",
    ),
]
Workers = Annotated[
    int | None, Option(metavar="N", help="Threads to use. By default, one for each core.")
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="Only pictures with this metadata: brand=acme, price=10..20, color=navy. Repeatable.",
    ),
]


NAMED_FIRST: list[str] = []
"""The indexes that were named before the command."""


def open_index(index: list[str] | None, cluster: str | None = None) -> lookalike.Index:
    """What `--index` names: one index, several, or a folder of shards."""
    from lookalike.store.division import divided

    folders = index_folders(index)
    if len(folders) == 1 and cluster is None and not divided(folders[0]):
        return lookalike.Index(folders[0])
    return lookalike.Shards(folders, cluster)


def index_folders(index: list[str] | None) -> list[str]:
    """The distinct folders that `--index` names, or the default one."""
    from lookalike.index.opened import folder_of

    return list(dict.fromkeys(map(folder_of, index or NAMED_FIRST))) or [folder_of(None)]


def metadata_of(where: list[str] | None) -> dict[str, object] | None:
    """What `--where` asks of a filter."""
    from lookalike.search.conditions import parse_where

    return parse_where(where) if where else None
