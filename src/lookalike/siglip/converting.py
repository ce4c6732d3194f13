"""From a published model to a folder that `Encoders` runs. That folder needs nothing else."""

import json
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.siglip import samples
from lookalike.siglip.checkpoint import Checkpoint, Floats, Tower
from lookalike.siglip.network import Peaks, write_network
from lookalike.siglip.running import (
    SETTINGS,
    TABLE,
    TEXT,
    VISION,
    Encoders,
    Inputs,
    Settings,
    open_session,
)
from lookalike.siglip.tokens import write_vocabulary

_STAGE = "Preparing the model"
_TABLE_ROWS_AT_A_TIME = 8192


def convert(checkpoint: Checkpoint, folder: Path, progress: ProgressCallback) -> None:
    """Fill an empty folder."""
    progress(Progress(_STAGE, 0, 3))
    (folder / SETTINGS).write_text(json.dumps(_settings(checkpoint)._asdict()))
    write_vocabulary(checkpoint, folder)
    _write_table(checkpoint, folder / TABLE)
    encoders = Encoders(folder)
    pictures = map(encoders.picture_inputs, samples.pictures(checkpoint.vision.image_size))
    texts = map(encoders.text_inputs, samples.TEXTS)
    halves = [(VISION, checkpoint.vision, pictures), (TEXT, checkpoint.text, texts)]
    for done, (name, tower, inputs) in enumerate(halves, 1):
        progress(Progress(_STAGE, done, 3))
        peaks = _measured(folder / name, checkpoint, tower, inputs)
        write_network(folder / name, checkpoint, tower, peaks)
    progress(Progress(_STAGE, 3, 3))


def _settings(checkpoint: Checkpoint) -> Settings:
    end, padding = (checkpoint.tokenizing[name] for name in ("eos_token", "pad_token"))
    return Settings(
        side=checkpoint.vision.image_size,
        resampling=checkpoint.preprocessing.get("resample", 3),
        length=checkpoint.shape("text_model.embeddings.position_embedding.weight")[0],
        end_token=end,
        padding_token=padding,
        logit_scale=math.exp(checkpoint["logit_scale"].item()),
        logit_bias=checkpoint["logit_bias"].item(),
    )


def _write_table(checkpoint: Checkpoint, path: Path) -> None:
    """A text needs few of its rows, so the table stays out of the graph."""
    name = "text_model.embeddings.token_embedding.weight"
    shape = tuple(checkpoint.shape(name))
    with path.open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, shape[0], _TABLE_ROWS_AT_A_TIME):
            rows = slice(start, min(start + _TABLE_ROWS_AT_A_TIME, shape[0]))
            file.write(checkpoint.rows(name, rows).astype("<f2").data)


def _measured(path: Path, checkpoint: Checkpoint, tower: Tower, inputs: Iterable[Inputs]) -> Peaks:
    write_network(path, checkpoint, tower, None, tapped=True)
    session, peaks = open_session(path), dict[str, Floats]()
    names = [output.name for output in session.get_outputs()]
    for each in inputs:
        for name, values in zip(names, session.run(names, each), strict=True):
            peaks[name] = np.maximum(peaks.get(name, 0), np.abs(values).max(axis=0))
    return peaks
