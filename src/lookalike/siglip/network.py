"""SigLIP's two encoders as graphs: as published, or made quick by 8 bits and by merging tokens.

One scale serves all that goes into an 8-bit product, so a few channels with huge values would
flatten the rest. With each channel's measured peak, two exact rewritings prevent that:

- Where a channel comes from a linear step, it is scaled down there, and up in the next weights.
- After the activation that cannot be done, so the loudest neurons become a small float32 layer.
"""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from onnx import TensorProto

from lookalike.siglip.checkpoint import Checkpoint, Floats, Tower
from lookalike.siglip.graph import CONTRIB, END, Graph, writing_graph
from lookalike.siglip.merging import Merger

type Peaks = Mapping[str, Floats]
"""The greatest size of each channel, at each place where a product takes its input."""

_BALANCE = 0.7  # How much of a channel's excess moves into the weights.
_LOUD_SHARE = 1 / 96
_UNMERGED_SHARE = 1 / 4  # Of the layers. Early on, tokens have not yet learnt which are alike.


def write_network(
    path: Path, checkpoint: Checkpoint, tower: Tower, peaks: Peaks | None, *, tapped: bool = False
) -> None:
    """Write a graph with the output ``vector``. Without `peaks`, it is the published network.

    A graph that is `tapped` also returns the values that `peaks` are of.
    """
    with writing_graph(path) as graph:
        encoder = _Encoder(graph, checkpoint, tower, peaks)
        vector = encoder.of_picture() if tower is checkpoint.vision else encoder.of_text()
        graph.outputs({"vector": vector} | (encoder.taps if tapped else {}))


