"""Add pictures that have a name and no file."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sized
from contextlib import closing

import numpy as np
from PIL import Image

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.threads import map_batches
from lookalike.errors import ImageError, UsageError
from lookalike.images.decode import LOADER_VERSION
from lookalike.images.reading import ImageSource, drained
from lookalike.indexing.commits import committing
from lookalike.indexing.forgetting import sweep
from lookalike.indexing.recipe import Recipe, settle_recipe, wish
from lookalike.indexing.report import Report, Skipped
from lookalike.indexing.worker import Outcome, Problem, described, read_image
from lookalike.store.catalogue import NO_FOLDER, Catalogue
from lookalike.store.database import Database
from lookalike.store.editor import Editor, EntryRow, PictureRow

_BATCH_IMAGES = 32
_BATCH_PIXELS = 1 << 21

Batch = list[tuple[bytes, ImageSource]]


def index_images(
    database: Database,
    pairs: Iterable[tuple[str, ImageSource]],
    *,
    descriptors: list[str] | None,
    model: str | None,
    workers: int,
    progress: ProgressCallback,
) -> Report:
    """Describe and store (name, picture) pairs as they come. A known name is replaced."""
    report, done = Report(), 0
    total = len(pairs) if isinstance(pairs, Sized) else None
    batches = _batches(pairs)
    first = list(itertools.islice(batches, 1))  # So that a wrong argument does not make an index.
    with database.reading() as connection:
        models = Catalogue(connection).models
    wished = wish(models, descriptors, model, progress)
    with database.writing() as connection:
        recipe = settle_recipe(Editor(connection), wished)
    report.absent_descriptors = list(recipe.absent)

    def describe(batch: Batch) -> list[Outcome]:
        outcomes = _described(batch, recipe.only(slow=False))
        if not recipe.is_slow:
            return outcomes
        return list(map(_joined, outcomes, _described(batch, recipe.only(slow=True)), strict=True))

    def write(editor: Editor, named: list[tuple[bytes, PictureRow]]) -> None:
        put_named(editor, named, LOADER_VERSION, report)

    results = map_batches(describe, itertools.chain(first, batches), workers)
    with closing(results), committing(database, write) as take:
        for batch, outcomes in results:
            named = [(name, outcome) for (name, _), outcome in zip(batch, outcomes, strict=True)]
            take([(name, row) for name, row in named if isinstance(row, PictureRow)])
            report.skipped += [
                Skipped(os.fsdecode(name), problem.reason)
                for name, problem in named
                if isinstance(problem, Problem)
            ]
            done += len(batch)
            progress(Progress("Describing", done, total))
    if report.updated:
        sweep(database)
    return report


def _described(batch: Batch, recipe: Recipe) -> list[Outcome]:
    return list(described((read_image(image, recipe) for _, image in batch), recipe))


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


def stored_name(name: object) -> bytes:
    """An entry's name as the catalogue holds it."""
    try:
        if isinstance(name, str | os.PathLike) and (encoded := os.fsencode(name)):
            return encoded
    except UnicodeError:
        pass
    raise UsageError(f"a picture's name must be text that is not empty, not {name!r:.60}")


def _batches(pairs: Iterable[tuple[str, ImageSource]]) -> Iterator[Batch]:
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


def _take_batch(pairs: Iterator[tuple[str, ImageSource]]) -> Iterator[tuple[bytes, ImageSource]]:
    pixels = 0
    for pair in itertools.islice(pairs, _BATCH_IMAGES):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise UsageError(f"add_images takes (name, picture) pairs, not {pair!r:.60}")
        name, image = pair
        # Copied, because a caller such as a video reader may fill one buffer again and again.
        if isinstance(image, np.ndarray):
            image, pixels = image.copy(), pixels + image.size // 3
        elif isinstance(image, Image.Image):
            image, pixels = _copied(name, image), pixels + image.width * image.height
        yield stored_name(name), drained(image)
        if pixels >= _BATCH_PIXELS:
            return
