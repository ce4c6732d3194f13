"""Every descriptor by name: ours, and those of other packages."""

import inspect
import re
import threading
from collections import UserDict
from collections.abc import Iterator
from functools import cache
from typing import Any

from lookalike.common.options import refuse_leftovers, split_options, unknown
from lookalike.descriptors.base import Descriptor, Models
from lookalike.descriptors.grid import Grid
from lookalike.descriptors.landmarks import Landmarks
from lookalike.descriptors.look import Look
from lookalike.descriptors.meaning import Meaning
from lookalike.descriptors.miniature import Miniature
from lookalike.descriptors.palette import Palette
from lookalike.descriptors.standard.cld import ColorLayout
from lookalike.descriptors.standard.csd import ColorStructure
from lookalike.descriptors.standard.ehd import EdgeHistogram
from lookalike.descriptors.standard.frcfe import FixedColors
from lookalike.descriptors.standard.gla import LloydColors
from lookalike.descriptors.standard.htd import HomogeneousTexture
from lookalike.descriptors.standard.scd import ScalableColor
from lookalike.descriptors.swatches import Swatches
from lookalike.errors import UsageError

ENTRY_POINTS = "lookalike.descriptors"

_STANDARD = (
    *(FixedColors, LloydColors, ColorLayout, EdgeHistogram),
    *(ScalableColor, ColorStructure, HomogeneousTexture),
)
_OURS = (*_STANDARD, Look, Palette, Grid, Miniature, Landmarks, Swatches, Meaning)
# Methods, and the columns that exports set beside the descriptors.
_RESERVED = {"default", "combined", "threshold", "mix", "path", "paths", "image", "width"}
_RESERVED |= {"height", "format", "taken", "not_duplicates", "metadata", "metadata_dates"}

STANDARD = tuple(kind.name for kind in _STANDARD)
"""The descriptors that MPEG-7 defines."""


class _Registry(UserDict[str, type[Descriptor]]):
    """Other packages are looked for only once a name is not ours, or all names are wanted."""

    def __init__(self) -> None:
        super().__init__({kind.name: kind for kind in _OURS})
        self.broken: dict[str, str] = {}
        """Why a package's descriptor could not be loaded, by the name of its entry point."""
        self._has_looked = False
        self._looking = threading.RLock()

    def __contains__(self, name: object) -> bool:
        return name in self.data or name in self._all()

    def __missing__(self, name: str) -> type[Descriptor]:
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def is_ours(self, name: str) -> bool:
        """Whether a descriptor comes with Lookalike."""
        return self.data.get(name) in _OURS

    def named(self, name: str, kind: str = "descriptor") -> type[Descriptor]:
        """The descriptor with a name that the user typed."""
        if name in self:
            return self[name]
        if name in self.broken:
            raise UsageError(f"the descriptor {name} cannot be loaded: {self.broken[name]}")
        raise unknown(kind, name, self)

    def _all(self) -> dict[str, type[Descriptor]]:
        with self._looking:
            if not self._has_looked:
                from importlib.metadata import entry_points

                self._has_looked = True
                for point in sorted(entry_points(group=ENTRY_POINTS)):
                    try:
                        register_descriptor(point.load())
                    except Exception as error:  # One broken package must not stop the rest.
                        self.broken[point.name] = f"{point.value} raised {error!r}"
        return self.data


REGISTRY = _Registry()


def register_descriptor[Kind: type[Descriptor]](kind: Kind) -> Kind:
    """Make a descriptor known in this process, as an entry point does in every process."""
    if not (isinstance(kind, type) and issubclass(kind, Descriptor)) or inspect.isabstract(kind):
        raise UsageError(f"{kind!r:.80} is not a complete subclass of lookalike.Descriptor")
    name = getattr(kind, "name", None)
    if not isinstance(name, str) or not re.fullmatch("[a-z][a-z0-9_]*", name):
        raise UsageError(f"a descriptor's name is lower-case letters, digits and _, not {name!r}")
    if name in _RESERVED or REGISTRY.is_ours(name):
        raise UsageError(f"the name {name!r} is taken: choose another for the descriptor")
    REGISTRY[name] = kind
    return kind


def parse_descriptor(text: str, **options: Any) -> Descriptor:
    """The descriptor that a key such as ``csd:bins=64`` names, with any further options."""
    name, spelled = split_options(text)
    given = spelled | options
    descriptor = REGISTRY.named(name).take(given)
    refuse_leftovers(name, given, descriptor.option_names())
    return descriptor


def stored_descriptor(key: str, fingerprint: str, models: Models) -> Descriptor | None:
    """The descriptor of a stored column, unless it is gone or now computed in another way."""
    if kind := REGISTRY.get(key.partition(":")[0]):
        descriptor = _parsed(key, kind, kind.version).using(models)
        if descriptor.versioned == (key, fingerprint):
            return descriptor
    return None


@cache
def _parsed(key: str, *_registered_as: object) -> Descriptor:
    return parse_descriptor(key)
