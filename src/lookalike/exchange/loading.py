"""Give pictures the metadata in a table, or add its rows as pictures."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lookalike.common.fields import Changes, checked
from lookalike.common.options import of_type
from lookalike.common.paths import PathLike, real_folder, real_path
from lookalike.common.progress import ProgressCallback
from lookalike.common.tables import IMAGE_HEADINGS, heading_word
from lookalike.errors import FormatError, UsageError
from lookalike.exchange.matching import Matcher
from lookalike.exchange.rows import ID_HEADINGS, NAMING, Row, read_rows
from lookalike.images.formats import claims_to_be_picture
from lookalike.index import Index
from lookalike.indexing.named import Named
from lookalike.indexing.report import Report
from lookalike.sources.excludes import Excluder
from lookalike.sources.walk import walk

_SAMPLE_ROWS = 1000


class Unmatched(NamedTuple):
    """A row that was not loaded."""

    line: int
    name: str
    reason: str


@dataclass
class Loaded:
    """What loading a table did."""

    pictures: int = 0
    unmatched: list[Unmatched] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)


def load_metadata(
    index: Index,
    path: PathLike,
    *,
    by: str | None = None,
    pictures: PathLike | None = None,
    descriptors: str | Iterable[str] | None = None,
    progress: ProgressCallback | None = None,
) -> Loaded:
    """Merge each row of a CSV or JSON Lines file into the metadata of the picture that it names.

    Args:
        index: Where the pictures are.
        path: The file. If it has a fault, nothing is changed.
        by: The column that names the pictures. By default, the likely one that finds the most.
        pictures: Add each row under its own id, with its picture from this folder. Several rows
            may then share one photo.
        descriptors: With `pictures`: as for `Index.add`.
        progress: Called with a `Progress` now and then.
    """
    of_type("index", index, Index, "a lookalike.Index")
    file = Path(os.fsdecode(real_path(path)))
    rows = read_rows(file, None if by is None else of_type("by", by, str, "a column's heading"))
    wanted = None if by is None else [heading_word(by)]
    loader = _Loader(file, rows)
    if pictures is None and descriptors is not None:
        raise UsageError("descriptors are for pictures that are added: name their folder too")
    if pictures is None:
        loader.merge(index, wanted or NAMING)
    else:
        add = partial(index.add_images, descriptors=descriptors, progress=progress)
        loader.add(add, wanted or ID_HEADINGS, real_folder(pictures, "pictures"))
    loader.loaded.unmatched.sort()
    return loader.loaded


class _Loader:
    def __init__(self, file: Path, rows: list[Row]) -> None:
        self._file, self._rows, self.loaded = file, rows, Loaded()
        self._headings = list(dict.fromkeys(key for row in rows for key in row.texts))

    def merge(self, index: Index, words: Sequence[str]) -> None:
        if not (ids := {entry.path: entry.id for entry in index.entries()}):
            raise UsageError("the index is empty: add the pictures first, or name their folder")
        matcher = Matcher(ids, str(self._file.parent))
        column = self._best_column(words, matcher)
        found = self._matched(column, matcher)
        changes = [(ids[path], fields) for path, _, fields in self._distinct(found, column)]
        self.loaded.pictures = index.merge_metadata(changes)

    def add(
        self, add: Callable[[Sequence[Named]], Report], words: Sequence[str], folder: bytes
    ) -> None:
        if not os.path.isdir(folder):
            raise UsageError(f"there is no folder {os.fsdecode(folder)}: check the path")
        listings = walk(folder, b"", Excluder({}), lambda _: False)
        paths = (os.path.join(folder, each.path, name) for each in listings for name in each.files)
        matcher = Matcher(
            map(os.fsdecode, filter(claims_to_be_picture, paths)), os.fsdecode(folder)
        )
        column = self._columns(words)[0]
        photo = self._best_column([*IMAGE_HEADINGS, heading_word(column)], matcher)
        files = {}
        for path, row in self._matched(photo, matcher):
            if row.texts.get(column):
                files[row.line] = path
            else:
                self._pass_over(row, photo, f"it has no {column}")
        named = ((row.texts[column], row) for row in self._rows if row.line in files)
        items = {name: (row, fields) for name, row, fields in self._distinct(named, column, photo)}
        triples = [(name, Path(files[row.line]), fields) for name, (row, fields) in items.items()]
        report = add(triples)
        for name, reason in ((each.path, each.reason) for each in report.skipped):
            self._pass_over(items[name][0], photo, reason)
        self.loaded.pictures = len(items) - len(report.skipped)

    def _columns(self, words: Sequence[str]) -> list[str]:
        found = [each for word in words for each in self._headings if heading_word(each) == word]
        if not found:
            raise FormatError(f"{self._file} has no column {' or '.join(words[:3])}: name another")
        return found

    def _best_column(self, words: Sequence[str], matcher: Matcher) -> str:
        sample = self._rows[:: len(self._rows) // _SAMPLE_ROWS + 1]
        return max(
            self._columns(words),
            key=lambda key: sum(
                len(matcher.matches(row.texts.get(key, ""))) == 1 for row in sample
            ),
        )

    def _matched(self, column: str, matcher: Matcher) -> Iterator[tuple[str, Row]]:
        for row in self._rows:
            match matcher.matches(row.texts.get(column, "")):
                case [path]:
                    yield path, row
                case [first, second, *_]:
                    self._pass_over(row, column, f"it may be {first} or {second}")
                case _:
                    self._pass_over(row, column, "it matches no picture")

    def _distinct(
        self, found: Iterator[tuple[str, Row]], *naming: str
    ) -> list[tuple[str, Row, Changes]]:
        """Each picture's first row, with its checked fields."""
        chosen: dict[str, tuple[str, Row, Changes]] = {}
        for name, row in found:
            try:
                fields = checked({k: v for k, v in row.fields.items() if k not in naming})
            except UsageError as error:
                raise FormatError(f"{self._file}: line {row.line}: {error}") from None
            _, first, earlier = chosen.setdefault(name, (name, row, fields))
            if earlier != fields:
                self._pass_over(
                    row, naming[0], f"line {first.line} gives that picture other values"
                )
        self.loaded.keys = list({key: None for _, _, fields in chosen.values() for key in fields})
        return list(chosen.values())

    def _pass_over(self, row: Row, column: str, reason: str) -> None:
        self.loaded.unmatched.append(Unmatched(row.line, row.texts.get(column, ""), reason))
