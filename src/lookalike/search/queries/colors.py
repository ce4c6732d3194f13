"""Colours as people type them, with optional shares."""

import math
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from lookalike.common.options import close_match
from lookalike.descriptors.color_words import Color, color_words
from lookalike.descriptors.coverage import MOST_COLORS, CoverageMetric
from lookalike.descriptors.palette import Palette
from lookalike.errors import UsageError
from lookalike.search.terms import Probe, Term

type Colors = Mapping[str, float | None] | Iterable[str] | str
"""Shares from 0 to 1 by colour, or texts such as ``"#cc0000:30"`` with shares in percent."""

_DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_NUMBER = re.compile(rf"{_DECIMAL}%?")
_NUMBERS = re.compile(rf"{_DECIMAL}%?(?:[\s,/]+{_DECIMAL}%?)*")
_DIGITS_OF_HEX = re.compile("[0-9]{6}|000")
_CALL = re.compile(r"(?:(?P<form>rgb|hsl|hsv|hsb)a?\s*)?[(\[](?P<numbers>[^()\[\]]*)[)\]]")
_PART = re.compile(r"[^\s,/]+")
_PIECE = re.compile(r"(?:[(\[][^()\[\]]*[)\]]|[^,])+")


def color_probe(colors: Colors) -> Probe:
    """What a search for these colours measures."""
    metric = CoverageMetric()
    return Probe(Term(Palette(), metric), metric.wish(*parse_colors(colors)), 1.0)


def parse_colors(colors: Colors) -> tuple[list[Color], NDArray[np.float64]]:
    """The colours and their shares. Those without one divide what is left."""
    if isinstance(colors, Mapping):
        pairs = list(colors.items())
    elif isinstance(colors, Iterable):
        texts = [colors] if isinstance(colors, str) else list(colors)
        if texts and all(isinstance(text, numbers.Real) for text in texts):
            texts = [",".join(map(str, texts))]
        pairs = [_split(item) for text in texts for item in _items(_as_text(text))]
    else:
        raise UsageError(f"{colors!r:.60} is not a list of colours: give names, or shares by name")
    if not 1 <= len(pairs) <= MOST_COLORS:
        raise UsageError(f"a search takes 1 to {MOST_COLORS} colours, not {len(pairs)}")
    parsed = [parse_color(_as_text(color)) for color, _ in pairs]
    shares = np.array(
        [math.nan if share is None else _checked(color, share) for color, share in pairs]
    )
    left, open_ = 1 - np.nansum(shares), np.isnan(shares)
    if left < -0.011 or (left < 1e-6 and open_.any()):  # Thirds typed as 0.34 may pass.
        raise UsageError(f"the shares come to {1 - left:.0%} of the picture: lower them")
    shares[open_] = left / max(1, open_.sum())
    return parsed, shares


def parse_color(text: str) -> Color:
    """A word, a CSS name, hex with or without the #, three numbers, or a form such as hsl()."""
    plain = text.strip().lower()
    if call := _CALL.fullmatch(plain):
        return Color(_from_numbers(text, call["form"] or "rgb", _opaque(text, call["numbers"])))
    # Six digits are too many for one number, so they are hex. So is 000, in either reading.
    if _NUMBERS.fullmatch(plain) and not _DIGITS_OF_HEX.fullmatch(plain):
        return Color(_from_numbers(text, "rgb", _PART.findall(plain)))
    name = re.sub(r"[\s_-]", "", plain)
    if re.fullmatch(r"#?([0-9a-f]{3}){1,2}", name) and (name == plain or not name.isdigit()):
        return Color(_rgb("#" + name.removeprefix("#")))
    if word := color_words().get(name.replace("gray", "grey")):
        return word
    if name in ImageColor.colormap:
        return Color(_rgb(name))
    raise UsageError(
        f"{text!r:.60} is not a colour{close_match(name, {*color_words(), *ImageColor.colormap})}:"
        " use a word such as navy, hex as in #cc0000, or red, green and blue as in 204,0,0"
    )


def _as_text(color: object) -> str:
    """Programs hold a colour as three numbers."""
    return (
        f"({', '.join(map(str, color))})"
        if isinstance(color, tuple | list | np.ndarray)
        else str(color)
    )


def _items(text: str) -> Iterator[str]:
    """Commas part colours, except within brackets and among the numbers of one colour."""
    for group in text.split(";"):
        run: list[str] = []
        for piece in filter(str.strip, _PIECE.findall(group)):
            color = piece.partition(":")[0].strip()
            is_number = _NUMBER.fullmatch(color) and not re.fullmatch("[0-9]{6}", color)
            if run and not is_number:
                yield ",".join(run)
                run.clear()
            run.append(piece)
            if not is_number or ":" in piece:
                yield ",".join(run)
                run.clear()
        if run:
            yield ",".join(run)


def _opaque(text: str, listed: str) -> list[str]:
    """The numbers within brackets, less an alpha that changes nothing."""
    parts = _PART.findall(listed)
    if len(parts) == 4 and not re.fullmatch(r"1(\.0*)?|100%|255", parts.pop()):
        raise UsageError(
            f"{text!r:.60} is partly transparent: leave out its fourth number."
            " A share follows a colon, as in 255,0,0:30"
        )
    return parts


def _from_numbers(text: str, form: str, parts: list[str]) -> tuple[int, int, int]:
    """Pillow's own reading takes neither spaces nor fractions, and lets 300 pass as a byte."""
    if len(parts) != 3:
        way_out = "write red, green and blue, as in 255,0,0"
        if len(parts) > 3:
            way_out += ". Put a colon before a share, and a semicolon between colours"
        elif parts and all(re.fullmatch("[0-9]{3}", part) for part in parts):
            way_out += f", or {','.join('#' + part for part in parts)} for hex"
        raise UsageError(
            f"a colour takes three numbers, and {text!r:.60} has {len(parts)}: {way_out}"
        )
    if form == "rgb":
        return _from_rgb(text, parts)
    hue = _number(text, parts[0].removesuffix("deg").removesuffix("°"), -360, 360) % 360
    second, third = (_number(text, part.removesuffix("%"), 0, 100) for part in parts[1:])
    _refuse_fractions(text, parts[1:], "percentages, as in hsl(0, 100%, 50%)")
    return _rgb(f"{form}({hue:f}, {second:f}%, {third:f}%)")


def _from_rgb(text: str, parts: list[str]) -> tuple[int, int, int]:
    red, green, blue = (
        _number(text, part[:-1], 0, 100) * 255 / 100
        if part.endswith("%")
        else _number(text, part, 0, 255)
        for part in parts
    )
    _refuse_fractions(
        text, parts, "whole numbers up to 255, or percentages as in rgb(100%, 50%, 0%)"
    )
    return int(red + 0.5), int(green + 0.5), int(blue + 0.5)


def _number(text: str, part: str, low: int, high: int) -> float:
    if not re.fullmatch(_DECIMAL, part) or not low <= float(part) <= high:
        raise UsageError(f"{part!r:.20} in {text!r:.60} must be a number from {low} to {high}")
    return float(part) + 0.0  # Without the sign of -0.


def _refuse_fractions(text: str, parts: list[str], way_out: str) -> None:
    """Some programs count from 0 to 1, which would pass for a near black."""
    if "." in "".join(parts) and all("%" not in part and float(part) <= 1 for part in parts):
        raise UsageError(f"the numbers in {text!r:.60} could be fractions of 1: write {way_out}")


def _rgb(css: str) -> tuple[int, int, int]:
    red, green, blue, *_ = ImageColor.getrgb(css)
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
