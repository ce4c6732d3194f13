"""The command that serves the web page."""

import sys
from typing import Annotated, Any

import lookalike
from lookalike.cli.options import Cluster, Indexes, open_index
from lookalike.cli.output import say, show
from lookalike.cli.parameters import Argument, Option

Port = Annotated[
    int | None,
    Option(metavar="N", min=0, max=65535, help="By default 8765, or a free one if that is taken."),
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the address.")]


def serve(
    folder: Annotated[
        str | None,
        Argument(metavar="[FOLDER]", help="Index this folder in the background, and show only it."),
    ] = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen here. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also answer to this host name, as behind a proxy."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        Option(metavar="URL", help="Let this site's pages search with $LOOKALIKE_READ_TOKEN."),
    ] = None,
    no_watch: Annotated[
        bool, Option("--no-watch", help="Do not follow changes in the folders.")
    ] = False,
    index: Indexes = None,
    cluster: Cluster = None,
) -> None:
    """Browse and search in a web page."""
    with open_index(index, cluster) as opened:
        show_page(
            opened,
            folder,
            port,
            no_browser,
            host=host,
            names=allow_host or (),
            origins=allow_origin or (),
            watches=not no_watch,
        )


def show_page(
    index: lookalike.Index,
    folder: str | None,
    port: int | None,
    no_browser: bool,
    **options: Any,
) -> None:
    """Print the page's address, and serve it until Ctrl+C."""
    from lookalike.web import server

    def announce(address: str) -> None:
        show(address)
        sys.stdout.flush()
        say("The page is at this address, which is also its key. Ctrl+C stops it.")

    server.serve(index, folder, port=port, browser=not no_browser, ready=announce, **options)


COMMANDS = {"serve": serve}
