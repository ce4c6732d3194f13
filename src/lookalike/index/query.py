"""A query of several parts."""

from collections.abc import Iterable
from dataclasses import dataclass

from lookalike.errors import UsageError
from lookalike.images.reading import ImageSource
from lookalike.index.door import Likeness, Region, example_of, pictures_in
from lookalike.search.joint import Parts
from lookalike.search.queries.colors import Colors, color_probe
from lookalike.search.queries.example import Feedback
from lookalike.search.queries.sketch import sketch_probe
from lookalike.search.queries.words import words_probe
from lookalike.store.snapshot import Snapshot


@dataclass(frozen=True)
class Query:
    """Words, pictures, colours and a sketch that hits should all fit. Any may be left out.

    Attributes:
        text: What a picture shows, in any language.
        like: Good examples, in any form that `Index.search` takes. They are no hits.
        unlike: Bad examples, likewise.
        colors: As `Index.search_colors` takes them.
        sketch: A painting, as `Index.search_sketch` takes it.
    """

    text: str | None = None
    like: Likeness | Iterable[Likeness] = ()
    unlike: Likeness | Iterable[Likeness] = ()
    colors: Colors | None = None
    sketch: ImageSource | None = None


def parts_of(
    snapshot: Snapshot,
    query: Likeness | Query,
    like: Iterable[Likeness],
    unlike: Iterable[Likeness],
    region: Region | None,
) -> Parts:
    """All that a call of `Index.search` asks for. The region is of its first picture."""
    joint = query if isinstance(query, Query) else Query(like=[query])
    colors = color_probe(joint.colors) if joint.colors else None
    sketch = None if joint.sketch is None else sketch_probe(joint.sketch)
    good = [*pictures_in("like", joint.like), *pictures_in("like", like)]
    bad = [*pictures_in("unlike", joint.unlike), *pictures_in("unlike", unlike)]
    if not good and region is not None:
        raise UsageError("a region is a part of a picture: give the query one")
    if not good and not colors and not sketch and joint.text is None:
        raise UsageError("the query is empty: give it text, colors, a sketch or a picture in like")
    feedback = Feedback(
        [example_of(snapshot, each, None if at else region) for at, each in enumerate(good)],
        [example_of(snapshot, each) for each in bad],
    )
    words = None if joint.text is None else words_probe(snapshot, joint.text)
    return Parts(words, colors, feedback, sketch)
