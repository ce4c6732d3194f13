"""The instructions behind `lanes` and `prefetch`. Only compiling imports this."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

Emit = Callable[[Any, Any, Any, Any], Any]

_intrinsic = cast("Callable[[Any], Callable[..., Any]]", intrinsic(prefer_literal=True))


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"Lanes({element}, {count})")


@register_model(_Lanes)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: _Lanes) -> Any:
    element = manager.lookup(kind.element).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(element, kind.count))


@_intrinsic
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """A constant number of elements, from a flat offset in a contiguous array."""
    kind = _Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, kind, *arguments[:2]), align=1)

    return kind(array, types.intp, count), emit


@_intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, lanes, *arguments[:2])
        builder.store(arguments[2], address, align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, lanes), emit


@_intrinsic
def spread(_: Any, number: Any, like: Any) -> Any:
    """Lanes of the same kind as others, with one number in all."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(arguments[1], arguments[0], cgutils.int32_t(0))
        return _picked(builder, first, [0] * like.count)

    return like(like.element, like), emit


@_intrinsic
def widened(_: Any, lanes: Any) -> Any:
    """Integers with twice the bits."""
    element = types.Integer.from_bitwidth(2 * lanes.element.bitwidth, lanes.element.signed)
    kind = _Lanes(element, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        extend = builder.sext if lanes.element.signed else builder.zext
        return extend(*arguments, context.get_value_type(kind))

    return kind(lanes), emit


@_intrinsic
def as_floats(_: Any, lanes: Any) -> Any:
    """Unsigned integers as float32."""
    kind = _Lanes(types.float32, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(*arguments, context.get_value_type(kind))

    return kind(lanes), emit


@_intrinsic
def signed(_: Any, lanes: Any) -> Any:
    """The same bits, as signed integers."""
    kind = _Lanes(types.Integer.from_bitwidth(lanes.element.bitwidth), lanes.count)
    return kind(lanes), lambda context, builder, signature, arguments: arguments[0]


@_intrinsic
def add(_: Any, first: Any, second: Any) -> Any:
    """In each lane. Unsigned sums stop at the greatest value."""
    if isinstance(first.element, types.Float):
        return first(first, first), _instruction("fadd")
    return first(first, first), _instruction("add") if first.element.signed else _call("uadd.sat")


@_intrinsic
def subtract(_: Any, first: Any, second: Any) -> Any:
    """In each lane. Integers wrap around."""
    return first(first, first), _instruction(_by_kind(first, "fsub", "sub"))


@_intrinsic
def multiply(_: Any, first: Any, second: Any) -> Any:
    """In each lane. Integers wrap around."""
    return first(first, first), _instruction(_by_kind(first, "fmul", "mul"))


@_intrinsic
def divide(_: Any, first: Any, second: Any) -> Any:
    """In each lane, of floats."""
    return first(first, first), _instruction("fdiv")


@_intrinsic
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    """In each lane, of floats. It rounds once or twice, whichever is quicker."""
    return first(first, first, first), _call("fmuladd")


@_intrinsic
def high_product(_: Any, first: Any, second: Any) -> Any:
    """In each lane of uint16, the product over 65,536, rounded down."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), first.count)
        product = builder.mul(*(builder.zext(each, wide) for each in arguments))
        return builder.trunc(builder.lshr(product, wide([16] * first.count)), arguments[0].type)

    return first(first, first), emit


@_intrinsic
def greater(_: Any, first: Any, second: Any) -> Any:
    """In each lane."""
    return first(first, first), _call(_by_kind(first, "maxnum", "smax", "umax"))


@_intrinsic
def lesser(_: Any, first: Any, second: Any) -> Any:
    """In each lane."""
    return first(first, first), _call(_by_kind(first, "minnum", "smin", "umin"))


@_intrinsic
def absolute(_: Any, lanes: Any) -> Any:
    """In each lane, of integers that are read as signed."""
    return lanes(lanes), _call("abs", cgutils.false_bit)


@_intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    """In each lane, of floats."""
    return lanes(lanes), _call("sqrt")


@_intrinsic
def pair_products(_: Any, first: Any, second: Any) -> Any:
    """In each int32 lane, the inner product of both, which are read as pairs of int16."""
    kind = _Lanes(types.int32, second.count * second.element.bitwidth // 32)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * kind.count) for bits in (16, 32))
        products = builder.mul(
            *(builder.sext(builder.bitcast(each, halves), wide) for each in arguments)
        )
        even, odd = (_picked(builder, products, range(i, wide.count, 2)) for i in (0, 1))
        return builder.add(even, odd)

    return kind(first, second), emit


@_intrinsic
def add_up(_: Any, start: Any, lanes: Any) -> Any:
    """A number plus all lanes, of floats."""
    return lanes.element(lanes.element, lanes), _call("vector.reduce.fadd")


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of all lanes, of integers. It wraps around."""
    return lanes.element(lanes), _call("vector.reduce.add")


@_intrinsic
def least(_: Any, lanes: Any) -> Any:
    """The least lane."""
    return lanes.element(lanes), _call(f"vector.reduce.{_by_kind(lanes, 'fmin', 'smin', 'umin')}")


@_intrinsic
def bits_below(_: Any, first: Any, second: Any) -> Any:
    """A bit for each of up to 64 lanes of integers: whether the first is the lower."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.icmp_signed if first.element.signed else builder.icmp_unsigned
        bits = builder.bitcast(compare("<", *arguments), ir.IntType(first.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(first, first), emit


@_intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The place of an integer's lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return bits(bits), emit


@_intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    """How many of a 64-bit integer's bits are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(bits), emit


@_intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Fetch the cache line at an offset in bytes."""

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


def _by_kind(lanes: _Lanes, for_floats: str, for_integers: str, for_unsigned: str = "") -> str:
    if isinstance(lanes.element, types.Float):
        return for_floats
    return for_integers if lanes.element.signed else for_unsigned or for_integers


def _address(context: Any, builder: Any, array: Any, kind: _Lanes, value: Any, offset: Any) -> Any:
    element = builder.gep(context.make_array(array)(context, builder, value).data, [offset])
    return builder.bitcast(element, context.get_value_type(kind).as_pointer())


def _picked(builder: Any, lanes: Any, places: Any) -> Any:
    mask = ir.VectorType(cgutils.int32_t, len(places))([cgutils.int32_t(i) for i in places])
    return builder.shuffle_vector(lanes, lanes, mask)


def _instruction(name: str) -> Emit:
    return lambda context, builder, signature, arguments: getattr(builder, name)(*arguments)


def _call(name: str, *constants: Any) -> Emit:
    """One of LLVM's functions, for the lanes that are its last argument."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, given = signature.args[-1], [*arguments, *constants]
        suffix = f"v{lanes.count}{_by_kind(lanes, 'f', 'i')}{lanes.element.bitwidth}"
        result = context.get_value_type(signature.return_type)
        kind = ir.FunctionType(result, [each.type for each in given])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
        return builder.call(
            function, given, fastmath=_by_kind(lanes, "nnan nsz reassoc", "").split()
        )

    return emit
