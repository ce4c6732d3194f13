"""Commands from annotated functions.

Typer does the same, but it imports Pydantic, and the two take longer than `info` itself.
"""

import inspect
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, get_args, get_origin

import click


class Argument:
    """In `Annotated`, marks a parameter that goes by its place."""

    def __init__(self, *, metavar: str | None = None, help: str | None = None) -> None:
        self.metavar, self.help = metavar, help


class Option(Argument):
    """In `Annotated`, marks one that goes by names. By default, by that of the parameter."""

    def __init__(
        self, *names: str, min: int | None = None, max: int | None = None, **shown: str
    ) -> None:
        super().__init__(**shown)
        self.names, self.min, self.max = names, min, max


def command_of(name: str, function: Callable[..., None]) -> click.Command:
    """A list that is not given is None."""

    def call(**given: Any) -> None:
        function(
            **{key: list(own) or None if type(own) is tuple else own for key, own in given.items()}
        )

    return click.Command(name, callback=call, params=parameters_of(function), help=function.__doc__)


def parameters_of(function: Callable[..., None]) -> list[click.Parameter]:
    """Each is text, a whole number, a flag or one of some words; or a list of these."""
    return list(map(_parameter, inspect.signature(function).parameters.values()))


def _parameter(own: inspect.Parameter) -> click.Parameter:
    is_marked = get_origin(own.annotation) is Annotated
    kind, mark = get_args(own.annotation) if is_marked else (own.annotation, Argument())
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if is_list := get_origin(kind) is list:
        (kind,) = get_args(kind)
    settings: dict[str, Any] = {"metavar": mark.metavar, "help": mark.help, "type": kind}
    settings["required"] = own.default is own.empty
    if has_default := own.default not in (own.empty, None):
        settings["default"] = own.default
    if not isinstance(mark, Option):
        return click.Argument([own.name], nargs=-1 if is_list else 1, **settings)
    if get_origin(kind) is Literal:
        settings["type"] = click.Choice(get_args(kind))
    elif mark.min is not None:
        settings["type"] = click.IntRange(mark.min, mark.max)
    names = mark.names or ["--" + own.name.replace("_", "-")]
    return click.Option(
        [*names, own.name],
        is_flag=kind is bool,
        multiple=is_list,
        show_default=has_default,
        **settings,
    )
