"""The measures of one query. `ranks` are those of the relevant pictures found, rising from 1."""

import numpy as np
from numpy.typing import NDArray

Ranks = NDArray[np.intp]

RECALL_LEVELS = np.arange(11) / 10
USUAL_CUTS = (1, 5, 10, 20, 100)
CAPTION_CUTS = (1, 5, 10)


def relevance_rank(ng: int, gtm: int) -> int:
    """K: the last rank that counts as a find. `gtm` is the largest NG among all queries."""
    return min(4 * ng, 2 * gtm)


def nmrr(ranks: Ranks, ng: int, last: int, miss: float) -> float:
    """The normalised modified retrieval rank: 0 at best, and 1 if nothing is found by `last`.

    A relevant picture past rank `last` counts as rank `miss`. That is 1.25 K in MPEG-7's later
    form, and K + 1 in equation 8 of Ibrahim and others.
    """
    found = ranks[ranks <= last]
    mean_rank = (int(found.sum()) + miss * (ng - len(found))) / ng
    best = (1 + ng) / 2
    return (mean_rank - best) / (miss - best)


def precisions(ranks: Ranks) -> NDArray[np.float64]:
    """The precision at each relevant picture."""
    return np.arange(1, len(ranks) + 1, dtype=np.float64) / ranks


def interpolated_precisions(ranks: Ranks, ng: int) -> NDArray[np.float64]:
    """At each recall level, the best precision at that recall or a higher one."""
    best_from = np.maximum.accumulate(np.append(precisions(ranks), 0)[::-1])[::-1]
    needed = -(-np.arange(len(RECALL_LEVELS)) * ng // (len(RECALL_LEVELS) - 1))
    return best_from[np.minimum(np.maximum(needed - 1, 0), len(ranks))]


def measure_query(ranks: Ranks, ng: int, gtm: int, k: int, returned: int) -> dict[str, float]:
    """Every measure, under the name of its mean. `returned` is the size of the result set."""
    last = relevance_rank(ng, gtm)
    cuts = sorted({*USUAL_CUTS, k})
    found, *found_by = ranks.searchsorted([returned, *cuts], side="right").tolist()
    return {
        "anmrr": nmrr(ranks, ng, last, 1.25 * last),
        "anmrr_k_plus_1": nmrr(ranks, ng, last, last + 1),
        "map": float(precisions(ranks).sum()) / ng,
        **{f"precision_at_{cut}": count / cut for cut, count in zip(cuts, found_by, strict=True)},
        "precision": found / returned if returned else 0.0,
        "recall": found / ng,
        "f_measure": 2 * found / (returned + ng),
    }


def measure_caption(ranks: Ranks) -> dict[str, float]:
    """Recall as it is reported for captions: whether a picture of its own is within each cut."""
    return {f"recall_at_{cut}": float(any(ranks[:1] <= cut)) for cut in CAPTION_CUTS}
