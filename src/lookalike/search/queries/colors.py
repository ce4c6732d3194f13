"""Colours as people type them, with optional shares."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from lookalike.common.options import close_match
from lookalike.descriptors.coverage import MOST_COLORS, CoverageMetric
from lookalike.descriptors.palette import Palette
from lookalike.errors import UsageError
from lookalike.search.terms import Probe, Term

type Colors = Mapping[str, float | None] | Iterable[str] | str
"""Shares from 0 to 1 by colour, or texts such as ``"#cc0000:30"`` with shares in percent."""


def color_probe(colors: Colors) -> Probe:
    """What a search for these colours measures."""
    metric = CoverageMetric()
    return Probe(Term(Palette(), metric), metric.wish(*parse_colors(colors)), 1.0)


def parse_colors(colors: Colors) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """The colours as sRGB, and their shares. Those without one divide what is left."""
    if isinstance(colors, Mapping):
        pairs = list(colors.items())
    elif isinstance(colors, Iterable):
        texts = [colors] if isinstance(colors, str) else colors
        pairs = [
            _split(item) for text in texts for item in re.split("[,;]", str(text)) if item.strip()
        ]
    else:
        raise UsageError(f"{colors!r:.60} is not a list of colours: give names, or shares by name")
    if not 1 <= len(pairs) <= MOST_COLORS:
        raise UsageError(f"a search takes 1 to {MOST_COLORS} colours, not {len(pairs)}")
    rgb = np.array([parse_color(color) for color, _ in pairs], np.uint8)
    shares = np.array(
        [math.nan if share is None else _checked(color, share) for color, share in pairs]
    )
    left, open_ = 1 - np.nansum(shares), np.isnan(shares)
    if left < -0.011 or (left < 1e-6 and open_.any()):  # Thirds typed as 0.34 may pass.
        raise UsageError(f"the shares come to {1 - left:.0%} of the picture: lower them")
    shares[open_] = left / max(1, open_.sum())
    return rgb, shares


def parse_color(text: str) -> tuple[int, int, int]:
    """A colour in hex, with or without the #, or a CSS name."""
    word = re.sub(r"[\s_-]", "", str(text).lower())
    if re.fullmatch(r"#?([0-9a-f]{3}){1,2}", word):
        word = "#" + word.removeprefix("#")
    elif word not in ImageColor.colormap:
        raise UsageError(
            f"{text!r:.60} is not a colour{close_match(word, ImageColor.colormap)}:"
            " use hex, as in #cc0000, or a CSS name"
        )
    red, green, blue, *_ = ImageColor.getrgb(word)
    return red, green, blue


def _split(text: str) -> tuple[str, float | None]:
    color, colon, percent = text.partition(":")
    if not colon:
        return color, None
    try:
        share = float(percent.strip().removesuffix("%"))
    except ValueError:
        share = math.nan
    if not 0 < share <= 100:
        raise UsageError(f"the share in {text!r:.60} must be a percentage above 0, as in navy:20")
    if share < 1 and "%" not in percent:
        raise UsageError(
            f"the share in {text!r:.60} could mean two things: write {share * 100:g} or {share:g}%"
        )
    return color, share / 100


def _checked(color: str, share: object) -> float:
    if not isinstance(share, numbers.Real) or not 0 < float(share) <= 1:
        raise UsageError(
            f"the share of {color!r:.60} must be above 0 and at most 1, not {share!r:.60}"
        )
    return float(share)
