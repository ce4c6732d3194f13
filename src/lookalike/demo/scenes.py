"""Landscapes, plants and patterns, each drawn from a seed."""

import colorsys
import math
from collections.abc import Callable
from random import Random

import numpy as np
from PIL import Image, ImageDraw

Color = tuple[int, int, int]

_WIDTH, _HEIGHT = 960, 640  # Drawn at twice the final size, to smooth the edges.


class Canvas(ImageDraw.ImageDraw):
    """A picture in the making, with its own dice."""

    def __init__(self, seed: str) -> None:
        self.picture = Image.new("RGB", (_WIDTH, _HEIGHT))
        super().__init__(self.picture)
        self.dice = Random(seed)

    def some(self, low: float, high: float) -> float:
        """A random number."""
        return self.dice.uniform(low, high)

    def tint(self, hue: float, saturation: float, value: float, sway: float = 0.05) -> Color:
        """A colour near the given one, whose hue is in degrees."""
        saturation, value = (
            min(1, max(0, part + self.some(-sway, sway))) for part in (saturation, value)
        )
        red, green, blue = colorsys.hsv_to_rgb(
            (hue / 360 + self.some(-sway, sway) / 3) % 1, saturation, value
        )
        return round(255 * red), round(255 * green), round(255 * blue)

    def wash(self, top: float, bottom: float, upper: Color, lower: Color) -> None:
        """Fill a band with a vertical gradient."""
        rows = np.linspace(upper, lower, round(bottom) - round(top)).astype(np.uint8)
        self.picture.paste(
            Image.fromarray(rows[:, None]).resize((_WIDTH, len(rows))), (0, round(top))
        )

    def disc(self, x: float, y: float, radius: float, color: Color) -> None:
        """Fill a circle."""
        self.circle((x, y), radius, color)

    def ridge(self, level: float, height: float, color: Color, roughness: int = 2) -> None:
        """Fill everything below a wavy skyline."""
        waves = [
            (2**n * self.some(2, 4) / _WIDTH, self.some(0, 7), height / 2**n)
            for n in range(roughness)
        ]
        line = [
            (x, level + sum(size * math.sin(x * rate + at) for rate, at, size in waves))
            for x in range(0, _WIDTH + 1, 8)
        ]
        self.polygon([*line, (_WIDTH, _HEIGHT), (0, _HEIGHT)], color)

    def scatter(self, count: int, top: float = 0) -> list[tuple[float, float]]:
        """Random places below `top`, from the far ones to the near."""
        places = [(self.some(0, _WIDTH), self.some(top, _HEIGHT)) for _ in range(count)]
        return sorted(places, key=lambda place: place[1])


def _sunset(canvas: Canvas) -> None:
    horizon, sun = canvas.some(330, 450), canvas.some(200, 760)
    canvas.wash(0, horizon, canvas.tint(320, 0.6, 0.45, 0.12), canvas.tint(30, 0.8, 1, 0.08))
    canvas.disc(sun, horizon - canvas.some(0, 90), canvas.some(45, 80), canvas.tint(50, 0.45, 1))
    canvas.wash(horizon, _HEIGHT, canvas.tint(10, 0.7, 0.55), canvas.tint(280, 0.6, 0.18))
    for _, y in canvas.scatter(40, horizon):
        x = sun + canvas.some(-0.6, 0.6) * (y - horizon + 40)
        canvas.line([(x - 30, y), (x + 30, y)], canvas.tint(38, 0.65, 0.95), 3)


def _mountains(canvas: Canvas) -> None:
    canvas.wash(0, _HEIGHT, canvas.tint(212, 0.55, 0.85, 0.08), canvas.tint(200, 0.05, 1))
    for depth in range(5):
        color = canvas.tint(215, 0.04 + 0.12 * depth, 0.97 - 0.17 * depth, 0.03)
        canvas.ridge(220 + 85 * depth, canvas.some(35, 70), color, roughness=6)


def _desert(canvas: Canvas) -> None:
    canvas.wash(0, _HEIGHT, canvas.tint(200, 0.35, 0.92), canvas.tint(40, 0.25, 1))
    canvas.disc(canvas.some(100, 860), canvas.some(60, 150), 36, canvas.tint(50, 0.1, 1))
    for depth in range(5):
        canvas.ridge(
            260 + 80 * depth,
            32,
            canvas.tint(36 - 3 * depth, 0.45 + 0.08 * depth, 0.95 - 0.07 * depth),
        )


def _sea(canvas: Canvas) -> None:
    horizon = canvas.some(220, 360)
    canvas.wash(0, horizon, canvas.tint(205, 0.45, 0.95), canvas.tint(195, 0.1, 1))
    canvas.wash(horizon, _HEIGHT, canvas.tint(210, 0.85, 0.55), canvas.tint(182, 0.7, 0.75))
    for x, y in canvas.scatter(120, horizon):
        canvas.line([(x, y), (x + (y - horizon) / 6, y)], canvas.tint(190, 0.2, 0.95), 2)
    for x, y in canvas.scatter(canvas.dice.randint(1, 3), horizon + 60):
        size = (y - horizon) / 2.2
        canvas.polygon([(x, y - size * 1.4), (x + size * 0.7, y - 8), (x, y - 8)], "white")
        canvas.chord(
            (x - size * 0.4, y - size / 5, x + size * 0.9, y + size / 5),
            0,
            180,
            canvas.tint(5, 0.8, 0.75),
        )


