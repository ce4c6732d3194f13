"""One search of an indexed Wang, from the query's file to the hits, in D."""

import tempfile
from functools import partial

import lookalike
from benchmarks.measuring import DATA, on_each, pictures, pillow_decode, print_table, race


def main():
    paths = pictures("wang")[::10]
    with tempfile.TemporaryDirectory() as home, lookalike.Index(home) as index:
        index.add(DATA / "wang")
        ways = {
            f"`{method}`": partial(index.search, method=method)
            for method in [
                "combined:rerank=off",
                *(m.name for m in index.methods() if {*m.needs} <= {*index.info().descriptors}),
            ]
        }
        ways["Two colours"] = lambda _: index.search_colors({"#cc0000": 0.3, "navy": 0.2})
        ways["Sketch"] = index.search_sketch
        times = race(
            {"decode": on_each(pillow_decode, paths)}
            | {name: on_each(way, paths) for name, way in ways.items()}
        )
    decode = times.pop("decode")
    times["Re-ranking alone"] = times["`combined`"] - times["`combined:rerank=off`"]
    print_table(
        ["Search", "D", "ms"],
        [
            [name, f"{time / decode:.1f}", f"{time / len(paths) * 1e3:.2f}"]
            for name, time in times.items()
        ],
    )
