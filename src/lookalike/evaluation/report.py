"""One HTML page that needs no other file. It is built as a tree, so names stay text."""

import base64
import io
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from lxml.html import HtmlElement, tostring
from lxml.html.builder import E

from lookalike import __version__
from lookalike.common.paths import PathLike
from lookalike.common.text import printable
from lookalike.evaluation.files import REPORT
from lookalike.evaluation.plots import MOST_CLASSES, class_bars, precision_recall
from lookalike.evaluation.scores import Scoreboard
from lookalike.evaluation.tables import (
    Table,
    class_table,
    notes,
    overview,
    query_table,
    summary_tables,
)
from lookalike.figures import thumbnail

_EXTREMES = 3
_THUMBNAIL_SIDE = 160
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PROTOCOL = (
    "Each query is left out of its own ranking and ground truth. NG is its number of relevant"
    " pictures, and K = min(4 NG, 2 GTM), where GTM is the largest NG. NMRR counts a relevant"
    " picture past rank K as rank 1.25 K, or as K + 1 where it says so. Intervals come from"
    " resampling the queries."
)


def save_report(
    path: PathLike, title: str, sections: Mapping[str, Scoreboard], lead: Table | None = None
) -> None:
    """Write a page with a section for each evaluation, after the table `lead`."""
    head = E.head(
        E.meta(name="generator", content=f"Lookalike {__version__}"),
        E.meta(charset="utf-8"),
        E.meta(name="viewport", content="width=device-width, initial-scale=1"),
        E.meta({"http-equiv": "Content-Security-Policy", "content": _POLICY}),
        E.title(title),
        E.style(Path(__file__).with_name("report.css").read_text()),
    )
    main = E.main(E.h1(title), E.p(_PROTOCOL), *(_table(lead) if lead else ()))
    for heading, evaluation in sections.items():
        main.append(E.section(*_section(heading, evaluation)))
    page = E.html(head, E.body(main), lang="en")
    with REPORT.writing(path, text=True) as file:
        file.write(tostring(page, doctype="<!DOCTYPE html>", encoding="unicode"))


def _section(heading: str, evaluation: Scoreboard) -> Iterator[HtmlElement]:
    pictures = evaluation.pictures
    yield E.h2(heading or printable(os.path.basename(pictures.folder)))
    yield E.p(printable(overview(evaluation)))
    yield from (E.p(printable(note)) for note in notes(evaluation))
    if pictures.skipped:
        yield E.p(f"Files left out because they could not be read: {len(pictures.skipped):,}.")
    for table in summary_tables(evaluation):
        yield from _table(table)
    yield from _plot("Precision against recall", precision_recall(evaluation))
    is_cut = len(evaluation.truth.classes) > MOST_CLASSES
    title = f"Result sets by class{f': the first {MOST_CLASSES}' if is_cut else ''}"
    yield from _plot(title, class_bars(evaluation))
    yield from _table(class_table(evaluation))
    yield from _table(query_table(evaluation), "with-total")
    yield E.h3("Best and worst queries, with their first hits")
    yield E.p("A tick marks a relevant hit, and a cross any other.")
    for number, method in enumerate(evaluation.scores):
        state = {} if number else {"open": ""}
        yield E.details(state, E.summary(printable(method)), *_extremes(evaluation, method))


def _table(table: Table, style: str = "") -> Iterator[HtmlElement]:
    yield E.h3(printable(table.title))
    headings = E.tr(*(E.th(printable(heading), scope="col") for heading in table.headings))
    rows = (E.tr(*(E.td(printable(cell)) for cell in row)) for row in table.rows)
    yield E.div(
        {"class": f"table {style}", "tabindex": "0"}, E.table(E.thead(headings), E.tbody(*rows))
    )


def _plot(title: str, svg: bytes) -> Iterator[HtmlElement]:
    yield E.h3(title)
    yield E.img({"class": "plot"}, src=_data_url("image/svg+xml", svg), alt=title)


def _extremes(evaluation: Scoreboard, method: str) -> Iterator[HtmlElement]:
    measures = evaluation.scores[method].measures
    order = np.lexsort((-measures["map"], measures["anmrr"])).tolist()
    count = min(_EXTREMES, -(-len(order) // 2))
    for title, places in {"Best": order[:count], "Worst": order[count:][::-1][:count]}.items():
        for place in places:
            query, label, members, _, caption = evaluation.truth.questions[place]
            yield E.h4(
                f"{title}: NMRR {measures['anmrr'][place]:.3f},"
                f" average precision {measures['map'][place]:.3f}, class {printable(label)}"
            )
            hits = (
                _tile(evaluation, hit, "relevant" if hit in members else "other")
                for hit in evaluation.scores[method].leaders[place].tolist()
            )
            if caption:
                yield E.p(E.q(printable(caption)))
            yield E.div({"class": "hits"}, _tile(evaluation, query, "query"), *hits)


def _tile(evaluation: Scoreboard, number: int, role: str) -> HtmlElement:
    name, jpeg = printable(evaluation.pictures.names[number]), io.BytesIO()
    thumbnail(evaluation.pictures.entries[number].path, _THUMBNAIL_SIDE).save(jpeg, "JPEG")
    picture = E.img(src=_data_url("image/jpeg", jpeg.getvalue()), alt=f"{role}: {name}")
    return E.figure({"class": role}, picture, E.figcaption(name))


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
