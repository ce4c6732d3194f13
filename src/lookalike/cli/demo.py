"""The command that shows the product at work, with no files and no network."""

from lookalike.cli.output import say
from lookalike.cli.progress import progress_shown
from lookalike.cli.search import show_hits


def demo() -> None:
    """Draw a small collection, index it and search it."""
    from lookalike.demo import prepare
    from lookalike.sheet import save_sheet

    with progress_shown() as progress:
        index, query = prepare(progress)
        with index:
            hits = index.search(query, k=11)
            say(f"Of {len(index)} drawn pictures, these look most like {query}:")
    show_hits(hits)
    sheet = index.path.parent / "sheet.png"
    save_sheet(hits, sheet, query=query)
    say(f"See them in {sheet}. Then try your own: lookalike search PICTURE --in FOLDER")


COMMANDS = {"demo": demo}