def _forest(canvas: Canvas) -> None:
    canvas.wash(0, _HEIGHT, canvas.tint(90, 0.12, 0.95), canvas.tint(110, 0.7, 0.3))
    for x, y in canvas.scatter(130, canvas.some(170, 260)):
        size, color = y / 4.5, canvas.tint(135, 0.35 + y / 1500, 0.75 - y / 1300)
        for tier in range(3):
            base, half = y - tier * size * 0.4, size * (0.42 - 0.1 * tier)
            canvas.polygon([(x - half, base), (x + half, base), (x, base - size * 0.7)], color)


def _flowers(canvas: Canvas) -> None:
    canvas.wash(0, _HEIGHT, canvas.tint(120, 0.7, 0.25), canvas.tint(110, 0.8, 0.12))
    for x, y in canvas.scatter(90):
        canvas.disc(x, y, canvas.some(15, 45), canvas.tint(110, 0.7, 0.3, 0.1))
    hue, saturation = canvas.dice.choice([(0, 0.9), (52, 0.9), (290, 0.55), (50, 0.04)])
    for x, y in canvas.scatter(canvas.dice.randint(5, 9)):
        size, turn = canvas.some(50, 85), canvas.some(0, 1)
        for petal in range(7):
            angle = turn + petal * math.tau / 7
            canvas.disc(
                x + size * math.cos(angle),
                y + size * math.sin(angle),
                size * 0.56,
                canvas.tint(hue, saturation, 0.93),
            )
        canvas.disc(x, y, size * 0.55, canvas.tint(38, 0.9, 0.75))


def _city(canvas: Canvas) -> None:
    canvas.wash(0, _HEIGHT, canvas.tint(232, 0.8, 0.15), canvas.tint(255, 0.5, 0.5))
    canvas.disc(canvas.some(80, 880), canvas.some(50, 130), 30, canvas.tint(55, 0.15, 0.97))
    for x, top in canvas.scatter(26, 170):
        canvas.rectangle((x - 52, top - 40, x + 52, _HEIGHT), canvas.tint(230, 0.4, 0.13))
        for y in range(round(top) - 24, _HEIGHT, 28):
            for left in canvas.dice.sample([x - 40, x - 18, x + 4, x + 26], 2):
                canvas.rectangle((left, y, left + 12, y + 14), canvas.tint(46, 0.6, 0.9, 0.1))


def _fruit(canvas: Canvas) -> None:
    canvas.wash(0, _HEIGHT, canvas.tint(35, 0.1, 0.96), canvas.tint(30, 0.2, 0.85))
    hue = canvas.dice.choice([2, 28, 55, 85])
    for x, y in canvas.scatter(canvas.dice.randint(14, 24), 90):
        size = canvas.some(55, 75)
        canvas.disc(x + 10, y + 14, size, canvas.tint(30, 0.25, 0.65, 0.01))
        canvas.disc(x, y, size, canvas.tint(hue, 0.88, 0.88))
        canvas.disc(x - size / 3, y - size / 3, size / 5, canvas.tint(hue, 0.4, 1))


def _stripes(canvas: Canvas) -> None:
    hue, width, slant = (
        canvas.some(0, 360),
        canvas.dice.randint(24, 48),
        canvas.dice.choice([0, 0, 640, -640]),
    )
    colors = [canvas.tint(hue, 0.7, 0.6), canvas.tint(hue + 30, 0.08, 0.97)]
    for number, x in enumerate(range(-700, 1700, width)):
        canvas.polygon(
            [(x, 0), (x + width, 0), (x + width + slant, _HEIGHT), (x + slant, _HEIGHT)],
            colors[number % 2],
        )


def _dots(canvas: Canvas) -> None:
    hue, step = canvas.some(0, 360), canvas.dice.randint(56, 90)
    canvas.rectangle((0, 0, _WIDTH, _HEIGHT), canvas.tint(hue, 0.55, 0.8))
    color = canvas.tint(hue + 180, 0.08, 1)
    for row, y in enumerate(range(0, _HEIGHT + step, step)):
        for x in range(row % 2 * step // 2, _WIDTH + step, step):
            canvas.disc(x, y, step / 4, color)


SCENES: dict[str, Callable[[Canvas], None]] = {
    scene.__name__.lstrip("_"): scene
    for scene in (
        _sunset,
        _mountains,
        _desert,
        _sea,
        _forest,
        _flowers,
        _city,
        _fruit,
        _stripes,
        _dots,
    )
}


def draw_scene(scene: str, number: int) -> Image.Image:
    """One picture of a kind. The same arguments give the same picture."""
    canvas = Canvas(f"{scene} {number}")
    SCENES[scene](canvas)
    return canvas.picture.reduce(2)
