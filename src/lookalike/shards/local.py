"""Shards that are open in this process."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from lookalike.common.paths import reason_for
from lookalike.errors import StoreError
from lookalike.index import Index
from lookalike.store.database import CATALOGUE_NAME
from lookalike.store.union import LocalUnion


class Shard:
    """An index that has to be there. On its own, a missing one would read as empty."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._opened: tuple[object, Index] | None = None

    def index(self) -> Index:
        """The one that is at its path now."""
        try:
            status = os.stat(catalogue_of(self.path))
        except OSError as error:
            self.close()
            is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
            raise out_of_reach(
                self.path, "there is no index there" if is_absent else reason_for(error)
            ) from None
        identity, opened = (status.st_dev, status.st_ino), self._opened
        if opened is None or opened[0] != identity:
            self.close()
            opened = self._opened = identity, Index(self.path)
        return opened[1]

    def close(self) -> None:
        """Let go of its files."""
        opened, self._opened = self._opened, None
        if opened:
            opened[1].close()


@contextmanager
def union_of(names: Sequence[str], shards: Mapping[int, Shard]) -> Iterator[LocalUnion]:
    """One state of each of some shards, by their numbers among the names."""
    with ExitStack() as stack:
        snapshots = {at: stack.enter_context(one.index().snapshot()) for at, one in shards.items()}
        yield LocalUnion(names, snapshots)


def catalogue_of(path: str) -> str:
    """The file that is there if a shard is."""
    return os.path.join(path, CATALOGUE_NAME)


def out_of_reach(path: str, reason: str) -> StoreError:
    """The error in place of an answer without a shard."""
    return StoreError(
        f"the shard {path} is out of reach ({reason}): check the path, or that its drive is mounted"
    )
