"""Inputs to measure a network's peaks on. They are fixed, so no collection shapes its vectors."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

TEXTS = (
    "dog",
    "sunset",
    "a photo of two children playing with a ball in a park.",
    "an old wooden boat on a calm lake, with mountains behind it and clouds in the sky",
    "close-up of a blue shirt",
    "screenshot of an invoice from 2019",
    "A woman in a kitchen is cutting bread on a table next to a window.",
    "ein kleines haus im schnee",
    "une voiture garée dans la rue",
    "夜の街",
    "кошка на диване",
    "black and white portrait",
)

_PICTURES = 12


def pictures(side: int) -> list[NDArray[np.uint8]]:
    """Overlapping shapes of all sizes, which have the statistics of photographs, and some print."""
    return [_picture(number, side) for number in range(_PICTURES)]


def _picture(number: int, side: int) -> NDArray[np.uint8]:
    chance = np.random.default_rng(number)
    tint, variety = chance.uniform(40, 215, 3), chance.uniform(10, 70)
    image = Image.new("RGB", (2 * side, 2 * side), "white")
    draw = ImageDraw.Draw(image)
    radii = np.sort(side / 40 / chance.uniform(0.001, 1, 4 ** (1 + number % 5)) ** 0.7)[::-1]
    for radius in radii * (5 - number % 5):
        x, y = chance.uniform(0, 2 * side, 2)
        color = (tint + chance.normal(0, 50) + chance.normal(0, variety, 3)).clip(0, 255)
        shape = draw.ellipse if chance.random() < 0.6 else draw.rectangle
        height = radius * chance.uniform(0.2, 2)
        shape((x - radius, y - height, x + radius, y + height), tuple(map(int, color)))
    if number % 4 == 0:
        draw.text((side / 5, side), TEXTS[number % 7], "black", font_size=side / 5)
    blurred = image.filter(ImageFilter.GaussianBlur(number % 3)).reduce(2)
    noisy = np.asarray(blurred) + chance.normal(0, number % 4 * 3, (side, side, 1))
    return np.asarray(noisy.clip(0, 255), np.uint8)
