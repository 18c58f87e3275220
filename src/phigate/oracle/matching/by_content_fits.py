"""Laying a changed picture over an original, and measuring how well it fits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.matching.by_content_index import OriginalPlane
from phigate.oracle.matching.likeness import sample_edges
from phigate.oracle.picture import Array, Mask, grey

_FEWEST_STEPS = 24
_TELLING = 0.1  # of the greatest difference
# Likeness that only a copy reaches, and how far behind the best the right original may be.
_SURE, _CLOSE = 0.9, 0.02
_SURE_AT_ANOTHER_SIZE, _CLOSE_AT_ANOTHER_SIZE = 0.96, 0.08

# Where a picture's top left corner lies in an original. None if the original was stretched over it.
Corner = tuple[int, int] | None


class Fit(NamedTuple):
    likeness: float
    original: OriginalPlane
    picture: Pixels
    corner: Corner
    # The parts of the two that lie over each other.
    export: Pixels
    source: Pixels

    @property
    def is_whole(self) -> bool:
        """The two are of one size, and lie exactly over each other."""
        return (self.original.height, self.original.width) == self.export.shape[:2] == self.picture.shape[:2]

    @property
    def is_resized(self) -> bool:
        return not (self.is_whole or self.corner)

    @property
    def is_sure(self) -> bool:
        return self.likeness >= (_SURE_AT_ANOTHER_SIZE if self.is_resized else _SURE)


def best_likeness(fits: Iterable[Fit]) -> float:
    return max((fit.likeness for fit in fits), default=0)


def step_likeness(export: Pixels, source: Pixels) -> float:
    """How many of the export's steps go the way that the source's do, beyond chance. A fill has no steps to count.

    Only directions count, so that the noise weighs as much as the outlines that neighbouring slices share.
    """
    ours, theirs = np.sign(sample_edges(export)), np.sign(sample_edges(source))
    steps = np.count_nonzero(ours)
    return abs(float((ours * theirs).sum())) / steps if steps >= _FEWEST_STEPS else 0.0


def turned_by(pixels: Pixels, turn: int) -> Pixels:
    flipped = pixels[:: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]
    return np.ascontiguousarray(flipped.swapaxes(0, 1) if turn & 4 else flipped)


def overlap(pixels: Pixels, source: Pixels, corner: tuple[int, int]) -> tuple[Pixels, Pixels]:
    left, top = corner
    ours, theirs = pixels[max(-top, 0) :, max(-left, 0) :], source[max(top, 0) :, max(left, 0) :]
    height, width = min(len(ours), len(theirs)), min(ours.shape[1], theirs.shape[1])
    return ours[:height, :width], theirs[:height, :width]


def at_one_size(pixels: Pixels, source: Pixels) -> tuple[Pixels, Pixels]:
    """The smaller of the two sizes, and half of that if they differ, since resamplers disagree in fine detail."""
    ours, theirs = (pixels, source) if pixels.shape[:2] == source.shape[:2] else _reduced((pixels, source), 2)
    return ours, theirs


def _reduced(pictures: Sequence[Pixels], factor: int) -> list[Pixels]:
    size = tuple(max(min(one.shape[axis] for one in pictures) // factor, 1) for axis in (1, 0))
    return [cv2.resize(grey(one), size, interpolation=cv2.INTER_AREA)[..., None] for one in pictures]


def closest(fits: list[Fit]) -> list[Fit]:
    """Those that are about as alike as the best. If all were resized, they are brought to one size."""
    best = best_likeness(fits)
    near = [fit for fit in fits if fit.likeness >= best - (_CLOSE_AT_ANOTHER_SIZE if fit.is_resized else _CLOSE)]
    if not all(fit.is_resized for fit in near):
        return [fit for fit in near if fit.likeness >= best - _CLOSE]
    ours, theirs = _reduced([fit.export for fit in near], 1), _reduced([fit.source for fit in near], 1)
    return [fit._replace(export=one, source=other) for fit, one, other in zip(near, ours, theirs, strict=True)]


def finest(fits: list[Fit]) -> list[OriginalPlane]:
    """Of pictures that a sample can't tell apart, those that leave the fewest of the export's steps unexplained."""
    if len({fit.original for fit in fits}) == 1:
        return [fits[0].original]
    whole = [fit for fit in fits if fit.is_whole]
    fits = whole or fits
    steps = [np.diff(grey(fit.source).astype(np.float32)) for fit in fits]
    # Compression upsets steps all over, and would drown the few in which the originals differ.
    telling = _differing(steps, exactly=bool(whole)) if len({one.shape for one in steps}) == 1 else ...
    shares = []
    for fit, theirs in zip(fits, steps, strict=True):
        ours = np.sign(np.diff(grey(fit.export).astype(np.float32))[telling])
        agreement = ours * np.sign(theirs[telling])
        agreeing = max(np.count_nonzero(agreement > 0), np.count_nonzero(agreement < 0))
        shares.append((np.count_nonzero(ours) - agreeing, max(ours.size, 1)))
    fewest = min(count / size for count, size in shares)
    # The rim of a mask agrees with what lay under it by chance.
    return [fit.original for fit, (count, size) in zip(fits, shares, strict=True) if count <= 1.1 * fewest * size]


def _differing(steps: list[Array], *, exactly: bool) -> Mask:
    """Resizing makes them all differ a little. Text that only one has makes them differ much."""
    distance = np.max([np.abs(one - steps[0]) for one in steps], 0)
    return np.asarray(distance > (0 if exactly else _TELLING * distance.max()))
