"""Rows of captioned thumbnails, as one page that needs no other file."""

import html
from collections.abc import Sequence

from lookalike.common.paths import PathLike
from lookalike.common.text import printable
from lookalike.common.threads import map_batches, worker_count
from lookalike.common.writing import Output
from lookalike.figures.panels import data_url

type Row = Sequence[tuple[str | None, Sequence[str]]]
"""Files, each with the lines below its thumbnail."""

_START = '<!DOCTYPE html>\n<meta name="generator" content="Lookalike duplicates">\n'
_HEAD = """<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Duplicates</title>
<style>
body { font: 14px system-ui; margin: 24px }
section { border-top: 1px solid #ccc; content-visibility: auto; display: flex; flex-wrap: wrap }
h2 { font-size: 15px; width: 100% }
figure { margin: 0 16px 16px 0; overflow-wrap: anywhere; width: 220px }
figcaption::first-line { font-weight: 600 }
</style>
<h1>Duplicates</h1>
"""

REPORT = Output("an earlier report", lambda file: file.read(len(_START)) == _START.encode())


def save_report(path: PathLike, summary: str, rows: Sequence[Row]) -> None:
    """Write a numbered section for each row."""
    with REPORT.writing(path, text=True) as file:
        file.write(f"{_START}{_HEAD}<p>{html.escape(summary)}</p>\n")
        for number, (_, tiles) in enumerate(map_batches(_tiles, rows, worker_count(None)), 1):
            file.write(f"<section><h2>Group {number}</h2>{tiles}</section>\n")


def _tiles(row: Row) -> str:
    return "".join(
        f'<figure><img src="{data_url(file)}" alt=""><figcaption>'
        f"{'<br>'.join(html.escape(printable(line)) for line in lines)}</figcaption></figure>"
        for file, lines in row
    )
