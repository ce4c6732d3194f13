"""The report's plots, as SVG."""

import io
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lookalike.common.text import printable
from lookalike.evaluation.measures import RECALL_LEVELS
from lookalike.evaluation.scores import Scoreboard
from lookalike.evaluation.tables import SET_MEASURES

MOST_CLASSES = 30

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555")
_MARKERS = "os^Dv"
_LONGEST_LABEL = 24
_LEGEND_WIDTH = 90  # In letters.


def precision_recall(evaluation: Scoreboard) -> bytes:
    """Each method's interpolated precision-recall curve."""
    figure = Figure((9, 3.8), layout="constrained")
    axes = figure.subplots()
    for number, method, color in _methods(evaluation):
        marker = _MARKERS[number % len(_MARKERS)]
        curve = evaluation.scores[method].curve
        axes.plot(RECALL_LEVELS, curve, marker=marker, color=color, clip_on=False)
    axes.set(xlabel="Recall", xlim=(0, 1))
    _dress(axes, "Precision")
    return _svg(figure, evaluation, list(axes.lines))


def class_bars(evaluation: Scoreboard) -> bytes:
    """Precision, recall and F-measure of the first `MOST_CLASSES` classes, a bar a method."""
    classes = dict(list(evaluation.truth.classes.items())[:MOST_CLASSES])
    figure = Figure((9, 6.5), layout="constrained")
    panels = figure.subplots(len(SET_MEASURES), sharex=True)
    width, places = 0.8 / len(evaluation.scores), np.arange(len(classes))
    for axes, (measure, title) in zip(panels, SET_MEASURES.items(), strict=True):
        for number, method, color in _methods(evaluation):
            values = evaluation.scores[method].measures[measure]
            means = [values[queries].mean() for queries in classes.values()]
            axes.bar(places - 0.4 + (number + 0.5) * width, means, width, color=color)
        _dress(axes, title)
    labels = [printable(label)[-_LONGEST_LABEL:] for label in classes]
    panels[-1].set_xticks(
        places, labels, rotation=35, ha="right", rotation_mode="anchor", parse_math=False
    )
    return _svg(figure, evaluation, [bars[0] for bars in panels[0].containers])


def _methods(evaluation: Scoreboard) -> Iterator[tuple[int, str, str]]:
    for number, method in enumerate(evaluation.scores):
        yield number, method, _COLORS[number % len(_COLORS)]


def _dress(axes: Axes, title: str) -> None:
    axes.set(ylabel=title, ylim=(0, 1), axisbelow=True)
    axes.grid(axis="y", color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)


def _svg(figure: Figure, evaluation: Scoreboard, handles: Sequence[Artist]) -> bytes:
    # A file's name may start with an underscore or hold dollar signs, which mean things here.
    labels = [printable(method) for method in evaluation.scores]
    columns = max(1, min(4, _LEGEND_WIDTH // max(map(len, labels))))
    legend = figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    stream = io.BytesIO()
    # Text stays text, so the browser's fonts draw what Matplotlib's lack.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format="svg", metadata={"Date": None})
    return stream.getvalue()
