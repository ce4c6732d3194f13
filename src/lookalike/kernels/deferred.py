"""Stand-ins for compiled functions, so that Numba is imported by the first call and no sooner.

Kernels are serial, free of the GIL, and cached on disk. Each call from Python lets go of the GIL
and has to win it back, which is dear when workers contend for it. The work on one picture should
therefore take few calls.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, cast


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    return cast("Function", _Function(function))


def rounding_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may fuse and reorder its sums. Its last bits can depend on the processor."""
    return cast("Function", _Function(function, fastmath={"contract", "reassoc", "nsz"}))


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast("Function", _Function(function, forceinline=True))


def intrinsic(name: str) -> Callable[..., Any]:
    """One of the functions of `intrinsics`, which work in kernels alone."""
    return cast("Callable[..., Any]", _Intrinsic(name))


class _Function:
    def __init__(self, function: Callable[..., Any], **options: object) -> None:
        self.py_func, self._options = function, options
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python(*arguments)

    @cached_property
    def _for_python(self) -> Callable[..., Any]:
        from lookalike.kernels.compiling import for_python

        return for_python(self.py_func, **self._options)

    @cached_property
    def _for_kernels(self) -> Any:
        from lookalike.kernels.compiling import for_kernels

        return for_kernels(self.py_func, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when a kernel names the function."""
        return self._for_kernels._numba_type_


class _Intrinsic:
    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _numba_type_(self) -> Any:
        from lookalike.kernels.compiling import intrinsic_type

        return intrinsic_type(self._name)
