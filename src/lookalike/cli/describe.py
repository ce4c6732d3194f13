"""The command that prints one picture's descriptors."""

import json
from typing import Annotated

import lookalike
from lookalike.cli.options import AsJson
from lookalike.cli.output import show, show_json
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.errors import UsageError


def describe(
    image: Annotated[str, Argument(metavar="IMAGE")],
    descriptor: Annotated[
        list[str] | None,
        Option(
            "--descriptor",
            "-d",
            metavar="D",
            help="Such as ehd or csd:bins=64. Repeatable. By default, all of MPEG-7's.",
        ),
    ] = None,
    xml: Annotated[bool, Option("--xml", help="Print MPEG-7 XML.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a picture's MPEG-7 descriptors, computed at full size."""
    from lookalike.descriptors import STANDARD
    from lookalike.mpeg7 import to_xml

    if xml and as_json:
        raise UsageError("--xml and --json are two forms of the same output: choose one")
    pixels = lookalike.load_image(image)
    names = [name.strip() for text in descriptor or STANDARD for name in text.split(",")]
    with progress_shown():
        values = {name: lookalike.describe(pixels, name) for name in names}
    if xml:
        print(to_xml(values, name=image), end="")
        return
    if as_json:
        show_json({name: value.to_dict() for name, value in values.items()})
        return
    for name, value in values.items():
        show(name)
        for field, content in value.to_dict().items():
            is_nested = isinstance(content, list) and isinstance(content[0], dict)
            for item in content if is_nested else [content]:
                show(f"  {field}: {_plain(item)}")


def _plain(content: object) -> str:
    if isinstance(content, dict):
        return ", ".join(f"{field} {_plain(item)}" for field, item in content.items())
    return (
        " ".join(map(str, content)) if isinstance(content, list) else json.dumps(content).strip('"')
    )


COMMANDS = {"describe": describe}
