"""Notice changes in folders, through the system's own notifications. Buckets are polled."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

import watchfiles

from lookalike.common.paths import is_object, is_within
from lookalike.images.formats import claims_to_be_other
from lookalike.sources.custody import is_passed_over

_LOOK_MS = 1000
"""How often the list of folders is asked for."""
_QUIET_MS, _MOST_WAITING_MS = 400, 3000
_BLIND_SECONDS = 30
_BUCKET_SECONDS = 15 * 60  # Each look lists every key, and stores charge for that.


def changed_folders(
    folders: Callable[[], list[str]], ours: Sequence[Path], stop: threading.Event
) -> Iterator[list[str]]:
    """Those of the folders that need a refresh, until `stop` is set.

    A folder comes up once it is being watched, so that no change slips by before that.

    Args:
        folders: May give others each time. Those that are out of reach wait until they are back.
        ours: The indexes' own folders, whose changes do not count.
    """
    looked_at: dict[str, float] = {}
    for changed in _changed_on_disk(folders, ours, stop):
        buckets = [
            each
            for each in filter(is_object, folders())
            if time.monotonic() - looked_at.get(each, -math.inf) >= _BUCKET_SECONDS
        ]
        if changed or buckets:
            yield changed + buckets
        looked_at |= dict.fromkeys(buckets, time.monotonic())


def _changed_on_disk(
    folders: Callable[[], list[str]], ours: Sequence[Path], stop: threading.Event
) -> Iterator[list[str]]:
    """It yields now and then even if nothing has changed."""
    known: set[str] = set()

    def reachable() -> list[str]:
        return list(filter(os.path.isdir, folders()))

    while not stop.is_set():
        if not (watched := reachable()):
            known.clear()
            yield []
            stop.wait(_LOOK_MS / 1000)
            continue
        try:
            with contextlib.closing(_events(watched, stop)) as events:
                for paths in events:
                    now = reachable()
                    due = [
                        each
                        for each in watched
                        if each in now and (each not in known or _concerns(each, paths, ours))
                    ]
                    known = set(watched)
                    yield due
                    if now != watched:
                        break
        except OSError, RuntimeError:
            # The system has no watches left, or a name is not UTF-8. Looking is all that is left.
            yield reachable()
            known.clear()
            stop.wait(_BLIND_SECONDS)


def _events(folders: list[str], stop: threading.Event) -> Generator[list[bytes]]:
    for changes in watchfiles.watch(
        *folders,
        watch_filter=None,
        debounce=_MOST_WAITING_MS,
        step=_QUIET_MS,
        stop_event=stop,
        rust_timeout=_LOOK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        yield [os.fsencode(path) for _, path in changes]


def _concerns(folder: str, paths: list[bytes], ours: Sequence[Path]) -> bool:
    root, indexes = os.fsencode(folder), list(map(os.fsencode, ours))
    return any(
        is_within(path, root)
        and not any(is_within(path, index) for index in indexes)
        and not (claims_to_be_other(path) and os.path.isfile(path))
        and not any(map(is_passed_over, filter(None, path[len(root) :].split(os.sep.encode()))))
        for path in paths
    )
