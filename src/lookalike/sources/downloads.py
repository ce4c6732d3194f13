"""Read objects ahead of the threads that decode them, within a budget of memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, BinaryIO, Protocol

from lookalike.common.paths import is_object
from lookalike.sources.places import store
from lookalike.sources.unreachable import StoreUnreachableError

if TYPE_CHECKING:
    from lookalike.sources.s3 import Client, HeadTest

_MOST_OBJECTS = 64
_MOST_BYTES = 64 << 20
_LEAST_OBJECTS = 4
_OUTAGE = 16
"""After so many failures of a store in a row, a million more would only take days."""

type Download = Future[BinaryIO | None]
"""An object's bytes, or None if they were not wanted."""


class Sized(Protocol):
    """A file or an object."""

    @property
    def path(self) -> bytes:
        """Absolute, or a URL."""

    @property
    def size(self) -> int:
        """In bytes."""


class Downloads:
    """The reads of one run. One thread starts them, and any may take them.

    Args:
        wanted: From its name, whether an object is wanted, or else how its start tells that.
    """

    def __init__(self, wanted: Callable[[bytes], bool | HeadTest]) -> None:
        self._wanted = wanted
        self._client: Client | None = None
        self._started: dict[bytes, Download] = {}
        self._failures: dict[bytes, list[BaseException]] = {}

    def ahead[T: Sized](self, files: Iterable[T]) -> Iterator[T]:
        """The same files in the same order. By the time one comes, the next are on their way."""
        waiting, size = deque[T](), 0
        for file in files:
            if not waiting and not is_object(file.path):
                yield file
                continue
            self._start(file.path)
            waiting.append(file)
            size += file.size
            while len(waiting) > (_LEAST_OBJECTS if size > _MOST_BYTES else _MOST_OBJECTS):
                size -= waiting[0].size
                yield waiting.popleft()
        yield from waiting

    def take(self, url: bytes) -> BinaryIO | None:
        """Wait for an object that `ahead` has yielded. None stands for one that is not wanted."""
        try:
            return self._started[url].result() if url in self._started else None
        finally:
            self._started.pop(url, None)

    def close(self) -> None:
        """Break off what is still on its way."""
        for download in list(self._started.values()):
            download.cancel()

    def _start(self, url: bytes) -> None:
        if not is_object(url) or not (wanted := self._wanted(url)):
            return
        failures = self._failures.setdefault(url.split(b"/")[2], [])

        def note(download: Download) -> None:
            error = None if download.cancelled() else download.exception()
            if isinstance(error, StoreUnreachableError):
                failures.append(error)
            elif len(failures) < _OUTAGE:
                failures.clear()

        try:
            if len(failures) >= _OUTAGE:
                raise StoreUnreachableError(*failures[-1].args)
            self._client = self._client or store()
        except OSError as error:
            self._started[url] = Future()
            self._started[url].set_exception(error)
        else:
            self._started[url] = self._client.download(url, None if wanted is True else wanted)
            self._started[url].add_done_callback(note)
