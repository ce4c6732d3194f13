"""The list of commands, and how their errors become messages and exit statuses."""

from collections.abc import Sequence
from typing import Annotated

import typer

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
from lookalike.errors import LookalikeError, UsageError

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130

# Plain help: Rich would more than double the time that `--help` takes.
app = typer.Typer(
    name="lookalike",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    search,
    duplicates,
    copies,
    cleaning,
    serve,
    indexing,
    metadata,
    neighbors,
    describe,
    evaluate,
    exchange,
    demo,
):
    for name, command in module.COMMANDS.items():
        app.command(name)(command)


@app.callback(invoke_without_command=True)
def _before_any_command(
    context: typer.Context,
    index: Indexes = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Find pictures by how they look and what they show. To see it work, run `lookalike demo`."""
    NAMED_FIRST[:] = index or ()
    if version or context.invoked_subcommand is None:
        print(f"lookalike {__version__}" if version else context.get_help())
        raise typer.Exit


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        status = app(arguments, prog_name="lookalike", standalone_mode=False)
    except typer.TyperException as error:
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
    if status == INTERRUPTED:
        say("Stopped. What was finished is kept, and the next run goes on from there.")
    return int(status or 0)
