"""The runs of several shards, told as one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.indexing.report import Kept, Report

_COUNTS = ("added", "updated", "moved", "removed", "unchanged", "filled", "unfilled")


def summed(reports: Sequence[Report]) -> Report:
    """What is said of a folder comes up in every shard's report, and here once."""
    total, kept = Report(), dict[str, Kept]()
    for name in _COUNTS:
        setattr(total, name, sum(getattr(report, name) for report in reports))
    for each in (each for report in reports for each in report.kept):
        before = kept[each.path].entries if each.path in kept else 0
        kept[each.path] = replace(each, entries=before + each.entries)
    total.kept = list(kept.values())
    skipped = {each for report in reports for each in report.skipped}
    total.skipped = sorted(skipped, key=lambda each: (each.path, each.reason))
    total.other_files = sum((report.other_files for report in reports), Counter())
    globs = Counter(glob for report in reports for glob in report.unmatched_excludes)
    total.unmatched_excludes = [glob for glob, count in globs.items() if count == len(reports)]
    total.absent_descriptors = sorted({key for each in reports for key in each.absent_descriptors})
    return total


class InTurn:
    """One progress for runs that take turns. Those to come are taken to be like the present one."""

    def __init__(self, progress: ProgressCallback, runs: int) -> None:
        self._progress, self._runs = progress, runs
        self._before, self._totals = Counter[str](), dict[str, int]()

    def __call__(self, state: Progress) -> None:
        """The callback of the present run."""
        if state.total:
            before, self._totals[state.stage] = self._before[state.stage], state.total
            state = Progress(state.stage, before + state.done, before + state.total * self._runs)
        self._progress(state)

    def next_run(self) -> None:
        """Say that the present one has ended."""
        self._before.update(self._totals)
        self._totals, self._runs = {}, self._runs - 1
