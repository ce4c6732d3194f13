"""Export and import, against the least that a reader of the same file has to do."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from xml.parsers import expat

import numpy as np

import lookalike
from benchmarks.measuring import DATA, print_table, race, seconds


def parse_xml(path):
    with path.open("rb") as file:
        expat.ParserCreate().ParseFile(file)


def parse_lines(path):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)


def load_arrays(path):
    with np.load(path) as arrays:
        for name in arrays:
            arrays[name]


PLAIN_READERS = {"xml": parse_xml, "jsonl": parse_lines, "npz": load_arrays}


def fill(index, scratch, count):
    """Wang's descriptions, over and over under new names."""
    with lookalike.Index(scratch / "wang") as wang:
        wang.add(DATA / "wang")
        lookalike.export_descriptions(wang, scratch / "wang.jsonl")
    lines = (scratch / "wang.jsonl").read_text().splitlines(keepends=True)
    with (scratch / "many.jsonl").open("w") as file:
        for number in range(count):
            file.write(lines[number % len(lines)].replace('"path":"', f'"path":"{number}', 1))
    lookalike.import_descriptions(index, scratch / "many.jsonl")


def main(count=10_000):
    rows = []
    with tempfile.TemporaryDirectory() as name, lookalike.Index(Path(name, "index")) as index:
        scratch = Path(name)
        fill(index, scratch, count)
        for format_, read_plainly in PLAIN_READERS.items():
            path = scratch / f"all.{format_}"
            times = {"export": seconds(partial(lookalike.export_descriptions, index, path))}
            if format_ != "npz":
                with lookalike.Index(scratch / format_) as other:
                    times["import"] = seconds(partial(lookalike.import_descriptions, other, path))
            plain, size = (
                race({"": partial(read_plainly, path)}, 3)[""],
                path.stat().st_size // count,
            )
            rows += [
                [f"`{job}`, {format_}", f"{count / time:,.0f}", f"{time / plain:.1f}", f"{size:,}"]
                for job, time in times.items()
            ]
    headings = ["Pictures a second", "Time over plain parsing", "Bytes a picture"]
    print_table([f"{count:,} pictures", *headings], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
