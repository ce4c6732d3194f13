"""Several indexes behind the calls of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import platformdirs
import xxhash

from lookalike.common.options import listed
from lookalike.common.paths import PathLike, real_path
from lookalike.errors import UsageError
from lookalike.index import Index
from lookalike.index.info import Info, summarise_shards
from lookalike.indexing.connecting import require_dask
from lookalike.shards.local import Shard, union_of
from lookalike.store.database import CACHE_MARK
from lookalike.store.division import divided
from lookalike.store.entry import Entry
from lookalike.store.numbering import MOST_SHARDS
from lookalike.store.union import ONE_INDEX_ONLY, Union

if TYPE_CHECKING:
    from lookalike.shards.cluster import Workers


class OpenShards(Index):
    """The part of `Shards` that opens and reads them."""

    def __init__(self, paths: PathLike | Iterable[PathLike], cluster: str | None = None) -> None:
        given = listed("paths", paths, (str, os.PathLike))
        folders = list(dict.fromkeys(os.fsdecode(real_path(path, "a shard")) for path in given))
        self._workers = None if cluster is None else _workers_at(cluster)
        self._shards: dict[int, Shard] = {}
        try:
            self._open(folders)
        except BaseException:
            self.close()
            raise

    def _open(self, folders: list[str]) -> None:
        inside = [self._divided(folder) for folder in folders]
        names = list(
            dict.fromkeys(
                name for own, one in zip(inside, folders, strict=True) for name in own or [one]
            )
        )
        if not 1 <= len(names) <= MOST_SHARDS:
            raise UsageError(f"shards are 1 to {MOST_SHARDS:,} indexes, not {len(names):,}")
        self._names, self._shards = names, dict(enumerate(map(Shard, names)))
        self._folders, self._is_division = folders, inside[0] == names
        if self._workers:
            self._workers.names = names
        with self.snapshot() as union:
            # A run that was cut short may leave a division's shards unlike, and the next mends it.
            _ = union.traits() if self._is_division else union.common
        is_at_hand = self._is_division and os.path.isdir(folders[0])
        self.path = Path(folders[0]) if is_at_hand else _cache_folder(names)

    def _divided(self, folder: str) -> list[str] | None:
        if self._workers and not os.path.exists(folder):
            return self._workers.divided(folder)
        return divided(folder)

    def __repr__(self) -> str:
        cluster = f", cluster={self._workers.address!r}" if self._workers else ""
        return f"Shards({self._names!r}{cluster})"

    @property
    def paths(self) -> list[Path]:
        """See `Index`."""
        return list(map(Path, self._folders))

    @property
    def takes_new_folders(self) -> bool:
        """Only a division has a rule for which shard takes a file."""
        return self._is_division

    def close(self) -> None:
        """Let go of the shards' files, and of the cluster."""
        for shard in self._shards.values():
            shard.close()
        if self._workers:
            self._workers.close()

    @contextmanager
    def snapshot(self) -> Iterator[Union]:
        """See `Index`."""
        if self._workers:
            yield self._workers.union()
        else:
            with union_of(self._names, self._shards) as union:
                yield union

    def entries(self) -> Iterator[Entry]:
        """Every picture's entry, one shard's after another's."""
        return self._browsed(None)

    def info(self) -> Info:
        """What the shards hold together, and how many pictures each."""
        with self.snapshot() as union:
            return summarise_shards(union, self.path)

    def last_clean_up(self) -> list[str]:
        """Shards have none together."""
        return []

    def _plan(self, *arguments: object, **options: object) -> NoReturn:
        raise self._not_on_shards()

    @property
    def _database(self) -> NoReturn:
        raise self._not_on_shards()

    def _not_on_shards(self) -> UsageError:
        return UsageError(f"{ONE_INDEX_ONLY}, as in --index {self._names[0]}")


def _workers_at(address: str) -> Workers:
    require_dask(address)
    from lookalike.shards.cluster import Workers

    return Workers(address)


def _cache_folder(names: list[str]) -> Path:
    """For thumbnails and comparisons, which would tell one shard of another's pictures."""
    digest = xxhash.xxh3_64_hexdigest(b"\0".join(sorted(map(os.fsencode, names))))
    folder = platformdirs.user_cache_path("lookalike", appauthor=False) / "shards" / digest
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / CACHE_MARK).touch()
    return folder
