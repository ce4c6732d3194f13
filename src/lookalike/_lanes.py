"""Eight float32 that a kernel handles as one value. These functions work in kernels alone.

The compiler vectorises long loops by itself, but not one that adds up short rows of a table.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_intrinsic = cast("Callable[[Any], Callable[..., Any]]", intrinsic)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@_intrinsic
def table_row(typing_context: Any, table: Any, row: Any) -> Any:
    """A row of a contiguous table with eight columns."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(table)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, _VECTOR.as_pointer())
        return builder.load(builder.gep(rows, [arguments[1]]), align=4)

    return _LANES(table, types.intp), emit


@_intrinsic
def spread(typing_context: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, arguments[0], cgutils.int32_t(lane))
        return lanes

    return _LANES(types.float32), emit


@_intrinsic
def multiply_add(typing_context: Any, first: Any, second: Any, addend: Any) -> Any:
    """In each lane, first * second + addend."""
    return _LANES(_LANES, _LANES, _LANES), _calling("fmuladd")


@_intrinsic
def greater(typing_context: Any, first: Any, second: Any) -> Any:
    """In each lane, the greater value."""
    return _LANES(_LANES, _LANES), _calling("maxnum")


@_intrinsic
def lesser(typing_context: Any, first: Any, second: Any) -> Any:
    """In each lane, the lesser value."""
    return _LANES(_LANES, _LANES), _calling("minnum")


@_intrinsic
def square_root(typing_context: Any, lanes: Any) -> Any:
    """In each lane, the square root."""
    return _LANES(_LANES), _calling("sqrt")


@_intrinsic
def add_up(typing_context: Any, start: Any, lanes: Any) -> Any:
    """A number plus the sum of the lanes."""
    return types.float32(types.float32, _LANES), _calling("vector.reduce.fadd")


def _calling(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = context.get_value_type(signature.return_type)
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, arguments, fastmath=["nnan", "nsz", "reassoc"])

    return emit
