"""How well colours, sketches and feedback find what was meant."""

import csv
import tempfile

import numpy as np
from PIL import Image, ImageColor, ImageFilter

import lookalike
from benchmarks.labelled import labelled_sets
from benchmarks.measuring import DATA, print_table

# Each flower colour by its word, and as one might pick it from a colour wheel.
FLOWER_COLORS = {
    "yellow": "#f5d520",
    "orange": "#f07818",
    "red": "#cc0000",
    "purple": "#c040a0",
    "white": "#e8e8e0",
}
BUS_COLORS = {"red": "#cc0000", "yellow": "#f5d520", "blue": "#2050b0"}
COLORED = {"flower": (range(600, 700), FLOWER_COLORS), "bus": (range(300, 400), BUS_COLORS)}
WAYS_TO_ASK = {
    "Word": lambda word, picked: [word],
    "Word, 30%": lambda word, picked: {word: 0.3},
    "Picked hex": lambda word, picked: [picked],
    "Picked hex, 30%": lambda word, picked: {picked: 0.3},
    "The word's CSS value": lambda word, picked: [ImageColor.getrgb(word)],
}


def color_precisions(index, thing, ask):
    """The R-precision among Wang's flowers or buses for each colour, asked in one of the ways."""
    with (DATA / "wang-colour-groups.csv").open() as file:
        labels = {row["image"]: row["label"] for row in csv.DictReader(file)}
    numbers, colors = COLORED[thing]
    names = {str(DATA.resolve() / f"wang/{number}.jpg"): f"{number}.jpg" for number in numbers}
    precisions = []
    for word, picked in colors.items():
        hits = index.search_colors(ask(word, picked), k=None)
        found = [
            labels.get(names[hit.path]) == f"{word} {thing}" for hit in hits if hit.path in names
        ]
        precisions.append(np.mean(found[: sum(found)]))
    return precisions


def rough_painting(path, rng):
    """Six flat colours in blobs, shifted in place and in colour, with 20% to 50% left blank."""
    with Image.open(path) as image:
        picture = image.convert("RGB").resize((96, 96), Image.Resampling.BOX)
    left, top, right, bottom = rng.integers(0, 7, 4)
    picture = picture.resize(
        (12, 12), Image.Resampling.BOX, box=(left, top, 96 - right, 96 - bottom)
    )
    flat = (
        picture.resize((96, 96), Image.Resampling.BICUBIC)
        .quantize(6)
        .filter(ImageFilter.ModeFilter(7))
    )
    paints = np.reshape(flat.getpalette()[:18], (-1, 3)).astype(float)
    greys = paints.mean(axis=1, keepdims=True)
    paints = greys + (paints - greys) * rng.uniform(0.9, 1.5)
    paints += rng.uniform(-20, 20, 3) + rng.uniform(-12, 12, paints.shape)
    noise = np.asarray(
        Image.fromarray(rng.random((4, 4), np.float32)).resize((96, 96), Image.Resampling.BICUBIC)
    )
    opacity = 255 * (noise > np.quantile(noise, rng.uniform(0.2, 0.5)))
    return np.dstack([paints.clip(0, 255)[np.asarray(flat)], opacity]).astype(np.uint8)


def sketch_ranks(index, paths):
    """The rank of each picture for a painting of it; 101 if it is not among the first 100."""
    rng = np.random.default_rng(0)
    ranks = []
    for path in paths:
        found = [hit.path for hit in index.search_sketch(rough_painting(path, rng), k=100)]
        ranks.append([*found, str(path.resolve())].index(str(path.resolve())) + 1)
    return np.array(ranks)


def feedback_precisions(index, labelled, queries):
    """Precision at 20 among the unjudged: without feedback, and after judging the first 20."""
    label = {str(path.resolve()): number for path, number in zip(*labelled, strict=True)}
    before, after = [], []
    for query in queries:
        entry = index.entry(query)
        hits = index.search(entry, k=40)
        is_right = [label[hit.path] == label[entry.path] for hit in hits]
        like, unlike = (
            [hit.entry for hit, right in zip(hits[:20], is_right, strict=False) if right == verdict]
            for verdict in (True, False)
        )
        before += is_right[20:]
        after += [
            label[hit.path] == label[entry.path]
            for hit in index.search(entry, like=like, unlike=unlike)
        ]
    return np.mean(before), np.mean(after)


def main():
    sets = labelled_sets()
    with tempfile.TemporaryDirectory() as home:
        wang, corel = lookalike.Index(f"{home}/wang"), lookalike.Index(f"{home}/corel")
        wang.add(DATA / "wang", descriptors="look,palette,grid")
        corel.add(DATA / "corel", descriptors="look")

        for thing, (_, colors) in COLORED.items():
            rows = [(way, color_precisions(wang, thing, ask)) for way, ask in WAYS_TO_ASK.items()]
            print_table(
                [f"R-precision, {thing}", *colors, "Mean"],
                [
                    [way, *(f"{value:.2f}" for value in (*each, np.mean(each)))]
                    for way, each in rows
                ],
            )

        ranks = sketch_ranks(wang, sets["wang"].paths)
        print_table(
            ["Sketches", "Source first", "In the top 10"],
            [[len(ranks), f"{np.mean(ranks == 1):.1%}", f"{np.mean(ranks <= 10):.1%}"]],
        )

        rows = []
        for name, index in (("wang", wang), ("corel", corel)):
            before, after = feedback_precisions(index, sets[name], sets[name].paths[::2])
            rows.append([name, f"{before:.3f}", f"{after:.3f}", f"{after / before - 1:+.0%}"])
        print_table(["Precision at 20, unjudged", "Before", "After one round", "Change"], rows)
