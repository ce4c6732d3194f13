"""The `lookalike` command. Its modules import the engine only when a command runs."""

import gc
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Run the command and exit."""
    # Importing Numba makes millions of objects that live to the end. Collecting among them, and
    # taking them apart at exit, would add a fifth to the time of a search.
    gc.set_threshold(2_000_000)
    from lookalike.cli.app import run

    status = run(sys.argv[1:])
    gc.freeze()
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
