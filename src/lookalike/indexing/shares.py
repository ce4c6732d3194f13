"""The part of a collection that one of several indexes takes."""

from typing import NamedTuple

import xxhash

from lookalike.errors import UsageError
from lookalike.store.catalogue import Catalogue
from lookalike.store.editor import Editor

_SETTING = "share"


class Share(NamedTuple):
    """Shard `number`, counted from 0, of `total`."""

    number: int
    total: int

    def __str__(self) -> str:
        return f"shard {self.number} of {self.total}" if self.total > 1 else "a whole collection"

    def holds(self, path: bytes) -> bool:
        """Whether a file is this shard's, by its path below the added folder. It never changes."""
        return xxhash.xxh3_64_intdigest(path) % self.total == self.number


WHOLE = Share(0, 1)


def share_of(catalogue: Catalogue) -> Share:
    """What an index takes."""
    return Share(*catalogue.setting(_SETTING, WHOLE))


def check_share(catalogue: Catalogue, wanted: Share | None) -> None:
    """Refuse to divide an index anew. It would drop the pictures that are no longer its own."""
    has = share_of(catalogue)
    if wanted not in (None, has) and (has != WHOLE or catalogue.roots()):
        raise UsageError(
            f"this index holds {has}, and cannot become {wanted}:"
            " keep the number of shards, or index into a new folder"
        )


def settle_share(editor: Editor, wanted: Share | None) -> None:
    """Remember the share that was asked for, if any."""
    check_share(editor, wanted)
    if wanted not in (None, WHOLE):
        editor.remember(_SETTING, wanted)
