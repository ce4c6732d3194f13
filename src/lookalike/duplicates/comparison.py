"""The one verdict on a pair: lay the pictures over each other, and see where and how they differ.

Alignment proves nothing, since other shots of a scene align too. Copies have to agree in their fine
detail everywhere, without parallax, but for ink that was added to one of them.
"""

from itertools import takewhile

import cv2
import numpy as np

from lookalike.descriptors.base import Pixels, Records
from lookalike.duplicates import geometry, screening
from lookalike.duplicates.colors import Colors
from lookalike.duplicates.differences import Detail, Differences
from lookalike.duplicates.findings import UNRELATED, Change, Finding, Flaw, Kind
from lookalike.duplicates.framing import Framing, snapped, without_blank_band
from lookalike.duplicates.geometry import Placements
from lookalike.duplicates.ink import are_lines, find_ink, shows_print
from lookalike.duplicates.links import SURE_SUPPORT
from lookalike.duplicates.overlay import lay, refine
from lookalike.duplicates.provenance import Pair, flaws_of_files
from lookalike.duplicates.suspects import is_see_through, opaque
from lookalike.duplicates.tones import match_tones
from lookalike.images.decode import WORKING_SIZE

_PRINT_SIZE = 1280
"""Text is read again at this size, where the files have it."""
_EXACT = 0.025
"""A mismatch that leaves no doubt of the alignment."""
_LEAST_SHARED = 150
_MOST_FRAMES = 12
"""Of an animation. Every page of a document is compared."""
_ONE_MOMENT_SECONDS = 120
_WITHOUT_FILES = 0.95
"""The likeness of miniatures that passes when there is nothing else to look at."""


def compare(
    pair: Pair, placement: Placements, link: Records, *, wants_shots: bool, weighs_files: bool
) -> Finding:
    """What two pictures are to each other, given a rough placement and the `LINK` behind it.

    Args:
        wants_shots: Whether it matters if two that are no copies are shots of one moment.
        weighs_files: Whether it matters which of two copies is the original.

    Raises:
        ImageError: If a file cannot be read.
    """
    has_files = pair[0].source is not None and pair[1].source is not None
    if not has_files and link["likeness"] < _WITHOUT_FILES:
        return UNRELATED
    exact = snapped(*pair, placement)
    framing = Framing(*pair, placement if exact is None else exact)
    if not has_files:
        return _by_miniatures(pair, framing, float(link["likeness"]))
    may_be_shots = wants_shots and int(link["support"]) >= SURE_SUPPORT
    look = _closest_look(pair, framing, WORKING_SIZE, exact is not None, may_be_shots)
    is_fine = min(each.size.max() for each in pair) > 1.3 * WORKING_SIZE
    may_be_print = any(screening.may_be_print(each.miniature) for each in pair)
    if look and is_fine and may_be_print and look.may_show_copies():
        look = _closest_look(pair, look.framing, _PRINT_SIZE, look.framing is framing, True)
    if look is None:
        return UNRELATED
    if not (finding := look.as_copies()):
        return look.as_shots() if may_be_shots else UNRELATED
    if not _have_like_frames(pair, look.framing):
        return UNRELATED
    flaws = list(finding.flaws)
    for side, flaw in flaws_of_files(pair, look.framing) if weighs_files else ():
        flaws[side] |= flaw
    return finding._replace(flaws=(flaws[0], flaws[1]))


def _closest_look(
    pair: Pair, framing: Framing, bound: int, may_be_exact: bool, is_patient: bool
) -> _Look | None:
    """Unless it `is_patient`, None as soon as the two cannot be copies."""
    read = pair[0].read(bound).pixels, pair[1].read(bound).pixels
    first = _Look(pair, read, framing, bound) if may_be_exact else None
    if first and first.misfit() < _EXACT:
        return first
    if (placement := _refined(opaque(*read), framing, bound)) is not None:
        framing = Framing(*pair, placement)
    if not is_patient and (placement is None or not framing.may_be_of_copies):
        return first
    second = _Look(pair, read, framing, bound)
    return first if first and first.misfit() < 1.2 * second.misfit() else second


