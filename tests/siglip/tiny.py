"""A tiny SigLIP with random weights, and the architecture in plain NumPy as an oracle."""

import json
from collections import Counter
from itertools import pairwise

import numpy as np
from safetensors.numpy import load_file, save_file

WIDTH, HIDDEN, LAYERS, HEADS, SIDE, PATCH, LENGTH = 32, 128, 4, 2, 48, 8, 24
LOGIT_SCALE, LOGIT_BIAS = 20.0, -8.0
CORPUS = "a red bus on the beach and the bad children in a garden banana aaaa 夜の街 größe"


def tokenizer():
    """Byte pairs as SigLIP 2 has them, learnt from one sentence."""
    special = ["<pad>", "<eos>", "<unk>"]
    symbols = list(CORPUS.replace(" ", "▁"))
    pieces = [*special, "<b>", "\t", *(f"<0x{n:02X}>" for n in range(256) if n != 9)]
    pieces, merges = pieces + sorted(set(symbols)), []
    for _ in range(30):
        ((left, right), _), *_ = Counter(pairwise(symbols)).most_common()
        merges.append([left, right])
        pieces.append(left + right)
        joined = "|".join(["", *symbols, ""]).replace(f"|{left}|{right}|", f"|{left}{right}|")
        symbols = joined.strip("|").split("|")
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": piece, "special": piece in special, **flags}
            for number, piece in enumerate(pieces[:4])
        ],
        "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        "pre_tokenizer": None,
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "fuse_unk": True,
            "byte_fallback": True,
            "vocab": {piece: number for number, piece in enumerate(dict.fromkeys(pieces))},
            "merges": merges,
        },
    }


def write_model(folder, seed=0, loud_layer=None):
    """With `loud_layer`, one of its neurons is a thousand times louder, to the same effect."""
    chance, tensors, words = np.random.default_rng(seed), {}, tokenizer()

    def tensor(name, *shape, mean=0, spread=0.1):
        tensors[name] = chance.normal(mean, spread, shape).astype(np.float32)

    def linear(name, outputs, *inputs, joint="."):
        tensor(f"{name}{joint}weight", outputs, *inputs, spread=np.prod(inputs) ** -0.5)
        tensor(f"{name}{joint}bias", outputs)

    def norm(name):
        tensor(f"{name}.weight", WIDTH, mean=1)
        tensor(f"{name}.bias", WIDTH)

    def perceptron(name):
        linear(f"{name}.mlp.fc1", HIDDEN, WIDTH)
        linear(f"{name}.mlp.fc2", WIDTH, HIDDEN)

    for tower, places in {"vision_model": (SIDE // PATCH) ** 2, "text_model": LENGTH}.items():
        tensor(f"{tower}.embeddings.position_embedding.weight", places, WIDTH)
        for number in range(LAYERS):
            layer = f"{tower}.encoder.layers.{number}"
            for name in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{name}_proj", WIDTH, WIDTH)
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            perceptron(layer)
            if number == loud_layer:
                tensors[f"{layer}.mlp.fc1.bias"][7] = 1000
                tensors[f"{layer}.mlp.fc2.weight"][:, 7] /= 1000
    linear("vision_model.embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    norm("vision_model.post_layernorm")
    tensor("vision_model.head.probe", 1, 1, WIDTH, spread=1)
    linear("vision_model.head.attention.in_proj", 3 * WIDTH, WIDTH, joint="_")
    linear("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    norm("vision_model.head.layernorm")
    perceptron("vision_model.head")
    count = len(words["model"]["vocab"])
    tensor("text_model.embeddings.token_embedding.weight", count, WIDTH, spread=1)
    tensors["text_model.embeddings.token_embedding.weight"][0] /= 10
    norm("text_model.final_layer_norm")
    linear("text_model.head", WIDTH, WIDTH)
    tensor("logit_scale", 1, mean=np.log(LOGIT_SCALE), spread=0)
    tensor("logit_bias", 1, mean=LOGIT_BIAS, spread=0)

    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    shape = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
    config = {"text_config": shape, "vision_config": shape | {"image_size": SIDE}}
    for name, content in {
        "config": {"model_type": "siglip", **config},
        "preprocessor_config": {"resample": 2, "image_mean": [0.5] * 3, "image_std": [0.5] * 3},
        "tokenizer_config": {"eos_token": "<eos>", "pad_token": "<pad>"},
        "tokenizer": words,
    }.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


class Oracle:
    def __init__(self, folder):
        self.tensors = load_file(folder / "model.safetensors")

    def of_picture(self, pixels):
        t, name, count = self.tensors, "vision_model", SIDE // PATCH
        patches = (pixels / 127.5 - 1).reshape(count, PATCH, count, PATCH, 3)
        x = np.einsum("rhswc,ochw->rso", patches, t[f"{name}.embeddings.patch_embedding.weight"])
        x = x.reshape(-1, WIDTH) + t[f"{name}.embeddings.patch_embedding.bias"]
        x = self.norm(self.layers(x, name), f"{name}.post_layernorm")
        weights, biases = (
            np.split(t[f"{name}.head.attention.in_proj_{part}"], 3) for part in ("weight", "bias")
        )
        inputs = zip([t[f"{name}.head.probe"][0], x, x], weights, biases, strict=True)
        x = self.attention(*(rows @ weight.T + bias for rows, weight, bias in inputs))
        x = self.linear(x, f"{name}.head.attention.out_proj")
        return (x + self.perceptron(self.norm(x, f"{name}.head.layernorm"), f"{name}.head"))[0]

    def of_tokens(self, tokens):
        x = self.layers(
            self.tensors["text_model.embeddings.token_embedding.weight"][tokens], "text_model"
        )
        return self.linear(self.norm(x, "text_model.final_layer_norm"), "text_model.head")[-1]

    def layers(self, x, tower):
        x = x + self.tensors[f"{tower}.embeddings.position_embedding.weight"].astype(float)
        for layer in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
            normed = self.norm(x, f"{layer}.layer_norm1")
            mixed = self.attention(
                *(self.linear(normed, f"{layer}.self_attn.{n}_proj") for n in "qkv")
            )
            x = x + self.linear(mixed, f"{layer}.self_attn.out_proj")
            x = x + self.perceptron(self.norm(x, f"{layer}.layer_norm2"), layer)
        return x

    def attention(self, queries, keys, values):
        heads = []
        for q, k, v in zip(
            *(np.hsplit(each, HEADS) for each in (queries, keys, values)), strict=True
        ):
            weights = np.exp(q @ k.T / np.sqrt(q.shape[1]))
            heads.append(weights @ v / weights.sum(axis=1, keepdims=True))
        return np.hstack(heads)

    def perceptron(self, x, name):
        x = self.linear(x, f"{name}.mlp.fc1")
        x = x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2
        return self.linear(x, f"{name}.mlp.fc2")

    def linear(self, x, name):
        return x @ self.tensors[f"{name}.weight"].T + self.tensors[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return x * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]


def cosine(first, second):
    first, second = np.asarray(first, float), np.asarray(second, float)
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)
