"""What an index computes for each picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from lookalike.common.options import texts
from lookalike.common.progress import ProgressCallback
from lookalike.descriptors import REGISTRY, Descriptor, parse_descriptor
from lookalike.descriptors.base import Model, Models
from lookalike.errors import UsageError
from lookalike.images.decode import LOADER_VERSION, SIZE_FOR_SLOW
from lookalike.store.editor import Editor

DEFAULT = "default"
"""Stands for every descriptor of a default index, those of later releases included."""


@dataclass(frozen=True)
class Recipe:
    """The descriptors to compute, and the size that pictures are reduced to for them."""

    descriptors: tuple[Descriptor, ...]
    working_size: int
    absent: tuple[str, ...] = ()
    """The keys that the index remembers, and whose package is not installed."""

    @property
    def is_slow(self) -> bool:
        """Whether any of its descriptors is."""
        return any(descriptor.is_slow for descriptor in self.descriptors)

    def only(self, *, slow: bool) -> Recipe:
        """The slow descriptors alone, or the others."""
        chosen = tuple(each for each in self.descriptors if each.is_slow == slow)
        return Recipe(chosen, max(self.working_size, SIZE_FOR_SLOW * slow))


class Wish(NamedTuple):
    """What a caller asks an index to store from now on."""

    keys: list[str]
    models: Models


def descriptor_keys(wanted: str | Iterable[str] | None) -> list[str] | None:
    """Check a list of descriptors, or one text with commas, and spell each in the one way."""
    if wanted is None:
        return None
    words = [word.strip() for text in texts("descriptors", wanted) for word in text.split(",")]
    keys = [
        DEFAULT if word.lower() == DEFAULT else parse_descriptor(word).key for word in words if word
    ]
    if not keys:
        raise UsageError(f"no descriptor is named: choose from {DEFAULT}, {', '.join(REGISTRY)}")
    return keys


def wish(
    chosen: Models, keys: list[str] | None, model: str | None, progress: ProgressCallback
) -> Wish:
    """Get the named descriptors' models. `model` is another for the one that has a choice."""
    models: dict[str, Model] = {}
    named = [parse_descriptor(key).using(chosen) for key in keys or () if key != DEFAULT]
    if model is not None and not any(each.has_choice_of_model for each in named):
        raise UsageError(f"no descriptor that is named takes the model {model}: add meaning")
    for descriptor in named:
        fetched = descriptor.fetched(model if descriptor.has_choice_of_model else None, progress)
        if fetched.has_choice_of_model and fetched.model:
            models[fetched.name] = fetched.model
    return Wish(keys or [], models)


def settle_recipe(editor: Editor, wished: Wish) -> Recipe:
    """Add a wish to what the index remembers, and make room for every descriptor."""
    keys = sorted({*editor.setting("descriptors", []), *wished.keys}) or [DEFAULT]
    models, working_size = {**editor.models, **wished.models}, editor.working_size()
    if editor.setting("loader", LOADER_VERSION) != LOADER_VERSION:
        editor.retry_non_pictures()
    editor.remember("loader", LOADER_VERSION)
    editor.remember("descriptors", keys)
    editor.remember("models", models)
    editor.remember("working_size", working_size)

    absent = [key for key in keys if key != DEFAULT and key.partition(":")[0] not in REGISTRY]
    present = [key for key in keys if key != DEFAULT and key not in absent]
    if DEFAULT in keys:
        present[:0] = [name for name, kind in REGISTRY.items() if kind.is_default]
    present += [name for key in present for name in parse_descriptor(key).brings]
    descriptors = tuple(dict.fromkeys(parse_descriptor(key).using(models) for key in present))
    columns = editor.ensure_columns(descriptor.versioned for descriptor in descriptors)
    absent += [key for key, _ in columns if key.partition(":")[0] not in REGISTRY]
    return Recipe(descriptors, working_size, tuple(dict.fromkeys(absent)))
