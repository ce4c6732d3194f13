"""Options of descriptors and methods: dataclass fields that are checked, parsed and spelled."""

import dataclasses
import difflib
import numbers
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from lookalike.errors import UsageError

_SWITCH_WORDS = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH_WORDS |= {"off": False, "false": False, "no": False, "0": False}


def option[Value: (bool, int, float, str)](
    default: Value,
    *,
    choices: Collection[Value] | None = None,
    between: tuple[float, float] | None = None,
) -> Value:
    """Declare an option, with its allowed values or its inclusive range."""
    return dataclasses.field(default=default, metadata={"choices": choices, "between": between})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A set of options. Each may be given as text, and is checked on construction."""

    def __post_init__(self) -> None:
        for field in _declared(type(self)):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def option_names(cls) -> list[str]:
        """The names of the options, in the order of their declaration."""
        return [field.name for field in _declared(cls)]

    @classmethod
    def take(cls, given: dict[str, Any]) -> Self:
        """Build from the options in `given` that belong here, and remove them from it."""
        return cls(**{name: given.pop(name) for name in cls.option_names() if name in given})

    def spelled(self) -> str:
        """The options that differ from their defaults, as in ``:bins=64``."""
        changed = (
            (field.name, getattr(self, field.name))
            for field in _declared(type(self))
            if getattr(self, field.name) != field.default
        )
        return "".join(f":{name}={_spell(value)}" for name, value in changed)


def split_options(text: str) -> tuple[str, dict[str, Any]]:
    """Split ``csd:bins=64`` into its name and its options."""
    name, *settings = (
        part.strip() for part in of_type("a name", text, str, "text").lower().split(":")
    )
    options: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or not key:
            raise UsageError(f"{setting!r} in {text!r} is not an option: write it as name=value")
        if key in options:
            raise UsageError(f"{key!r} is set twice in {text!r}: keep one")
        options[key] = value.strip()
    return name, options


def refuse_leftovers(owner: str, leftovers: Mapping[str, object], known: Iterable[str]) -> None:
    """Refuse the options that nothing took."""
    for name in leftovers:
        raise unknown(f"{owner} option", name, known)


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    way_out = f"choose from {', '.join(names)}" if names else "there are none"
    return UsageError(f"unknown {kind} {name!r}{close_match(str(name), names)}: {way_out}")


def close_match(name: str, known: Iterable[str]) -> str:
    """A guess at what a mistyped name means, to go into a message."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Check an argument that counts something."""
    if (
        isinstance(value, bool)
        or not isinstance(value, (int, numbers.Integral))
        or int(value) < least
    ):
        raise UsageError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)


def of_type[Kind](name: str, value: object, kind: type[Kind], wanted: str) -> Kind:
    """Check an argument's type. `wanted` is as in "a Filter"."""
    if not isinstance(value, kind):
        raise UsageError(f"{name} must be {wanted}, not {value!r:.60}")
    return value


def listed(name: str, value: object, lone: tuple[type, ...] = (str,)) -> list[Any]:
    """An argument that is one thing or several. Text is never taken letter by letter."""
    if isinstance(value, lone):
        return [value]
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise UsageError(f"{name} must be a list, not {value!r:.60}")
    return list(value)


def texts(name: str, value: object) -> list[str]:
    """An argument that is one text or several."""
    return [of_type(name, each, str, "text") for each in listed(name, value)]


def _declared(kind: type[Options]) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if "choices" in field.metadata]


def _checked(field: dataclasses.Field[Any], given: object) -> object:
    kind: Any = type(field.default)
    choices, between = field.metadata.get("choices"), field.metadata.get("between")
    if kind is bool:
        value, wanted = _SWITCH_WORDS.get(str(given).lower()), "on or off"
    else:
        try:
            value = kind(str(given).lower())
        except ValueError:
            value = None
        if choices:
            wanted = f"one of {', '.join(map(str, choices))}"
            value = value if value in choices else None
        else:
            assert between is not None
            low, high = between
            wanted = f"a {'whole ' if kind is int else ''}number from {low:g} to {high:g}"
            value = value if value is not None and low <= value <= high else None
    if value is None:
        raise UsageError(f"{field.name} must be {wanted}, not {given!r}")
    return value


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value).removesuffix(".0")
