"""The graphs and the tokenizer against oracles."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from lookalike.common.progress import silent
from lookalike.demo.scenes import draw_scene
from lookalike.siglip import network, shelf
from lookalike.siglip.checkpoint import Checkpoint
from lookalike.siglip.graph import writing_graph
from lookalike.siglip.merging import Merger
from lookalike.siglip.running import open_session
from tests.siglip import tiny
from tests.siglip.tiny import Oracle, cosine, write_model

PICTURES = [
    np.asarray(draw_scene(scene, 0).resize((tiny.SIDE, tiny.SIDE)))
    for scene in ("sunset", "forest", "city", "desert")
] + [np.full((tiny.SIDE, tiny.SIDE, 3), 255, np.uint8)]
TEXTS = ["a", "a red bus", "夜の街", tiny.CORPUS * 3]


def encoders_of(folder):
    return shelf.encoders(*shelf.obtain(str(folder), None, silent))


def agreement(folder):
    """The least cosine between the converted model's vectors and the oracle's."""
    ours, oracle = encoders_of(folder), Oracle(folder)
    return min(
        *(cosine(ours.of_picture(each), oracle.of_picture(each)) for each in PICTURES),
        *(cosine(ours.of_text(each), oracle.of_tokens(ours.tokens(each)[0])) for each in TEXTS),
    )


def test_the_float_graphs_are_the_published_network(tiny_model, tmp_path):
    checkpoint, oracle, ours = Checkpoint(tiny_model), Oracle(tiny_model), encoders_of(tiny_model)
    network.write_network(tmp_path / "v.onnx", checkpoint, checkpoint.vision, None)
    network.write_network(tmp_path / "t.onnx", checkpoint, checkpoint.text, None)
    for pixels in PICTURES:
        (found,) = open_session(tmp_path / "v.onnx").run(None, {"pixels": pixels})[0]
        assert found == pytest.approx(oracle.of_picture(pixels), abs=1e-4)
    for text in TEXTS:
        (found,) = open_session(tmp_path / "t.onnx").run(None, ours.text_inputs(text))[0]
        assert found == pytest.approx(oracle.of_tokens(ours.tokens(text)[0]), abs=5e-3)


def test_the_quick_graphs_stay_close_to_it(tiny_model):
    assert agreement(tiny_model) > 0.99


@pytest.mark.parametrize("layer", [0, 2])
def test_outliers_are_found_in_whichever_layer_they_are(tmp_path, monkeypatch, layer):
    folder = write_model(tmp_path / "loud", loud_layer=layer)
    assert agreement(folder) > 0.99
    monkeypatch.setenv("LOOKALIKE_MODELS", str(tmp_path / "plain"))
    monkeypatch.setattr(network, "_LOUD_SHARE", 0)
    assert agreement(folder) < 0.98


def test_8_bit_products_cannot_overflow_on_a_processor_without_vnni(tmp_path):
    weight = np.ones((16, 64), np.float32)
    weight[1::2] = np.random.default_rng(0).uniform(-1, 1, (8, 64))
    with writing_graph(tmp_path / "g.onnx") as graph:
        x = graph.input("x", np.float32, [4, 64])
        graph.outputs({"y": graph.linear_in_bytes(x, weight, np.zeros(16, np.float32))})
    loudest = np.ones((4, 64), np.float32)
    (found,) = open_session(tmp_path / "g.onnx").run(None, {"x": loudest})
    assert found == pytest.approx(loudest @ weight.T, rel=0.01, abs=0.15)
    # That holds on any processor with VNNI, so look at what one without would add up.
    codes = np.fromfile(tmp_path / "g.weights", np.int8, weight.size).reshape(32, 2, 16)
    assert 120 * 255 < np.abs(codes.sum(axis=1, dtype=int)).max() * 255 < 2**15


def test_merging_joins_equal_tokens_and_keeps_their_weight(tmp_path):
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(22, 8)).astype(np.float32)[[*range(22), 3, 3, 9]]
    with writing_graph(tmp_path / "g.onnx") as graph:
        x, merger = (
            graph.input("x", np.float32, [25, 8]),
            Merger(graph, 25, [26.0], keeps_last=True),
        )
        merged = merger.merged(x, x, graph.op("Identity", chance.uniform(size=(2, 25, 25))))
        graph.outputs({"x'": merged, "sizes": graph.op("Exp", merger.weighed([[0.0] * 22]))})
    merged, (sizes,) = open_session(tmp_path / "g.onnx").run(None, {"x": rows})
    assert np.sort(merged.repeat(sizes.round().astype(int), 0), 0) == pytest.approx(
        np.sort(rows, 0)
    )
    assert merged[-1] == pytest.approx(rows[-1])


PIECES = [*tiny.CORPUS.split(), " ", "  ", "\t", "\0", "<eos>", "<b>", "<0x41>", "▁", "aa", "🙂"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join))
def test_tokens_are_those_of_the_whole_tokenizer(tiny_model, text):
    whole = Tokenizer.from_file(str(tiny_model / "tokenizer.json")).compile()
    own = whole.encode(text.lower(), encode_special_tokens=True).ids[: tiny.LENGTH - 1]
    padding = tiny.LENGTH - 1 - len(own)
    assert encoders_of(tiny_model).tokens(text) == ([*own, 1] + [0] * padding, padding)


def test_a_tokenizer_that_rewrites_text_is_used_whole(tmp_path):
    folder, recipe = write_model(tmp_path / "model"), tiny.tokenizer()
    recipe["normalizer"] = {"type": "Replace", "pattern": {"String": "coach"}, "content": "bus"}
    (folder / "tokenizer.json").write_text(json.dumps(recipe))
    assert encoders_of(folder).tokens("coach") == encoders_of(folder).tokens("bus")
