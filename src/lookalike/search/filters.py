"""Which entries a search considers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lookalike.common.options import texts, unknown, whole_number
from lookalike.common.paths import PathLike, check_path
from lookalike.errors import UsageError
from lookalike.images.formats import FORMATS, format_named
from lookalike.search.conditions import Condition, conditions_of
from lookalike.search.periods import after, period
from lookalike.store.within import Within

_ORIENTATIONS = {"landscape": np.greater, "portrait": np.less, "square": np.equal}


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that a hit has to meet. They apply before the best k are cut.

    A picture that lacks what a condition asks about, such as a date, does not meet it.
    """

    folder: PathLike | None = None
    """Only pictures at or below this folder. For those without a file, the name counts."""
    types: str | Iterable[str] = ()
    """File types by content, such as ``["jpeg", "png"]`` or ``"jpg,png"``."""
    min_width: int = 0
    min_height: int = 0
    orientation: str | None = None
    """``landscape``, ``portrait`` or ``square``."""
    taken_from: date | str | None = None
    """The first day, as a date or as ``2019``, ``2019-07`` or ``2019-07-14``."""
    taken_until: date | str | None = None
    """The last day, likewise. A year or a month counts in full."""
    metadata: Mapping[str, object] | None = field(default=None, compare=False)
    """Every key has to match. A list means any of its values, and a pair is an inclusive range:
    ``{"brand": "acme", "tags": ["sale", "new"], "price": (10, None)}``."""
    conditions: tuple[Condition, ...] = field(default=(), init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "conditions", conditions_of(self.metadata))
        words = " ".join(texts("types", self.types)).replace(",", " ").split()
        object.__setattr__(self, "types", tuple(map(_type_name, words)))
        if self.folder is not None:
            check_path(self.folder, "folder")
        whole_number("min_width", self.min_width, least=0)
        whole_number("min_height", self.min_height, least=0)
        if self.orientation is not None:
            object.__setattr__(self, "orientation", str(self.orientation).lower())
            if self.orientation not in _ORIENTATIONS:
                raise unknown("orientation", self.orientation, _ORIENTATIONS)
        first, last = period(self.taken_from), period(self.taken_until)
        if first is not None and last is not None and first >= after(last):
            raise UsageError(f"{self.taken_from} is after {self.taken_until}: swap the dates")

    @property
    def within(self) -> Within | None:
        """The folder, as the catalogue tests it."""
        return None if self.folder is None else Within.of(self.folder)

    def admits(self, column: Callable[[str], NDArray[Any]]) -> NDArray[np.bool_] | np.bool_:
        """Which pictures pass, the folder and metadata aside, given their fields by name."""
        admitted: Any = np.True_
        if self.types:
            names = np.array(self.types, column("format").dtype).view(
                np.uint64
            )  # Numbers compare faster.
            admitted &= np.any([column("format").view(np.uint64) == name for name in names], axis=0)
        for name, least in (("width", self.min_width), ("height", self.min_height)):
            if least:
                admitted &= column(name) >= least
        if self.orientation:
            admitted &= _ORIENTATIONS[self.orientation](column("width"), column("height"))
            admitted &= column("width") > 0
        if (first := period(self.taken_from)) is not None:
            admitted &= column("taken") >= first.astype("M8[s]")
        if (last := period(self.taken_until)) is not None:
            admitted &= column("taken") < after(last).astype("M8[s]")
        return cast("NDArray[np.bool_]", admitted)


def _type_name(word: str) -> str:
    if format_ := format_named(word):
        return format_.name
    raise unknown("file type", word, [format_.name for format_ in FORMATS])


EVERYTHING = Filter()
