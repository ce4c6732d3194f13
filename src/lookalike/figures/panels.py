"""Pictures made small, and figures set side by side."""

import base64
import contextlib
import html
import io

from PIL import Image, ImageDraw, ImageFont, ImageOps

from lookalike.common.text import printable
from lookalike.errors import ImageError
from lookalike.figures._pixels import working_pixels
from lookalike.figures.colors import layout, palette, reduced
from lookalike.figures.edges import edges
from lookalike.images.reading import ImageSource, read_picture

_PANEL, _BAR, _CAPTION, _GAP = 240, 20, 22, 10
_NOTEBOOK_SIDE = 160


def thumbnail(source: ImageSource | None, side: int) -> Image.Image:
    """A small copy of a picture, or a crossed placeholder if there is none to read."""
    if source is not None:
        with contextlib.suppress(ImageError):
            return Image.fromarray(read_picture(source, side).pixels)
    placeholder = Image.new("RGB", (side, side * 2 // 3), "#e4e4e4")
    width, height = placeholder.size
    ImageDraw.Draw(placeholder).line([(0, 0), (width, height), (width, 0), (0, height)], "#c4c4c4")
    return placeholder


def overview(image: ImageSource) -> Image.Image:
    """A picture beside its FRCFE and GLA colours, its layout and its edges."""
    pixels = working_pixels(image)
    panels = [
        ("Picture", Image.fromarray(pixels), None),
        *(
            (name.upper(), reduced(pixels, name), palette(pixels, name))
            for name in ("frcfe", "gla")
        ),
        ("Color Layout", layout(pixels), None),
        ("Edge Histogram", edges(pixels), None),
    ]
    height = max(_BAR, _PANEL * len(pixels) // max(pixels.shape[:2]))
    step = _PANEL + _GAP
    figure = Image.new("RGB", (_GAP + len(panels) * step, _CAPTION + height + _BAR + _GAP), "white")
    draw = ImageDraw.Draw(figure)
    for number, (caption, panel, bar) in enumerate(panels):
        left = _GAP + number * step
        draw.text((left, 4), caption, "#333333", ImageFont.load_default(13))
        figure.paste(ImageOps.contain(panel, (_PANEL, height)), (left, _CAPTION))
        if bar:
            figure.paste(bar.resize((_PANEL, _BAR - 4)), (left, _CAPTION + height + 4))
    return figure


def data_url(source: ImageSource | None) -> str:
    """A thumbnail, as an address that holds it."""
    stream = io.BytesIO()
    thumbnail(source, _NOTEBOOK_SIDE).save(stream, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"


def html_tile(source: ImageSource | None, caption: str, title: str) -> str:
    """A thumbnail with its caption, as HTML that needs no other file."""
    return (
        f'<figure style="display:inline-block;margin:4px;width:{_NOTEBOOK_SIDE}px">'
        f'<img src="{data_url(source)}"'
        f' alt="" title="{_as_html(title)}">'
        f'<figcaption style="font-size:11px;overflow-wrap:anywhere">{_as_html(caption)}'
        "</figcaption></figure>"
    )


def _as_html(text: str) -> str:
    return html.escape(printable(text))
