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
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Threads to use. By default, one for each core.")
]
