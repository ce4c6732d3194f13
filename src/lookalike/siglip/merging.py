"""Merge tokens that say the same, so that later layers have fewer to work on.

The idea is Bolya and others' (Token Merging, 2023). Here a token gives way to a better attended
one, and those go first whose keys are closest and who get the least attention.
"""

import numpy as np
from onnx import TensorProto

from lookalike.siglip.graph import END, Graph, Value

_RATE = 0.12  # Of the spare tokens, in each layer.
_MEMORY = 0.7  # How much of the attention that a token got still counts in the next layer.
_NEVER = 1e30


class Merger:
    """Follows how many tokens each one stands for, and how much attention it has had.

    Args:
        spare: How many of the tokens may be merged away, as a list of one float.
        keeps_last: Whether the last token has to stay the last.
    """

    def __init__(self, graph: Graph, tokens: int, spare: Value, *, keeps_last: bool) -> None:
        self._graph, self._spare = graph, spare
        attention = np.zeros((tokens, 1))
        attention[-1] = 1e6 * keeps_last  # The best attended token ends up last.
        self._attention: Value = attention
        self._sizes: Value = np.ones((tokens, 1))

    def weighed(self, scores: str) -> str:
        """Attention's scores, with each token counting for all that it stands for."""
        op = self._graph.op
        return op("Add", scores, op("Log", op("Transpose", self._sizes)))

    def merged(self, x: str, keys: str, shares: str) -> str:
        """`x` with fewer rows. `shares` is each head's attention, from row to column."""
        op = self._graph.op
        by_head = op("MatMul", op("Transpose", self._sizes), shares)
        received = op("Transpose", op("ReduceMean", by_head, [0], keepdims=0))
        attention = op("Add", received, op("Mul", self._attention, _MEMORY))
        costs = self._costs(keys, attention)
        leaving, staying = self._parted(costs, attention)
        choices = op("Gather", op("Gather", costs, leaving), staying, axis=1)
        hosts = op("Gather", staying, op("ArgMin", choices, axis=1, keepdims=0))
        joins = op("Cast", op("Equal", op("Unsqueeze", staying, [1]), hosts), to=TensorProto.FLOAT)

        def summed(rows: Value) -> str:
            guests = op("MatMul", joins, op("Gather", rows, leaving))
            return op("Add", op("Gather", rows, staying), guests)

        total = summed(op("Mul", x, self._sizes))
        self._sizes, self._attention = summed(self._sizes), summed(attention)
        return op("Div", total, self._sizes)

    def _costs(self, keys: str, attention: str) -> str:
        """Ward's cost of joining each two tokens, with attention as their mass."""
        op = self._graph.op

        def each_with_each(column: str) -> str:
            return op("Add", column, op("Transpose", column))

        products = op("Gemm", keys, keys, alpha=-2.0, transB=1)
        squares = op("Add", products, each_with_each(op("ReduceSumSquare", keys, [1])))
        return op("Div", squares, each_with_each(op("Reciprocal", attention)))

    def _parted(self, costs: str, attention: str) -> tuple[str, str]:
        """The tokens that are cheapest to give up in this layer, and the others."""
        op = self._graph.op
        upwards = op("Where", op("Less", attention, op("Transpose", attention)), costs, _NEVER)
        cheapest = op("ReduceMin", upwards, [1], keepdims=0)
        _, order = self._graph.ops(2, "TopK", cheapest, op("Shape", cheapest), largest=0)
        due = op("Floor", op("Mul", self._spare, _RATE))
        self._spare, count = op("Sub", self._spare, due), op("Cast", due, to=TensorProto.INT64)
        return op("Slice", order, [0], count), op("Slice", order, count, END)
