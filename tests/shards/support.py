"""One index of everything is the oracle for shards."""

import io
import shutil

import numpy as np
from PIL import Image

from lookalike import Index
from lookalike.demo.scenes import draw_scene

SCENES = ("sunset", "forest", "city", "desert")
BRANDS = ("acme", "Acme", "bolt", "crane")


def crops(count):
    """Named pictures with metadata. Some have the bytes of another, and some only its pixels."""
    rng = np.random.default_rng(0)
    scenes = [np.asarray(draw_scene(scene, n).reduce(4)) for scene in SCENES for n in range(6)]
    made = []
    for number in range(count):
        top, left, rows, columns = rng.integers([0, 0, 32, 32], [32, 60, 48, 60])
        picture = scenes[number % len(scenes)][top : top + rows, left : left + columns]
        if number % 9 == 8:
            picture = made[rng.integers(min(number, 40))][1]
        if number % 27 == 8 and isinstance(picture, np.ndarray):
            Image.fromarray(picture).save(file := io.BytesIO(), "png")
            picture = file.getvalue()
        fields = {"brand": BRANDS[rng.integers(4)], "price": int(rng.integers(100))}
        made.append((f"{SCENES[number % 4]}/{number}", picture, fields))
    return made


def split(whole, homes, folder):
    """Copies of an index, each with the entries whose number in `homes` is its own."""
    names, paths = sorted(entry.path for entry in whole), []
    for shard in range(max(homes) + 1):
        whole.backup(path := folder / f"part-{shard}")
        with Index(path) as part:
            part.remove(*(name for name, home in zip(names, homes, strict=True) if home != shard))
        paths.append(path)
    return paths


def told(hits):
    """All that a search says, but for the ids."""
    rows = [
        (hit.path, hit.distance, hit.similarity, hit.parts, hit.is_weak, hit.entry.metadata)
        for hit in hits
    ]
    return rows, hits.left_out, hits.counts


def groups_of(index, **options):
    return [group.to_dict() for group in index.duplicates(**options)]


def copies_of(index, picture, **options):
    return [copy.to_dict() for copy in index.copies_of(picture, **options)]


def add_copies(photos):
    """Equal bytes, a smaller version and a crop, in other folders than their originals."""
    shutil.copy(photos / "city/0.jpg", photos / "forest/same.jpg")
    shutil.copy(photos / "city/0.jpg", photos / "desert/same.jpg")
    large = draw_scene("city", 7)
    large.save(photos / "city/large.png")
    large.reduce(2).save(photos / "sunset/small.jpg", quality=90)
    large.crop((40, 20, 440, 300)).save(photos / "desert/cropped.png")
    return photos
