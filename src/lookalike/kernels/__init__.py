"""Compile, cache and run Numba code. No other package touches Numba."""

from lookalike.kernels.deferred import helper, kernel, rounding_kernel

__all__ = ["helper", "kernel", "rounding_kernel"]
