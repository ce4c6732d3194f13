"""Write an index's descriptions to a file."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, BinaryIO

from lookalike.common.options import of_type, unknown
from lookalike.common.paths import PathLike, real_path
from lookalike.common.progress import Progress, ProgressCallback, callback
from lookalike.descriptors import Descriptor
from lookalike.errors import LookalikeError, MissingDescriptorError, UsageError
from lookalike.exchange.arrays import write_arrays
from lookalike.exchange.batches import Batch, batched, read_batch, stored_descriptors
from lookalike.exchange.jsonl import write_lines
from lookalike.exchange.target import EXPORT
from lookalike.exchange.verdicts import exported_verdicts
from lookalike.images.formats import extension_of, format_named
from lookalike.index import Index
from lookalike.indexing.recipe import DEFAULT, descriptor_keys
from lookalike.mpeg7.values import TYPE_OF
from lookalike.mpeg7.writing import HEAD, TAIL, picture_xml, refuse_unless_standard
from lookalike.store.catalogue import Catalogue
from lookalike.store.within import Within

_FORMATS = {"xml": "xml", "jsonl": "jsonl", "ndjson": "jsonl", "npz": "npz"}


@dataclass
class Exported:
    """What an export wrote."""

    pictures: int = 0
    left_out: int = 0
    """The pictures that have none of the descriptors."""
    descriptors: list[str] = field(default_factory=list)
    not_in_xml: list[str] = field(default_factory=list)
    """The stored descriptors that were passed over because they are not MPEG-7's."""


def export_descriptions(
    index: Index,
    path: PathLike | BinaryIO,
    *,
    format: str | None = None,
    descriptors: str | Iterable[str] | None = None,
    folder: PathLike | None = None,
    progress: ProgressCallback | None = None,
) -> Exported:
    """Write the stored descriptions as MPEG-7 XML, JSON Lines or NumPy arrays.

    The file appears whole or not at all. It replaces an earlier export, and no other file.

    Args:
        index: Where the descriptions are. Others can go on searching and writing meanwhile.
        path: A file that ends in ``.xml``, ``.jsonl`` or ``.npz``; or an open binary stream.
        format: ``"xml"``, ``"jsonl"`` or ``"npz"``, for a path that does not tell.
        descriptors: The keys to write. By default, all that the format can hold.
        folder: Only the pictures in this folder and below it.
        progress: Called with a `Progress` now and then.
    """
    format = _format(path, format)
    of_type("index", index, Index, "a lookalike.Index")
    bound = None if folder is None else Within.of(folder)
    exported = Exported()
    with index.snapshot() as snapshot:
        chosen = _chosen(snapshot, descriptor_keys(descriptors), format, exported)
        batches = _batches(snapshot, chosen, bound, exported, callback(progress))
        if not chosen or (first := next(batches, None)) is None:
            place = f"the index {index.path}" if bound is None else str(bound)
            raise LookalikeError(
                f"there is nothing to export from {place}: run `lookalike index FOLDER` first"
            )
        batches = itertools.chain([first], batches)
        if isinstance(path, str | os.PathLike):
            target = os.fsdecode(real_path(path))
            if format_named(extension_of(target)):
                raise UsageError(f"{target} is a picture's name: end it in .xml, .jsonl or .npz")
            with EXPORT.writing(target) as file:
                _write(file, snapshot, format, batches, os.path.dirname(target))
        else:
            _write(path, snapshot, format, batches, None)
    return exported


def _format(path: PathLike | BinaryIO, given: str | None) -> str:
    if not isinstance(path, str | os.PathLike) and not hasattr(path, "writelines"):
        raise UsageError(f"path must be a path or a binary file, not {path!r:.60}")
    if given is not None:
        if str(given).lower() not in _FORMATS:
            raise unknown("format", given, dict.fromkeys(_FORMATS.values()))
        return _FORMATS[given.lower()]
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else "a stream"
    if extension_of(name) not in _FORMATS:
        raise UsageError(
            f"cannot tell what to write to {name}:"
            " use a name that ends in .xml, .jsonl or .npz, or give the format"
        )
    return _FORMATS[extension_of(name)]


def _chosen(
    catalogue: Catalogue, keys: list[str] | None, format: str, exported: Exported
) -> list[Descriptor]:
    stored = {descriptor.key: descriptor for descriptor in stored_descriptors(catalogue)}
    named = [key for key in keys or [] if key != DEFAULT]
    if stored and (lacking := [key for key in named if key not in stored]):
        raise MissingDescriptorError(
            f"the index has {', '.join(stored)}, and not {lacking[0]}:"
            f" add it with `lookalike index FOLDER --descriptors {lacking[0]}`"
        )
    if format == "xml":
        refuse_unless_standard(stored[key] for key in named if stored)
    if keys is not None and DEFAULT not in keys:
        return [stored[key] for key in dict.fromkeys(keys) if stored]
    if format == "xml":
        exported.not_in_xml = [key for key, kind in stored.items() if kind.name not in TYPE_OF]
    return [kind for key, kind in stored.items() if key not in exported.not_in_xml]


def _batches(
    catalogue: Catalogue,
    descriptors: Sequence[Descriptor],
    folder: Within | None,
    exported: Exported,
    progress: ProgressCallback,
) -> Iterator[Batch]:
    """The batches that are not empty. They are counted into `exported` as they go."""
    entries = catalogue.all_entries(folder)
    total = catalogue.count_within(folder) if folder else catalogue.count_entries()
    written: set[str] = set()
    for some in batched(entries):
        batch = read_batch(catalogue, some, descriptors)
        exported.pictures += len(batch.entries)
        exported.left_out += len(some) - len(batch.entries)
        written.update(column.descriptor.key for column in batch.columns if column.rows)
        if batch.entries:
            yield batch
        progress(Progress("Exporting", exported.pictures + exported.left_out, total))
    exported.descriptors = [kind.key for kind in descriptors if kind.key in written]


def _write(
    file: IO[bytes],
    catalogue: Catalogue,
    format: str,
    batches: Iterable[Batch],
    scratch: str | None,
) -> None:
    if format == "npz":
        write_arrays(file, batches, scratch)
    elif format == "jsonl":
        write_lines(file, batches, exported_verdicts(catalogue))
    else:
        file.write(HEAD.encode())
        for batch in batches:
            file.writelines(picture_xml(e.path, values).encode() for e, values in batch.by_entry())
        file.write(TAIL.encode())
