"""Edits that people make to pictures, and pictures that only look like copies. All are seeded."""

import io
import math

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

_WORDS = "the of summer holiday north copy river with photo by garden and light seven paper".split()  # noqa: SIM905
_TURNS = [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270]


def words(random, count):
    return " ".join(random.choices(_WORDS, k=count))


def any_color(random):
    return random.choice(["white", "black", "gray", tuple(random.choices(range(256), k=3))])


def compressed(image, quality):
    stream = io.BytesIO()
    image.save(stream, "JPEG", quality=quality)
    return Image.open(stream)


def captioned(image, random):
    image, size = image.copy(), round(min(image.size) * random.uniform(0.04, 0.1))
    place = (random.uniform(0, image.width / 3), random.uniform(0, image.height - 1.3 * size))
    text, font = words(random, random.randint(2, 6)), ImageFont.load_default(size)
    ImageDraw.Draw(image).text(place, text, any_color(random), font)
    return image


def framed(image, random):
    width = round(min(image.size) * random.uniform(0.02, 0.25))
    sides = random.choice([width, width, width, (width, 0), (0, width), (width, width, width, 60)])
    return ImageOps.expand(image, sides, any_color(random))


def cropped(image, random, share):
    width, height = (round(side * share) for side in image.size)
    left, top = (
        random.choice([0, room, *random.choices(range(room + 1), k=4)])
        for room in (image.width - width, image.height - height)
    )
    return image.crop((left, top, left + width, top + height))


def any_three(image, random):
    names = ["a line of text", "cropped to 90%", "mirrored", "20% brighter", "border", "half size"]
    for name in sorted(random.sample(names, 3), key=names.index):
        image = EDITS[name](image, random)
    return image


