"""How kernels are compiled: on first call, serial, free of the GIL, and cached on disk.

Each call from Python lets go of the GIL and has to win it back, which is dear when workers contend
for it. The work on one picture should therefore take few calls.
"""

import contextlib
from collections.abc import Callable
from typing import Any, cast

import numba

from lookalike.kernels.cache import ForgivingCache


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    return _cached(function)


def rounding_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may fuse and reorder its sums. Its last bits can depend on the processor."""
    return _cached(function, fastmath={"contract", "reassoc", "nsz"})


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out its wrappers shortens compilation."""
    compile_ = numba.njit(
        error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    return cast("Function", compile_(function))


def _cached[Function: Callable[..., Any]](function: Function, **options: object) -> Function:
    compile_ = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = compile_(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on every run.
        compiled._cache = ForgivingCache(function)
    return cast("Function", compiled)
