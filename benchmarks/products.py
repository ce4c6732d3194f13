"""The share of drawn products whose main colour gets its right name."""

import argparse
import io
import random
from collections import Counter

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import lookalike
from benchmarks.measuring import print_table

COLORS = {
    "black": ["#111111", "#1e1e22", "#28282a"],
    "white": ["#ffffff", "#f6f6f4", "#f0f0f2"],
    "grey": ["#808080", "#66686b", "#a0a0a0"],
    "red": ["#cc1111", "#e0202a", "#b01820"],
    "orange": ["#f58220", "#ff7700", "#f09030"],
    "yellow": ["#f5d915", "#ffe135", "#f2d230"],
    "green": ["#228b22", "#2e9e5b", "#1d5c2e"],
    "blue": ["#2050d0", "#3a7bd5", "#7ab8f0"],
    "purple": ["#7a2ca0", "#5e2d91", "#9a60c8"],
    "pink": ["#f48fb1", "#ff69b4", "#f8b8cc"],
    "brown": ["#7b4a22", "#5c3a1e", "#8b5a2b"],
    "navy": ["#000080", "#14204e", "#1a2a5a"],
    "beige": ["#e3d2b0", "#d8c3a0", "#eadcc0"],
}
BACKDROPS = ["white", "light grey", "gradient", "coloured", "transparent"]
_SHOE = [(0, 0.3), (0.3, 0.25), (0.45, 0.5), (0.9, 0.62), (1, 0.8), (0, 0.8)]
_SHIRT = [(0.3, 0), (0.7, 0), (1, 0.25), (0.85, 0.4), (0.78, 0.33), (0.78, 1)]
_SHIRT += [(1 - x, y) for x, y in _SHIRT[:1:-1]]


def product(name, backdrop, chance, side=400):
    """The bytes of a file: a shaded shape with a trim, a shadow and perhaps an outline."""
    size = side * chance.uniform(0.2, 0.8)
    left, top = (chance.uniform(0.08 * side, 0.92 * side - size) for _ in range(2))
    mask = Image.new("L", (side, side))
    if points := chance.choice([_SHOE, _SHIRT, None]):
        ImageDraw.Draw(mask).polygon([(left + x * size, top + y * size) for x, y in points], 255)
    else:
        ImageDraw.Draw(mask).ellipse((left, top + 0.1 * size, left + size, top + 0.9 * size), 255)
    body = Image.new("RGB", mask.size, chance.choice(COLORS[name]))
    trim = (0, top + 0.72 * size, side, top + chance.uniform(0.73, 0.8) * size)
    ImageDraw.Draw(body).rectangle(trim, chance.choice(chance.choice(list(COLORS.values()))))
    down = ((np.arange(side)[:, None, None] - top) / size).clip(0, 1)
    pixels = np.asarray(body) * (1 - chance.uniform(0, 0.22) * down)
    if chance.random() < 0.5:
        pixels[np.asarray(mask.filter(ImageFilter.MinFilter(3))) < 128] *= 0.75
    cover = np.asarray(mask.filter(ImageFilter.GaussianBlur(0.6)))[..., None] / 255
    cast = mask.rotate(0, translate=(size * chance.uniform(-0.08, 0.08), size * 0.07))
    cast = cast.filter(ImageFilter.GaussianBlur(size * chance.uniform(0, 0.06)))
    shadow = chance.uniform(0, 0.4) * np.asarray(cast)[..., None] / 255
    stream = io.BytesIO()
    if backdrop == "transparent":
        layers = np.dstack([pixels * (cover > 0), 255 * np.maximum(cover, shadow)])
        Image.fromarray(layers.astype(np.uint8)).save(stream, "PNG", compress_level=1)
        return stream.getvalue()
    ground = {
        "white": 255,
        "light grey": chance.uniform(225, 245),
        "gradient": np.linspace(250, chance.uniform(200, 235), side)[:, None, None],
        "coloured": np.array([chance.uniform(120, 240) for _ in range(3)]),
    }[backdrop]
    pixels = pixels * cover + ground * (1 - shadow) * (1 - cover)
    pixels += np.random.default_rng(chance.getrandbits(32)).normal(
        0, chance.uniform(0, 2), cover.shape
    )
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(stream, "JPEG", quality=88)
    return stream.getvalue()


def main(seed=2, each=10):
    chance, rows, mistakes = random.Random(seed), [], Counter()
    for backdrop in BACKDROPS:
        names = list(COLORS) * each
        found = [lookalike.colors(product(name, backdrop, chance))[0].name for name in names]
        wrong = [(a, b, backdrop) for a, b in zip(names, found, strict=True) if a != b]
        mistakes.update(wrong)
        rows.append([backdrop, f"{1 - len(wrong) / len(names):.3f}"])
    rows.append(["All", f"{1 - mistakes.total() / (len(BACKDROPS) * len(COLORS) * each):.3f}"])
    print_table(["Backdrop", "Main colour right"], rows)
    for (name, called, backdrop), count in mistakes.most_common(12):
        print(f"{count} times, {name} was called {called} on {backdrop}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2, help="the limits were set with 0 and 1")
    parser.add_argument("--each", type=int, default=10)
    main(**vars(parser.parse_args()))
