"""A picture to search by."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lookalike.common.arrays import Vectors
from lookalike.descriptors import Description, Descriptor
from lookalike.descriptors.base import Pixels
from lookalike.errors import MissingDescriptorError
from lookalike.search.terms import Term
from lookalike.store.entry import Entry


@dataclass
class Example:
    """Values that are known already, and perhaps pixels to describe on demand."""

    pixels: Pixels | None = None
    values: list[Description] = field(default_factory=list)
    content_hash: bytes | None = None
    entry_id: int | None = None
    """The entry that it came from."""
    file: str | None = None
    """The file that it came from, without links."""
    is_whole: bool = True
    """False for a region, whose copies have no claim to come first."""
    pixels_for_slow: Callable[[], tuple[Pixels, Pixels | None]] | None = None
    """Reads the picture again, at the size that slow descriptors see."""
    opacity: Pixels | None = None
    _vectors: dict[str, Vectors] = field(default_factory=dict, init=False)

    def known(self, descriptor: Descriptor) -> Description | None:
        """The example under a descriptor, if that follows from the values at hand."""
        for value in self.values:
            if value.descriptor.versioned == descriptor.versioned:
                return value
        alike = [value for value in self.values if value.name == descriptor.name]
        return next(filter(None, map(descriptor.adopt, alike)), None)

    def has(self, descriptor: Descriptor) -> bool:
        """Whether `value` can answer."""
        return self.pixels is not None or self.known(descriptor) is not None

    def value(self, descriptor: Descriptor) -> Description:
        """The example under a descriptor."""
        if known := self.known(descriptor):
            return known
        if self.pixels is None:
            has = ", ".join(value.descriptor.key for value in self.values)
            raise MissingDescriptorError(
                f"this method needs {descriptor.key}, and the query has only {has}:"
                " choose a method among those"
            )
        again = self.pixels_for_slow if descriptor.is_slow else None
        pixels, opacity = again() if again else (self.pixels, self.opacity)
        self.values.append(descriptor.describe(pixels, opacity))
        return self.values[-1]

    def vector(self, term: Term) -> Vectors:
        """The example as a term's query."""
        if term.label not in self._vectors:
            self._vectors[term.label] = term.metric.vector(self.value(term.descriptor))
        return self._vectors[term.label]

    def is_entry(self, entry: Entry) -> bool:
        """Whether an entry is this very file or name, and not a copy of it."""
        if entry.path == self.file and (entry.is_file or entry.is_imported):
            return True
        return entry.id == self.entry_id or (
            entry.content_hash == self.content_hash
            and entry.is_file
            and os.path.realpath(entry.path) == self.file
        )


class Feedback(NamedTuple):
    """Further pictures that the user has judged."""

    liked: Sequence[Example] = ()
    disliked: Sequence[Example] = ()


NO_FEEDBACK = Feedback()
