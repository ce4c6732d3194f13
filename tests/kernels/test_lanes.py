"""The short vectors and the cache rest on Numba's internals. NumPy says what they have to give."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lookalike.kernels import kernel
from lookalike.kernels.lanes import (
    absolute,
    add,
    add_up,
    bits_below,
    greater,
    least,
    lesser,
    load,
    multiply,
    pair_products,
    spread,
    square_root,
    store,
    subtract,
    trailing_zeros,
    widened,
)
from lookalike.kernels.prefetch import prefetch_row


@kernel
def arithmetic(pair, out):
    a, b = load(pair, 0, 8), load(pair, 8, 8)
    store(out, 0, add(a, b))
    store(out, 8, subtract(a, b))
    store(out, 16, multiply(a, b))
    store(out, 24, greater(a, b))
    store(out, 32, lesser(a, b))
    store(out, 40, spread(pair[1, 3], a))


@kernel
def of_floats(values, out):
    store(out, 0, square_root(load(values, 0, 8)))
    return add_up(1, load(values, 0, 8))


@kernel
def of_bytes(values, sums, out):
    wide = widened(load(values, 0, 8))
    store(out, 0, add(load(sums, 0, 8), wide))
    store(out, 8, absolute(subtract(wide, spread(100, wide))))
    return least(load(sums, 0, 8))


@kernel
def of_words(words, out):
    a, b = load(words, 0, 8), load(words, 8, 8)
    store(out, 0, pair_products(a, b))
    prefetch_row(words, out[:1] * 0, 99, 32)
    bits = bits_below(a, b)
    return bits, trailing_zeros(bits | 256)


@pytest.mark.parametrize("kind", [np.int16, np.int32, np.float32])
@given(data=st.data())
def test_arithmetic(kind, data):
    pair = data.draw(arrays(kind, (2, 8), elements=st.integers(-(2**15), 2**15 - 1)))
    arithmetic(pair, out := np.empty((6, 8), kind))
    a, b = pair
    assert np.array_equal(
        out, [a + b, a - b, a * b, np.maximum(a, b), np.minimum(a, b), [b[3]] * 8]
    )


@given(arrays(np.float32, 8, elements=st.integers(0, 10**6)))
def test_floats(values):
    assert of_floats(values, out := np.empty(8, np.float32)) == 1 + values.sum()
    assert np.array_equal(out, np.sqrt(values))


@given(arrays(np.uint8, 8), arrays(np.uint16, 8))
def test_unsigned_sums_stop_at_the_greatest_value(values, sums):
    assert of_bytes(values, sums, out := np.empty((2, 8), np.uint16)) == sums.min()
    wide = values.astype(int)
    assert np.array_equal(out, [np.minimum(sums + wide, 0xFFFF), abs(wide - 100)])


@given(arrays(np.int16, (2, 8, 2), elements=st.integers(-32767, 32767)))
def test_pairs_and_bits(halves):
    a, b = words = halves.view(np.int32)[..., 0].copy()
    bits, lowest = of_words(words, out := np.empty(8, np.int32))
    assert np.array_equal(out, halves.astype(int).prod(axis=0).sum(axis=1))
    assert (bits, lowest) == ((a < b) @ 2 ** np.arange(8), np.append(a < b, True).argmax())


USER = """
import numbers_elsewhere
from numbers_elsewhere import FACTOR, TABLE
from lookalike.kernels import helper, kernel

@helper
def looked_up():
    return TABLE[1]

@kernel
def result():
    return FACTOR + looked_up() + numbers_elsewhere.OFFSET

print(result())
"""


def test_a_constant_in_another_module_renews_the_cache(tmp_path):
    (tmp_path / "user.py").write_text(USER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for factor, cell, offset in (1, 10, 100), (2, 10, 100), (2, 20, 100), (2, 20, 200):
        constants = f"FACTOR, TABLE, OFFSET = {factor}, numpy.array([0, {cell}]), {offset}"
        (tmp_path / "numbers_elsewhere.py").write_text(f"import numpy\n{constants}")
        printed = subprocess.check_output(
            [sys.executable, "-B", tmp_path / "user.py"], env=environment
        )
        assert int(printed) == factor + cell + offset
