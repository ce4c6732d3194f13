"""Re-ranking: how strongly a neighbour graph ties each picture of a shortlist to the query.

Pictures of one kind form chains and clusters that plain distance does not see. Likeness is
therefore let flow from the query along the links between near neighbours.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Vectors
from lookalike.kernels import helper, kernel
from lookalike.kernels.lanes import (
    add,
    bits_below,
    greater,
    load,
    pair_products,
    spread,
    store,
    subtract,
    trailing_zeros,
)

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

_NEIGHBOURS = 12
_SCALE_NEIGHBOURS = 4  # Their mean squared distance is a picture's own measure of "near".
_LEAST_SCALE = 0.3  # Of the mean. Without it a burst of near-identical shots would cut itself off.
_SHARPNESS = 4.0
_ONE_WAY = 0.1  # The strength of a link that only one of its ends has among its neighbours.
_ALPHA = 0.985
_STEPS = 20
_GROUPS = 32
_BLOCK = 16  # Four rows of sums then fit in the registers of AVX2.
_LONGEST = 16_000  # Squared distances between points of this length fit in 32 bits.
_FAR = 2**31 - 2


class Graph(NamedTuple):
    """Each picture's nearest neighbours, and its links to them."""

    neighbours: Integers
    links: Floats
    root_degrees: Floats

    @classmethod
    def of(cls, points: NDArray[np.int16] | Floats) -> Graph:
        """The graph of two or more points. Whole numbers are taken as they are."""
        vectors = _in_pairs(points)
        shape = (len(vectors), min(_NEIGHBOURS, len(vectors) - 1))
        neighbours, squares = np.zeros(shape, np.int32), np.empty(shape, np.int32)
        _find_neighbours(_squared_distances(vectors.view(np.int32)), neighbours, squares)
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


def _in_pairs(points: Vectors) -> NDArray[np.int16]:
    if points.dtype != np.int16:
        centred = points - points.mean(axis=0)
        longest = math.sqrt(np.einsum("ij,ij->i", centred, centred).max())
        points = np.rint(centred * (_LONGEST / max(longest, 1e-30)))
    if points.shape[1] % 2:
        points = np.pad(points, [(0, 0), (0, 1)])
    return np.ascontiguousarray(points, np.int16)


@kernel
def _squared_distances(pairs: Integers) -> Integers:
    """The lower triangle, for int16 vectors that are read as int32. The table has spare room."""
    size = -(-len(pairs) // _BLOCK) * _BLOCK
    table, norms = np.empty((size, size), np.int32), np.zeros(size, np.int32)
    last, width = len(pairs) - 1, pairs.shape[1]
    turned = np.empty((width, _BLOCK), np.int32)
    for start in range(size - _BLOCK, -1, -_BLOCK):  # Backwards, so that the rows' norms are known.
        for j in range(_BLOCK):
            for k in range(width):
                turned[k, j] = pairs[min(start + j, last), k]
        own = zero = spread(0, load(norms, 0, _BLOCK))
        for k in range(width):
            column = load(turned, k * _BLOCK, _BLOCK)
            own = add(own, pair_products(column, column))
        store(norms, start, own)
        for i in range(start, len(pairs), 4):
            p, q, r, s = (
                pairs[i],
                pairs[min(i + 1, last)],
                pairs[min(i + 2, last)],
                pairs[min(i + 3, last)],
            )
            a = b = c = d = zero
            for k in range(width):
                column = load(turned, k * _BLOCK, _BLOCK)
                a = add(a, pair_products(column, spread(p[k], zero)))
                b = add(b, pair_products(column, spread(q[k], zero)))
                c = add(c, pair_products(column, spread(r[k], zero)))
                d = add(d, pair_products(column, spread(s[k], zero)))
            for row, products in enumerate((a, b, c, d), i):
                squares = subtract(add(own, spread(norms[row], zero)), add(products, products))
                store(table, row * size + start, squares)
    return table


@kernel
def _reaches(table: Integers, size: int) -> Integers:
    """For each picture, a distance that its nearest neighbours lie within, and few others.

    The others are dealt into groups. The twelfth nearest of the groups' nearest is such a distance.
    """
    nearest, own = np.empty((_GROUPS, size), np.int32), np.empty(_GROUPS, np.int32)
    for i in range(size):
        for j in range(i):
            nearest[i % _GROUPS, j] = min(nearest[i % _GROUPS, j], table[i, j])
        for group in range(_GROUPS):
            own[group] = _FAR
        for start in range(i // _GROUPS):
            for group in range(_GROUPS):
                own[group] = min(own[group], table[i, _GROUPS * start + group])
        for group in range(_GROUPS):
            nearest[group, i] = own[group]
    reaches, as_near = np.full(len(table), _FAR, np.int32), np.empty(size, np.int32)
    for group in range(_GROUPS):
        for i in range(size):
            as_near[i] = 0
        for other in range(_GROUPS):
            for i in range(size):
                as_near[i] += nearest[other, i] <= nearest[group, i]
        for i in range(size):
            reaches[i] = min(
                reaches[i], nearest[group, i] if as_near[i] >= _NEIGHBOURS else reaches[i]
            )
    return reaches


@kernel
def _find_neighbours(table: Integers, neighbours: Integers, squares: Integers) -> None:
    """Of equally near ones, that which is earlier in the shortlist wins."""
    size, last = len(neighbours), neighbours.shape[1] - 1
    limits = _reaches(table, size)
    for i in range(size):
        limits[i] += 1
        for place in range(last + 1):
            squares[i, place] = limits[i]
    for i in range(size):
        for start in range(0, i, _BLOCK):
            theirs = load(limits, start, _BLOCK)
            either = greater(theirs, spread(limits[i], theirs))
            close = bits_below(load(table, i * len(table) + start, _BLOCK), either)
            close &= (1 << min(i - start, _BLOCK)) - 1
            while close:
                j = start + trailing_zeros(close)
                square, close = table[i, j], close & close - 1
                for to, other in ((i, j), (j, i)):
                    if square < limits[to]:
                        place = last
                        while place > 0 and squares[to, place - 1] > square:
                            squares[to, place] = squares[to, place - 1]
                            neighbours[to, place] = neighbours[to, place - 1]
                            place -= 1
                        squares[to, place], neighbours[to, place] = square, other
                        limits[to] = squares[to, last]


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
