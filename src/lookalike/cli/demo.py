"""The command that shows the product at work, with no files and no network."""

from typing import Annotated

from lookalike.cli.output import say
from lookalike.cli.parameters import Option
from lookalike.cli.progress import progress_shown
from lookalike.cli.search import show_hits
from lookalike.cli.serve import NoBrowser, Port, show_page


def demo(
    no_serve: Annotated[
        bool, Option("--no-serve", help="Print one search, draw it on a sheet, and exit.")
    ] = False,
    port: Port = None,
    no_browser: NoBrowser = False,
) -> None:
    """Draw a small collection, index it and open it in the web page."""
    from lookalike.demo import prepare

    with progress_shown() as progress:
        index, query = prepare(progress)
        hits = index.search(query, k=11)
    with index:
        say(f"Of {len(index)} drawn pictures, these look most like {query}:")
        show_hits(hits, index.explain(query, [hit.entry for hit in hits]))
        if no_serve:
            sheet = index.path.parent / "sheet.png"
            hits.save_sheet(sheet, query=query)
            say(f"See them in {sheet}. Then try your own: lookalike search PICTURE --in FOLDER")
        else:
            say("To try your own pictures afterwards: lookalike serve FOLDER")
            show_page(index, None, port, no_browser)


COMMANDS = {"demo": demo}
