"""Re-ranking: how strongly a neighbour graph ties each picture of a shortlist to the query.

Pictures of one kind form chains and clusters that plain distance does not see. Likeness is
therefore let flow from the query along the links between near neighbours.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike._jit import helper, kernel

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

_NEIGHBOURS = 12
_SCALE_NEIGHBOURS = 4  # Their mean squared distance is a picture's own measure of "near".
_LEAST_SCALE = 0.3  # Of the mean. Without it a burst of near-identical shots would cut itself off.
_SHARPNESS = 4.0
_ONE_WAY = 0.1  # The strength of a link that only one of its ends has among its neighbours.
_ALPHA = 0.985
_STEPS = 20


class Graph(NamedTuple):
    """Each picture's nearest neighbours, and its links to them."""

    neighbours: Integers
    links: Floats
    root_degrees: Floats

    @classmethod
    def of(cls, vectors: NDArray[np.int16]) -> "Graph":
        """The graph of two or more vectors."""
        shape = (len(vectors), min(_NEIGHBOURS, len(vectors) - 1))
        neighbours, squares = np.zeros(shape, np.int32), np.empty(shape, np.int32)
        _find_neighbours(vectors, neighbours, squares)
        graph = cls(neighbours, np.empty(shape, np.float32), np.zeros(len(vectors), np.float32))
        _link(squares, *graph)
        return graph

    def ties(self, sources: range) -> NDArray[np.float64]:
        """How much of what flows from the sources reaches each picture; about 1 at a source."""
        seeds = np.zeros(len(self.links), np.float32)
        seeds[sources] = 1
        reached = _flow(self.neighbours, self.links, seeds).astype(np.float64) / self.root_degrees
        ties: NDArray[np.float64] = reached.clip(0) / reached[sources].mean()
        return ties


@kernel
def _find_neighbours(vectors: NDArray[np.int16], neighbours: Integers, squares: Integers) -> None:
    """Exact, in integers. Of equally near ones, that which is earlier in the shortlist wins."""
    size, last = len(vectors), neighbours.shape[1] - 1
    norms, limits, gaps = (
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty((4, size), np.int32),
    )
    for i in range(size):
        norm = 0
        for value in vectors[i]:
            norm += value * value
        norms[i], limits[i] = norm, 2**31 - 1
        for place in range(last + 1):
            squares[i, place] = 2**31 - 1

    for first in range(0, size, 4):
        _dot_four(vectors, first, gaps)
        for i in range(first, min(first + 4, size)):
            products = gaps[i - first]
            for j in range(i):
                square = norms[i] + norms[j] - 2 * products[j]
                if square < max(limits[i], limits[j]):
                    _offer(neighbours, squares, limits, i, j, square)
                    _offer(neighbours, squares, limits, j, i, square)


@helper
def _dot_four(vectors: NDArray[np.int16], first: int, products: Integers) -> None:
    """Four vectors times each earlier one, which is then loaded once for four products."""
    last = len(vectors) - 1
    a, b = vectors[first], vectors[min(first + 1, last)]
    c, d = vectors[min(first + 2, last)], vectors[min(first + 3, last)]
    for j in range(min(first + 3, last)):
        other = vectors[j]
        with_a = with_b = with_c = with_d = np.int32(0)
        for k in range(256):
            with_a = np.int32(with_a + a[k] * other[k])
            with_b = np.int32(with_b + b[k] * other[k])
            with_c = np.int32(with_c + c[k] * other[k])
            with_d = np.int32(with_d + d[k] * other[k])
        products[0, j], products[1, j], products[2, j], products[3, j] = (
            with_a,
            with_b,
            with_c,
            with_d,
        )


@helper
def _offer(
    neighbours: Integers, squares: Integers, limits: Integers, to: int, other: int, square: int
) -> None:
    if square < limits[to]:
        place = squares.shape[1] - 1
        while place > 0 and squares[to, place - 1] > square:
            squares[to, place], neighbours[to, place] = (
                squares[to, place - 1],
                neighbours[to, place - 1],
            )
            place -= 1
        squares[to, place], neighbours[to, place] = square, other
        limits[to] = squares[to, -1]


@kernel
def _link(squares: Integers, neighbours: Integers, links: Floats, root_degrees: Floats) -> None:
    """Each link is listed at one end and counts at both, so a mutual one is listed at half."""
    size, count = neighbours.shape
    scales, mean = np.zeros(size, np.float32), 0.0
    for i in range(size):
        for place in range(min(count, _SCALE_NEIGHBOURS)):
            scales[i] += squares[i, place] / min(count, _SCALE_NEIGHBOURS)
        mean += scales[i] / size
    for i in range(size):
        scales[i] = math.sqrt(max(scales[i], _LEAST_SCALE * mean, 1.0))
    for i in range(size):
        for place in range(count):
            j, square = neighbours[i, place], squares[i, place]
            strength = 0.5 if square <= squares[j, -1] else _ONE_WAY
            links[i, place] = strength * math.exp(
                -min(_SHARPNESS * square / (scales[i] * scales[j]), 20.0)
            )
            root_degrees[i] += links[i, place]
            root_degrees[j] += links[i, place]
    for i in range(size):
        root_degrees[i] = math.sqrt(root_degrees[i])
    for i in range(size):
        for place in range(count):
            links[i, place] *= _ALPHA / (root_degrees[i] * root_degrees[neighbours[i, place]])


@kernel
def _flow(neighbours: Integers, links: Floats, residual: Floats) -> Floats:
    """Solve (I - links - links transposed) x = seeds, by conjugate gradients."""
    size, count = neighbours.shape
    solution, direction, image = (
        np.zeros(size, np.float32),
        np.zeros(size, np.float32),
        np.empty(size, np.float32),
    )
    previous = 1.0
    for _ in range(_STEPS):
        error = _inner(residual, residual)
        if error < 1e-14:
            break
        for i in range(size):
            image[i] = direction[i] = residual[i] + error / previous * direction[i]
        for i in range(size):
            inflow = np.float32(0)
            for place in range(count):
                j = np.uint32(neighbours[i, place])
                inflow += links[i, place] * direction[j]
                image[j] -= links[i, place] * direction[i]
            image[i] -= inflow
        step, previous = error / _inner(direction, image), error
        for i in range(size):
            solution[i] += step * direction[i]
            residual[i] -= step * image[i]
    return solution


@helper
def _inner(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
