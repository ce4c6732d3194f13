"""Which pictures may be copies of which, as far as the index can tell."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lookalike.common.progress import Progress, ProgressCallback
from lookalike.common.threads import map_batches, worker_count
from lookalike.descriptors.base import Records
from lookalike.descriptors.miniature import DTYPE, Miniature
from lookalike.duplicates import geometry
from lookalike.duplicates.candidates import Crops, Numbers, Signatures, Table
from lookalike.duplicates.evidence import EVIDENCE, has_content, weigh
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.rules import Strictness
from lookalike.duplicates.scope import Pictures
from lookalike.errors import MissingDescriptorError
from lookalike.nearest.parts import Part

LINK = np.dtype([("first", "i4"), ("second", "i4"), ("evidence", EVIDENCE)])

_BATCH = 512
_MINIATURE = Miniature()


class Miniatures:
    """The stored miniatures of a scope's pictures, by number. Any thread may read them."""

    def __init__(self, pictures: Pictures) -> None:
        self._pictures, collection = pictures, pictures.collection
        snapshot = collection.snapshot
        self.is_stored = np.zeros(len(pictures.positions), np.bool_)
        if len(pictures.positions) and _MINIATURE.versioned in snapshot.stored:
            self.is_stored = collection.present(pictures.positions, _MINIATURE)
            self._columns = {part.base: self._column(part) for part in collection.parts}
        if len(self.is_stored) and not self.is_stored.any():
            raise MissingDescriptorError(
                "finding duplicates needs miniature, which these pictures do not have: add it with"
                " `lookalike index FOLDER --descriptors miniature`, or choose the strictness exact"
            )

    def __getitem__(self, numbers: Numbers) -> Records:
        if not len(numbers):
            return np.empty(0, DTYPE)
        data = self._pictures.collection.gather(
            self._pictures.positions[numbers], lambda part, rows: self._columns[part.base][rows]
        )
        return data.view(DTYPE)[:, 0]

    def _column(self, part: Part) -> NDArray[np.uint8]:
        return self._pictures.collection.column(
            part, _MINIATURE, "bytes", lambda records: records[:, None].view(np.uint8)
        )


def find_links(
    pictures: Pictures, miniatures: Miniatures, level: Strictness, progress: ProgressCallback
) -> Records:
    """The pairs whose miniatures agree, as `LINK` records."""
    checked, archived = (
        np.flatnonzero(counts * miniatures.is_stored)
        for counts in (pictures.checked, pictures.archived)
    )
    # A picture finds its own crops, so against an archive each side has to ask the other.
    rounds = (
        [(checked, archived), (archived, checked)] if pictures.scope.archive else [(checked,) * 2]
    )
    links, done, total = [np.empty(0, LINK)], 0, sum(len(asking) for asking, _ in rounds)
    for asking, asked in rounds:
        if len(asking) and len(asked):
            matcher = _Matcher(miniatures, asked, level, progress)
            for batch, found in map_batches(matcher.links, _batches(asking), worker_count(None)):
                links.append(found)
                done += len(batch)
                progress(Progress("Comparing", done, total))
    return np.concatenate(links)


class _Matcher:
    """Finds pictures' copies among a fixed set."""

    def __init__(
        self,
        miniatures: Miniatures,
        numbers: Numbers,
        level: Strictness,
        progress: ProgressCallback,
    ) -> None:
        self._miniatures, self._level, self._crops = miniatures, level, Crops(level.least_side)
        whole, parts = Crops(1), list[Signatures]()
        for batch in _batches(numbers):
            progress(Progress("Reading the index", len(parts) * _BATCH, len(numbers)))
            parts.append(self._signatures(batch, whole))
        self._table = Table(Signatures(*map(np.concatenate, zip(*parts, strict=True))))

    def links(self, numbers: Numbers) -> Records:
        asking = self._signatures(numbers, self._crops)
        rows, crops, items = self._table.nearest(asking)
        owners, (others, is_scene, orientations) = asking.owners[rows], self._table.identify(items)
        first, second = self._miniatures[owners], self._miniatures[others]
        placements = (
            _sheets(first, asking.is_scene[rows])
            @ self._crops.placements[crops]
            @ orientations
            @ geometry.inverse(_sheets(second, is_scene))
        )
        kept, evidence = weigh(first, second, placements, self._level)
        links: Records = np.empty(len(kept), LINK)
        links["first"], links["second"], links["evidence"] = owners[kept], others[kept], evidence
        return links.compress(evidence["is_nested"])

    def _signatures(self, numbers: Numbers, crops: Crops) -> Signatures:
        records = self._miniatures[numbers]
        wanted = has_content(records)
        return crops.signatures(numbers[wanted], records[wanted])


def _sheets(records: Records, is_scene: NDArray[np.bool_]) -> Placements:
    return np.where(is_scene[:, None, None], geometry.scenes(records), np.eye(3))


def _batches(numbers: Numbers) -> Iterator[Numbers]:
    return (numbers[start : start + _BATCH] for start in range(0, len(numbers), _BATCH))
