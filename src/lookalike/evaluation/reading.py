"""From what the user gives as the ground truth to a `Truth`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from lookalike.common.paths import PathLike, real_path
from lookalike.errors import FormatError, UsageError
from lookalike.evaluation.labels import read_labels
from lookalike.evaluation.pictures import Pictures
from lookalike.evaluation.trec import is_qrels, read_qrels
from lookalike.evaluation.truth import RULES, Truth

type TruthSource = PathLike | Mapping[str, object]
"""``"folders"``, ``"hundreds"``, the path of a CSV or qrels file, or labels by picture name."""

_MOST_BYTES = 1 << 28
_NEEDS = {
    "folders": "a folder inside it with two pictures or more",
    "hundreds": "files named by number, such as 100.jpg and 101.jpg",
}


def truth_file(source: TruthSource) -> Path | None:
    """The file that holds a ground truth, if there is one."""
    if isinstance(source, Mapping) or (isinstance(source, str) and source in RULES):
        return None
    path = Path(os.fsdecode(real_path(source)))
    if not os.path.isfile(path):
        raise UsageError(
            f"there is no ground truth file {os.fspath(source)}:"
            f" give {', '.join(RULES)}, a CSV file or a TREC qrels file"
        )
    return path


def truth_reader(source: TruthSource) -> Callable[[Pictures], Truth]:
    """Check all that can be checked before indexing, and return the step that remains."""
    path = truth_file(source)
    name = "labels" if isinstance(source, Mapping) else os.path.basename(source)
    text = "" if path is None else _read_text(path)

    def read(pictures: Pictures) -> Truth:
        if path is not None:
            truth = parse_truth(name, text, pictures)
        elif isinstance(source, Mapping):
            labels = {
                pictures.number_of(str(picture)): "" if label is None else str(label)
                for picture, label in source.items()
            }
            truth = Truth.of_labels(name, pictures, labels)
        else:
            labels = dict(enumerate(map(RULES[name], pictures.names)))
            truth = Truth.of_labels(name, pictures, labels)
        if not truth.questions:
            need = _NEEDS.get(name, "two pictures with one label, or a relevant one for a query")
            raise FormatError(f"{name} makes no query of {pictures.folder}: it needs {need}")
        return truth

    return read


def parse_truth(name: str, text: str, pictures: Pictures) -> Truth:
    """The ground truth in the text of a file with this name."""
    try:
        if is_qrels(name, text):
            return Truth.of_sets(name, pictures, read_qrels(text, pictures))
        return Truth.of_labels(name, pictures, read_labels(text, pictures))
    except FormatError as error:
        raise FormatError(f"{name}, {error}") from None


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise FormatError(f"{path} is over {_MOST_BYTES >> 20} MiB: give a smaller file")
        text = path.read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise FormatError(f"cannot read {path}: {error.strerror}") from error
    if "\0" in text:
        raise FormatError(f'{path} is not UTF-8 text: save it as UTF-8, or as "CSV UTF-8"')
    return text
