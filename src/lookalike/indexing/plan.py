"""Compare a folder with the catalogue, and list the work that would make them agree."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lookalike.images.formats import extension_of
from lookalike.images.walk import NO_STAMP, Listing, Stamp, excluder, walk
from lookalike.indexing.report import Kept, Report, Skipped
from lookalike.store.catalogue import Catalogue, Folder, KnownFile, Root
from lookalike.store.database import CACHE_MARK, CATALOGUE_NAME


class Place(NamedTuple):
    """A folder that was seen. Its `id` is None until it is stored."""

    root: Root
    path: bytes
    absolute: bytes
    is_anchor: bool
    id: int | None


class Job(NamedTuple):
    """A file to read."""

    place: Place
    name: bytes
    stamp: Stamp
    previous: KnownFile | None

    @property
    def path(self) -> bytes:
        """The absolute path."""
        return os.path.join(self.place.absolute, self.name)


@dataclass
class Plan:
    """The work of one run."""

    jobs: list[Job] = field(default_factory=list)
    changed_places: list[Place] = field(default_factory=list)
    """Folders that are new, or whose anchor has changed."""
    vanished_entries: list[int] = field(default_factory=list)
    vanished_folders: list[int] = field(default_factory=list)
    vanished_pictures: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    """How many vanished entries had each picture. A new file with one of them has moved."""
    outdated: set[int] = field(default_factory=set)
    """The pictures that lack something under today's recipe."""


class Planner:
    """Builds a plan from one folder after another. What needs no work goes into the report."""

    def __init__(
        self, catalogue: Catalogue, recipe: int, report: Report, on_listed: Callable[[int], object]
    ) -> None:
        self.plan = Plan(outdated=catalogue.outdated_pictures(recipe))
        self._catalogue = catalogue
        self._report = report
        self._on_listed = on_listed
        self._listed = 0

    def compare(self, root: Root, start: bytes) -> None:
        """Plan for the folder at `start`, a path relative to the root, and all below it."""
        known = {folder.path: folder for folder in self._catalogue.folders(root, start)}
        errors: dict[bytes, str] = {}
        inhabited: set[bytes] = set()
        missing: dict[bytes, list[KnownFile]] = {}
        seen: dict[bytes, Place] = {}
        for listing in walk(root.path, start, root.excludes, _is_ours):
            if listing.error:
                errors[listing.path] = listing.error
                continue
            if listing.files or listing.has_excluded:
                inhabited.update(_lineage(listing.path))
            number = known[listing.path].id if listing.path in known else None
            place = Place(
                root, listing.path, root.absolute(listing.path), listing.is_elsewhere, number
            )
            seen[listing.path] = place
            missing[listing.path] = self._compare_files(place, listing)
            self._listed += len(listing.files)
            self._on_listed(self._listed)

        away = self._out_of_reach(root, start, known, errors, inhabited)
        for path, folder in known.items():
            if away.isdisjoint(_lineage(path)):
                if path not in seen:
                    self.plan.vanished_folders.append(folder.id)
                for file in (
                    missing[path] if path in seen else self._catalogue.files(folder.id).values()
                ):
                    self.plan.vanished_entries.append(file.id)
                    if file.picture is not None:
                        self.plan.vanished_pictures[file.picture] += 1
        self.plan.changed_places += [
            place
            for path, place in seen.items()
            if path not in known or (place.is_anchor != known[path].is_anchor and path in inhabited)
        ]

    def _compare_files(self, place: Place, listing: Listing) -> list[KnownFile]:
        """Plan for the files that are there, and return the known ones that are not."""
        known = {} if place.id is None else self._catalogue.files(place.id)
        jobs = []
        for name, stamp in listing.files.items():
            file = known.pop(name, None)
            if (
                file is None
                or file.stamp != stamp
                or stamp == NO_STAMP
                or file.picture in self.plan.outdated
            ):
                jobs.append(Job(place, name, stamp, file))
            elif file.picture is not None:
                self._report.unchanged += 1
            elif file.problem:
                path = os.fsdecode(os.path.join(place.absolute, name))
                self._report.skipped.append(Skipped(path, file.problem))
            else:
                self._report.other_files[extension_of(name)] += 1
        self.plan.jobs += sorted(jobs, key=lambda job: job.name)
        return list(known.values())

    def _out_of_reach(
        self,
        root: Root,
        start: bytes,
        known: dict[bytes, Folder],
        errors: dict[bytes, str],
        inhabited: set[bytes],
    ) -> set[bytes]:
        """The folders whose entries must stay although their files were not found."""
        is_excluded = excluder(root.excludes)
        reasons = dict(errors)
        for path, folder in known.items():
            is_wanted = not any(map(is_excluded, filter(None, _lineage(path))))
            if (folder.is_anchor or path == start) and path not in inhabited and is_wanted:
                is_there = os.path.isdir(root.absolute(path))
                reasons.setdefault(path, "it is suddenly empty" if is_there else "it is missing")
        away = set(reasons)
        for path, reason in sorted(reasons.items()):
            if away.isdisjoint(list(_lineage(path))[1:]):
                absolute = os.fsdecode(root.absolute(path))
                folders = [folder.id for folder in self._catalogue.folders(root, path)]
                if entries := self._catalogue.count_entries(folders):
                    self._report.kept.append(Kept(absolute, reason, entries))
                    continue
                if path in errors:
                    self._report.skipped.append(
                        Skipped(absolute, f"cannot list the folder: {reason}")
                    )
                elif path != start:
                    away.remove(path)
        return away


def _is_ours(listing: Listing) -> bool:
    return CATALOGUE_NAME.encode() in listing.files or CACHE_MARK.encode() in listing.files


def _lineage(path: bytes) -> Iterator[bytes]:
    """A relative path, then each folder above it, ending with the root's empty one."""
    yield path
    while path:
        path = posixpath.dirname(path)
        yield path
