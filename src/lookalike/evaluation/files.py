"""The kinds of file that an evaluation writes, and care for those that it reads."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from lookalike.common.paths import PathLike
from lookalike.common.writing import Output
from lookalike.errors import FormatError, UsageError

_HEAD_BYTES = 1 << 15


def _starting(noun: str, start: bytes) -> Output:
    return Output(noun, lambda file: re.match(start, file.read(_HEAD_BYTES)))


CSV = _starting("an earlier table of results", rb'"method",.*"a?nmrr_k_plus_1"')
REPORT = _starting(
    "an earlier report", rb'<!DOCTYPE html>\n.*<meta name="generator" content="Lookalike '
)
RUN = _starting("an earlier run file", rb"\S+ Q0 \S+ 1 \d+ lookalike:")
QRELS = _starting("an earlier qrels file", rb"\S+ 0 \S+ 1\n")


type Inputs = Mapping[str, Path | None]
"""The files that an evaluation reads, by what they are to it."""


def check_output(path: PathLike, kind: Output, inputs: Inputs) -> None:
    """Refuse a place where a result may not be written."""
    target = Path(path).expanduser()
    for role, file in inputs.items():
        if file is not None and target.exists() and file.samefile(target):
            raise UsageError(f"{file} is {role}: choose another name for the result")
    kind.check(path)


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where a `FormatError` arose, as in "truth.csv" or "mine.run, line 3"."""
    try:
        yield
    except FormatError as error:
        joint = "," if str(error).startswith("line ") else ":"
        raise FormatError(f"{place}{joint} {error}") from None
