"""The indexes that are kept for evaluation, each under a name that follows the code behind it.

Our own descriptors share one index of a folder. Methods with plug-ins get one for each set of
plug-ins, so that editing a plug-in costs no other method its values. `meaning` counts as one, so
that `combined` meets it only where it was asked for.
"""

import os
import re
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import xxhash

from lookalike.common.progress import ProgressCallback
from lookalike.descriptors import Descriptor
from lookalike.errors import StoreError, UsageError
from lookalike.evaluation.fingerprints import is_plug_in, of_package, of_plug_ins
from lookalike.evaluation.pictures import Pictures
from lookalike.index import Index
from lookalike.indexing.report import Skipped

# An index stores at least one descriptor, and this one costs next to nothing.
_FOR_LISTING = "cld"
_LOCK_NAME = "evaluating.lock"
_NAME = re.compile(r"[0-9a-f]{16}(-[0-9a-f]{16})*")


@dataclass(frozen=True)
class Described:
    """An index that is up to date, with its pictures."""

    index: Index
    pictures: Pictures


@contextmanager
def described(
    folder: str,
    working_size: int,
    needs: Mapping[str, Sequence[Descriptor]],
    model: str | None,
    workers: int,
    progress: ProgressCallback,
) -> Iterator[tuple[Pictures, dict[str, Described]]]:
    """The folder's pictures, and for each method an index with the descriptors that it needs."""
    groups: defaultdict[tuple[Descriptor, ...], list[str]] = defaultdict(list)
    for method, descriptors in needs.items():
        plug_ins = sorted(filter(is_plug_in, descriptors), key=lambda each: each.key)
        groups[tuple(plug_ins)].append(method)
    package = of_package()
    with ExitStack() as stack:

        def fill(purpose: object, plug_ins: Sequence[Descriptor], keys: Iterable[str]) -> Described:
            chosen = model if any(each.has_choice_of_model for each in plug_ins) else None
            slot = xxhash.xxh3_64_hexdigest(ascii((folder, working_size, purpose, chosen)).encode())
            index = stack.enter_context(_opened(package, slot, of_plug_ins(plug_ins), working_size))
            return Described(index, _refresh(index, folder, list(keys), chosen, workers, progress))

        indexes: dict[str, Described] = {}
        for group, methods in groups.items():
            keys = (descriptor.key for method in methods for descriptor in needs[method])
            indexes |= dict.fromkeys(methods, fill([each.key for each in group], group, keys))
        # Listing has an index apart: the shared one would fill all that it was ever asked for.
        first, *others = indexes.values() or [fill("listing", [], [_FOR_LISTING])]
        if any(_contents(each.pictures) != _contents(first.pictures) for each in others):
            raise StoreError(f"{folder} changed during the evaluation: run it again")
        yield first.pictures, indexes


@contextmanager
def _opened(package: str, slot: str, plug_ins: str, working_size: int) -> Iterator[Index]:
    home = platformdirs.user_cache_path("lookalike", appauthor=False) / "evaluation"
    path = home / f"{package}-{slot}-{plug_ins}"
    with Index(path) as index:
        with index.editor() as editor:
            editor.remember("working_size", working_size)
        with _held(path):
            for other in filter(_NAME.fullmatch, os.listdir(home)):
                is_replaced = other.startswith(f"{package}-{slot}-") and other != path.name
                if is_replaced or not other.startswith(f"{package}-"):
                    _remove_unless_held(home / other)
            yield index


@contextmanager
def _held(path: Path) -> Iterator[None]:
    """A reader's lock, which SQLite offers on every system and which ends with its process."""
    with closing(sqlite3.connect(path / _LOCK_NAME, isolation_level=None)) as lock:
        lock.execute("BEGIN")
        lock.execute("PRAGMA schema_version")
        yield


def _remove_unless_held(path: Path) -> None:
    """A run that started before the code was edited may still be at work there."""
    with suppress(sqlite3.Error):
        with closing(sqlite3.connect(path / _LOCK_NAME, timeout=0, isolation_level=None)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
        shutil.rmtree(path, ignore_errors=True)


def _refresh(
    index: Index,
    folder: str,
    keys: list[str],
    model: str | None,
    workers: int,
    progress: ProgressCallback,
) -> Pictures:
    report = index.add(folder, descriptors=keys, model=model, workers=workers, progress=progress)
    skipped = [*report.skipped, *(Skipped(kept.path, kept.reason) for kept in report.kept)]
    # An index keeps what is out of reach, but figures must not depend on an earlier run.
    if away := {Path(each.path) for each in skipped}:
        paths = (Path(entry.path) for entry in index.entries())
        index.remove(*(path for path in paths if not away.isdisjoint([path, *path.parents])))
    pictures = Pictures(folder, index.entries(), skipped)
    if not pictures:
        raise UsageError(f"there is no readable picture in {folder}: check the path")
    return pictures


def _contents(pictures: Pictures) -> list[tuple[str, bytes]]:
    return [(entry.path, entry.content_hash) for entry in pictures.entries]
