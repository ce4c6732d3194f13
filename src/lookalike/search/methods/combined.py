"""The default method."""

from dataclasses import dataclass

import numpy as np

from lookalike.common.arrays import Vectors, frozen
from lookalike.search.methods.base import Method
from lookalike.search.queries.example import Example, Feedback
from lookalike.search.terms import Probe

_REPULSION = 0.3  # How far the scan's query moves away from the disliked pictures.


@dataclass(frozen=True)
class Combined(Method):
    """Its terms are vectors of whole numbers, so that any number of examples cost one scan."""

    def aim(self, example: Example, feedback: Feedback) -> list[Probe]:
        probes = self.probes(example)
        if not feedback.liked and not feedback.disliked:
            return probes
        liked = [probes, *map(self.probes, feedback.liked)]
        disliked = list(map(self.probes, feedback.disliked))
        return [
            probe._replace(
                query=_centre([one[at].query for one in liked], [one[at].query for one in disliked])
            )
            for at, probe in enumerate(probes)
        ]


def _centre(liked: list[Vectors], disliked: list[Vectors]) -> Vectors:
    """Rocchio's query: the mean of the liked vectors, moved away from that of the disliked."""
    centre, kind = np.mean(liked, axis=0), liked[0].dtype
    if disliked:
        centre += _REPULSION * (centre - np.mean(disliked, axis=0))
    return frozen(centre.round().clip(-np.iinfo(kind).max, np.iinfo(kind).max).astype(kind))
