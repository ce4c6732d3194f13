"""Ask the processor for memory ahead of its use. Numba has no function for that."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from lookalike.kernels import helper

_LINE_BYTES = 64


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """In a kernel, `prefetch(array, offset)` fetches the cache line at an offset in bytes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [arguments[1]])
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, all_caches, as_data = int32(0), int32(3), int32(1)
        builder.call(function, [address, for_reading, all_caches, as_data])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


@helper
def prefetch_row(table: NDArray[Any], rows: NDArray[Any], position: int, row_bytes: int) -> None:
    """Fetch the row that a scan will come to at a position, which may lie past its end."""
    start = rows[min(position, len(rows) - 1)] * row_bytes
    for offset in range(0, row_bytes, _LINE_BYTES):
        prefetch(table, start + offset)
