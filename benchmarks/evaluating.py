"""The whole `evaluate` command on an indexed Wang, against decoding its pictures once."""

import json
import os
import subprocess
import tempfile
from functools import partial

from benchmarks.measuring import COMMAND, DATA, on_each, pictures, pillow_decode, print_table, race

METHODS = ["cld", "ehd", "scd", "csd", "htd", "frcfe", "gla", "threshold", "combined"]


def main(methods=METHODS, rounds=3):
    with tempfile.TemporaryDirectory() as home:

        def evaluate(*options):
            command = [COMMAND, "evaluate", DATA / "wang", "--truth", "hundreds", *options]
            environment = os.environ | {"XDG_CACHE_HOME": home}
            return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

        contenders = {"Pillow decodes each picture": on_each(pillow_decode, pictures("wang"))}
        contenders |= {f"`--method {name}`": partial(evaluate, "-m", name) for name in methods}
        contenders["`--method cld --report`"] = partial(
            evaluate, "-m", "cld", "--report", f"{home}/report.html"
        )
        times = race(contenders, rounds)  # The round that is not counted makes the index.
        thresholds = ["-m", "threshold-cld", "-m", "threshold-ehd", "-m", "threshold"]
        savings = json.loads(evaluate(*thresholds, "--json"))
    baseline = next(iter(times.values()))
    print_table(
        ["`evaluate`, on Wang", "Seconds", "D a query"],
        [[name, f"{time:.2f}", f"{time / baseline:.1f}"] for name, time in times.items()],
    )
    print_table(
        ["Method, on Wang", "Rejected", "Time saved"],
        [[row["method"], f"{row['rejected']:.0%}", f"{row['time_saved']:.0%}"] for row in savings],
    )
