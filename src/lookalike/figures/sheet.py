"""Contact sheets: the hits of a search on one picture."""

import os
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from lookalike.common.paths import PathLike
from lookalike.common.threads import map_batches, worker_count
from lookalike.common.writing import Output
from lookalike.errors import UsageError
from lookalike.figures.panels import thumbnail
from lookalike.images.reading import ImageSource

MOST_HITS = 1000

_TILE, _CAPTION, _GAP, _COLUMNS = 192, 34, 10, 7
_MARK = "Lookalike contact sheet"


class Tile(NamedTuple):
    """One hit."""

    name: str
    distance: float
    source: ImageSource | None


def contact_sheet(hits: Sequence[Tile], query: ImageSource | None = None) -> Image.Image:
    """The query, if there is one, and then the hits with their ranks and distances."""
    if len(hits) > MOST_HITS:
        raise UsageError(
            f"a sheet holds at most {MOST_HITS:,} hits, not {len(hits):,}: ask for fewer"
        )
    tiles: list[tuple[ImageSource | None, str]] = [] if query is None else [(query, "Query")]
    for rank, hit in enumerate(hits, 1):
        name = os.path.basename(hit.name).encode("ascii", "replace").decode()
        caption = f"{rank}.  {hit.distance:.4g}\n{' '.join(name.split())[-30:]}"
        tiles.append((hit.source, caption))

    columns = max(1, min(_COLUMNS, len(tiles)))
    step_x, step_y = _TILE + _GAP, _TILE + _CAPTION + _GAP
    sheet = Image.new(
        "RGB", (_GAP + columns * step_x, _GAP + -(-len(tiles) // columns) * step_y), "white"
    )
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    thumbnails = map_batches(lambda tile: thumbnail(tile[0], _TILE), tiles, worker_count(None))
    for number, ((_, caption), picture) in enumerate(thumbnails):
        left, top = _GAP + number % columns * step_x, _GAP + number // columns * step_y
        sheet.paste(picture, (left + (_TILE - picture.width) // 2, top + _TILE - picture.height))
        draw.multiline_text((left, top + _TILE + 3), caption, "#333333", font)
    return sheet


def save_sheet(hits: Sequence[Tile], path: PathLike, query: ImageSource | None = None) -> None:
    """Write a contact sheet as PNG or JPEG. It replaces an earlier sheet, and no other file."""
    path = os.path.expanduser(path)
    if not path.lower().endswith((".png", ".jpg", ".jpeg")):
        raise UsageError(f"cannot write a sheet to {path}: end the name in .png or .jpg")
    notes = PngImagePlugin.PngInfo()
    notes.add_text("comment", _MARK)
    kind = "PNG" if path.lower().endswith(".png") else "JPEG"
    with Output("a contact sheet", _is_a_sheet).writing(path) as file:
        contact_sheet(hits, query).save(
            file, kind, pnginfo=notes, comment=_MARK, quality=90, compress_level=1
        )


def _is_a_sheet(file: BinaryIO) -> bool:
    with Image.open(file, formats=["PNG", "JPEG"]) as image:
        return image.info.get("comment") in (_MARK, _MARK.encode())