EDITS = {
    "half size": lambda image, _: image.resize((image.width // 2, image.height // 2)),
    "JPEG quality 25": lambda image, _: compressed(image, 25),
    "20% brighter": lambda image, _: ImageEnhance.Brightness(image).enhance(1.2),
    "a line of text": captioned,
    "mirrored": lambda image, random: random.choice([ImageOps.mirror, ImageOps.flip])(image),
    "turned": lambda image, random: image.transpose(random.choice(_TURNS)),
    "border": framed,
    "cropped to 90%": lambda image, random: cropped(image, random, 0.9),
    "cropped to 80%": lambda image, random: cropped(image, random, 0.8),
    "three edits at once": any_three,
}


def straightened(image, random):
    """Turned by up to 10 degrees, and cropped until no corner is empty."""
    angle = random.choice([-1, 1]) * random.uniform(1, 10)
    sine, cosine = abs(math.sin(math.radians(angle))), math.cos(math.radians(angle))
    share = 0.99 / (cosine + sine * max(image.size) / min(image.size))
    margins = [round(side * (1 - share) / 2) for side in image.size]
    return ImageOps.crop(image.rotate(angle, Image.BICUBIC), tuple(margins * 2))


def squeezed(image, random):
    """Cropped to 70% to 95% a side, and then one side shrunk to 60% to 85%."""
    image, factor = cropped(image, random, random.uniform(0.7, 0.95)), random.uniform(0.6, 0.85)
    across, down = random.choice([(factor, 1), (1, factor)])
    return image.resize((round(image.width * across), round(image.height * down)), Image.LANCZOS)


def _clutter(random, size):
    """A small picture that is in no collection."""
    noise = np.random.default_rng(random.getrandbits(32))
    coarse, fine = (
        Image.fromarray(noise.integers(0, 256, (cells, cells, 3), np.uint8)) for cells in (4, 16)
    )
    return Image.blend(coarse.resize(size, Image.BICUBIC), fine.resize(size, Image.BICUBIC), 0.4)


def on_a_phone(image, random):
    """A post in a feed, with a bar, text and a row of other pictures."""
    width = random.choice([360, 540, 720])
    unit, (ground, ink) = width // 18, random.choice([("white", "black"), ("#111", "#eee")])
    screen = Image.new("RGB", (width, round(width * random.uniform(1.8, 2.15))), ground)
    draw, font = ImageDraw.Draw(screen), ImageFont.load_default(0.75 * unit)
    draw.rectangle((0, unit, width, 3.5 * unit), any_color(random))
    draw.text((unit, 1.8 * unit), words(random, 2), ink, font)
    shown = ImageOps.contain(image, (round(width * random.uniform(0.75, 1)), width), Image.LANCZOS)
    top = round(unit * random.uniform(4, 9))
    below = top + shown.height + unit // 2
    lines = [*range(4 * unit, top - unit, unit), *range(below, screen.height - 6 * unit, unit)]
    for line in lines:
        draw.text((unit // 2, line), words(random, random.randint(3, 8)), ink, font)
    screen.paste(shown, ((width - shown.width) // 2, top))
    for left in range(unit // 2, width - 4 * unit, 9 * unit // 2):
        screen.paste(_clutter(random, (4 * unit, 4 * unit)), (left, screen.height - 9 * unit // 2))
    return screen


def on_a_table(image, random):
    """A print, seen at an angle in uneven light, a little out of focus."""
    size = round(image.width * 1.5), round(image.height * 1.5)
    noise = np.random.default_rng(random.getrandbits(32))
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(image.size)
    angle = math.radians(random.uniform(-15, 15))
    turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    seen = corners - corners[2] / 2 + noise.uniform(-0.09, 0.09, (4, 2)) * image.size
    seen = seen @ turn * random.uniform(0.8, 1.05) + np.array(size) / 2
    grain = cv2.resize(noise.normal(0, 12, (size[1] // 3, 8)), size, interpolation=cv2.INTER_CUBIC)
    table = (noise.uniform(0.5, 1.4) * np.array([140, 105, 70]) + grain[..., None]).astype("f4")
    warp = cv2.getPerspectiveTransform(corners, np.float32(seen))
    paper = np.asarray(image, np.float32) * 0.88 + 14
    cv2.warpPerspective(paper, warp, size, table, borderMode=cv2.BORDER_TRANSPARENT)
    light = cv2.resize(noise.uniform(0.75, 1.1, (2, 2)), size)[..., None] * noise.uniform(
        0.94, 1, 3
    )
    pixels = (table * light + noise.normal(0, 2.5, table.shape)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.9)))


def filtered(image, random):
    """Other saturation, a tint by gains and curves, and more contrast."""
    image = ImageEnhance.Color(image).enhance(random.choice([0, 0.5, 1, 1, 1.6]))
    curves = [
        255 * random.uniform(0.75, 1.25) * np.linspace(0, 1, 256) ** random.uniform(0.75, 1.3)
        for _ in range(3)
    ]
    image = image.point(np.concatenate(curves).clip(0, 255).round().astype(int).tolist())
    return ImageEnhance.Contrast(image).enhance(random.uniform(1.15, 1.6))


def watermarked(image, random):
    """Half-transparent words: one large line, or small ones all over."""
    side, is_tiled = 2 * max(image.size), random.random() < 0.6
    size = round(min(image.size) * (random.uniform(0.07, 0.14) if is_tiled else 0.22))
    layer, font = Image.new("L", (side, side)), ImageFont.load_default(size)
    opacity = round(255 * random.uniform(0.3, 0.6))
    for top in range(0, side, round(size * random.uniform(1.8, 3))) if is_tiled else [side // 2]:
        text = words(random, 30).upper()
        ImageDraw.Draw(layer).text((0, top), text, opacity, font, "lm", stroke_width=size // 30)
    layer = layer.rotate(random.uniform(-35, 35), Image.BICUBIC)
    left, top = ((side - each) // 2 for each in image.size)
    ink = Image.new("RGB", image.size, random.choice(["white", "white", "white", "black", "gray"]))
    return Image.composite(ink, image, layer.crop((left, top, left + ink.width, top + ink.height)))


HEAVY_EDITS = {
    "straightened": straightened,
    "cropped to half": lambda image, random: cropped(image, random, 0.5),
    "cropped and squeezed": squeezed,
    "in a screenshot": on_a_phone,
    "a print on a table": on_a_table,
    "colour filter": filtered,
    "watermarked": watermarked,
}


def page(random):
    """A page of text, laid out like every other."""
    image, font = Image.new("RGB", (850, 1100), "white"), ImageFont.load_default(15)
    draw = ImageDraw.Draw(image)
    for top in range(90, 1000, 22):
        draw.text((80, top), words(random, 24), "black", font)
    draw.rectangle((770, 0, 850, 1100), "white")
    return image


def screenshot(random):
    """A window that differs from every other in one line of text."""
    image, font = Image.new("RGB", (1280, 800), "#f4f4f4"), ImageFont.load_default(15)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 1280, 48), "#24415f")
    draw.rectangle((0, 48, 230, 800), "#d5dbe3")
    draw.text((20, 15), "Mail", "white", font)
    for row, word in enumerate(_WORDS):
        draw.text((24, 80 + 40 * row), word, "#222222", font)
        draw.text((260, 80 + 40 * row), " ".join(_WORDS[row:]), "#444444", font)
    draw.text((260, 720), words(random, 6), "black", font)
    return image
