"""Finding how a picture was cropped, padded, resized, turned or mirrored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.formats.display import window
from phigate.model.geometry import Box
from phigate.oracle.matching.alignment import IDENTITY, ORIENTATIONS, Alignment, with_margin
from phigate.oracle.matching.comparison import NEAR_PX, without
from phigate.oracle.matching.keypoints import Keypoints
from phigate.oracle.matching.likeness import likeness, sample_edges
from phigate.oracle.picture import Array, Floats, blur, correlation, grey

_STRETCHES, _STRETCH_PX = 9, 32
_THUMBNAIL_PX = 48
_COARSE_FACTOR = 3
_PEAK_CELLS = 9
_SHIFT_SEARCH_PX = 400
_KEYPOINT_SEARCH_PX = 800
_RINGING = 48  # 8-bit levels, beside the mask of `word_boxes_then_jpeg`
_PATCH_PX, _PATCH_REACH_PX, _PATCH_GRID = 24, 7, 7


@dataclass(frozen=True, eq=False)
class Outline:
    """An 8-bit grey view of a picture, with what registration needs from it."""

    view: Array

    @classmethod
    def of(cls, pixels: Pixels, value_range: tuple[float, float]) -> Self:
        return cls(np.ascontiguousarray(window(grey(pixels)[..., None], value_range)[..., 0]))

    @property
    def box(self) -> Box:
        return 0, 0, self.view.shape[1], self.view.shape[0]

    @cached_property
    def edges(self) -> Floats:
        return sample_edges(self.view[..., None])

    @cached_property
    def thumbnail(self) -> Array:
        view = self.reduced(max(min(self.view.shape) // (2 * _THUMBNAIL_PX), 1))
        small = cv2.resize(view, (_THUMBNAIL_PX, _THUMBNAIL_PX), interpolation=cv2.INTER_AREA).astype(np.float32)
        return _compressed(small - blur(small, 2))

    @cached_property
    def keypoints(self) -> Keypoints:
        return Keypoints.of(self.view, min(_KEYPOINT_SEARCH_PX / max(self.view.shape), 1))

    def reduced(self, factor: int) -> Array:
        """Smaller by a whole factor, which OpenCV does fastest."""
        height, width = (max(side // factor, 1) for side in self.view.shape)
        return cv2.resize(self.view[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)


def cropped(source: Pixels, export: Pixels) -> Alignment | None:
    """The shift under which stretches of the export's rows are byte for byte the source's.

    A smooth picture has no feature to go by, and fits nearly as well a little stretched.
    """
    if source.dtype != export.dtype or source.shape[2] != export.shape[2] or export.shape[1] < _STRETCH_PX:
        return None
    data, size, shifts = source.tobytes(), source[0, 0].nbytes, Counter[tuple[int, int]]()
    # An export of the source's shape was most likely resized. If not, a row moved by at most the change in height.
    is_alike = abs(export.shape[1] * len(source) / source.shape[1] - len(export)) < 2 and len(source) != len(export)
    up, down = sorted((0, len(source) - len(export))) if is_alike else (-len(export), len(source))
    for share in (np.arange(_STRETCHES) + 0.5) / _STRETCHES:
        y = int(share * len(export))
        steps = np.convolve(np.diff(export[y, :, 0]) != 0, np.ones(_STRETCH_PX - 1), "valid")
        x = int(steps.argmax())
        span = (max(row, 0) * source[0].nbytes for row in (y + up, y + down + 1))
        at = data.find(export[y, x : x + _STRETCH_PX].tobytes(), *span) if steps[x] >= _STRETCH_PX / 4 else -1
        if at >= 0 and at % size == 0:
            row, column = divmod(at // size, source.shape[1])
            shifts[x - column, y - row] += 1
    return next((Alignment.of(shift=shift) for shift, votes in shifts.most_common(1) if votes >= 3), None)


def misfit_beside(boxes: Sequence[Box], source: Outline, export: Outline) -> int | None:
    """The mean difference from the whole source, if the export is not blank, and differs much only on these boxes."""
    if abs(export.box[2] * source.box[3] / source.box[2] - export.box[3]) >= 2 or np.ptp(export.view) <= _RINGING:
        return None
    alignment, square = Alignment.between(source.box, export.box), np.ones((3, 3), np.uint8)
    expected = alignment.inverse.pull(source.view, export.box, reflect=True)
    if not alignment.exact:
        expected = np.clip(export.view, cv2.erode(expected, square), cv2.dilate(expected, square))
    masks = (alignment.box(with_margin(box, 2 * NEAR_PX)) for box in boxes)
    rest = without(cv2.absdiff(export.view, expected), masks)
    return round(float(rest.mean())) if rest.max() <= _RINGING else None


def cornered(source: Outline, export: Outline) -> Iterator[Alignment]:
    """The source with a banner cut off or added, if one side is as long as it was."""
    across, down = (int(ours - theirs) for ours, theirs in zip(export.box[2:], source.box[2:], strict=True))
    if bool(across) != bool(down):
        yield from (IDENTITY, Alignment.of(shift=(across, down)))


def stretched(source: Outline, export: Outline) -> Iterator[Alignment]:
    """The whole source, in the orientation that looks most like the whole export."""
    square = 0, 0, _THUMBNAIL_PX, _THUMBNAIL_PX
    turned = [Alignment.between(square, square, turn).pull(export.thumbnail, square) for turn in ORIENTATIONS]
    scores = [abs(correlation(source.thumbnail, thumbnail)) for thumbnail in turned]
    if max(scores) > 0.3:
        yield Alignment.between(source.box, export.box, ORIENTATIONS[int(np.argmax(scores))])


def slanted(source: Outline, export: Outline) -> Iterator[Alignment]:
    """The source turned about its centre by the angle at which it just fills the export."""
    (width, height), size = source.box[2:], np.array(export.box[2:])
    angles = np.radians(np.arange(0.3, 89.8, 0.02))
    spans = np.stack([np.cos(angles), np.sin(angles)], 1) @ np.array([[width, height], [height, width]])
    misfits = np.abs(spans - size).max(1)
    if misfits.min() > 2.5:
        return
    angle = float(angles[misfits.argmin()])
    to_centre = Alignment.of(shift=((1 - width) / 2, (1 - height) / 2))
    to_export = Alignment.of(shift=(size - 1) / 2)
    guesses = [
        to_centre.then(Alignment.turn(turn)).then(to_export) for turn in (angle, -angle, np.pi + angle, np.pi - angle)
    ]
    yield _refined(best := max(guesses, key=lambda guess: _rough_fit(guess, source, export)), source, export) or best


def _rough_fit(guess: Alignment, source: Outline, export: Outline) -> float:
    factor = max(min(source.view.shape) // (3 * _THUMBNAIL_PX), 1)
    before, after = source.reduced(factor), export.reduced(factor)
    enlarge = Alignment.of(np.eye(2) * factor, ((factor - 1) / 2,) * 2)
    turned = enlarge.then(guess).then(enlarge.inverse).pull(after, (0, 0, before.shape[1], before.shape[0]))
    return abs(correlation(*(_compressed(one - blur(one.astype(np.float32), 2)) for one in (before, turned))))


def shifted(source: Outline, export: Outline) -> Iterator[Alignment]:
    """The source at its own scale, slid to where phase correlation puts it."""
    factor = -(-max(*source.view.shape, *export.view.shape) // _SHIFT_SEARCH_PX)
    small = [outline.reduced(factor).astype(np.float32) for outline in (source, export)]
    shape = [cv2.getOptimalDFTSize(first + second) for first, second in zip(*(one.shape for one in small), strict=True)]
    before, after = (np.fft.rfft2(_compressed(one - blur(one, 1.5)), shape) for one in small)
    surface = np.abs(np.fft.irfft2(after * before.conj(), shape))
    peak = np.unravel_index(surface.argmax(), surface.shape)
    y, x = (
        int(at) if at < side else int(at) - span for at, side, span in zip(peak, small[1].shape, shape, strict=True)
    )
    if found := _refined(Alignment.of(shift=(x * factor, y * factor)), source, export):
        yield found


def by_keypoints(source: Outline, export: Outline) -> Iterator[Alignment]:
    for guess in source.keypoints.alignments(export.keypoints):
        yield _refined(guess, source, export) or guess


def fit(alignment: Alignment, source: Outline, export: Outline) -> float:
    """The likeness of the export to the source under an alignment."""
    score = likeness(export.edges, sample_edges(alignment.inverse.pull(source.view, export.box)[..., None]))
    if alignment.is_identity and source.box == export.box:
        # Dithering and heavy noise bury the finest detail. A coarser look is less exact, so it counts for less.
        before, after = (sample_edges(outline.reduced(_COARSE_FACTOR)[..., None]) for outline in (source, export))
        return max(score, 0.7 * likeness(after * np.abs(after), before * np.abs(before)))
    return score


def _refined(guess: Alignment, source: Outline, export: Outline) -> Alignment | None:
    """Correct a guess that is a few pixels out, from where small patches of the export really lie."""
    expected = guess.inverse.pull(source.view, export.box)
    matches = [match for corner in _patch_corners(export.view) if (match := _locate(corner, expected, export.view))]
    if len(matches) < 3:
        return None
    starts, ends = (np.array(points) for points in zip(*matches, strict=True))
    starts = guess.inverse.points(starts)
    turn = guess.matrix[:2, :2].round()
    if np.abs(turn).sum() == 2 and abs(np.linalg.det(turn)) == 1:
        shifts = ends - starts @ turn.T
        shift = np.median(shifts, 0).round()
        if np.mean(np.abs(shifts - shift).max(1) < 0.25) >= 0.7:
            return Alignment.of(turn, shift)
    matrix, inliers = cv2.estimateAffine2D(starts, ends, ransacReprojThreshold=1)
    if matrix is None or inliers.sum() < max(5, 0.6 * len(starts)):
        return None
    found = Alignment.of(matrix[:, :2], matrix[:, 2])
    return found if 0.8 < found.scale / guess.scale < 1.25 else None


def _patch_corners(view: Array) -> list[tuple[int, int]]:
    """The busiest patch in each part of the picture."""
    rows, columns = ((side - 2 * _PATCH_REACH_PX) // _PATCH_PX for side in view.shape)
    if min(rows, columns) < 1:
        return []
    inner = view[_PATCH_REACH_PX:, _PATCH_REACH_PX:][: rows * _PATCH_PX, : columns * _PATCH_PX]
    busy = cv2.resize(np.abs(cv2.Sobel(inner, cv2.CV_32F, 1, 1)), (columns, rows), interpolation=cv2.INTER_AREA)
    corners = []
    for down in np.array_split(np.arange(rows), min(_PATCH_GRID, rows)):
        for across in np.array_split(np.arange(columns), min(_PATCH_GRID, columns)):
            part = busy[down[0] : down[-1] + 1, across[0] : across[-1] + 1]
            row, column = np.unravel_index(part.argmax(), part.shape)
            if part.max() > 0.2:
                x, y = (_PATCH_REACH_PX + _PATCH_PX * int(at) for at in (across[column], down[row]))
                corners.append((x, y))
    return corners


def _locate(corner: tuple[int, int], expected: Array, view: Array) -> tuple[Array, Array] | None:
    """Where a patch of the export lies in the expected picture, and where in the export."""
    (x, y), size, reach = corner, _PATCH_PX, _PATCH_REACH_PX
    around = expected[y - reach : y + size + reach, x - reach : x + size + reach]
    scores = np.abs(cv2.matchTemplate(around, view[y : y + size, x : x + size], cv2.TM_CCOEFF_NORMED))
    row, column = map(int, np.unravel_index(scores.argmax(), scores.shape))
    if scores.max() < 0.7 or not (0 < row < 2 * reach and 0 < column < 2 * reach):
        return None
    if np.count_nonzero(scores > scores.max() - 0.05) > _PEAK_CELLS:  # a ruled line fits anywhere along itself
        return None
    at = np.array([column, row], float)
    if scores.max() < 0.9995:
        at += _vertex(scores[row, column - 1 : column + 2]), _vertex(scores[row - 1 : row + 2, column])
    centre = np.array(corner) + size / 2
    return centre + at - reach, centre


def _vertex(three: Array) -> float:
    """The peak of the parabola through three values, from the middle one."""
    return float((three[2] - three[0]) / (2 * (2 * three[1] - three[0] - three[2]) + 1e-9))


def _compressed(values: Array) -> Array:
    """So that the edges of a few black boxes don't outweigh all the page's detail."""
    return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))
