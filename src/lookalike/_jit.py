"""How kernels are compiled: on first call, serial, free of the GIL, and cached on disk.

Each call from Python lets go of the GIL and has to win it back, which is dear when workers contend
for it. The work on one picture should therefore take few calls.
"""

import contextlib
import inspect
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
import xxhash
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numpy.typing import NDArray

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


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache whose damage, or whose full disk, costs a compilation and nothing else."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def _index_key(self, sig: object, codegen: object) -> object:
        """Numba itself notices changes only in the kernel's own file, not in those of callees."""
        files = sorted(_callee_files(self._py_func) - {self._py_func.__code__.co_filename})
        sources = b"".join(Path(file).read_bytes() for file in files)
        return super()._index_key(sig, codegen), xxhash.xxh3_64_digest(sources)

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            compiled = super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        if compiled is None:
            _log.info("Compiling for this processor. This happens once.")
        return compiled

    def save_overload(self, sig: object, data: object) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def _callee_files(function: Any) -> set[str]:
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    callees = (inspect.unwrap(each) for each in named if isinstance(each, Dispatcher | _Intrinsic))
    return {function.__code__.co_filename}.union(*map(_callee_files, callees))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    return _cached(function)


def rounding_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may fuse and reorder its sums. Its last bits can depend on the processor."""
    return _cached(function, fastmath={"contract", "reassoc", "nsz"})


def _cached[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    compile_ = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = compile_(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on every run.
        compiled._cache = _ForgivingCache(function)
    return cast("Function", compiled)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out its wrappers shortens compilation."""
    compile_ = numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    return cast("Function", compile_(function))


def frozen[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A contiguous, read-only view: Numba would compile a second kernel for a writable one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
