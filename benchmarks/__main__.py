"""Run benchmark suites, and print each one's figures as a Markdown table."""

import argparse
import importlib

from benchmarks.measuring import machine

SUITES = [
    "describing",
    "indexing",
    "waiting",
    "refreshing",
    "searching",
    "command",
    "evaluating",
    "exchanging",
    "serving",
    "cluster",
    "bucket",
    "ranking",
    "asking",
    "duplicates",
    "products",
]
LONG_SUITES = [
    "features",
    "meaning",
    "meaning_quality",
    "duplicates_scale",
    "million",
    "shards",
    "shop",
    "thumbnails",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "suites",
    nargs="*",
    metavar="SUITE",
    help=f"by default {' '.join(SUITES)}; only by name: {' '.join(LONG_SUITES)}",
)
chosen = parser.parse_args().suites or SUITES
print(machine())
for name in chosen:
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
