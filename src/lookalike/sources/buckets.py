"""List the objects under a URL as a tree of folders."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from lookalike.common.paths import folder_and_name, joined, reason_for
from lookalike.sources.custody import is_passed_over
from lookalike.sources.excludes import Excluder
from lookalike.sources.packing import Packed
from lookalike.sources.places import store
from lookalike.sources.walk import Listing, child_path

_TELL_EVERY = 1000


def walk_bucket(
    root: bytes,
    start: bytes,
    excluder: Excluder,
    is_ours: Callable[[Listing], bool],
    on_listed: Callable[[int], object],
) -> Iterator[Listing]:
    """As `walk`. If any page fails, all that comes is the error of `start`.

    The keys are listed flat, a thousand to a request however they are nested. Not every store
    sorts them, so no folder is known to be whole before the last page.
    """
    try:
        files = _by_folder(root, joined(root, start), on_listed)
    except OSError as error:
        yield Listing(start, error=reason_for(error))
        return
    subfolders: dict[bytes, set[bytes]] = defaultdict(set)
    for path in files:
        while path != start:
            path, _, name = path.rpartition(b"/")
            subfolders[path].add(name)
    pending = [start]
    while pending:
        listing = Listing(path := pending.pop())
        listing.files = {
            name: stamp for name, stamp in files.pop(path, ()) if _admits(listing, name, excluder)
        }
        names = [name for name in subfolders.pop(path, ()) if _admits(listing, name, excluder)]
        if not is_ours(listing):
            yield listing
            pending += [child_path(path, name) for name in sorted(names, reverse=True)]


def _by_folder(root: bytes, url: bytes, on_listed: Callable[[int], object]) -> dict[bytes, Packed]:
    files: dict[bytes, Packed] = defaultdict(Packed)
    for count, (key, stamp) in enumerate(store().objects(url), 1):
        if key and not key.endswith(b"/"):  # Those are the marks that consoles make for folders.
            folder, name = folder_and_name(joined(url, key))
            files[folder[len(root) + 1 :]].add(name, stamp)
        if not count % _TELL_EVERY:
            on_listed(count)
    return files


def _admits(listing: Listing, name: bytes, excluder: Excluder) -> bool:
    """A name has several steps where one of its key's is empty, . or .."""
    path = listing.path
    for step in filter(None, name.split(b"/")):
        if is_passed_over(step):
            return False
        if excluder and excluder.excludes(path := child_path(path, step)):
            listing.has_excluded = True
            return False
    return True
