import numpy as np
import pytest

import lookalike
from lookalike.demo.scenes import SCENES, draw_scene


@pytest.fixture(scope="session")
def scenes():
    """Sixty drawn pictures, by name."""
    return {
        f"{scene}-{number}": np.asarray(draw_scene(scene, number).reduce(2))
        for scene in SCENES
        for number in range(6)
    }


@pytest.fixture(scope="session")
def scene_index(scenes, tmp_path_factory):
    """An index of `scenes`. Do not change it."""
    with lookalike.Index(tmp_path_factory.mktemp("scenes")) as index:
        index.add_images(scenes.items())
        yield index
