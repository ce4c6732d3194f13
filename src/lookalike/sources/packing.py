"""Names with a few numbers each, packed: as objects, a million would take 300 MB."""

from array import array
from collections.abc import Iterable, Iterator
from typing import Any

_END = b"\0\xff"  # No file's name has the first byte, and no object's key the second.


class Packed:
    """A list of rows that have as many numbers each."""

    __slots__ = ("_count", "_names", "_numbers")

    def __init__(self, rows: Iterable[tuple[bytes, Iterable[int]]] = ()) -> None:
        self._names, self._numbers, self._count = bytearray(), array("q"), 0
        for name, numbers in rows:
            self.add(name, numbers)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[tuple[bytes, tuple[Any, ...]]]:
        width = len(self._numbers) // max(self._count, 1)
        rows = zip(*[iter(self._numbers)] * width, strict=True)
        return zip(bytes(self._names).split(_END)[:-1], rows, strict=True)

    def add(self, name: bytes, numbers: Iterable[int]) -> None:
        """Append a row."""
        self._names += name + _END
        self._numbers.extend(numbers)
        self._count += 1
