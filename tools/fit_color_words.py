"""Derive the range of each colour word: ``python -m tools.fit_color_words``.

The source is the xkcd colour survey (Randall Munroe, CC0) as Matplotlib ships it: 949 names, each
with one colour. No picture is read. What the survey cannot say is set in the constants below.
Shades are compared in Oklab, whose hues stay true from light to dark, even among the blues.
"""

import re

import numpy as np
from matplotlib.colors import XKCD_COLORS
from PIL import ImageColor

from lookalike.descriptors._luv import SRGB, to_squeezed_bytes
from lookalike.descriptors.color_words import RANGE_HEIGHT, RANGE_SHAPE, RANGE_WIDTH, WORDS_FILE

# Matplotlib lists the everyday names last.
SURVEY = {
    name.removeprefix("xkcd:"): ImageColor.getrgb(color)
    for name, color in reversed(XKCD_COLORS.items())
}
HUES = ["red", "orange", "yellow", "green", "blue", "purple", "pink", "brown"]
BASIC = [*HUES, "black", "grey", "white"]
LIGHTER, DARKER = ["light", "pale"], ["dark", "deep"]

FIRST_NAMES = 135
LEFT_OUT = "puke|vomit|robin"
ALSO = (
    "amber, apricot, aubergine, bright red, bright yellow, bright orange, bronze, caramel,"
    " charcoal, cobalt, copper, denim, emerald, golden, jade, mahogany, off white, scarlet,"
    " terracotta, wine"
)

# The vote among the hue words.
BANDWIDTH = 0.01  # How far a name's vote carries.
LIGHTNESS_WEIGHT = 0.2  # Light and shade change a name less than hue does.
CHROMA_KNEE = 0.1  # Above it, differences in chroma count less and less.

# The survey showed flat swatches. In a photograph, light that bounces within a yellow thing turns
# it towards orange, and sunlit leaves turn towards yellow. By hue, the degrees that undo this:
PHOTOGRAPHED = [45, 70, 120, 145], [0, 8, 8, 0]

# A word fades beyond these quantiles of the shades that are named after it.
HUE_QUANTILES, HUE_FADE = (0.1, 0.9), np.radians(20)
DULLEST = 0.1  # It is gone at half that saturation.
VIVID = ["red", "orange", "yellow", "purple"]  # Straw and dusk are poor examples: fade from 0.5.
LIGHTEST, LIGHT_FADE = 0.97, 12  # Beige is no brown, though no other hue word fits it.

# Each pair is where a weight starts to rise and where it is full.
AGREEMENT = 0.2, 0.7  # In votes. A shade that divides people counts in part.
# The survey has too few names for black, grey and white. These are in L*, but for the tint.
NOT_BLACK, NOT_GREY = (10, 24), (72, 88)
WHITE = 57, 88  # From two stops below the white of a screen to half a stop below.
VISIBLE = 4, 12  # A hue needs some light.
TINTED = 0.018, 0.05  # In Oklab's chroma.
WARMTH = 1.5  # White may be this much more tinted towards the yellow of sun and lamps.
TAIL = 0.05  # The most that a near miss weighs: enough to rank, and too little to add up.

# How far a narrower word reaches, at half weight, in Oklab's lightness, chroma and hue.
REACH, REACH_BY_CHROMA = np.array([0.11, 0.018, 0.015]), np.array([0.1, 0.4, 0.17])

_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


class Shades:
    """sRGB colours in Oklab, and their L*."""

    def __init__(self, rgb):
        rgb = np.reshape(rgb, (-1, 3)).astype(float)
        self.lightness, a, b = _TO_OKLAB @ np.cbrt(_TO_CONES @ SRGB.linearise(rgb).T)
        self.chroma, self.hue = np.hypot(a, b), np.arctan2(b, a)
        # Shade takes chroma away, and so does a tint of white.
        room = np.minimum(self.lightness, 1.45 - self.lightness)
        self.saturation = self.chroma / np.maximum(room, 0.2)
        self.l_star = SRGB.convert(rgb.round().astype(np.uint8))[0]

    def points(self):
        radius = CHROMA_KNEE * np.log1p(self.chroma / CHROMA_KNEE)
        across = radius * np.cos(self.hue), radius * np.sin(self.hue)
        return np.column_stack([LIGHTNESS_WEIGHT * self.lightness, *across])


