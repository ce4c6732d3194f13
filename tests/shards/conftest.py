import pytest

from lookalike import Index
from tests.shards.support import SCENES, add_copies


@pytest.fixture
def drives(photos, index, tmp_path):
    """An index for each folder of the photos, with copies across them. `index` has them all."""
    index.add(add_copies(photos))
    for scene in SCENES:
        with Index(tmp_path / scene) as one:
            one.add(photos / scene)
    return [tmp_path / scene for scene in SCENES]
