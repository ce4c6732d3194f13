"""The labelled sets, each split into the classes that defaults were chosen on and the rest."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measuring import pictures


class LabelledSet(NamedTuple):
    paths: list[Path]
    classes: np.ndarray
    """Numbered from 0. The even ones were used for tuning, and the odd ones held aside."""

    def tuning_paths(self):
        return [
            path for path, number in zip(self.paths, self.classes, strict=True) if number % 2 == 0
        ]


def labelled_sets():
    sets = {}
    for name in ("wang", "corel", "holidays"):
        paths = pictures(name)
        labels = [path.parent.name if name == "corel" else int(path.stem) // 100 for path in paths]
        sets[name] = LabelledSet(paths, np.unique(labels, return_inverse=True)[1])
    return sets
