"""Options that several commands share."""

from typing import Annotated

import typer

IndexFolder = Annotated[
    str | None,
    typer.Option(
        "--index",
        metavar="DIR",
        help="The index's folder. By default $LOOKALIKE_INDEX, or else one in your data folder.",
    ),
]
IndexedFolder = Annotated[
    str | None, typer.Option("--in", metavar="FOLDER", help="Only this indexed folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Meaning = Annotated[
    bool,
    typer.Option(
        "--meaning",
        help="Also learn what each picture shows, for search by words. Downloads 1.5 GB once.",
    ),
]
ModelName = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME_OR_FOLDER",
        help="As --meaning, with another SigLIP model: its name on Hugging Face, or its folder.",
    ),
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Threads to use. By default, one for each core.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="Only pictures with this metadata: brand=acme, price=10..20, color=navy. Repeatable.",
    ),
]


def metadata_of(where: list[str] | None) -> dict[str, object] | None:
    """What `--where` asks of a filter."""
    from lookalike.search.conditions import parse_where

    return parse_where(where) if where else None
