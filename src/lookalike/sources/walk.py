"""List the files under a folder. Paths are bytes, so that any name survives."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lookalike.common.paths import is_within, reason_for
from lookalike.sources.custody import DESKTOP_TRASH, is_passed_over
from lookalike.sources.excludes import Excluder
from lookalike.sources.files import NO_STAMP, Stamp, is_placeholder, stamp_of
from lookalike.sources.mounts import identity_of, mount_points

_ICLOUD_STUB = re.compile(rb"\.(.+)\.icloud", re.DOTALL)


@dataclass
class Listing:
    """One folder's own files."""

    path: bytes
    """Relative to the root, with forward slashes; empty for the root itself."""
    files: dict[bytes, Stamp] = field(default_factory=dict)
    placeholders: set[bytes] = field(default_factory=set)
    """Those of the files whose bytes are only in the cloud."""
    is_elsewhere: bool = False
    """A mount point or a link: its contents can go away without having been deleted."""
    has_excluded: bool = False
    error: str | None = None


def child_path(folder: bytes, name: bytes) -> bytes:
    """A relative path, one step further down."""
    return folder + b"/" + name if folder else name


def walk(
    root: bytes, start: bytes, excluder: Excluder, is_ours: Callable[[Listing], bool]
) -> Iterator[Listing]:
    """List `start`, a path relative to `root`, and every folder below it.

    Links to folders outside the root are followed, each target once. Those to folders inside it
    are not, because the walk gets there by the real name.
    """
    is_excluded = excluder.excludes if excluder else None
    mounts, visited = mount_points(), set[object]()
    pending: list[tuple[bytes, int | None]] = [(start, None)]
    while pending:
        path, parent_device = pending.pop()
        absolute = os.path.join(root, path) if path else root
        if path != start and absolute.endswith(DESKTOP_TRASH):
            continue
        listing = Listing(path)
        try:
            status = os.stat(absolute)
            is_link = path != start and os.path.islink(absolute)
            identity = identity_of(absolute, status)
            if identity in visited or (is_link and _leads_back(absolute, root)):
                continue
            visited.add(identity)
            if parent_device is None:
                parent_device = os.stat(os.path.dirname(absolute)).st_dev
            listing.is_elsewhere = is_link or status.st_dev != parent_device or absolute in mounts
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
            if is_passed_over(name):
                continue
            if stub := name.endswith(b".icloud") and _ICLOUD_STUB.fullmatch(name):
                name = stub[1]
            if is_excluded and is_excluded(child_path(listing.path, name)):
                listing.has_excluded = True
                continue
            try:
                if entry.is_dir():
                    folders.append(entry.name)
                else:
                    status = entry.stat()
                    listing.files[name] = stamp_of(status)
                    if stub or is_placeholder(status):
                        listing.placeholders.add(name)
            except OSError:  # A broken link, say. Reading it will give the reason.
                listing.files[name] = NO_STAMP
    return folders
