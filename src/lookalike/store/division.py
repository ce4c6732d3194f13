"""A folder of shards: one collection, divided among a fixed number of indexes."""

import json
import os
from contextlib import suppress
from pathlib import Path

from lookalike.common.paths import reason_for
from lookalike.common.writing import drafting
from lookalike.errors import StoreError
from lookalike.store.database import CACHE_MARK, DIVISION_NAME
from lookalike.store.numbering import MOST_SHARDS


def shard_folders(folder: str, count: int) -> list[str]:
    """Where a folder keeps so many shards."""
    return [os.path.join(folder, f"shard-{number}") for number in range(count)]


def divided(folder: str) -> list[str] | None:
    """The shards that a folder has to hold, if it is a folder of shards."""
    path = Path(folder, DIVISION_NAME)
    try:
        count = json.loads(path.read_bytes())["shards"]
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise StoreError(f"cannot use the index {folder} ({reason_for(error)})") from error
    except ValueError, KeyError, TypeError:
        count = None
    if type(count) is not int or not 1 <= count <= MOST_SHARDS:
        raise StoreError(f'{path} is damaged: write the number of shards in it, as {{"shards": 4}}')
    return shard_folders(folder, count)


def declare(folder: str, count: int) -> None:
    """Have a folder open as the shards that have been made in it."""
    with suppress(PermissionError):  # It is writable, but another user owns it.
        os.chmod(folder, 0o700)
    Path(folder, CACHE_MARK).touch()
    with drafting(Path(folder, DIVISION_NAME)) as draft:
        draft.write_text(json.dumps({"shards": count}))
