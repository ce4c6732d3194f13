"""Compiled code on disk, which is never stale and never trusted when damaged."""

import contextlib
import logging
import pickle
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import xxhash
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

from lookalike.kernels import ahead

_log = logging.getLogger("lookalike.compile")


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Numba would run damaged code, or what a racing process saved for another signature."""

    def save(self, key: object, data: object) -> None:
        content = self._dump((key, data))
        super().save(key, (xxhash.xxh3_64_digest(content), content))

    def load(self, key: object) -> object:
        checksum, content = super().load(key) or (None, b"")
        if checksum != xxhash.xxh3_64_digest(content):
            return None
        saved_key, data = pickle.loads(content)
        return data if saved_key == key else None


class ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache whose damage, or whose full disk, costs a compilation and nothing else."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def _index_key(self, sig: object, codegen: object) -> object:
        """Numba itself notices changes only in the kernel's own file."""
        return super()._index_key(sig, codegen), _fingerprint(self._py_func)

    def load_overload(self, sig: object, target_context: object) -> object:
        """The compiled code, or None if it has to be compiled."""
        # Numba would first import all that compiling needs, which takes longer than a search.
        rtsys.initialize(target_context)
        try:
            compiled = self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        if compiled is None:
            _log.info("Compiling for this processor. This happens once.")
            ahead.start()
        return compiled

    def save_overload(self, sig: object, data: Any) -> None:
        """Keep compiled code, if the disk lets us. Its listing with types is slow to write."""
        with contextlib.suppress(Exception):
            super().save_overload(sig, data._replace(type_annotation=""))


def _fingerprint(function: Any) -> bytes:
    """Of all that is compiled into a function: its file, its constants, and those of callees."""
    digest, reached = xxhash.xxh3_64(_machinery()), [function]
    for each in reached:  # It grows, and functions may name each other.
        own, callees = _parts(each)
        digest.update(own)
        reached += [callee for callee in callees if callee not in reached]
    return digest.digest()


@cache
def _machinery() -> bytes:
    """What every kernel's code depends on."""
    files = (Path(__file__).with_name(name) for name in ("compiling.py", "intrinsics.py"))
    return xxhash.xxh3_64_digest(b"".join(map(Path.read_bytes, files)))


@cache
def _parts(function: Any) -> tuple[bytes, list[Any]]:
    digest, callees = xxhash.xxh3_64(Path(function.__code__.co_filename).read_bytes()), []
    for value in _named(function.__code__, function.__globals__):
        if callee := getattr(value, "py_func", None):
            callees.append(callee)
        digest.update(_as_bytes(value))
    return digest.digest(), callees


def _named(code: CodeType, namespace: dict[str, Any]) -> Iterator[object]:
    """The globals that some code names, and the attributes that it may take from modules."""
    for value in (namespace[name] for name in code.co_names if name in namespace):
        if isinstance(value, ModuleType):
            yield from (vars(value).get(name) for name in code.co_names)
        else:
            yield value
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _named(inner, namespace)


def _as_bytes(value: object) -> bytes:
    match value:
        case np.ndarray():
            return f"{value.dtype}{value.shape}".encode() + value.tobytes()
        case tuple():
            return b"(%b)" % b",".join(map(_as_bytes, value))
        case int() | float() | complex() | str() | bytes() | slice() | np.generic():
            return repr(value).encode()
    return b""
