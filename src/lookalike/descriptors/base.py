"""What every descriptor provides: extraction, a stored form, MPEG-7 fields and a distance."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Distances, Rows, Vectors, frozen
from lookalike.common.options import Options
from lookalike.common.progress import ProgressCallback
from lookalike.errors import FormatError, UsageError
from lookalike.nearest.embedding import Embedding

Pixels = NDArray[np.uint8]
"""A picture: (rows, columns, 3), sRGB, contiguous and read-only."""

Records = NDArray[Any]
"""Stored values, one a picture, in a descriptor's `dtype`."""

Fields = Mapping[str, Any]


class Model(NamedTuple):
    """The trained weights behind a descriptor."""

    identity: str
    """The same for the same weights, wherever they are kept."""
    source: str = ""
    """Where they are found."""


Models = Mapping[str, Model]
"""The model that an index uses, by descriptor name."""


@dataclass(frozen=True, kw_only=True)
class Descriptor(Options, ABC):
    """One way to describe a picture. The dataclass fields are its extraction options."""

    name: ClassVar[str]
    title: ClassVar[str] = ""
    """What the page calls it."""
    version: ClassVar[int] = 1
    """Raised whenever the same pixels would give other bytes, so that indexes recompute."""
    metric_type: ClassVar[type[Metric]]
    is_default: ClassVar[bool] = True
    """Whether an index stores it without being asked to."""
    brings: ClassVar[tuple[str, ...]] = ()
    """The descriptors that an index stores along with it."""
    is_slow: ClassVar[bool] = False
    """A slow descriptor is filled behind the others, while the index is searched."""
    sees_opacity: ClassVar[bool] = False
    """Whether a picture with transparent parts comes with its opacity, as a fourth channel."""
    batch_size: ClassVar[int] = 1
    """How many pictures `extract_many` likes to get. No value may depend on its batch."""
    has_choice_of_model: ClassVar[bool] = False
    """Whether `fetched` takes another model, which the index then remembers."""

    model: Model | None = None

    @cached_property
    def key(self) -> str:
        """The name with its options, as an index stores it and a user types it."""
        return self.name + self.spelled()

    @cached_property
    def versioned(self) -> tuple[str, str]:
        """The key and the fingerprint, which together name a stored form."""
        return (
            self.key,
            f"{self.version} {self.model.identity}" if self.model else f"{self.version}",
        )

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]:
        """The stored form of one picture's value."""

    @abstractmethod
    def extract(self, pixels: Pixels) -> bytes:
        """Describe a picture, in the stored form."""

    def extract_many(self, pictures: Sequence[Pixels]) -> list[bytes]:
        """Describe a batch of pictures."""
        return list(map(self.extract, pictures))

    def fetched(self, source: str | None, progress: ProgressCallback) -> Self:
        """This descriptor with its model, or another, on this machine. Nothing else downloads."""
        return self

    def download_bytes(self) -> int:
        """The most that `fetched` would download, as far as that is known."""
        return 0

    def using(self, models: Models) -> Self:
        """This descriptor with the model that an index has chosen for it."""
        model = models.get(self.name, self.model)
        return self if model == self.model else replace(self, model=model)

    def source_files(self) -> list[Path]:
        """The files of the code that decides its values."""
        classes = (kind for kind in type(self).mro() if issubclass(kind, Descriptor))
        return [source_file(part) for part in (type(self).extract, *classes)]

    @abstractmethod
    def to_fields(self, record: Any) -> dict[str, Any]:
        """A stored value under its MPEG-7 field names."""

    @abstractmethod
    def from_fields(self, fields: Fields) -> bytes:
        """The inverse of `to_fields`, with `extras` if they are there. Checks every value."""

    def extras(self, record: Any) -> dict[str, Any]:
        """What the stored form knows beyond the standard's fields."""
        return {}

    @classmethod
    def implied_options(cls, fields: Fields) -> dict[str, Any]:
        """The extraction options that show in the fields themselves."""
        return {}

    def shared_with(self, other: Self) -> Self:
        """The options under which values of both descriptors can be compared."""
        return self

    def convert(self, value: Description) -> bytes | None:
        """This descriptor's value from one made with other options, if it can be had."""
        return None

    def describe(self, pixels: Pixels, opacity: Pixels | None = None) -> Description:
        """Describe a picture."""
        return self.wrap(self.checked(self.extract(self.seen(pixels, opacity))))

    def seen(self, pixels: Pixels, opacity: Pixels | None) -> Pixels:
        """A picture as `extract` takes it."""
        if opacity is None or not self.sees_opacity:
            return pixels
        return frozen(np.dstack([pixels, opacity]))

    def checked(self, data: bytes) -> bytes:
        """What `extract` returned, if it is of the stored form."""
        if type(data) is not bytes or len(data) != self._size:
            found = f"{len(data)} bytes" if type(data) is bytes else f"a {type(data).__name__}"
            raise UsageError(
                f"the descriptor {self.key} returned {found}, and its dtype has {self._size} bytes:"
                " make them agree"
            )
        return data

    @cached_property
    def _size(self) -> int:
        return self.dtype.itemsize

    def wrap(self, data: bytes) -> Description:
        """The value that these stored bytes stand for."""
        return Description(self, data)

    def adopt(self, value: Description) -> Description | None:
        """The value as this descriptor would have made it, or None if that cannot be known."""
        if value.descriptor.versioned == self.versioned:
            return value
        data = self.convert(value) if value.name == self.name else None
        return None if data is None else self.wrap(data)


