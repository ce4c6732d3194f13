"""List the files under a folder. Paths are bytes, so that any name survives."""

import fnmatch
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from lookalike.common.paths import is_within, reason_for
from lookalike.sources.files import NO_STAMP, Stamp

Excludes = Mapping[str, Collection[str]]
"""Globs to pass over, by the relative folder below which they hold."""

_NANOSECONDS = 2**63  # A catalogue holds no more. A reset clock can give the year 1601.
_DESKTOP_TRASH = b"/.local/share/Trash"
_LITTER = re.compile(
    rb"\._.*|\.DS_Store|Thumbs\.db|ehthumbs\.db|desktop\.ini|@eaDir|\.@__thumb|\.thumbnails"
    rb"|\.Trash(es|-\d+)?|\$RECYCLE\.BIN|RECYCLER|#recycle|@Recycle|System Volume Information"
    rb"|__MACOSX|\.AppleDouble|\.Spotlight-V100|\.fseventsd|lost\+found|\.git",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Listing:
    """One folder's own files."""

    path: bytes
    """Relative to the root, with forward slashes; empty for the root itself."""
    files: dict[bytes, Stamp] = field(default_factory=dict)
    is_elsewhere: bool = False
    """A mount point or a link: its contents can go away without having been deleted."""
    has_excluded: bool = False
    error: str | None = None


def child_path(folder: bytes, name: bytes) -> bytes:
    """A relative path, one step further down."""
    return folder + b"/" + name if folder else name


def excluder(excludes: Excludes) -> Callable[[bytes], bool]:
    """A test for relative paths. Letter case does not count."""
    patterns = [
        f"{re.escape(folder + '/') if folder else ''}{_pattern(glob)}"
        for folder, globs in excludes.items()
        for glob in globs
    ]
    pattern = re.compile("|".join(patterns) or "(?!)")
    return lambda path: pattern.match(os.fsdecode(path)) is not None


def _pattern(glob: str) -> str:
    """It matches at any depth unless it starts with a slash. "[2019] Rome" also means itself."""
    bare = glob.removeprefix("./").removeprefix("**/").removeprefix("*/").strip("/")
    depth = "" if glob.startswith("/") else "(?s:.*/)?"
    return rf"{depth}(?i:{fnmatch.translate(bare)}|{re.escape(bare)}\Z)"


def walk(
    root: bytes, start: bytes, excludes: Excludes, is_ours: Callable[[Listing], bool]
) -> Iterator[Listing]:
    """List `start`, a path relative to `root`, and every folder below it.

    Links to folders outside the root are followed, each target once. Those to folders inside it
    are not, because the walk gets there by the real name.
    """
    is_excluded = excluder(excludes) if any(excludes.values()) else None
    visited: set[tuple[int, int]] = set()
    pending: list[tuple[bytes, int | None]] = [(start, None)]
    while pending:
        path, parent_device = pending.pop()
        absolute = os.path.join(root, path) if path else root
        if path != start and absolute.endswith(_DESKTOP_TRASH):
            continue
        listing = Listing(path)
        try:
            status = os.stat(absolute)
            is_link = path != start and os.path.islink(absolute)
            if (status.st_dev, status.st_ino) in visited or (
                is_link and _leads_back(absolute, root)
            ):
                continue
            visited.add((status.st_dev, status.st_ino))
            if parent_device is None:
                parent_device = os.stat(os.path.dirname(absolute)).st_dev
            listing.is_elsewhere = is_link or status.st_dev != parent_device
            folders = _read_folder(absolute, listing, is_excluded)
        except OSError as error:
            yield Listing(path, error=reason_for(error))
            continue
        if not is_ours(listing):
            yield listing
            pending += [(child_path(path, name), status.st_dev) for name in sorted(folders)[::-1]]


def _leads_back(link: bytes, root: bytes) -> bool:
    target = os.path.realpath(link)
    return is_within(target, root) or is_within(root, target)


def _read_folder(
    absolute: bytes, listing: Listing, is_excluded: Callable[[bytes], bool] | None
) -> list[bytes]:
    """Fill in the listing's files, and return the names of its folders."""
    folders = []
    with os.scandir(absolute) as entries:
        for entry in entries:
            name = entry.name
            if _LITTER.fullmatch(name):
                continue
            if is_excluded and is_excluded(child_path(listing.path, name)):
                listing.has_excluded = True
                continue
            try:
                if entry.is_dir():
                    folders.append(name)
                else:
                    status = entry.stat()
                    modified, changed = status.st_mtime_ns, status.st_ctime_ns
                    if abs(modified) >= _NANOSECONDS or abs(changed) >= _NANOSECONDS:
                        modified, changed = modified % _NANOSECONDS, changed % _NANOSECONDS
                    listing.files[name] = (status.st_size, modified, changed)
            except OSError:  # A broken link, say. Reading it will give the reason.
                listing.files[name] = NO_STAMP
    return folders
