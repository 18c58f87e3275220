"""The text and barcodes that a background already has. They are in no key, so they are covered."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.corpus.canvas import Point
from phigate.corpus.lettering import Mask
from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region

# Covering one line can bring out a fainter one beside it, so the picture is searched again.
_MOST_SEARCHES = 3
_RING_PX = 3
_REMEMBERED = 256


@dataclass(frozen=True, eq=False)
class Printed:
    """One line or barcode. Its colours are given as places, which hold however the pixels are stored."""

    box: Box
    # The box with room for the type's soft edges and for a lossy codec's ripples.
    covered: Box
    frame: int
    ground_at: Point
    ink_at: Point
    # As it was read, and empty if it could not be. It may be a real patient's.
    text: str = field(repr=False)
    mask: Mask = field(repr=False)


# By the digest of the frames: one background serves many cases.
_found: dict[bytes, list[Printed]] = {}


def find_printed(frames: Sequence[Pixels]) -> list[Printed]:
    """All that is printed on any frame. Frames are rows × columns × channels, with higher values brighter."""
    digest = hashlib.sha256(repr([frame.shape for frame in frames]).encode())
    for frame in frames:
        digest.update(np.ascontiguousarray(frame).data)
    key = digest.digest()
    if key not in _found:
        if len(_found) >= _REMEMBERED:
            _found.clear()
        _found[key] = _search(frames)
    return _found[key]


def shows_text(frame: Pixels) -> bool:
    return bool(_scan(frame))


def cover(pixels: NDArray[Any], printed: Sequence[Printed]) -> None:
    """Paint each over, in place, with the ground beside it."""
    grounds = [pixels[line.ground_at[::-1]].copy() for line in printed]
    for line, ground in zip(printed, grounds, strict=True):
        pixels[region(line.covered)] = ground


def _search(frames: Sequence[Pixels]) -> list[Printed]:
    printed: list[Printed] = []
    for number, frame in enumerate(frames):
        for _ in range(_MOST_SEARCHES):
            pixels = frame.copy()
            cover(pixels, printed)
            if not (found := _scan(pixels)):
                break
            printed += _describe(frame, number, found, [line.covered for line in printed])
    return printed


def _scan(frame: Pixels) -> list[tuple[Box, str]]:
    from phigate.text_finder import TextFinder

    scan = TextFinder.default().scan(frame)
    return [(line.box, line.text) for line in scan.lines] + [(code.box, "") for code in scan.barcodes]


def _describe(frame: Pixels, number: int, found: Sequence[tuple[Box, str]], earlier: Sequence[Box]) -> list[Printed]:
    size = (frame.shape[1], frame.shape[0])
    boxes = [grow(box, 0, size) for box, _ in found]
    covers = [grow(box, 2 + min((box[3] - box[1]) // 6, 6), size) for box in boxes]
    taken = np.zeros(frame.shape[:2], bool)
    for box in (*earlier, *covers):
        taken[region(box)] = True
    described = []
    for box, covered, (_, text) in zip(boxes, covers, found, strict=True):
        ground_at = _usual_place(frame, grow(covered, _RING_PX, size), taken)
        strength = np.abs(np.nan_to_num(frame[region(box)].astype(np.float32) - frame[ground_at[::-1]])).max(axis=2)
        _, strongest, _, (x, y) = cv2.minMaxLoc(strength)
        mask = cv2.convertScaleAbs(strength, alpha=255 / (strongest or 1))
        described.append(Printed(box, covered, number, ground_at, (box[0] + x, box[1] + y), text.strip(), mask))
    return described


def _usual_place(frame: Pixels, box: Box, taken: NDArray[np.bool_]) -> Point:
    """A pixel of a box that has its median brightness, away from the text if there is any such."""
    free = ~taken[region(box)]
    rows, columns = np.nonzero(free if free.any() else ~free)
    middle = np.argsort(frame[region(box)][rows, columns].sum(axis=1, dtype=float), kind="stable")[len(rows) // 2]
    return box[0] + int(columns[middle]), box[1] + int(rows[middle])
