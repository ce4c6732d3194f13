"""The commands about metadata and colours."""

from typing import Annotated

import lookalike
from lookalike.cli.indexing import descriptors_wanted
from lookalike.cli.options import (
    AsJson,
    Cluster,
    IndexedFolder,
    Indexes,
    Meaning,
    Where,
    metadata_of,
    open_index,
)
from lookalike.cli.output import counted, say, show, show_json, show_table
from lookalike.cli.parameters import Argument, Option
from lookalike.cli.progress import progress_shown
from lookalike.errors import LookalikeError

_MOST_UNMATCHED_SHOWN = 20


def metadata(
    file: Annotated[str, Argument(metavar="FILE", help="CSV or JSON Lines.")],
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column that names each picture, such as sku."),
    ] = None,
    pictures: Annotated[
        str | None,
        Option(
            metavar="FOLDER", help="Add each row under its own id, with its photo from this folder."
        ),
    ] = None,
    meaning: Meaning = False,
    index: Indexes = None,
    as_json: AsJson = False,
) -> None:
    """Load pictures' metadata from a table, and report the rows that match none."""
    with open_index(index) as opened, progress_shown() as progress:
        loaded = lookalike.load_metadata(
            opened,
            file,
            by=by,
            pictures=pictures,
            descriptors=descriptors_wanted(opened, None, meaning),
            progress=progress,
        )
    for line, name, reason in loaded.unmatched[:_MOST_UNMATCHED_SHOWN]:
        say(f"Passed over line {line}, {name!r}: {reason}.")
    if (more := len(loaded.unmatched) - _MOST_UNMATCHED_SHOWN) > 0:
        say(f"Passed over {more:,} more: --json lists them.")
    if as_json:
        show_json(vars(loaded) | {"unmatched": [row._asdict() for row in loaded.unmatched]})
    elif loaded.pictures:
        show(f"Loaded {counted(loaded.pictures, 'picture')}, with {', '.join(loaded.keys)}.")
    if not loaded.pictures:
        raise LookalikeError("no row matches a picture: name the right column with --by")


def facets(
    key: Annotated[
        str | None,
        Argument(metavar="[KEY]", help="Such as brand or color. Without it, list the keys."),
    ] = None,
    where: Where = None,
    folder: IndexedFolder = None,
    index: Indexes = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Count the pictures by the values of a metadata key."""
    conditions = lookalike.Filter(folder=folder, metadata=metadata_of(where))
    with open_index(index, cluster) as opened:
        found = opened.metadata_keys() if key is None else opened.facets(key, conditions)
    if as_json:
        show_json(found)
    elif not found:
        say("No picture has any metadata." if key is None else f"No such picture has a {key}.")
    elif isinstance(found, list):
        for each in found:
            show(each)
    else:
        show_table(("Pictures", "Value"), ((f"{n:,}", str(value)) for value, n in found.items()))


def colors(
    image: Annotated[str, Argument(metavar="IMAGE", help="A file, or an indexed name.")],
    with_backdrop: Annotated[
        bool, Option("--with-backdrop", help="Count a plain backdrop too.")
    ] = False,
    index: Indexes = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Print a picture's colours, with their everyday names and shares."""
    with open_index(index, cluster) as opened, progress_shown():
        found = opened.colors(image, with_backdrop=with_backdrop)
    if as_json:
        show_json([swatch._asdict() for swatch in found])
    else:
        rows = ((f"{each.share:.0%}", each.hex, each.name) for each in found)
        show_table(("Share", "Hex", "Name"), rows)


COMMANDS = {"metadata": metadata, "facets": facets, "colors": colors}
