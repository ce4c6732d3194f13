"""From what the user names to what is evaluated: our methods, and files of their own results."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lookalike.common.options import refuse_leftovers, split_options, unknown
from lookalike.common.paths import PathLike, real_path
from lookalike.common.text import as_text
from lookalike.errors import UsageError
from lookalike.evaluation.files import Inputs
from lookalike.evaluation.runs import RunFile
from lookalike.evaluation.similarity import METRICS
from lookalike.evaluation.vectors import Archive, Matrix
from lookalike.search.methods import DEFAULT_METHOD, Method, parse_method

type Several = PathLike | Iterable[PathLike]
type Contender = Method | RunFile | Matrix

_KINDS = {".run": "runs", ".trec": "runs", ".txt": "runs", ".npz": "vectors"}
_WITH_OPTIONS = re.compile(r"(.+?)((?::[\w-]+=[^:/\\]*)+)", re.DOTALL)


class _File(NamedTuple):
    written: str
    path: Path
    metric: str | None
    """None for a run."""


def choose(
    methods: Several | None, runs: Several, vectors: Several, metric: str | None
) -> dict[str, Contender]:
    """Everything to evaluate, in order, under the name that it has in results."""
    default = METRICS[0] if metric is None else _metric(metric)
    given: list[str | _File] = []
    for each in _listed("methods", DEFAULT_METHOD if methods is None else methods):
        kind = _kind_of(each)
        given.append(_file(kind, each, default) if kind else os.fspath(each))
    for kind, paths in (("runs", runs), ("vectors", vectors)):
        given += [_file(kind, each, default) for each in _listed(kind, paths)]
    if not given:
        raise UsageError("there is no method to evaluate: name at least one")
    files = [each for each in given if isinstance(each, _File)]
    if metric is not None and not any(file.metric for file in files):
        raise UsageError(f"metric={metric!r} is for vectors: give an .npz file, or leave it out")

    ours = {each: parse_method(each) for each in given if isinstance(each, str)}
    archive = cache(Archive)
    chosen: dict[str, Contender] = {}
    for item in given:
        if isinstance(item, str):
            chosen[item] = ours[item]
            continue
        name = _name(item, files, ours)
        if item.metric is None:
            chosen[name] = RunFile(item.path)
            continue
        keys = archive(item.path).finite
        option = "" if item.metric == METRICS[0] else f":metric={item.metric}"
        for key in keys:
            part = f":{key}" if len(keys) > 1 else ""
            chosen[f"{name}{part}{option}"] = Matrix(archive(item.path), key, item.metric)
    return chosen


def input_files(truth: Path | None, contenders: Mapping[str, Contender]) -> Inputs:
    """The files that no output may replace."""
    return {"the ground truth": truth} | {
        f"being evaluated as {name}": each.path
        for name, each in contenders.items()
        if not isinstance(each, Method)
    }


def _listed(argument: str, given: Several) -> list[PathLike]:
    is_lone = isinstance(given, str | bytes | os.PathLike) or not isinstance(given, Iterable)
    listed: list[object] = [given] if is_lone else list(given)  # type: ignore[arg-type]
    for each in listed:
        if not isinstance(each, str | os.PathLike):
            raise UsageError(f"{argument} takes text or paths, not {each!r:.60}")
    return listed  # type: ignore[return-value]


def _split(given: PathLike) -> tuple[str, str]:
    """A file's name, and the options after it."""
    text = os.fsdecode(given)
    parts = None if os.path.isfile(os.path.expanduser(text)) else _WITH_OPTIONS.fullmatch(text)
    return (parts[1], parts[2]) if parts else (text, "")


def _kind_of(method: PathLike) -> str | None:
    """The argument that takes this file, or None for a method of ours."""
    kind = _KINDS.get(os.path.splitext(_split(method)[0])[1].lower())
    if kind is None and not isinstance(method, str):
        raise UsageError(
            f"{os.fsdecode(method)} does not end in {', '.join(_KINDS)}: pass it as runs or vectors"
        )
    return kind


def _file(kind: str, given: PathLike, metric: str) -> _File:
    written, spelled = _split(given)
    path = Path(os.fsdecode(real_path(written)))
    if not os.path.isfile(path):
        raise UsageError(f"there is no file {written} to take {kind} from: check the path")
    _, options = split_options(spelled)
    if kind == "runs":
        refuse_leftovers("run", options, [])
        return _File(written, path, None)
    metric = _metric(options.pop("metric", metric))
    refuse_leftovers("vectors", options, ["metric"])
    return _File(written, path, metric)


def _metric(name: object) -> str:
    if (word := str(name).lower()) not in METRICS:
        raise unknown("metric", name, METRICS)
    return word


def _name(file: _File, files: Iterable[_File], methods: Iterable[str]) -> str:
    """The file's own name; or its path, where that name would stand for two things."""
    name = os.path.basename(file.written)
    if name in methods:
        return as_text(os.path.join(os.path.dirname(file.written) or os.curdir, name))
    has_twin = any(os.path.basename(f.written) == name and f.path != file.path for f in files)
    return as_text(file.written if has_twin else name)
