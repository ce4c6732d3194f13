"""`describe` on one thread, against Pillow's time to decode the same JPEG."""

from functools import partial

import lookalike
from benchmarks.measuring import on_each, pictures, pillow_decode, print_table, race
from lookalike.descriptors import REGISTRY


def main():
    sets = {
        "wang": pictures("wang")[::2],
        "corel": pictures("corel")[::5],
        "camera": pictures("camera")[:2],
    }
    times, kinds = {}, [name for name, kind in REGISTRY.items() if kind.is_default]
    for name, paths in sets.items():
        decoded = [pillow_decode(path) for path in paths]
        contenders = {
            kind: on_each(partial(lookalike.describe, descriptor=kind), decoded) for kind in kinds
        }
        times[name] = race({"decode": on_each(pillow_decode, paths), **contenders})
    rows = [
        [f"`{kind}`", *(f"{each[kind] / each['decode']:.2f}" for each in times.values())]
        for kind in kinds
    ]
    rows.append(
        ["Decoding, ms", *(f"{times[name]['decode'] / len(sets[name]) * 1e3:.2f}" for name in sets)]
    )
    print_table(["Time over decoding", *sets], rows)
