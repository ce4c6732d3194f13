"""A model as it is published: a folder with its weights, its settings and its tokenizer."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from lookalike.errors import FormatError

Floats = NDArray[np.float32]

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
FILES = ("config.json", "preprocessor_config.json", "tokenizer_config.json", TOKENIZER, WEIGHTS)
MOST_DIMENSIONS = 768

_CHUNK_BYTES = 1 << 22


@dataclass(frozen=True)
class Tower:
    """The encoder of pictures, or that of text. What a config leaves out has SigLIP's default."""

    prefix: str
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    hidden_act: str = "gelu_pytorch_tanh"
    image_size: int = 224


class Checkpoint:
    """Reads tensors one at a time, so that the whole file is never in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        config, self.preprocessing, self.tokenizing = (
            json.loads((folder / name).read_bytes()) for name in FILES[:3]
        )
        if config.get("model_type") != "siglip":
            raise FormatError(f"its type is {config.get('model_type')!r}, and not 'siglip'")
        self.vision, self.text = (_tower(name, config) for name in ("vision", "text"))
        if len(self["text_model.head.bias"]) > MOST_DIMENSIONS:
            raise FormatError(f"its vectors have more than {MOST_DIMENSIONS} dimensions")

    def __getitem__(self, name: str) -> Floats:
        return self.rows(name, slice(None))

    def shape(self, name: str) -> list[int]:
        """That of a tensor."""
        with self._opened() as file:
            return list(file.get_slice(name).get_shape())

    def rows(self, name: str, rows: slice) -> Floats:
        """A part of a tensor."""
        with self._opened() as file:
            return np.array(file.get_slice(name)[rows], np.float32)

    def _opened(self) -> Any:
        from safetensors import safe_open

        return safe_open(self.folder / WEIGHTS, "numpy")


def identity_of(folder: Path) -> str:
    """A hash of all that decides a model's vectors."""
    digest = xxhash.xxh3_64()
    for name in FILES:
        with (folder / name).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()


def _tower(name: str, config: dict[str, Any]) -> Tower:
    given = config.get(f"{name}_config") or {}
    tower = Tower(
        f"{name}_model", **{key: given[key] for key in given.keys() & Tower.__match_args__}
    )
    if tower.hidden_act != Tower.hidden_act:
        raise FormatError(f"it has the activation {tower.hidden_act!r}, and not SigLIP's")
    return tower
