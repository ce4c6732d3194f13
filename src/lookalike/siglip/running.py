"""Run a converted model. Each call takes one input on one thread, so nothing else shapes it."""

import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lookalike.siglip.checkpoint import Floats

if TYPE_CHECKING:
    from lookalike.siglip.tokens import Vocabulary

SETTINGS, TABLE, VISION, TEXT = "settings.json", "table.npy", "vision.onnx", "text.onnx"

type Inputs = dict[str, NDArray[Any]]


class Settings(NamedTuple):
    """What a model wants of its inputs, and makes of its cosines."""

    side: int
    resampling: int
    length: int
    end_token: str
    padding_token: str
    logit_scale: float
    logit_bias: float


class Encoders:
    """The model in a folder. Each half is loaded on first use, and threads share it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._loading = folder, threading.Lock()
        self._loaded: dict[str, Any] = {}
        self.settings = Settings(**json.loads((folder / SETTINGS).read_bytes()))

    def of_picture(self, pixels: NDArray[np.uint8]) -> Floats:
        """A picture's vector."""
        return self._vector(VISION, self.picture_inputs(pixels))

    def of_text(self, text: str) -> Floats:
        """The vector of as much of a text as the model reads."""
        return self._vector(TEXT, self.text_inputs(text))

    def picture_inputs(self, pixels: NDArray[np.uint8]) -> Inputs:
        """The whole picture, squeezed to a square."""
        side, resampling = self.settings[:2]
        return {"pixels": np.asarray(Image.fromarray(pixels).resize((side, side), resampling))}

    def text_inputs(self, text: str) -> Inputs:
        """The text's rows of the token table, and how many of them are padding."""
        tokens, padding = self.tokens(text)
        table = self._once(TABLE, lambda: np.load(self._folder / TABLE, "r"))
        return {"tokens": np.array(table[tokens], "f4"), "padding": np.array([padding], "f4")}

    def tokens(self, text: str) -> tuple[list[int], int]:
        """Tokens as the model was trained on, and how many of them are padding."""
        from lookalike.siglip.tokens import Vocabulary

        vocabulary: Vocabulary = self._once("vocabulary", lambda: Vocabulary(self._folder))
        length, *special = self.settings[2:5]
        end, pad = map(vocabulary.number_of, special)
        tokens = [*vocabulary.tokens(text.lower())[: length - 1], end]
        padding = length - len(tokens)
        return tokens + [pad] * padding, padding

    def _vector(self, graph: str, inputs: Inputs) -> Floats:
        session = self._once(graph, lambda: open_session(self._folder / graph))
        vector: Floats = session.run(None, inputs)[0][0]
        return vector

    def _once(self, name: str, load: Callable[[], Any]) -> Any:
        with self._loading:
            if name not in self._loaded:
                self._loaded[name] = load()
            return self._loaded[name]


def open_session(graph: Path) -> Any:
    """A graph that any number of threads can run at once."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The runtime would report on itself from its import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
