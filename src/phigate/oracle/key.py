"""The answer key's boxes, on the planes of the inputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from phigate.model.answers import Keep
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.geometry import Box, region
from phigate.model.places import PIXELS
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.matching.alignment import clip
from phigate.oracle.picture import Array, Picture, blur, correlation, grey

# The same ink on another frame. What lies under it may have changed, as in a clip.
_LEAST_SAME_INK_R = 0.75
_COARSE_HEIGHT_PX = 8


class Key:
    def __init__(self, case: VisionCase, sources: Sequence[Picture]) -> None:
        # What the key says that its inputs don't bear out.
        self.faults: list[Finding] = []
        self.marks: dict[Picture, list[Mark]] = {}
        self.keeps: dict[Picture, list[tuple[int, Keep, Box]]] = defaultdict(list)
        self._planes = {(source.file, source.plane.place, source.plane.frame): source for source in sources}
        # A box drawn by hand has no ink mask, and is often drawn on one frame only.
        self._by_hand: dict[int, dict[str, Mark]] = defaultdict(dict)
        self._unlabelled: dict[Picture, list[Mark]] = {}
        for asset, key in enumerate(case.answers):
            for index, item in enumerate(key.identifiers):
                if item.box and (found := self._locate(asset, item.place, item.frame, item.box)):
                    self.marks.setdefault(found[0], []).append(mark := Mark(found[0], index, item, found[1]))
                    if not item.ink:
                        self._by_hand[asset].setdefault(item.text, mark)
            for index, keep in enumerate(key.keep):
                if found := self._locate(asset, PIXELS, keep.frame, keep.box):
                    self.keeps[found[0]].append((index, keep, found[1]))

    def marks_on(self, source: Picture) -> list[Mark]:
        """The plane's own marks, and those that were labelled on another frame and show on this one too."""
        own = self.marks.get(source, [])
        if source not in self._unlabelled:
            labelled = {mark.identifier.text for mark in own}
            others = [mark for text, mark in self._by_hand[source.file].items() if text not in labelled]
            self._unlabelled[source] = list(self._found_on(source, others))
        return own + self._unlabelled[source]

    def may_be_incomplete(self, source: Picture) -> bool:
        """Whether this is a side picture that may show what was labelled, by hand, on another picture of its file."""
        marks = self._by_hand[source.file].values()
        return source.plane.place != PIXELS and any(mark.source is not source for mark in marks)

    def _found_on(self, source: Picture, marks: Sequence[Mark]) -> Iterator[Mark]:
        for mark in marks:
            if mark.source.plane.place == source.plane.place and (box := _find(mark, source)):
                yield replace(mark, source=source, box=box, known_ink=mark.ink)

    def _locate(self, asset: int, place: str, frame: int, box: Box) -> tuple[Picture, Box] | None:
        source = self._planes.get((asset, place, frame))
        if source and (inside := clip(box, source.size)):
            return source, inside
        detail = "a box lies outside its picture" if source else "the answer key names a picture that it lacks"
        self.faults.append(Finding(code="unreadable_input", channel=place, asset=asset, detail=detail))
        return None


def _find(mark: Mark, frame: Picture) -> Box | None:
    """Where a frame shows the mark's ink at the same size: in the same place if it does there."""
    height, width = mark.ink.shape
    if width < 3 or width > frame.size[0] or height > frame.size[1]:
        return None

    def shows(box: Box) -> bool:
        seen = grey(frame.pixels[region(box)]).astype(np.float32)
        return seen.shape == mark.ink.shape and abs(correlation(np.diff(seen), np.diff(mark.ink))) > _LEAST_SAME_INK_R

    if clip(mark.box, frame.size) == mark.box and shows(mark.box):
        return mark.box
    page, step = grey(frame.pixels).astype(np.float32), max(min(height, width) // _COARSE_HEIGHT_PX, 1)
    x, y = _best_place(*(blur(one, step / 2)[::step, ::step] for one in (page, mark.ink)))
    left, top = max((x - 1) * step, 0), max((y - 1) * step, 0)
    left, top = min(left, frame.size[0] - width), min(top, frame.size[1] - height)
    x, y = _best_place(page[top : top + height + 2 * step, left : left + width + 2 * step], mark.ink)
    box = left + x, top + y, left + x + width, top + y + height
    return box if shows(box) else None


def _best_place(page: Array, ink: Array) -> tuple[int, int]:
    # Flat paper has no variance to divide by, so a faint fixed grain is added.
    grain = np.float32(np.ptp(page) / 50) * (np.arange(page.shape[1]) % 2).astype(np.float32)
    scores = np.abs(cv2.matchTemplate(page + grain, np.ascontiguousarray(ink), cv2.TM_CCOEFF_NORMED))
    x, y = cv2.minMaxLoc(scores)[3]
    return x, y
