"""Whole commands, against starting Python and calling one cached Numba kernel."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import COMMAND, DATA, print_table, race, seconds

BASELINE = """
import sys

sys.modules["scipy"] = None  # Users need not have it, and it would slow the baseline alone.
import numba, numpy

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(1))
"""


def main():
    with tempfile.TemporaryDirectory() as home:
        script = Path(home, "baseline.py")
        script.write_text(BASELINE)
        environment = os.environ | {
            "LOOKALIKE_INDEX": f"{home}/index",
            "NUMBA_CACHE_DIR": f"{home}/cache",
        }

        def running(*arguments):
            return partial(
                subprocess.run, arguments, env=environment, capture_output=True, check=True
            )

        wang = DATA / "wang"
        search = (COMMAND, "search", wang / "600.jpg")
        first_run = seconds(running(*search, "--in", wang))
        second_run = seconds(running(*search, "--in", wang, "--index", f"{home}/second"))
        times = race(
            {
                "Python and one cached kernel": running(sys.executable, script),
                "`--help`": running(COMMAND, "--help"),
                "`search`": running(*search),
                "`search --method frcfe`": running(*search, "--method", "frcfe"),
                "`search --in`, nothing changed": running(*search, "--in", wang),
                "`describe`": running(COMMAND, "describe", wang / "600.jpg"),
                "`info`": running(COMMAND, "info"),
            },
            rounds=9,
        )
    baseline = next(iter(times.values()))
    rows = [[name, f"{time:.2f}", f"{time / baseline:.2f}x"] for name, time in times.items()]
    rows.append(["`search --in`, into a new index", f"{second_run:.1f}", ""])
    rows.append(["First-run compilation, on top of that", f"{first_run - second_run:.1f}", ""])
    print_table(["Command, on Wang", "Seconds", "Over the baseline"], rows)
