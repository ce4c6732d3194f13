"""Make descriptions from files searchable, as entries without a file."""

import itertools
import os
from dataclasses import dataclass, field

import xxhash

from lookalike.common.options import of_type
from lookalike.common.paths import PathLike, is_object
from lookalike.common.progress import Progress, ProgressCallback, callback
from lookalike.descriptors import parse_descriptor
from lookalike.descriptors.base import Models
from lookalike.errors import FormatError
from lookalike.exchange.batches import batched
from lookalike.exchange.files import Arrival, arrivals
from lookalike.exchange.verdicts import ImportedVerdicts
from lookalike.images.decode import Facts
from lookalike.index import Index
from lookalike.indexing.named import put_named
from lookalike.indexing.report import Report, Skipped
from lookalike.mpeg7.values import MOST_VALUES, Assumptions, with_plain_forms
from lookalike.store import metadata
from lookalike.store.catalogue import NO_FOLDER, NO_LOADER, Versioned
from lookalike.store.decisions import hand_on_verdicts
from lookalike.store.editor import Editor, PictureRow


@dataclass
class Imported(Report):
    """What an import did."""

    descriptors: dict[str, int] = field(default_factory=dict)
    """How many pictures came with each descriptor. Each key is a method to search them by."""


def import_descriptions(
    index: Index,
    path: PathLike,
    *more_paths: PathLike,
    dominant: str = "gla",
    texture: str = "corner",
    progress: ProgressCallback | None = None,
) -> Imported:
    """Add the pictures that MPEG-7 XML or JSON Lines describe. After an error, nothing is added.

    A known name takes the new values and keeps its other descriptors, so that they can come from
    several files. The path of an indexed file keeps its entry as it is.

    Args:
        index: Where they go. What it computes for files does not change.
        path: A file, or a folder of such files.
        more_paths: Further ones, for the same transaction.
        dominant: What other software's dominant colours count as, as in `from_xml`.
        texture: What other software's texture describes, as in `from_xml`.
        progress: Called with a `Progress` now and then.

    Raises:
        FormatError: With the file and the line at fault.
    """
    report, verdicts, done = Imported(), ImportedVerdicts(), 0
    of_type("index", index, Index, "a lookalike.Index")
    progress = callback(progress)
    batches = batched(arrivals([path, *more_paths], Assumptions(dominant, texture)))
    first = next(batches)  # So that a wrong file does not make an index.
    with index.editor() as editor:
        for batch in itertools.chain([first], batches):
            _store(editor, batch, verdicts, report)
            done += len(batch)
            progress(Progress("Importing", done))
        verdicts.store(editor)
    return report


def _store(
    editor: Editor, batch: list[Arrival], verdicts: ImportedVerdicts, report: Imported
) -> None:
    has_files = bool(editor.roots())
    known = _stored_rows(editor, [arrival.name for arrival in batch])
    named = []
    for arrival in batch:
        name = arrival.name
        if not arrival.values:
            reason = f"it has no descriptor that is read ({arrival.origin})"
            report.skipped.append(Skipped(os.fsdecode(name), reason))
        elif has_files and _is_indexed_file(editor, name):
            report.unchanged += 1
            verdicts.add(arrival.verdicts, None)
        else:
            old = known.get(name)
            row = _row(name, _counted_values(arrival, editor.models, report), arrival.facts, old)
            verdicts.add(arrival.verdicts, row.content_hash)
            if row is old:
                report.unchanged += 1
            else:
                known[name] = row
                named.append((name, row))
                if old:
                    hand_on_verdicts(editor, old.content_hash, row.content_hash)
    if named:
        put_named(editor, named, NO_LOADER, report)
    changes = [
        (number, each.metadata)
        for each in batch
        if each.metadata
        and (number := editor.entry_id(NO_FOLDER, each.name) or editor.entry_id_at(each.name))
    ]
    metadata.merge(editor.connection, changes)


def _is_indexed_file(editor: Editor, name: bytes) -> bool:
    number = editor.entry_id_at(name) if os.path.isabs(name) or is_object(name) else None
    return number is not None and bool(editor.entries([number]))


def _stored_rows(editor: Editor, names: list[bytes]) -> dict[bytes, PictureRow]:
    pictures = editor.named_pictures(names)
    entries = {entry.picture_id: entry for entry in editor.entries_of(list(pictures.values()))}
    rows = {}
    for name, picture in pictures.items():
        entry = entries[picture]
        facts = Facts(entry.width, entry.height, entry.format, entry.taken)
        rows[name] = PictureRow(entry.content_hash, facts, editor.descriptions(picture))
    return rows


def _counted_values(arrival: Arrival, models: Models, report: Imported) -> dict[Versioned, bytes]:
    for descriptor in (value.descriptor for value in arrival.values if value.descriptor.model):
        if descriptor.versioned != parse_descriptor(descriptor.key).using(models).versioned:
            raise FormatError(
                f"{arrival.origin}: {descriptor.key} is from another model than this index uses:"
                " choose that one with `lookalike index --model`, or export without it"
            )
    values = {v.descriptor.versioned: v.data for v in with_plain_forms(arrival.values)}
    for key, _ in values:
        report.descriptors[key] = report.descriptors.get(key, 0) + 1
    if len(report.descriptors) > MOST_VALUES:
        raise FormatError(
            f"{arrival.origin}: there are more than {MOST_VALUES} different descriptors:"
            " describe all pictures with the same options"
        )
    return values


def _row(
    name: bytes, values: dict[Versioned, bytes], facts: Facts, old: PictureRow | None
) -> PictureRow:
    """What a name stands for from now on: `old` itself, if nothing is new."""
    if old and old.facts:
        values, facts = {**old.values, **values}, old.facts if facts == Facts() else facts
        if (values, facts) == (old.values, old.facts):
            return old
    # Never a file's hash, or these values would serve that file. The name is in it because equal
    # descriptions, unlike equal bytes, do not make two pictures copies.
    digest = xxhash.xxh3_128(repr(("imported", name, facts, sorted(values))).encode())
    for key in sorted(values):
        digest.update(values[key])
    return PictureRow(digest.digest(), facts, values)
