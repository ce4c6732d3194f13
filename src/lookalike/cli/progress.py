"""What the user sees while waiting: a bar on a terminal, and a line about compilation."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lookalike.cli.output import say
from lookalike.common.progress import Progress, ProgressCallback

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 0.15
_WORTH_A_LINE = ("Waiting", "Downloading", "Preparing the model")


class _FirstRecordOnly(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        say(record.getMessage())


class _Bar:
    """Appears once the work has taken a moment, so that a quick command never loads Rich."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._display: rich.progress.Progress | None = None
        self._stage = ""

    def __call__(self, progress: Progress) -> None:
        if not sys.stderr.isatty():
            if progress.stage != self._stage and progress.stage.startswith(_WORTH_A_LINE):
                say(f"{progress.stage}.")
            self._stage = progress.stage
        elif self._display or time.monotonic() >= self._due:
            self._display = display = self._display or _start_display()
            if progress.stage != self._stage:
                self._stage = progress.stage
                for old in display.task_ids:
                    display.remove_task(old)
                display.add_task(
                    progress.stage, total=progress.total, completed=progress.done, rate=""
                )
            task = display.tasks[0]
            rate = f"{task.speed:,.0f} a second" if task.speed else ""
            display.update(task.id, completed=progress.done, total=progress.total, rate=rate)

    def stop(self) -> None:
        if self._display:
            self._display.stop()


@contextmanager
def progress_shown() -> Iterator[ProgressCallback]:
    """Yields the callback for long library calls."""
    bar, handler, log = _Bar(), _FirstRecordOnly(), logging.getLogger("lookalike.compile")
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield bar
    finally:
        log.removeHandler(handler)
        bar.stop()


def _start_display() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[rate]}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    display.start()
    return display
