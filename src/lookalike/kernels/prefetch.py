"""Ask the processor for memory ahead of its use. Numba has no function for that."""

from typing import Any

from numpy.typing import NDArray

from lookalike.kernels.deferred import helper, intrinsic

_LINE_BYTES = 64

prefetch = intrinsic("prefetch")


@helper
def prefetch_row(table: NDArray[Any], rows: NDArray[Any], position: int, row_bytes: int) -> None:
    """Fetch the row that a scan will come to at a position, which may lie past its end."""
    start = rows[min(position, len(rows) - 1)] * row_bytes
    for offset in range(0, row_bytes, _LINE_BYTES):
        prefetch(table, start + offset)
