"""The calls of `Index` about metadata and colours."""

from collections.abc import Iterable, Mapping, Sequence

from lookalike.common.fields import Changes, checked, checked_key
from lookalike.common.options import listed, of_type
from lookalike.descriptors.swatches import Swatch, Swatches, swatches_of
from lookalike.index.door import EntryKey, Likeness, entry_of, example_of, filter_of
from lookalike.index.opened import Opened
from lookalike.search.browsing import facets
from lookalike.search.filters import Filter
from lookalike.search.hits import Hit
from lookalike.store import metadata as stored
from lookalike.store.entry import Entry
from lookalike.store.facets import Scalar


class Cataloguing(Opened):
    """A part of `Index`."""

    def set_metadata(self, entry: EntryKey, metadata: Mapping[str, object]) -> None:
        """Merge keys into those of a picture, given by name or path. None removes a key.

        A value is text, a number, a date, True or False, or a list of texts.
        """
        changes = checked(metadata)
        self.entry(entry)  # So that a mistake does not make an index.
        with self.editor() as editor:
            stored.merge(editor.connection, [(entry_of(editor, entry).id, changes)])

    def merge_metadata(self, changes: Sequence[tuple[int, Changes]]) -> int:
        """Many checked changes by id; returns how many applied. For this package's own use."""
        with self.editor() as editor:
            # A picture that has left meanwhile must not leave metadata behind.
            there = {entry.id for entry in editor.entries([number for number, _ in changes])}
            stored.merge(editor.connection, [each for each in changes if each[0] in there])
        return len(there)

    def entry(self, key: EntryKey) -> Entry:
        """The entry with an id, a name or a path."""
        with self.snapshot() as snapshot:
            return entry_of(snapshot, key)

    def metadata_keys(self) -> list[str]:
        """The keys that any picture has."""
        with self.snapshot() as snapshot:
            return snapshot.metadata_keys()

    def facets(
        self, key: str, where: Filter | None = None, *, among: Iterable[Hit | Entry] | None = None
    ) -> dict[Scalar, int]:
        """How many pictures have each value of a metadata key, the commonest first.

        Args:
            key: ``color`` is a picture's main colour, unless it has been given such a key.
            where: Count only those that meet these conditions.
            among: Count only these, such as the hits of a search.
        """
        key, entries = checked_key(key), None if among is None else _entries(among)
        with self.snapshot() as snapshot:
            return facets(snapshot, key, filter_of(where), entries)

    def colors(self, picture: Likeness, *, with_backdrop: bool = False) -> list[Swatch]:
        """As `lookalike.colors`, and also for an entry or its name."""
        with self.snapshot() as snapshot:
            value = example_of(snapshot, picture).value(Swatches())
        return swatches_of(value.records[0], with_backdrop=with_backdrop)

    def thumbnail(self, entry: EntryKey) -> bytes | None:
        """The JPEG that is kept of a picture that was added by name."""
        with self.snapshot() as snapshot:
            return snapshot.thumbnail(entry_of(snapshot, entry).picture_id)


def _entries(among: Iterable[Hit | Entry]) -> list[Entry]:
    return [
        each.entry if isinstance(each, Hit) else of_type("among", each, Entry, "hits or entries")
        for each in listed("among", among, (Hit, Entry))
    ]