class _Look:
    """A pair at one size, or a pair of its later frames."""

    def __init__(
        self, pair: Pair, read: tuple[Pixels, Pixels], framing: Framing, bound: int
    ) -> None:
        self._pair, self._read, self.framing, self._bound = pair, read, framing, bound
        self._pictures = opaque(*read)
        overlay = lay(self._pictures, self.framing.regions, self.framing.bounds, bound)
        self._overlay, self._damaged = without_blank_band(overlay)
        self._found: Differences | None = None
        if self._overlay.is_shared.sum() >= _LEAST_SHARED:
            self._tones = match_tones(self._overlay)
            self._found = Differences(self._tones.planes, self._overlay.is_shared)
        self._is_timed_apart = _are_timed_apart(pair)

    def misfit(self) -> float:
        """How badly the two lie on each other."""
        return self._found.detail.mismatch if self._found else np.inf

    def may_show_copies(self) -> bool:
        """Whether nothing rules copies out, short of a closer look."""
        found = self._found
        if not (found and self.framing.is_nearly_nested and found.detail.mismatch < 0.4):
            return False
        return bool(not found.has_patches or found.excess.sum() < 2000 or find_ink(found))

    def shows_the_same(self) -> bool:
        """Whether nothing at all has changed, even if there is little to see."""
        found = self._found
        return found is not None and not found.has_patches and found.detail.mismatch < 0.4

    def as_copies(self) -> Finding | None:
        """The finding, if they are copies."""
        found, framing, views = self._found, self.framing, self._overlay.views
        if found is None or not framing.is_nearly_nested:
            return None
        if not any(self._has_like_detail(found.detail, is_disguised=so) for so in (False, True)):
            return None  # Whatever the slower tests below would say.
        is_inset = framing.is_inset(self._pictures[1 - framing.inner])
        if not (framing.is_nested or is_inset):
            return None
        ink = find_ink(found) if found.has_patches else None
        if found.has_patches and not ink:
            return None
        for owner in (ink and ink.owner, self._damaged):
            # What is added to a page makes it another, and to a second exposure, has moved there.
            if owner is not None and (self._is_timed_apart or shows_print(views[1 - owner])):
                return None
        if not self._has_like_detail(
            found.detail, is_disguised=is_inset or bool(ink and not ink.is_caption)
        ):
            return None
        colors = Colors(self._tones.samples[:, found.labels.ravel()[self._tones.places] == 0])
        if colors.is_another_variant():
            return None
        changes, flaws = _of_outlines(framing, is_inset)
        see_through = [is_see_through(pixels) for pixels in self._read]
        is_recolored = colors.are_changed()
        for side, change, flaw in (
            (
                ink and ink.owner,
                Change.CAPTIONED if ink and ink.is_caption else Change.WATERMARKED,
                Flaw.WRITTEN_ON,
            ),
            (self._damaged, Change.DAMAGED, Flaw.DAMAGED),
            (
                see_through.index(False) if sum(see_through) == 1 else None,
                Change.FLATTENED,
                Flaw.FLATTENED,
            ),
            (colors.poorer(), Change.RECOLOURED, Flaw.LESS_COLOUR),
            (colors.more_clipped(), Change(0), Flaw.FILTERED),
        ):
            if side is not None:
                changes |= change
                flaws[side] |= flaw
        changes |= Change.RECOLOURED if is_recolored else 0
        return self._finding(Kind.COPIES)._replace(changes=changes, flaws=(flaws[0], flaws[1]))

    def as_shots(self) -> Finding:
        """The finding if they are no copies, but many of their landmarks agree."""
        found, framing = self._found, self.framing
        first, second = (each.facts.taken for each in self._pair)
        if (
            found is None
            or (first and second and abs((first - second).total_seconds()) > _ONE_MOMENT_SECONDS)
            or found.is_shared.mean() * framing.share < 0.4
            or found.detail.mismatch > 0.6
            or found.detail.richness < 0.05
            or (found.excess > 0).sum() > 0.2 * found.is_shared.sum()
            or any(map(shows_print, self._overlay.views))
            or (framing.is_square and self._is_one_shot_reworked(found))
        ):
            return UNRELATED
        return self._finding(Kind.SHOTS)._replace(sharpening=self._sharpening())

    def _finding(self, kind: Kind) -> Finding:
        placement, share = self.framing.placement, self.framing.share
        return Finding(kind, placement, share=share, agreement=max(0, 1 - self.misfit()))

    def _is_one_shot_reworked(self, found: Differences) -> bool:
        """With other words on it, or with its product in another colour."""
        if self._is_timed_apart:
            return False
        return (found.has_patches and are_lines(found)) or Colors(
            self._tones.samples
        ).is_another_variant()

    def _has_like_detail(self, detail: Detail, *, is_disguised: bool) -> bool:
        """The more the outlines look like the work of a hand, the less may differ."""
        framing = self.framing
        if self._is_timed_apart:
            mismatch, parallax = (0.03, 0.03) if framing.is_square else (0, 0)
        elif is_disguised or (framing.is_square and framing.shows_the_same):
            mismatch, parallax = min(0.35, 0.13 / (detail.richness + 0.01)), 0.15
        elif framing.is_square or framing.is_turned_in_place or framing.is_only_framed:
            mismatch, parallax = 0.18, 0.11
        else:
            mismatch, parallax = 0.1, 0.055
        # Reducing large files averages out what their compression did.
        reduction = min(each.size.max() for each in self._pair) / self._bound
        mismatch /= 1 if is_disguised else np.clip(reduction, 1, 2)
        least = 20 if framing.shows_the_same else 300
        return (
            detail.pixels > least
            and detail.mismatch < mismatch
            and detail.motion.parallax < parallax
            and detail.motion.stirred < (6 if is_disguised else 2)
        )

    def _sharpening(self) -> float:
        """The finest detail, over that which blur leaves alone."""
        shares = []
        for view in self._overlay.views:
            grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
            fine, coarse = (
                cv2.norm(cv2.Laplacian(each, cv2.CV_16S), cv2.NORM_L2, mask.astype(np.uint8)) + 1
                for each, mask in (
                    (grey, self._overlay.is_shared),
                    (cv2.pyrDown(cv2.pyrDown(grey)), self._overlay.is_shared[::4, ::4]),
                )
            )
            shares.append(fine / coarse)
        return float(np.log(shares[1] / shares[0]))


