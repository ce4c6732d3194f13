"""What a search returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lookalike.search.thresholds import ThresholdCounts
from lookalike.store.catalogue import Entry


@dataclass(frozen=True, slots=True)
class Hit:
    """One picture that a search found."""

    path: str
    """Absolute; or the name, for an entry without a file."""
    distance: float
    """On the method's own scale. It never falls from one hit to the next."""
    similarity: float
    """1 at distance 0, and halved by each distance that is typical of unrelated photographs."""
    parts: dict[str, float] = field(repr=False, hash=False)
    """Each descriptor's part in the similarity. They sum to it."""
    entry: Entry = field(repr=False, compare=False)


class Hits(list[Hit]):
    """A list of hits from the nearest on, with what the search has to say about itself."""

    def __init__(
        self, hits: Iterable[Hit] = (), *, left_out: int = 0, counts: ThresholdCounts | None = None
    ) -> None:
        super().__init__(hits)
        self.left_out = left_out
        """How many entries were not searched, because they lack a descriptor."""
        self.counts = counts
        """For a threshold method: CTh, ETh, and how many entries were accepted and rejected."""
