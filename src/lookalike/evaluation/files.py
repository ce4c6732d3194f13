"""The kinds of file that an evaluation writes."""

import re
from pathlib import Path

from lookalike.common.paths import PathLike
from lookalike.common.writing import Output
from lookalike.errors import UsageError

_HEAD_BYTES = 1 << 15


def _starting(noun: str, start: bytes) -> Output:
    return Output(noun, lambda file: re.match(start, file.read(_HEAD_BYTES)))


CSV = _starting("an earlier table of results", rb'"method",.*"a?nmrr_k_plus_1"')
REPORT = _starting(
    "an earlier report", rb'<!DOCTYPE html>\n.*<meta name="generator" content="Lookalike '
)
RUN = _starting("an earlier run file", rb"\S+ Q0 \S+ 1 \d+ lookalike:")
QRELS = _starting("an earlier qrels file", rb"\S+ 0 \S+ 1\n")


def check_output(path: PathLike, kind: Output, truth: Path | None = None) -> None:
    """Refuse a place where a result may not be written."""
    if (
        truth is not None
        and Path(path).expanduser().exists()
        and truth.samefile(Path(path).expanduser())
    ):
        raise UsageError(f"{truth} is the ground truth: choose another name for the result")
    kind.check(path)