def _are_timed_apart(pair: Pair) -> bool:
    """Whether the camera gave two times. That is no proof, because people correct dates."""
    seconds = [each.facts.taken for each in pair]
    fractions = [each.read(WORKING_SIZE).contents.subsecond for each in pair]
    return any(all(each) and each[0] != each[1] for each in (seconds, fractions))


def _refined(pictures: tuple[Pixels, Pixels], framing: Framing, side: int) -> Placements | None:
    """Windows are tracked from the inner picture, all of which is to be found in the other."""
    order = slice(None, None, -1 if framing.inner else 1)
    regions = framing.regions.copy()
    first, second = pictures[order]
    if (found := refine((first, second), regions[order], side)) is None:
        return None
    regions[1 - framing.inner] = found
    return regions[0] @ geometry.inverse(regions[1])  # type: ignore[no-any-return]


def _of_outlines(framing: Framing, is_inset: bool) -> tuple[Change, list[Flaw]]:
    changes, flaws = framing.changes, [Flaw(0), Flaw(0)]
    if is_inset:
        changes = changes & ~(Change.CROPPED | Change.FRAMED) | Change.INSET
        flaws[1 - framing.inner] |= Flaw.SURROUNDED
    elif Change.CROPPED in changes:
        flaws[framing.inner] |= Flaw.CROPPED
    elif Change.FRAMED in changes:
        flaws[int(abs(geometry.area(geometry.placed(framing.placement))) > 1)] |= Flaw.FRAMED
    return changes, flaws


def _have_like_frames(pair: Pair, framing: Framing) -> bool:
    """Whether the later pages or frames agree as the first did."""
    numbers = [each.read(WORKING_SIZE).contents.later_frames for each in pair]
    if len(numbers[0]) != len(numbers[1]) or not numbers[0]:
        return not numbers[0] and not numbers[1]
    is_document = any(each.facts.format == "tiff" for each in pair)
    count, bound = len(numbers[0]), _PRINT_SIZE if is_document else WORKING_SIZE
    chosen = np.linspace(count - 1, 0, count if is_document else min(count, _MOST_FRAMES))[::-1]
    first, second = (
        each.frames([own[round(at)] for at in chosen], bound)
        for each, own in zip(pair, numbers, strict=True)
    )
    looks = (_Look(pair, each, framing, bound) for each in zip(first, second, strict=False))
    return sum(1 for _ in takewhile(_Look.shows_the_same, looks)) == len(chosen)


def _by_miniatures(pair: Pair, framing: Framing, likeness: float) -> Finding:
    """A miniature cannot show text, nor what tells a heavy edit from another shot."""
    first, second = (each.miniature for each in pair)
    if (
        not framing.is_nested
        or framing.share < 0.4
        or framing.changes & ~(Change.FRAMED | Change.CROPPED | framing.is_whole * Change.SQUEEZED)
        or (screening.is_print(first) and screening.is_print(second))
        or not screening.have_like_colors(first, second, framing.share)
    ):
        return UNRELATED
    changes, flaws = _of_outlines(framing, is_inset=False)
    if screening.is_grey(first) != screening.is_grey(second):
        changes |= Change.RECOLOURED
        flaws[screening.is_grey(second)] |= Flaw.LESS_COLOUR
    both = flaws[0], flaws[1]
    return Finding(Kind.COPIES, framing.placement, changes, framing.share, both, agreement=likeness)
