"""Ask the processor for memory ahead of its use. Numba has no function for that."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """In a kernel, `prefetch(array, offset)` fetches the cache line at an element's flat offset."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, all_caches, as_data = int32(0), int32(3), int32(1)
        builder.call(function, [address, for_reading, all_caches, as_data])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit
