"""Compare a folder with the catalogue, and list the work that would make them agree."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from lookalike.common.paths import is_object, joined
from lookalike.images.decode import LOADER_VERSION
from lookalike.images.formats import claims_to_be_picture, extension_of, outgrown_reasons
from lookalike.indexing.listings import Lister
from lookalike.indexing.recipe import Recipe
from lookalike.indexing.report import Kept, Report, Skipped
from lookalike.indexing.shares import WHOLE, Share
from lookalike.sources.excludes import Excluder
from lookalike.sources.files import NO_STAMP, Stamp
from lookalike.sources.packing import Packed
from lookalike.sources.walk import Listing, child_path
from lookalike.store.catalogue import Catalogue, Folder, KnownFile, Root
from lookalike.store.decisions import entries_in_decisions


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
    had: int | None
    """The picture that the index has under this name."""
    likely: int | None
    """That, or else the picture of a vanished file with the same size and time."""

    @property
    def size(self) -> int:
        """In bytes."""
        return self.stamp[0]

    @property
    def path(self) -> bytes:
        """The absolute path, or the URL."""
        return joined(self.place.absolute, self.name)


class Jobs:
    """A list of jobs, packed by folder."""

    def __init__(self) -> None:
        self._folders: list[tuple[Place, Packed]] = []
        self._count = 0
        self.vanished_stamps: dict[tuple[int, int], int] = {}
        """The vanished files' pictures by size and modification time, which a move keeps."""

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Job]:
        for place, rows in self._folders:
            for name, (size, modified, changed, had) in rows:
                likely = had or self.vanished_stamps.get((size, modified))
                yield Job(place, name, (size, modified, changed), had or None, likely)

    def add(self, place: Place, listing: Listing, had: dict[bytes, int | None]) -> None:
        """Add the files of a listing that are named in `had`."""
        if names := sorted(had):
            rows = Packed((name, (*listing.files[name], had[name] or 0)) for name in names)
            self._folders.append((place, rows))
            self._count += len(names)


