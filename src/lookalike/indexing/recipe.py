"""What an index computes for each picture."""

from collections.abc import Iterable
from dataclasses import dataclass

from lookalike.descriptors import REGISTRY, Descriptor, parse_descriptor
from lookalike.errors import UsageError
from lookalike.images.decode import LOADER_VERSION
from lookalike.store.editor import Editor

DEFAULT = "default"
"""Stands for every descriptor with its default options, those of later releases included."""


@dataclass(frozen=True)
class Recipe:
    """The descriptors and the working size. `number` rises whenever pictures need more work."""

    descriptors: tuple[Descriptor, ...]
    working_size: int
    number: int


def descriptor_keys(wanted: str | Iterable[str] | None) -> list[str] | None:
    """Check a list of descriptors, or one text with commas, and spell each in the one way."""
    if wanted is None:
        return None
    words = [word.strip() for word in (wanted.split(",") if isinstance(wanted, str) else wanted)]
    keys = [
        DEFAULT if word.lower() == DEFAULT else parse_descriptor(word).key for word in words if word
    ]
    if not keys:
        raise UsageError(f"no descriptor is named: choose from {DEFAULT}, {', '.join(REGISTRY)}")
    return keys


def settle_recipe(editor: Editor, keys: list[str] | None) -> Recipe:
    """Add `keys` to the descriptors that the index remembers, and make room for them all."""
    remembered = sorted({*editor.setting("descriptors", []), *(keys or [])}) or [DEFAULT]
    names = [name for key in remembered for name in (REGISTRY if key == DEFAULT else [key])]
    descriptors = tuple(dict.fromkeys(map(parse_descriptor, names)))
    ingredients = [LOADER_VERSION, sorted(list(descriptor.versioned) for descriptor in descriptors)]
    number, last_ingredients = editor.setting("recipe", [0, None])
    if ingredients != last_ingredients:
        number += 1
        if last_ingredients and last_ingredients[0] != LOADER_VERSION:
            editor.retry_non_pictures()
        editor.remember("recipe", [number, ingredients])
        editor.remember("working_size", editor.working_size())
        editor.ensure_columns(descriptor.versioned for descriptor in descriptors)
    if remembered != editor.setting("descriptors", []):
        editor.remember("descriptors", remembered)
    return Recipe(descriptors, editor.working_size(), number)
