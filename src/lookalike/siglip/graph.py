"""Build an ONNX graph whose weights lie in a file beside it."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from lookalike.siglip.checkpoint import Floats

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's own fused operators."""

END = [1 << 30]
"""Where a slice that runs to the end stops."""

type Value = str | ArrayLike
"""The name of a node's result, or a constant."""

_LEAST_OUTSIDE_BYTES, _ALIGNMENT = 1024, 4096


class Graph:
    """Weights are written as they come, so that few are ever in memory."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._names = (f"v{number}" for number in itertools.count())
        self.proto = helper.make_graph([], "siglip", [], [])

    def input(self, name: str, kind: type[np.generic], shape: Sequence[int]) -> str:
        """Declare an input."""
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self.proto.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def outputs(self, values: Mapping[str, str]) -> None:
        """Declare results by name."""
        for name, value in values.items():
            self.proto.node.append(helper.make_node("Identity", [value], [name]))
            self.proto.output.append(
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            )

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node with one result."""
        return self.ops(1, kind, *inputs, **attributes)[0]

    def ops(self, results: int, kind: str, *inputs: Value, **attributes: Any) -> list[str]:
        """Add a node with several results."""
        named = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = list(itertools.islice(self._names, results))
        self.proto.node.append(helper.make_node(kind, named, outputs, **attributes))
        return outputs

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """``x @ weight.T + bias``."""
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def linear_in_bytes(self, x: str, weight: Floats, bias: Floats) -> str:
        """The same in 8 bits: a scale for each output's weights, and one for all of `x`.

        An x86 processor without VNNI adds neighbouring products in 16 bits, which can overflow.
        No two neighbouring codes therefore add up to more than 128, and all processors agree.
        """
        pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
        reach = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1))
        scales = np.maximum(reach, 1e-20) / np.float32(127)
        codes = np.rint(weight.T / scales).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, codes, scales, "", bias, domain=CONTRIB)

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value, order="C")
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = next(self._names)
        if array.nbytes < _LEAST_OUTSIDE_BYTES:
            self.proto.initializer.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell()}
        self._weights.write(array.data)
        tensor = self.proto.initializer.add(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        for key, text in (place | {"length": array.nbytes}).items():
            tensor.external_data.add(key=key, value=str(text))
        return name


@contextmanager
def writing_graph(path: Path) -> Iterator[Graph]:
    """A graph that is saved at the end of the block."""
    with path.with_suffix(".weights").open("wb") as weights:
        yield (graph := Graph(weights))
    versions = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
    model = helper.make_model(graph.proto, opset_imports=versions, ir_version=10)
    path.write_bytes(model.SerializeToString())
