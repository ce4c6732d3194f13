"""The indexed folders, as people name them."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from lookalike.common.paths import is_url
from lookalike.common.text import as_text, folded
from lookalike.errors import UsageError
from lookalike.index import Index

_MOST_NAMED = 3


def with_parents(direct: Mapping[str, int], roots: Sequence[str]) -> dict[str, int]:
    """For each folder up to the roots, the count of the pictures at or below it."""
    counts = Counter[str]()
    for path, count in direct.items():
        line = [path]
        while line[-1] not in roots and (parent := os.path.dirname(line[-1])) != line[-1]:
            line.append(parent)
        if line[-1] in roots:
            counts.update(dict.fromkeys(line, count))
    return dict(sorted(counts.items()))


def folder_meant(index: Index, roots: Sequence[str], typed: str) -> str:
    """The indexed folder whose path ends as typed. Other text is returned as it is."""
    is_whole = os.path.isabs(typed) or is_url(typed)
    if is_whole and "\\x" not in typed:
        return typed
    folders = with_parents(index.census().folders, roots)
    bare = typed.strip().rstrip("/")
    below_a_root = {os.path.join(root, bare) for root in roots}
    for matches in (
        [path for path in folders if as_text(path) in below_a_root],
        [path for path in folders if folded(as_text(path)).endswith(folded(f"/{bare}"))],
    ):
        if len(matches) > 1:
            named = " or ".join(matches[:_MOST_NAMED])
            raise UsageError(f"{len(matches):,} indexed folders are called {bare}: say {named}")
        if matches:
            return matches[0]
    return typed
