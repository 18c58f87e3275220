"""Finding a copy of an identifier's ink in new detail, at any position, angle and scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from phigate.model.geometry import Box, grow, region
from phigate.oracle.copies.detail import NewDetail
from phigate.oracle.in_place.evidence import Evidence
from phigate.oracle.in_place.marks import Line, Mark
from phigate.oracle.in_place.replay import MARGIN, Original
from phigate.oracle.in_place.strokes import Strokes, smooth, unit
from phigate.oracle.matching.alignment import ORIENTATIONS, Alignment, clip
from phigate.oracle.matching.keypoints import Keypoints
from phigate.oracle.picture import Array, blur, bounding_box

_COARSE_HEIGHT_PX = 7
_KEYPOINT_HEIGHT_PX = 18
_LEAST_GUESS_R = 0.55
_LEAST_R = 0.86
_LEAST_Z = 7.0
_LEAST_GLYPHS = 3.5
_MOST_FOREIGN = 0.06
_LARGEST_SCANNED_PX = 400_000
_MOST_SIFT_PX = 2_000_000  # SIFT needs some 200 bytes for each pixel


class InkMatch(NamedTuple):
    r: float
    mark: Mark
    box: Box


@dataclass(frozen=True, eq=False)
class InkPattern:
    """One line of an identifier, ready to be looked for. Positions count from the corner of its margin."""

    mark: Mark
    line: Line

    @cached_property
    def original(self) -> Original:
        return Original(self.line, self.mark.source)

    @cached_property
    def strokes(self) -> Strokes:
        return Strokes(self.line)

    @property
    def box(self) -> Box:
        return MARGIN, MARGIN, MARGIN + self.line.box[2], MARGIN + self.line.box[3]

    @cached_property
    def keypoints(self) -> Keypoints:
        return Keypoints.of(self.original.drawn, min(_KEYPOINT_HEIGHT_PX / self.line.box[3], 1.5))


class InkSearch:
    def __init__(self, area: NewDetail, lines: Sequence[Box]) -> None:
        self._area, self._lines = area, lines
        self._size = area.view.shape[1], area.view.shape[0]
        self._new = bounding_box(area.bends) or area.tight
        self._reduced: dict[tuple[Box, int], Array] = {}

    def find(self, pattern: InkPattern, mask: Box | None) -> InkMatch | None:
        """`mask` is where the ink stood in the export, if it was on this page."""
        for guess in self._guesses(pattern, mask):
            for alignment in (guess, *self._polished(pattern, guess)):
                if (r := self._verify(pattern, alignment)) and (box := clip(alignment.box(pattern.box), self._size)):
                    return InkMatch(r, pattern.mark, self._area.to_export.box(box))
        return None

    @cached_property
    def _keypoints(self) -> Keypoints:
        size = self._area.view.size
        return Keypoints.of(
            self._area.view, 1.5 if size < _LARGEST_SCANNED_PX / 8 else min((_MOST_SIFT_PX / size) ** 0.5, 1)
        )

    def _guesses(self, pattern: InkPattern, mask: Box | None) -> Iterator[Alignment]:
        width, height = pattern.line.box[2:]
        small = self._area.view.size <= _LARGEST_SCANNED_PX
        if own := mask and clip(self._area.to_export.inverse.box(mask), self._size):
            # Bold digits fit their neighbours about as well at the coarse height.
            yield from self._scan(pattern, own, 1.0, 2 * _COARSE_HEIGHT_PX)
        if small and not (mask and own and self._area.on_masks and self._area.is_mostly_in([mask])):
            yield from self._scan(pattern, (0, 0, *self._size), 1.0)
        if self._area.on_masks:  # only what was turned or swapped where it stood is worth looking for there
            return
        for box in dict.fromkeys([*self._lines, self._new]):
            short, long = sorted((box[2] - box[0], box[3] - box[1]))
            # What was found is the ink alone, or the ink with a margin of its own background.
            for margin in (0, MARGIN):
                scale = (long - 1) / (width + 2 * margin)
                if 0.65 < (short - 1) / (scale * (height + 2 * margin) + 1e-9) < 1.5 and not (
                    small and abs(scale - 1) * width < 1
                ):
                    yield from self._scan(pattern, grow(box, 3 + short // 4, self._size), scale)
        yield from pattern.keypoints.alignments(self._keypoints)

    def _scan(
        self, pattern: InkPattern, box: Box, scale: float, height_px: int = _COARSE_HEIGHT_PX
    ) -> Iterator[Alignment]:
        """Slide the line over a box at one scale and in every orientation that fits, reduced to about that height."""
        width, height = (side * scale for side in pattern.line.box[2:])
        factor = max(int(height / height_px), 1)
        if (box, factor) not in self._reduced:
            size = max((box[2] - box[0]) // factor, 1), max((box[3] - box[1]) // factor, 1)
            self._reduced[box, factor] = _detail(self._area.view[region(box)], size)
        field = self._reduced[box, factor]
        to_view = Alignment.between((0, 0, field.shape[1], field.shape[0]), box)
        size = round(width / to_view.matrix[0, 0]), round(height / to_view.matrix[1, 1])
        tall = round(height / to_view.matrix[0, 0]), round(width / to_view.matrix[1, 1])
        best: tuple[float, Alignment | None] = _LEAST_GUESS_R, None
        for turns, (across, down) in ((ORIENTATIONS[:4], size), (ORIENTATIONS[4:], tall)):
            if min(across, down) < 3 or across > field.shape[1] or down > field.shape[0]:
                continue
            drawn = pattern.original.drawn[region(pattern.box)]
            small = _detail(drawn if turns[0][0, 0] else np.ascontiguousarray(drawn.T), (across, down))
            for turn in turns:
                template = np.ascontiguousarray(small[:: int(turn[1].sum()), :: int(turn[0].sum())])
                scores = np.abs(cv2.matchTemplate(field, template, cv2.TM_CCOEFF_NORMED))
                _, score, _, (x, y) = cv2.minMaxLoc(scores)
                if score > best[0]:
                    best = score, Alignment.between(pattern.box, (x, y, x + across, y + down), turn).then(to_view)
        if best[1]:
            yield best[1]

    def _polished(self, pattern: InkPattern, guess: Alignment) -> Iterator[Alignment]:
        """The guess, adjusted to a fraction of a pixel."""
        drawn = pattern.original.drawn
        whole = 0, 0, drawn.shape[1], drawn.shape[0]
        inner = (MARGIN - 1, MARGIN - 1, whole[2] - MARGIN + 1, whole[3] - MARGIN + 1)
        sigma = max(pattern.line.box[3] / 14, 0.7 / guess.scale, 0.8)
        template = blur(drawn.astype(np.float32), sigma)[region(inner)]
        seen = blur(guess.pull(self._area.view, whole).astype(np.float32), sigma)
        if np.vdot(template - template.mean(), seen[region(inner)]) < 0:
            seen = -seen
        start = np.array([[1, 0, inner[0]], [0, 1, inner[1]]], np.float32)
        criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
        try:
            matrix = cv2.findTransformECC(
                template, seen, start, cv2.MOTION_AFFINE, criteria, np.ones(seen.shape, np.uint8), 1
            )[1]
        except cv2.error:  # it raises when the two are unrelated
            return
        if np.abs(matrix[:, :2] - np.eye(2)).max() < 0.25:
            step = Alignment.of(shift=(-inner[0], -inner[1])).then(Alignment.of(matrix[:, :2], matrix[:, 2]))
            yield step.then(guess)

    def _verify(self, pattern: InkPattern, alignment: Alignment) -> float:
        """The correlation if every glyph of the new detail there agrees, else 0. Similar text must not pass."""
        strokes = pattern.strokes
        seen = alignment.pull(self._area.view, pattern.box)
        # A copy may be of one word only, so the line counts as far as the new detail goes.
        reached = np.flatnonzero(alignment.pull(self._reach, pattern.box).any(0))
        if not reached.size:
            return 0.0
        shrink = strokes.size[0] / seen.shape[1]
        counted = np.zeros(strokes.size[0] - 1, np.float32)
        counted[int(reached[0] * shrink) : int(reached[-1] * shrink) + 1] = 1
        stack = np.stack([seen, pattern.original.drawn[region(pattern.box)], pattern.line.ink * 255], dtype=np.float32)
        sigma = max(0.7, 0.75 * shrink / alignment.scale)
        small = strokes.shrink(stack)
        blurred = [blur(small[1], share * strokes.size[1]) for share in (0.05, 0.1)]
        features = unit(smooth(strokes.steps(np.concatenate([small, blurred])) * counted, sigma))
        evidence = max((Evidence(strokes, features[0], template) for template in features[1:]), key=lambda e: abs(e.r))
        enough = abs(evidence.r) >= _LEAST_R and evidence.z >= _LEAST_Z and evidence.foreign_share() <= _MOST_FOREIGN
        if enough and (counted.mean() > 0.9 or (evidence.glyphs >= _LEAST_GLYPHS and abs(evidence.r) > 0.94)):
            return abs(evidence.r) * (0.9 + 0.1 * float(counted.mean()))
        return 0.0

    @cached_property
    def _reach(self) -> Array:
        return cv2.dilate(np.ascontiguousarray(self._area.bends).view(np.uint8), np.ones((3, 3), np.uint8))


def _detail(picture: Array, size: tuple[int, int]) -> Array:
    """Resized, and without the broad steps that the edge of a pasted patch makes."""
    small = cv2.resize(picture.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return np.asarray(blur(small, 0.7))
