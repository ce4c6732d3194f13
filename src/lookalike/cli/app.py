"""The list of commands, and how their errors become messages and exit statuses."""

from collections.abc import Sequence
from typing import Annotated

import click

from lookalike import __version__
from lookalike.cli import (
    cleaning,
    copies,
    demo,
    describe,
    duplicates,
    evaluate,
    exchange,
    indexing,
    metadata,
    neighbors,
    search,
    serve,
)
from lookalike.cli.options import NAMED_FIRST, Indexes
from lookalike.cli.output import say
from lookalike.cli.parameters import Option, command_of, parameters_of
from lookalike.errors import LookalikeError, UsageError

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130

_MODULES = (
    *(search, duplicates, copies, cleaning, serve, indexing, metadata),
    *(neighbors, describe, evaluate, exchange, demo),
)


def _before_any_command(
    index: Indexes = None,
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    """Find pictures by how they look and what they show. To see it work, run `lookalike demo`."""
    NAMED_FIRST[:], context = index or (), click.get_current_context()
    if version or context.invoked_subcommand is None:
        print(f"lookalike {__version__}" if version else context.get_help())
        context.exit()


class _Commands(click.Group):
    """In the order of their modules."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


app = _Commands(
    "lookalike",
    [command_of(*each) for module in _MODULES for each in module.COMMANDS.items()],
    invoke_without_command=True,
    callback=_before_any_command,
    params=parameters_of(_before_any_command),
    help=_before_any_command.__doc__,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        status = app(list(arguments), prog_name="lookalike", standalone_mode=False)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "lookalike"
        say(f"Error: {error.format_message()} See `{command} --help`.")
        return WRONG_USAGE
    except LookalikeError as error:
        say(f"Error: {error}")
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except OSError as error:
        say(f"Error: {error.filename or 'the output'}: {error.strerror or error}")
        return FAILED
    except click.Abort:
        say("Stopped. What was finished is kept, and the next run goes on from there.")
        return INTERRUPTED
    return int(status or 0)