@dataclass(frozen=True, kw_only=True)
class Metric(Options, ABC):
    """The distance between two values of a descriptor. The fields are its matching options."""

    @abstractmethod
    def vectors(self, descriptor: Any, records: Records) -> Vectors:
        """Stored values in the form that `measure` reads."""

    @abstractmethod
    def measure(self, descriptor: Any, query: Vectors, vectors: Vectors, rows: Rows) -> Distances:
        """The distances from the vector `query` to the chosen rows of `vectors`."""

    @abstractmethod
    def typical(self, descriptor: Any) -> float:
        """The median distance between unrelated photographs, which is the unit in a mix."""

    def embedding(self, descriptor: Any) -> Embedding | None:
        """A lower bound on this distance, if one is known. It lets a scan pass pictures over."""
        return None

    def graph_points(self, descriptor: Any, vectors: Vectors) -> Vectors:
        """Points whose Euclidean distances follow this one, for re-ranking."""
        embedding = self.embedding(descriptor)
        assert embedding is not None
        return np.nan_to_num(embedding.points(vectors).astype(np.float32))

    def floor(self, query: Vectors) -> tuple[Metric, Vectors] | None:
        """In want of an embedding: a cheaper metric that never exceeds this one, and its query."""
        return None

    @cached_property
    def vector_form(self) -> str:
        """Names what `vectors` makes. Metrics that make the same can share a scan column."""
        return type(self).__name__ + self.spelled()

    def aspects(self) -> Mapping[str, tuple[Metric, float]]:
        """For each side of the distance, if it has sides: the metric of it alone, its weight."""
        return {}

    def vector(self, value: Description) -> Vectors:
        """One value as a query for `measure`."""
        return frozen(self.vectors(value.descriptor, value.records)[0])

    def between(self, first: Description, second: Description) -> float:
        """The distance of one pair: a scan of one row."""
        shared = first.descriptor
        if first.name == second.name:
            shared = shared.shared_with(second.descriptor)
        query, other = shared.adopt(first), shared.adopt(second)
        if query is None or other is None:
            raise UsageError(
                f"{first.descriptor.key} cannot be compared with {second.descriptor.key}:"
                " describe both pictures in the same way"
            )
        vectors = frozen(self.vectors(shared, other.records))
        only_row = frozen(np.zeros(1, np.intp))
        return float(self.measure(shared, self.vector(query), vectors, only_row)[0])


@dataclass(frozen=True, repr=False)
class Description:
    """One descriptor's value for one picture. Immutable, hashable and comparable."""

    descriptor: Descriptor
    data: bytes

    @property
    def name(self) -> str:
        """The descriptor's name, such as ``"cld"``."""
        return self.descriptor.name

    @property
    def records(self) -> Records:
        """The stored form, as an array of one record."""
        return np.frombuffer(self.data, self.descriptor.dtype)

    def to_dict(self) -> dict[str, Any]:
        """The value under its MPEG-7 field names, ready for JSON."""
        return self.descriptor.to_fields(self.records[0])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.descriptor.key} {self.to_dict()}>"


def source_file(code: Any) -> Path:
    """Where a function or a class was written. For one typed at a prompt, no file is there."""
    try:
        return Path(inspect.getfile(inspect.unwrap(code)))
    except TypeError, OSError:
        return Path("<no file>")


def scanlines(pixels: Pixels) -> NDArray[np.uint8]:
    """(rows, 3 * columns): with the stride of 3 known at compile time, loops vectorise."""
    return pixels.reshape(len(pixels), -1)


def integers(fields: Fields, name: str, count: int, low: int, high: int) -> list[int]:
    """A field from outside, checked for its length and its range."""
    if name not in fields:
        raise FormatError(f"{name} is missing")
    values = fields[name]
    if not isinstance(values, (list, tuple)):
        if count == 1 and type(values) is int and low <= values <= high:
            return [values]
        values = (values,)
    if len(values) != count:
        raise FormatError(f"{name} holds {len(values)} values where {count} belong")
    if count < 16 or not _are_within(values, low, high):
        for value in values:
            if not (isinstance(value, int) and low <= value <= high):
                raise FormatError(f"{name} holds {value!r}, outside the range {low} to {high}")
    return list(values)


def _are_within(values: Sequence[Any], low: int, high: int) -> bool:
    """A long list has few distinct numbers, and one that is no integer makes its sum none."""
    try:
        return type(sum(values)) is int and low <= min(own := set(values)) and max(own) <= high
    except TypeError, OverflowError:
        return False