def rise(values, start, full):
    part = np.clip((values - start) / (full - start), 0, 1)
    return part * part * (3 - 2 * part)


def turn(hue, start):
    return (hue - start + np.pi) % (2 * np.pi) - np.pi


def ballot(name):
    """A name's votes for the hue words. "reddish brown" is mostly brown, and a little red."""
    *modifiers, head = re.split("[ /]", name)
    votes = np.array([float(head == hue) for hue in HUES])
    if votes.any():
        stems = [hue.removesuffix("e") for hue in HUES]
        votes += [sum(each.startswith(stem) for each in modifiers) / 2 for stem in stems]
    return votes / (votes.sum() or 1)


class Poll:
    """Which hue word people use for a shade: the names nearby vote."""

    def __init__(self):
        voters = [name for name in SURVEY if ballot(name).any()]
        self.ballots = np.array([ballot(name) for name in voters])
        self.shades = Shades([SURVEY[name] for name in voters])
        # Green has many times the names of red. That is partly its size, and partly mere numbers.
        self.say = self.ballots @ self.ballots.sum(axis=0) ** -0.5

    def votes(self, shades):
        """(shades, hue words): shares that add up to 1."""
        asked, voters = shades.points(), self.shades.points()
        squares = (asked**2).sum(1)[:, None] + (voters**2).sum(1) - 2 * asked @ voters.T
        votes = np.exp(-squares / (2 * BANDWIDTH**2)) @ (self.ballots * self.say[:, None])
        return votes / votes.sum(axis=1, keepdims=True)

    def quantile(self, word, values, level):
        """Of values by voter, among the shades that are named after a hue word."""
        weights = self.ballots[:, HUES.index(word)]
        return np.quantile(values, level, weights=weights, method="inverted_cdf")


def hue_range(word, poll, shades, share):
    dull, full = poll.quantile(
        word, poll.shades.saturation, [DULLEST, 0.5 if word in VIVID else DULLEST]
    )
    lightest = poll.quantile(word, poll.shades.l_star, LIGHTEST)
    focus = Shades(SURVEY[word]).hue
    first, last = poll.quantile(word, turn(poll.shades.hue, focus), HUE_QUANTILES)
    hue = turn(shades.hue, focus)
    central = 1 - rise(np.maximum(first - hue, hue - last), 0, HUE_FADE)
    return (
        np.maximum(rise(share, *AGREEMENT) * central, TAIL * share)
        * rise(shades.saturation, dull / 2, full)
        * (1 - rise(shades.l_star, lightest, lightest + LIGHT_FADE))
        * rise(shades.chroma, *TINTED)
        * rise(shades.l_star, *VISIBLE)
    )


def neutral_ranges(shades):
    def untinted(chroma):
        near = TAIL * (1 - rise(chroma, *2 * np.array(TINTED)))
        return np.maximum(1 - rise(chroma, *TINTED) * rise(shades.l_star, *VISIBLE), near)

    def lighter(start, full):
        return np.maximum(
            rise(shades.l_star, start, full), TAIL * rise(shades.l_star, 2 * start - full, full)
        )

    def darker(full, end):
        return np.maximum(
            1 - rise(shades.l_star, full, end),
            TAIL * (1 - rise(shades.l_star, full, 2 * end - full)),
        )

    red, yellow = shades.chroma * np.cos(shades.hue), shades.chroma * np.sin(shades.hue)
    return {
        "black": untinted(shades.chroma) * darker(*NOT_BLACK),
        "grey": untinted(shades.chroma) * lighter(*NOT_BLACK) * darker(*NOT_GREY),
        "white": untinted(np.hypot(red, np.minimum(yellow, yellow / WARMTH))) * lighter(*WHITE),
    }


