"""Everyday colour words, each as the range of shades that people call so.

tools/fit_color_words.py derives the ranges from the xkcd colour survey (Randall Munroe, CC0).
"""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import frozen

WORDS_FILE = Path(__file__).with_name("color_words.npz")

# A range has a byte for each small cell of the palette's L*u*v*: 255 times the root of a weight.
RANGE_HEIGHT, RANGE_WIDTH = 8, 4
RANGE_SHAPE = 224 // RANGE_HEIGHT, 256 // RANGE_WIDTH, 256 // RANGE_WIDTH


class Color(NamedTuple):
    """An exact colour, or a word with its best example."""

    rgb: tuple[int, int, int]
    word: int | None = None
    """The word's number, for `ranges`."""


@cache
def color_words() -> Mapping[str, Color]:
    """The words, in lower case and without spaces."""
    with np.load(WORDS_FILE) as file:
        pairs = zip(file["names"].tolist(), file["examples"].tolist(), strict=True)
    return {name: Color(tuple(rgb), row) for row, (name, rgb) in enumerate(pairs)}


@lru_cache(maxsize=16)
def ranges(words: tuple[int, ...]) -> NDArray[np.uint8]:
    """(words, cells): how well each cell fits each word."""
    stacked = np.array([_range(word) for word in words], np.uint8)
    return frozen(stacked.reshape(len(words), math.prod(RANGE_SHAPE)))


@cache
def _range(word: int) -> NDArray[np.uint8]:
    with np.load(WORDS_FILE) as file:
        return frozen(file[str(word)])
