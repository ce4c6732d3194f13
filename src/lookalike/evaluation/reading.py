"""From what the user gives as the ground truth to a `Truth`."""

import os
from collections.abc import Mapping
from pathlib import Path

from lookalike.common.paths import PathLike, real_path
from lookalike.common.tables import read_text
from lookalike.errors import FormatError, UsageError
from lookalike.evaluation.files import blaming
from lookalike.evaluation.labels import is_captions, read_captions, read_labels
from lookalike.evaluation.names import Names
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.trec import is_qrels, read_qrels
from lookalike.evaluation.truth import RULES, Truth

type TruthSource = PathLike | Mapping[str, object]
"""``"folders"``, ``"hundreds"``, the path of a CSV or qrels file, or labels by picture name."""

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


class TruthReader:
    """A ground truth whose file has been read, but whose names are not yet pictures."""

    def __init__(self, source: TruthSource) -> None:
        self.path = truth_file(source)
        self._source = source
        self._name = "labels" if isinstance(source, Mapping) else os.path.basename(source)
        self._text = "" if self.path is None else read_text(self.path)
        self._is_qrels = self.path is not None and is_qrels(self._name, self._text)
        self.has_captions = not self._is_qrels and is_captions(self._text)

    def check(self, files: Names) -> None:
        """Refuse what is wrong whichever of these files turn out to be pictures."""
        if self.has_captions:
            self._captions(files)
        else:
            (self._sets if self._is_qrels else self._labels)(files)

    def read(self, pictures: Pictures) -> Truth:
        """The ground truth for these pictures."""
        name = self._name
        if self.has_captions:
            return Truth.of_captions(name, pictures, self._captions(pictures))
        if self._is_qrels:
            sets = self._sets(pictures).items()
            truth = Truth.of_sets(name, pictures, ((n, pictures.names[n], s) for n, s in sets))
        else:
            truth = Truth.of_labels(name, pictures, self._labels(pictures))
        if not truth.questions:
            need = _NEEDS.get(name, "two pictures with one label, or a relevant one for a query")
            raise FormatError(f"{name} makes no query of {pictures.folder}: it needs {need}")
        return truth

    def _captions(self, pictures: Names) -> list[tuple[int, str]]:
        with blaming(self._name):
            if not (pairs := read_captions(self._text, pictures)):
                raise FormatError("no row has a caption: fill them in")
            return pairs

    def _sets(self, pictures: Names) -> dict[int, Numbers]:
        with blaming(self._name):
            return read_qrels(self._text, pictures)

    def _labels(self, pictures: Names) -> dict[int, str]:
        if isinstance(self._source, Mapping):
            return {
                pictures.number_of(str(picture)): "" if label is None else str(label)
                for picture, label in self._source.items()
            }
        if self.path is None:
            return dict(enumerate(map(RULES[self._name], pictures.names)))
        with blaming(self._name):
            return read_labels(self._text, pictures)
