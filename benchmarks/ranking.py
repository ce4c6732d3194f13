"""How well the default method ranks, by the protocol of the test data, and what each part adds."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import lookalike
from benchmarks.labelled import labelled_sets
from benchmarks.measuring import DATA, print_table
from lookalike.descriptors.look.model import BLOCKS, Block, Model

METHODS = ["combined", "combined:rerank=off"]
# Further collections for the ablation, with one folder a class.
FURTHER = [
    Path(path) for path in os.environ.get("LOOKALIKE_BENCHMARK_SETS", "").split(os.pathsep) if path
]


def measured(folder, labelled, methods):
    """For each method: its mAP on all classes, the tuning ones and the others, and its ANMRR."""
    truth = {
        f"{path.relative_to(DATA)}".removeprefix(f"{folder.name}/"): str(number)
        for path, number in zip(*labelled, strict=True)
    }
    evaluation = lookalike.evaluate(folder, truth, methods)
    figures = {}
    for method in methods:
        rows = [row for row in evaluation.rows("query") if row["method"] == method]
        precision = np.array([row["average_precision"] for row in rows])
        is_tuning = np.array([int(row["class"]) % 2 == 0 for row in rows])
        anmrr = np.mean([row["nmrr"] for row in rows])
        figures[method] = (
            precision.mean(),
            precision[is_tuning].mean(),
            precision[~is_tuning].mean(),
            anmrr,
        )
    return figures


def without(block):
    """Extraction with one statistic set to zero."""
    compress = Model.compress

    def blanked(model, features):
        vector = compress(model, features)
        vector[block.start : block.stop] = 0
        return vector

    return mock.patch.object(Model, "compress", blanked)


def main():
    sets = labelled_sets()
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, XDG_CACHE_HOME=home):
        crowded = Path(home, "all")
        for name in sets:
            shutil.copytree(DATA / name, crowded / name)
        folders = {name: (DATA / name, sets[name]) for name in sets}
        folders["wang, with the others as distractors"] = crowded, sets["wang"]
        print_table(
            ["Set", "Method", "mAP", "Tuning classes", "Classes held aside", "ANMRR"],
            [
                [name, f"`{method}`", *(f"{value:.3f}" for value in figures)]
                for name, place in folders.items()
                for method, figures in measured(*place, METHODS).items()
            ],
        )

        rows = []
        for name, block in {"nothing": Block(0, 0, 0), **BLOCKS}.items():
            with without(block), mock.patch.dict(os.environ, XDG_CACHE_HOME=f"{home}/{name}"):
                each = [
                    measured(DATA / set_, sets[set_], ["combined"])["combined"][0] for set_ in sets
                ]
                each += [
                    lookalike.evaluate(folder, "folders").to_list()[0]["map"] for folder in FURTHER
                ]
            rows.append([name, *(f"{value:.3f}" for value in each)])
        print_table(["mAP without", *sets, *(folder.name for folder in FURTHER)], rows)
