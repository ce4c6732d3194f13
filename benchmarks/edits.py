"""Edits that people make to pictures, and pictures that only look like copies. All are seeded."""

import io

from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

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
