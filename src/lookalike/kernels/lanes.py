"""Short vectors that a kernel handles as one value. `intrinsics` says what each function does.

The compiler vectorises long loops by itself, but wraps short ones in checks that cost more than
their work. LLVM maps these vectors onto whatever registers the processor has.
"""

from lookalike.kernels.deferred import intrinsic

load = intrinsic("load")
store = intrinsic("store")
spread = intrinsic("spread")
widened = intrinsic("widened")
as_floats = intrinsic("as_floats")
signed = intrinsic("signed")
add = intrinsic("add")
subtract = intrinsic("subtract")
multiply = intrinsic("multiply")
divide = intrinsic("divide")
multiply_add = intrinsic("multiply_add")
high_product = intrinsic("high_product")
greater = intrinsic("greater")
lesser = intrinsic("lesser")
absolute = intrinsic("absolute")
square_root = intrinsic("square_root")
pair_products = intrinsic("pair_products")
add_up = intrinsic("add_up")
total = intrinsic("total")
least = intrinsic("least")
bits_below = intrinsic("bits_below")
trailing_zeros = intrinsic("trailing_zeros")
bit_count = intrinsic("bit_count")