@dataclass
class Plan:
    """The work of one run."""

    jobs: Jobs = field(default_factory=Jobs)
    changed_places: list[Place] = field(default_factory=list)
    """Folders that are new, or whose anchor has changed."""
    vanished_entries: list[int] = field(default_factory=list)
    vanished_folders: list[int] = field(default_factory=list)
    vanished_pictures: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    """How many vanished entries had each picture. A new file with one of them has moved."""
    followed: defaultdict[tuple[int, int], list[int]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """The vanished entries that the user has decided on, by picture and modification time."""
    lacking: set[int] = field(default_factory=set)
    """The pictures that lack one of the recipe's descriptors."""


@dataclass
class _Survey:
    """What one walk found, by relative path."""

    places: dict[bytes, Place] = field(default_factory=dict)
    missing: dict[bytes, list[KnownFile]] = field(default_factory=dict)
    errors: dict[bytes, str] = field(default_factory=dict)
    inhabited: set[bytes] = field(default_factory=set)
    """The folders with anything in or below them."""
    familiar: set[bytes] = field(default_factory=set)
    """The folders with a known picture in or below them."""


class Planner:
    """Builds a plan from one folder after another. What needs no work goes into the report."""

    def __init__(
        self,
        catalogue: Catalogue,
        recipe: Recipe,
        report: Report,
        share: Share,
        lister: Lister,
        on_listed: Callable[[int], object],
    ) -> None:
        self.plan = Plan(lacking=catalogue.lacking(each.versioned for each in recipe.descriptors))
        self._outdated = self.plan.lacking | catalogue.loaded_before(LOADER_VERSION)
        self._catalogue = catalogue
        self._report = report
        self._share, self._lister = share, lister
        self._on_listed = on_listed
        self._listed = 0

    def compare(self, root: Root, start: bytes, excluder: Excluder) -> None:
        """Plan for the folder at `start`, a path relative to the root, and all below it."""
        known = {folder.path: folder for folder in self._catalogue.folders(root, start)}
        survey = self._survey(root, start, known, excluder)
        away = self._keep(root, start, survey, _out_of_reach(root, start, known, survey))
        for path, folder in known.items():
            if away and not away.isdisjoint(_lineage(path)):
                continue
            if place := survey.places.get(path):
                self._vanish(survey.missing[path])
                if place.is_anchor != folder.is_anchor and path in survey.inhabited:
                    self.plan.changed_places.append(place)
            else:
                self._vanish(self._catalogue.files(folder.id).values())
                self.plan.vanished_folders.append(folder.id)
        self.plan.changed_places += [place for place in survey.places.values() if place.id is None]

    def _survey(
        self, root: Root, start: bytes, known: dict[bytes, Folder], excluder: Excluder
    ) -> _Survey:
        survey, before = _Survey(), self._listed
        for listing in self._lister(root, start, excluder, lambda n: self._on_listed(before + n)):
            path = listing.path
            self._listed += len(listing.files)
            if listing.files or listing.has_excluded or listing.error:
                survey.inhabited.update(_lineage(path))
            if listing.error:
                survey.errors[path] = listing.error
                continue
            if self._share != WHOLE:
                _narrow(listing, self._share)
            number = known[path].id if path in known else None
            files = {} if number is None else self._catalogue.files(number)
            if any(file[5] and name in listing.files for name, file in files.items()):
                survey.familiar.update(_lineage(path))
            place = Place(root, path, root.absolute(path), listing.is_elsewhere, number)
            survey.places[path] = place
            survey.missing[path] = self._compare_files(place, listing, files)
        return survey

    def _compare_files(
        self, place: Place, listing: Listing, known: dict[bytes, KnownFile]
    ) -> list[KnownFile]:
        """Plan for the files that are there, and return the known ones that are not."""
        to_read: dict[bytes, int | None] = {}
        outdated = self._outdated
        for name in listing.placeholders:
            del listing.files[name]
            self._leave_in_the_cloud(place, name, known.pop(name, None))
        for name, stamp in listing.files.items():
            if (file := known.pop(name, None)) is None:
                to_read[name] = None
                continue
            _, _, size, modified, changed, picture, problem = file
            if stamp != (size, modified, changed) or picture in outdated or (picture and problem):
                to_read[name] = picture
            elif picture:
                self._report.unchanged += 1
            elif stamp == NO_STAMP or (problem and problem in self._outgrown):
                to_read[name] = None
            elif problem:
                path = os.fsdecode(joined(place.absolute, name))
                self._report.skipped.append(Skipped(path, problem))
            else:
                self._report.other_files[extension_of(name)] += 1
        self.plan.jobs.add(place, listing, to_read)
        return list(known.values())

    def _leave_in_the_cloud(self, place: Place, name: bytes, known: KnownFile | None) -> None:
        """A placeholder is not opened. What the index knew of its file stands."""
        if known and known[5]:
            self._report.unchanged += 1
        elif claims_to_be_picture(name):
            path = os.fsdecode(os.path.join(place.absolute, name))
            self._report.skipped.append(Skipped(path, "it is only in the cloud: download it"))
        else:
            self._report.other_files[extension_of(name)] += 1

    @cached_property
    def _decided_on(self) -> set[int]:
        return entries_in_decisions(self._catalogue)

    @cached_property
    def _outgrown(self) -> set[str]:
        return outgrown_reasons()

    def _vanish(self, files: Iterable[KnownFile]) -> None:
        for _, number, size, modified, _, picture, _ in files:
            self.plan.vanished_entries.append(number)
            if picture is not None:
                self.plan.vanished_pictures[picture] += 1
                self.plan.jobs.vanished_stamps[size, modified] = picture
                if number in self._decided_on:
                    self.plan.followed[picture, modified].append(number)

    def _keep(
        self, root: Root, start: bytes, survey: _Survey, reasons: dict[bytes, str]
    ) -> set[bytes]:
        """Report the folders that are out of reach, and return those whose entries must stay."""
        away: set[bytes] = set()
        for path, reason in sorted(reasons.items()):
            if away.isdisjoint(_lineage(path)):
                absolute = os.fsdecode(root.absolute(path))
                folders = [folder.id for folder in self._catalogue.folders(root, path)]
                if entries := self._catalogue.count_entries(folders):
                    self._report.kept.append(Kept(absolute, reason, entries))
                elif path in survey.errors:
                    self._report.skipped.append(Skipped(absolute, reason))
                elif path != start or path in survey.places:
                    continue
                away.add(path)
        return away


def _out_of_reach(
    root: Root, start: bytes, known: dict[bytes, Folder], survey: _Survey
) -> dict[bytes, str]:
    """The folders whose files may be there although they were not found, each with the reason."""
    is_excluded = Excluder(root.excludes).excludes
    reasons = {
        path: f"the folder cannot be listed ({error})" for path, error in survey.errors.items()
    }
    for path, folder in known.items():
        if (folder.is_anchor or path == start) and not any(
            map(is_excluded, filter(None, _lineage(path)))
        ):
            place = survey.places.get(path)
            if _is_gone(root.absolute(path)):
                reasons[path] = "it is missing"
            elif path not in survey.inhabited:
                reasons[path] = "it is suddenly empty"
            elif place and folder.is_anchor and not place.is_anchor and path not in survey.familiar:
                reasons[path] = "its drive is not mounted"  # The mount point has a stray file.
    return reasons


def _is_gone(path: bytes) -> bool:
    """Unlike `os.path.exists`, this does not take a forbidden folder for a missing one."""
    if is_object(path):
        return False
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _narrow(listing: Listing, share: Share) -> None:
    listing.files = {
        name: stamp
        for name, stamp in listing.files.items()
        if share.holds(child_path(listing.path, name))
    }
    listing.placeholders = listing.placeholders & listing.files.keys()


def _lineage(path: bytes) -> Iterator[bytes]:
    """A relative path, then each folder above it, ending with the root's empty one."""
    yield path
    while path:
        path = posixpath.dirname(path)
        yield path
