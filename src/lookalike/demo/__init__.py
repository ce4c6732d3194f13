"""A collection of drawn pictures, with an index of its own in the user's cache folder."""

from collections.abc import Callable
from pathlib import Path

import platformdirs
from PIL import Image, ImageOps

from lookalike.common.progress import Progress, ProgressCallback, silent
from lookalike.common.threads import map_batches, worker_count
from lookalike.common.writing import drafting
from lookalike.demo.scenes import SCENES, draw_scene
from lookalike.index import Index
from lookalike.store.database import CACHE_MARK

_OF_EACH_SCENE = 16

# A few edited copies, so that the review of duplicates has something to show.
_EDITS: dict[tuple[str, int, str], Callable[[Image.Image], Image.Image]] = {
    ("city", 3, "-small"): lambda picture: picture.reduce(2),
    ("city", 3, "-mirrored"): lambda picture: ImageOps.mirror(picture).resize((360, 240)),
    ("fruit", 5, "-turned"): lambda picture: picture.reduce(2).rotate(90, expand=True),
    ("flowers", 2, "-cropped"): lambda picture: picture.crop((30, 10, 462, 298)),
}


def prepare(progress: ProgressCallback = silent) -> tuple[Index, Path]:
    """Draw and index whatever is missing. Returns the index and a picture to search by."""
    home = platformdirs.user_cache_path("lookalike", appauthor=False) / "demo"
    pictures = home / "pictures"
    pictures.mkdir(parents=True, exist_ok=True)
    (home / CACHE_MARK).touch()

    def draw(subject: tuple[str, int, str]) -> None:
        path = pictures / "{}-{:02}{}.jpg".format(*subject)
        if not path.exists():
            picture = draw_scene(*subject[:2])
            with drafting(path) as draft:
                _EDITS.get(subject, Image.Image.copy)(picture).save(draft, "JPEG", quality=90)

    subjects = [(scene, number, "") for scene in SCENES for number in range(_OF_EACH_SCENE)]
    subjects += _EDITS
    for done, _ in enumerate(map_batches(draw, subjects, worker_count(None)), 1):
        progress(Progress("Drawing", done, len(subjects)))
    index = Index(home / "index")
    index.add(pictures, progress=progress)
    return index, pictures / "sunset-00.jpg"
