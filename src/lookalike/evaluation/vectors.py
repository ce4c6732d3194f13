"""The user's own vectors, from a NumPy archive of names and matrices."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from lookalike.common.paths import reason_for
from lookalike.errors import FormatError
from lookalike.evaluation.files import blaming
from lookalike.evaluation.names import Names
from lookalike.evaluation.pictures import Numbers, Pictures
from lookalike.evaluation.scoring import Rank, Rankings, tally
from lookalike.evaluation.similarity import VectorRanker
from lookalike.evaluation.truth import Truth

_NAME_KEYS = ("paths", "names", "files", "images")


class Archive:
    """An ``.npz`` file. Its matrices are checked one by one, and read again when they are due."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            keys = list(file)
        names_key = next((key for key in _NAME_KEYS if key in keys), None)
        if names_key is None:
            raise FormatError(
                f"{path} does not name its pictures: add an array paths, with a name for each row"
            )
        self.names_key, self.names = names_key, self._names(names_key)
        self.finite: dict[str, NDArray[np.bool_]] = {}
        """For each matrix, the rows without NaN or infinity."""
        self.passed_over: list[str] = []
        for key in keys:
            if key != names_key:
                self._take(key, self.load(key))
        if not self.finite:
            found = "".join(f", not {each}" for each in self.passed_over[:1])
            raise FormatError(
                f"{path} holds no vectors: add numbers in the shape (pictures, dimensions){found}"
            )

    def load(self, key: str) -> NDArray[Any]:
        """One array. None is ever unpickled."""
        with self._opened() as file:
            try:
                return np.asarray(file[key])
            except (ValueError, EOFError, OSError, MemoryError, zipfile.error, zlib.error) as error:
                if "allow_pickle" not in str(error):
                    raise FormatError(f"{self.path}: cannot read {key!r}: {error}") from error
        raise FormatError(
            f"{self.path}: {key!r} holds Python objects, which are not safe to load:"
            " save names with dtype=str, and vectors with dtype=float"
        )

    def rows_in(self, pictures: Names) -> tuple[Numbers, Numbers, list[str]]:
        """The pictures that have a row, their rows, and the names of the rows that are left."""
        claims: defaultdict[int, list[int]] = defaultdict(list)
        for row, name in enumerate(self.names):
            if pictures.matches(name):
                with blaming(self._place(row)):
                    claims[pictures.number_of(name)].append(row)
        if not claims:
            raise FormatError(
                f"{self.path} names no picture in {pictures.folder}, but the likes of"
                f" {self.names[0]!r:.200}: write names relative to that folder"
            )
        chosen = [self._the_row(rows, pictures) for rows in claims.values()]
        taken = set(chosen)
        left = [name for row, name in enumerate(self.names) if row not in taken]
        return np.array(list(claims)), np.array(chosen), left

    def _the_row(self, rows: list[int], pictures: Names) -> int:
        """An export may also hold a like-named folder elsewhere, which a full path tells apart."""
        if len(rows) > 1:
            inside = [n for n in rows if Path(self.names[n]).is_relative_to(pictures.folder)]
            if len(inside) != 1 or not all(Path(self.names[n]).is_absolute() for n in rows):
                first, second = (self.names[row] for row in rows[:2])
                raise FormatError(
                    f"{self._place(rows[1])}: {second!r} is the same picture as {first!r}"
                    f" in row {rows[0]}: keep one"
                )
            return inside[0]
        return rows[0]

    def _place(self, row: int) -> str:
        return f"{self.path}, {self.names_key}[{row}]"

    @contextmanager
    def _opened(self) -> Iterator[NpzFile[Any]]:
        try:
            with self.path.open("rb") as file, NpzFile(file, allow_pickle=False) as members:
                yield members
        except OSError as error:
            raise FormatError(f"cannot read {self.path}: {reason_for(error)}") from error
        except zipfile.error:
            raise FormatError(
                f"{self.path} is not an .npz file, or is cut short: write it with numpy.savez"
            ) from None

    def _names(self, key: str) -> list[str]:
        array = self.load(key)
        if array.ndim != 1 or array.dtype.kind not in "USTiu" or not len(array):
            raise FormatError(
                f"{self.path}: {key!r} is {array.dtype} in the shape {array.shape}:"
                " make it a list with each picture's name"
            )
        return [
            name.decode("utf-8", "surrogateescape") if isinstance(name, bytes) else str(name)
            for name in array.tolist()
        ]

    def _take(self, key: str, array: NDArray[Any]) -> None:
        if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.shape[1]:
            self.passed_over.append(f"{key!r} ({array.dtype} in the shape {array.shape})")
        elif len(array) != len(self.names):
            raise FormatError(
                f"{self.path}: {key!r} has {len(array):,} rows for {len(self.names):,} names:"
                " give each picture one row"
            )
        else:
            self.finite[key] = np.isfinite(array).all(axis=1)


@dataclass(frozen=True)
class Matrix:
    """One matrix of an archive, with the way to compare its rows."""

    archive: Archive
    key: str
    metric: str

    @property
    def path(self) -> Path:
        """The archive's file."""
        return self.archive.path

    def check(self, files: Names) -> None:
        """Refuse what is wrong whichever of these files turn out to be pictures."""
        self.archive.rows_in(files)

    def rankings(self, pictures: Pictures, truth: Truth) -> Rankings:
        """Every picture that has a vector, the nearest first."""
        numbers, rows, left = self.archive.rows_in(pictures)
        is_finite = self.archive.finite[self.key][rows]
        numbers, rows = numbers[is_finite], rows[is_finite]
        missing = np.setdiff1d(np.arange(len(pictures)), numbers).tolist()
        unanswered = sorted({each.picture for each in truth.questions}.intersection(missing))

        def prepare() -> Rank:
            if not len(rows):
                return lambda queries: [np.empty(0, np.intp) for _ in queries]
            return VectorRanker(pictures, numbers, self.archive.load(self.key)[rows], self.metric)

        return Rankings(
            prepare,
            gaps={"queries_missing": len(unanswered), "pictures_missing": len(missing)},
            notes=[
                *tally(
                    "Pictures without a row of finite numbers, which are never found",
                    [pictures.names[number] for number in missing],
                ),
                *tally(
                    "Queries among them, which count as finding nothing",
                    [pictures.names[number] for number in unanswered],
                ),
                *tally("Rows for no picture of the folder, which are passed over", left),
                *tally(
                    "Arrays that are no matrix, which are passed over", self.archive.passed_over
                ),
            ],
        )
