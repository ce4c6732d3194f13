"""Add pictures that have a name and no file."""

import io
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import closing
from typing import NamedTuple

import numpy as np
from PIL import Image

from lookalike.common.fields import Changes, checked
from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.threads import map_batches
from lookalike.errors import ImageError, UsageError
from lookalike.images.decode import LOADER_VERSION, fitted
from lookalike.images.reading import ImageSource, drained
from lookalike.indexing.commits import committing
from lookalike.indexing.forgetting import sweep_if_due
from lookalike.indexing.recipe import Recipe, settle_recipe, wish
from lookalike.indexing.rehearsing import rehearsals
from lookalike.indexing.report import Report, Skipped
from lookalike.indexing.worker import Decoded, Outcome, Problem, described, read_image
from lookalike.kernels.ahead import expecting
from lookalike.store import metadata
from lookalike.store.catalogue import NO_FOLDER, Catalogue
from lookalike.store.database import Database
from lookalike.store.editor import Editor, EntryRow, PictureRow

_BATCH_IMAGES = 32
_BATCH_PIXELS = 1 << 21
_MOST_NAME_BYTES = 1 << 14
_THUMBNAIL_SIDE = 256

type Named = tuple[str, ImageSource] | tuple[str, ImageSource, Mapping[str, object] | None]
"""A name, a picture, and perhaps metadata."""


class _Item(NamedTuple):
    name: bytes
    image: ImageSource
    fields: Changes | None


Batch = list[_Item]


def index_images(
    database: Database,
    pairs: Iterable[Named],
    *,
    descriptors: list[str] | None,
    model: str | None,
    workers: int,
    keeps_thumbnails: bool,
    progress: ProgressCallback,
) -> Report:
    """Describe and store (name, picture) pairs as they come. A known name is replaced."""
    report, done = Report(), 0
    total = len(pairs) if isinstance(pairs, Sized) else None
    batches = batches_of(pairs)
    first = list(itertools.islice(batches, 1))  # So that a wrong argument does not make an index.
    with database.reading() as connection:
        models = Catalogue(connection).models
    wished = wish(models, descriptors, model, progress)
    with database.writing() as connection:
        recipe = settle_recipe(Editor(connection), wished)
    report.absent_descriptors = list(recipe.absent)

    def describe(batch: Batch) -> list[Outcome]:
        outcomes = _described(batch, recipe.only(slow=False), keeps_thumbnails)
        if not recipe.is_slow:
            return outcomes
        return list(map(_joined, outcomes, _described(batch, recipe.only(slow=True)), strict=True))

    def write(editor: Editor, named: list[tuple[_Item, PictureRow]]) -> None:
        put_named(editor, [(item.name, row) for item, row in named], LOADER_VERSION, report)
        wholes = [
            (editor.entry_id(NO_FOLDER, name) or 0, fields)
            for (name, _, fields), _ in named
            if fields is not None
        ]
        metadata.replace(editor.connection, wholes)

    results = map_batches(describe, itertools.chain(first, batches), 1 if total == 1 else workers)
    with (
        expecting(rehearsals(recipe.descriptors), workers),
        closing(results),
        committing(database, write) as take,
    ):
        for batch, outcomes in results:
            named = list(zip(batch, outcomes, strict=True))
            # Without its picture, an item can wait for the commit at no cost in memory.
            take(
                [(it._replace(image=b""), row) for it, row in named if isinstance(row, PictureRow)]
            )
            report.skipped += [
                Skipped(os.fsdecode(item.name), problem.reason)
                for item, problem in named
                if isinstance(problem, Problem)
            ]
            done += len(batch)
            progress(Progress("Describing", done, total))
    if report.updated:
        sweep_if_due(database)
    return report


