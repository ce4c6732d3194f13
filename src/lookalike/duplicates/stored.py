"""What the index holds for finding copies: miniatures, their signatures, and landmarks."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lookalike.common.arrays import Array, Rows
from lookalike.descriptors import Descriptor
from lookalike.descriptors.base import Records
from lookalike.descriptors.landmarks import COUNT, Landmarks, LandmarksMetric, Marks
from lookalike.descriptors.miniature import DTYPE, Miniature
from lookalike.duplicates.signatures import Signatures, signatures
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.parts import Part, Positions
from lookalike.search.collection import Collection
from lookalike.search.terms import Term

MINIATURE, LANDMARKS = Miniature(), Landmarks()


class Stored:
    """The values of some pictures, which are numbered from 0. Any thread may read them."""

    def __init__(self, collection: Collection, positions: Positions) -> None:
        self._collection, self._positions = collection, positions
        self.has_miniature = self._present(MINIATURE)
        if len(positions) and not self.has_miniature.any():
            raise MissingDescriptorError(
                "finding copies needs miniature, which these pictures do not have: add it with"
                " `lookalike index FOLDER --descriptors miniature`, or choose the strictness exact"
            )
        self.has_landmarks = self._present(LANDMARKS) & self.has_miniature
        column = partial(collection.column, descriptor=MINIATURE)
        self._miniatures = self._columns(
            partial(column, name="bytes", derive=lambda records: records[:, None].view(np.uint8))
        )
        self.signature_columns = self._columns(
            partial(column, name="signatures", derive=signatures)
        )
        """For each part of the collection, with all of its rows."""
        term = Term(LANDMARKS, LandmarksMetric())
        self.landmark_columns = (
            self._columns(partial(collection.vectors, term=term))
            if self.has_landmarks.any()
            else []
        )
        """Likewise, or none."""

    def miniatures(self, numbers: Rows) -> Records:
        """Those of some pictures."""
        if not len(numbers):
            return np.empty(0, DTYPE)
        return self._gather(self._miniatures, numbers).view(DTYPE)[:, 0]

    def signatures(self, numbers: Rows) -> Signatures:
        """Those of one or more pictures."""
        return self._gather(self.signature_columns, numbers)

    def landmarks(self, numbers: Rows) -> Marks:
        """Those of some pictures, and zeros for any that has none."""
        if not len(numbers) or not self.landmark_columns:
            return np.zeros((len(numbers), COUNT), np.int64)
        return self._gather(self.landmark_columns, numbers)

    def _present(self, descriptor: Descriptor) -> NDArray[np.bool_]:
        if len(self._positions) and descriptor.versioned in self._collection.snapshot.stored:
            return self._collection.present(self._positions, descriptor)
        return np.zeros(len(self._positions), np.bool_)

    def _columns(self, column: Callable[[Part], Array]) -> list[Array]:
        return list(map(column, self._collection.parts)) if len(self._positions) else []

    def _gather(self, columns: list[Array], numbers: Rows) -> Array:
        return self._collection.gather(
            self._positions[numbers], lambda part, rows: columns[part.number][rows]
        )