class _Encoder:
    def __init__(self, graph: Graph, checkpoint: Checkpoint, tower: Tower, peaks: Peaks | None):
        self._graph, self._checkpoint, self._tower, self._peaks = graph, checkpoint, tower, peaks
        self._linear = graph.linear if peaks is None else graph.linear_in_bytes
        self.taps: dict[str, str] = {}

    def of_picture(self) -> str:
        """From the input ``pixels``, a uint8 square, to the vector."""
        places = self._weight("embeddings.position_embedding.weight")
        merger = Merger(self._graph, len(places), [float(len(places))], keeps_last=False)
        x = self._patches(places)
        for number in range(self._tower.num_hidden_layers):
            x = self._layer(x, number, merger)
        pooled = self._pooled(self._norm(x, "post_layernorm"), merger)
        op, linear = self._graph.op, self._graph.linear
        hidden = linear(self._norm(pooled, "head.layernorm"), *self._pair("head.mlp.fc1"))
        return op("Add", pooled, linear(self._gelu(hidden), *self._pair("head.mlp.fc2")))

    def of_text(self) -> str:
        """From ``tokens``, their rows of the table, and ``padding``, a count, to the vector."""
        graph, places = self._graph, self._weight("embeddings.position_embedding.weight")
        merger = Merger(
            graph, len(places), graph.input("padding", np.float32, [1]), keeps_last=True
        )
        x = graph.op("Add", graph.input("tokens", np.float32, places.shape), places)
        *inner, last = range(self._tower.num_hidden_layers)
        for number in inner:
            x = self._layer(x, number, merger)
        x = self._layer(x, last, merger, only_last=True)
        return graph.linear(self._norm(x, "final_layer_norm"), *self._pair("head"))

    def _patches(self, places: Floats) -> str:
        op, side = self._graph.op, self._tower.image_size
        weight, bias = self._pair("embeddings.patch_embedding")
        patch, settings = weight.shape[-1], self._checkpoint.preprocessing
        count, pixels = side // patch, self._graph.input("pixels", np.uint8, [side, side, 3])
        covered = op("Slice", pixels, [0, 0], [count * patch] * 2, [0, 1])
        rows = op("Reshape", covered, [count, patch, count, 3 * patch])
        patches = op("Reshape", op("Transpose", rows, perm=[0, 2, 1, 3]), [count**2, -1])
        mean, spread = (
            np.resize(np.float32(settings.get(key, 0.5)), 3 * patch**2)
            for key in ("image_mean", "image_std")
        )
        samples = op("Sub", op("Cast", patches, to=TensorProto.FLOAT), 255 * mean)
        weight = weight.transpose(0, 2, 3, 1).reshape(len(weight), -1) / (255 * spread)
        return self._graph.linear(samples, weight, bias + places)

    def _layer(self, x: str, number: int, merger: Merger, *, only_last: bool = False) -> str:
        """With `only_last`, the last token alone is worked out."""
        op, layer = self._graph.op, f"encoder.layers.{number}"
        weight, bias = self._pair(f"{layer}.self_attn.out_proj")
        scales = self._scales(f"{layer}.out", weight)
        query, key, value = self._projections(x, layer, scales)
        if only_last:
            x, query = (op("Slice", each, [-1], END) for each in (x, query))

        def by_head(rows: str, order: list[int]) -> str:
            heads = self._tower.num_attention_heads
            return op("Transpose", op("Reshape", rows, [0, heads, -1]), perm=order)

        scores = op("MatMul", by_head(query, [1, 0, 2]), by_head(key, [1, 2, 0]))
        shares = op("Softmax", merger.weighed(scores))
        mixed = op("Transpose", op("MatMul", shares, by_head(value, [1, 0, 2])), perm=[1, 0, 2])
        mixed = self.taps[f"{layer}.out"] = op("Reshape", mixed, [0, -1])
        x = op("Add", x, self._linear(mixed, weight * scales, bias))
        is_late = number >= _UNMERGED_SHARE * self._tower.num_hidden_layers
        if self._peaks is not None and is_late and not only_last:
            x = merger.merged(x, key, shares)
        return self._perceptron(x, layer)

    def _projections(self, x: str, layer: str, value_scales: Floats) -> list[str]:
        """Queries, keys and values from one product, which also does what scaling they need."""
        pairs = [self._pair(f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        weight, bias = (np.concatenate(each) for each in zip(*pairs, strict=True))
        scales, ones = self._scales(f"{layer}.in", weight), np.ones_like(value_scales)
        head_width = len(ones) / self._tower.num_attention_heads
        gains = np.concatenate([ones / math.sqrt(head_width), ones, 1 / value_scales])
        normed = self.taps[f"{layer}.in"] = self._norm(x, f"{layer}.layer_norm1", scales)
        joined = self._linear(normed, weight * scales * gains[:, None], bias * gains)
        return self._graph.ops(3, "Split", joined, axis=-1, num_outputs=3)

    def _perceptron(self, x: str, layer: str) -> str:
        op = self._graph.op
        (up, up_bias), (down, down_bias) = (self._pair(f"{layer}.mlp.fc{n}") for n in (1, 2))
        scales = self._scales(f"{layer}.up", up)
        normed = self.taps[f"{layer}.up"] = self._norm(x, f"{layer}.layer_norm2", scales)
        up *= scales
        if self._peaks is not None:
            order = np.argsort(-self._peaks[f"{layer}.down"], kind="stable")
            loud, quiet = np.split(order, [math.ceil(_LOUD_SHARE * len(order))])
            hidden = self._gelu(self._graph.linear(normed, up[loud], up_bias[loud]))
            x = op("Add", x, op("MatMul", hidden, down[:, loud].T))
            up, up_bias, down = up[quiet], up_bias[quiet], down[:, quiet]
        hidden = self.taps[f"{layer}.down"] = self._gelu(self._linear(normed, up, up_bias))
        return op("Add", x, self._linear(hidden, down, down_bias))

    def _pooled(self, x: str, merger: Merger) -> str:
        """Attention with one constant query, which needs no keys or values for each patch."""
        op, heads = self._graph.op, self._tower.num_attention_heads
        weights = np.split(self._weight("head.attention.in_proj_weight"), 3)
        query_bias, _, value_bias = np.split(self._weight("head.attention.in_proj_bias"), 3)
        query = (weights[0] @ self._weight("head.probe").ravel() + query_bias).reshape(heads, -1)
        to_key, to_value = (each.reshape(*query.shape, -1) for each in weights[1:])
        to_score = np.einsum("hd,hdw->wh", query, to_key) / np.float32(math.sqrt(query.shape[1]))
        shares = op("Softmax", merger.weighed(op("Transpose", op("MatMul", x, to_score))))
        means = op("Reshape", op("MatMul", shares, x), [heads, 1, -1])
        values = op("Reshape", op("MatMul", means, to_value.transpose(0, 2, 1)), [1, -1])
        return self._graph.linear(
            op("Add", values, value_bias), *self._pair("head.attention.out_proj")
        )

    def _gelu(self, x: str) -> str:
        return self._graph.op("FastGelu", x, domain=CONTRIB)

    def _norm(self, x: str, name: str, scales: Floats | float = 1) -> str:
        weight, bias = (each / scales for each in self._pair(name))
        epsilon = self._tower.layer_norm_eps
        return self._graph.op("LayerNormalization", x, weight, bias, epsilon=epsilon)

    def _scales(self, tap: str, weight: Floats) -> Floats:
        """What each input channel of some weights is divided by, and they are multiplied by."""
        if self._peaks is None:
            return np.ones(weight.shape[1], np.float32)
        peaks, reach = self._peaks[tap], np.abs(weight).max(axis=0)
        peaks, reach = (np.maximum(each, np.median(each) / 2 + 1e-9) for each in (peaks, reach))
        scales: Floats = peaks**_BALANCE / reach ** (1 - _BALANCE)
        return scales

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> Floats:
        return self._checkpoint[f"{self._tower.prefix}.{name}"]