def _described(batch: Batch, recipe: Recipe, with_thumbnails: bool = False) -> list[Outcome]:
    jpegs: list[bytes | None] = []

    def read(item: _Item) -> Decoded | Problem:
        reading = read_image(item.image, recipe)
        jpegs.append(_thumbnail(reading) if with_thumbnails else None)
        return reading

    outcomes = list(described(map(read, batch), recipe))
    return [
        row._replace(thumbnail=jpeg) if isinstance(row, PictureRow) else row
        for row, jpeg in zip(outcomes, jpegs, strict=True)
    ]


def _thumbnail(reading: Decoded | Problem) -> bytes | None:
    if isinstance(reading, Problem):
        return None
    image, stream = Image.fromarray(reading.picture.pixels), io.BytesIO()
    image.resize(fitted(image.size, _THUMBNAIL_SIDE), Image.Resampling.HAMMING).save(stream, "JPEG")
    return stream.getvalue()


def _joined(quick: Outcome, slow: Outcome) -> Outcome:
    if isinstance(quick, PictureRow) and isinstance(slow, PictureRow):
        return quick._replace(values={**quick.values, **slow.values})
    return slow if isinstance(quick, PictureRow) else quick


def put_named(
    editor: Editor, named: list[tuple[bytes, PictureRow]], loader: int, report: Report
) -> None:
    """Store entries without a file, and count them in the report."""
    ids = editor.put_pictures([row for _, row in named], loader)
    pictures = editor.named_pictures([name for name, _ in named])
    for name, row in named:
        had, pictures[name] = pictures.get(name), ids[row.content_hash]
        report.added += had is None
        report.unchanged += had == pictures[name]
        report.updated += had not in (None, pictures[name])
    editor.put_entries(
        [EntryRow(NO_FOLDER, name, (0, 0, 0), ids[row.content_hash]) for name, row in named]
    )
    editor.put_thumbnails(
        {ids[row.content_hash]: row.thumbnail for _, row in named if row.thumbnail}
    )


def stored_name(name: object) -> bytes:
    """An entry's name as the catalogue holds it."""
    try:
        if isinstance(name, str | os.PathLike) and (encoded := os.fsencode(name)):
            return encoded
    except UnicodeError:
        pass
    raise UsageError(f"a picture's name must be text that is not empty, not {name!r:.60}")


def new_name(name: object) -> bytes:
    """As `stored_name`, for one that is to be added."""
    if b"\0" in (encoded := stored_name(name)) or len(encoded) > _MOST_NAME_BYTES:
        raise UsageError(f"the name {name!r:.60} holds a NUL or is over 16 KiB")
    return encoded


def batches_of(pairs: Iterable[Named]) -> Iterator[Batch]:
    """The items, checked and a few at a time."""
    if isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise UsageError(f"pairs must be a list of (name, picture), not {pairs!r:.60}")
    remaining = iter(pairs)
    while batch := list(_take_batch(remaining)):
        yield batch


def _copied(name: str, image: Image.Image) -> Image.Image:
    try:
        return image.copy()
    except (OSError, ValueError) as error:  # Its file is cut off, or closed.
        raise ImageError(str(error), name) from error


def _take_batch(pairs: Iterator[Named]) -> Iterator[_Item]:
    pixels = 0
    for pair in itertools.islice(pairs, _BATCH_IMAGES):
        if not isinstance(pair, tuple | list) or len(pair) not in (2, 3):
            raise UsageError(
                f"add_images takes (name, picture) or (name, picture, metadata), not {pair!r:.60}"
            )
        name, image = pair[:2]
        fields = None if len(pair) == 2 or pair[2] is None else checked(pair[2])
        # Copied, because a caller such as a video reader may fill one buffer again and again.
        if isinstance(image, np.ndarray):
            image, pixels = image.copy(), pixels + image.size // 3
        elif isinstance(image, Image.Image):
            image, pixels = _copied(name, image), pixels + image.width * image.height
        yield _Item(new_name(name), drained(image), fields)
        if pixels >= _BATCH_PIXELS:
            return