def lighter_or_darker(name, poll, shades, basic):
    """Dark green is green, from halfway between the middle green and the survey's dark one."""
    word, own = name.split()[1], Shades(SURVEY[name]).l_star[0]
    middle = 50 if word == "grey" else poll.quantile(word, poll.shades.l_star, 0.5)
    side = 1 if name.split()[0] in LIGHTER else -1
    half = max(side * (own - middle) / 2, 6)
    return basic[word] * rise(side * (shades.l_star - own), -half - 6, -half + 6)


def around(name, poll, shades, votes):
    """The shades near a name's colour, short of those that other basic words would name."""
    own = Shades(SURVEY[name])
    aside = 2 * np.sqrt(shades.chroma * own.chroma) * np.sin((shades.hue - own.hue) / 2)
    gaps = np.column_stack([shades.lightness - own.lightness, shades.chroma - own.chroma, aside])
    squares = ((gaps / (REACH + REACH_BY_CHROMA * own.chroma)) ** 2).sum(axis=1)
    agreement = np.sqrt(votes) @ np.sqrt(poll.votes(own)[0])
    has_hue = rise(own.chroma, *TINTED)
    return (1 - has_hue * (1 - rise(agreement, *AGREEMENT))) / (1 + 0.41 * squares**3) ** 2


def vocabulary():
    names = [*list(SURVEY)[:FIRST_NAMES], *BASIC, *ALSO.split(", ")]
    names += [f"{side} {word}" for side in LIGHTER + DARKER for word in BASIC]
    # The survey has a few names with and without a space. The commoner spelling wins.
    spellings = {name.replace(" ", ""): name for name in reversed(SURVEY)}
    keys = {name.replace(" ", "") for name in [*names, *ImageColor.colormap]} & spellings.keys()
    return sorted(spellings[key] for key in keys if not re.search(LEFT_OUT, key))


def cell_colors():
    """The cells that some sRGB colour falls in, and each one's mean colour."""
    size = np.prod(RANGE_SHAPE)
    sums, colors = np.zeros((4, size)), np.indices((1, 256, 256), np.uint8).reshape(3, -1).T.copy()
    for red in range(256):
        colors[:, 0] = red
        places = to_squeezed_bytes(colors[:, None]) // np.uint8([RANGE_HEIGHT, *[RANGE_WIDTH] * 2])
        cells = np.ravel_multi_index(places.T, RANGE_SHAPE)
        sums += [np.bincount(cells, weights, size) for weights in (*colors.T, None)]
    (cells,) = sums[3].nonzero()
    return cells, (sums[:3, cells] / sums[3, cells]).T


def derive():
    """The arrays of the shipped file."""
    poll, (cells, colors) = Poll(), cell_colors()
    shades = Shades(colors)
    shades.hue += np.radians(np.interp(np.degrees(shades.hue), *PHOTOGRAPHED))
    votes = poll.votes(shades)
    basic = neutral_ranges(Shades(colors)) | {
        word: hue_range(word, poll, shades, share)
        for word, share in zip(HUES, votes.T, strict=True)
    }
    ranges, examples = {}, {}
    for name in vocabulary():
        match name.split():
            case [word] if word in BASIC:
                weights = basic[word]
            case [side, word] if side in LIGHTER + DARKER and word in BASIC:
                weights = np.maximum(
                    lighter_or_darker(name, poll, shades, basic), around(name, poll, shades, votes)
                )
            case _:
                weights = around(name, poll, shades, votes)
        table = np.zeros(np.prod(RANGE_SHAPE), np.uint8)
        table[cells] = np.rint(255 * np.sqrt(weights / weights.max()))
        ranges[str(len(ranges))], examples[name.replace(" ", "")] = table, SURVEY[name]
    return {"names": np.array([*examples]), "examples": np.uint8([*examples.values()]), **ranges}


if __name__ == "__main__":
    np.savez_compressed(WORDS_FILE, **derive())
