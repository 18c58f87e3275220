"""Placing the user's boxes on a file's planes, and choosing what must survive when they marked nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from phigate.corpus.labelled.rows import KEEP, Label, row_error
from phigate.formats.contents import Contents, Pixels, Plane
from phigate.model.answers import Identifier, Keep
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.model.places import PIXELS

# Labelling tools round a box at the picture's edge outward.
_MOST_OVERHANG_PX = 2
# Where to look for content to keep: the share left out at each edge, and the room left for a generous mask.
_KEEP_SEARCHES = ((0.2, 32), (0.0, 8))
_KEEP_GRID = 6
_DATE = re.compile(r"\d{1,2}[-./ ](\d{1,2}|[^\W\d]{3,10})[-./ ](19|20)?\d\d|(19|20)\d\d[-./]\d{1,2}[-./]\d{1,2}")


def place_labels(labels: Sequence[Label], contents: Contents) -> tuple[list[Identifier], list[Keep]]:
    labels_on: dict[Plane, list[tuple[Label, Box]]] = defaultdict(list)
    for label in labels:
        if label.box:
            for plane in _planes_meant(label, contents):
                labels_on[plane].append((label, _inside(label, label.box, plane)))
    user_keeps = any(label.kind == KEEP for label in labels)
    identifiers, keeps, unseen = [], [], {label for label in labels if label.box and label.kind != KEEP}
    for plane in contents.planes:
        pixels = plane.pixels()
        for label, box in labels_on[plane]:
            if label.kind == KEEP:
                keeps.append(Keep(text=label.text, frame=plane.frame, box=box))
            elif not _is_blank(pixels, box):
                unseen.discard(label)
                kind = label.kind or ("date" if _DATE.fullmatch(label.text) else "other")
                identifiers.append(
                    Identifier(kind=kind, text=label.text, place=plane.place, frame=plane.frame, box=box)
                )
        if plane.place == PIXELS and not user_keeps:
            cells = cells_to_keep(pixels, plane.size, [box for _, box in labels_on[plane]])
            keeps += [Keep(frame=plane.frame, box=cell) for cell in cells]
    if unseen:
        # No export could ever show such an identifier, so it would always pass.
        raise row_error(min(label.line for label in unseen), "the box is blank in the image; check its position")
    return identifiers, keeps


def _planes_meant(label: Label, contents: Contents) -> list[Plane]:
    place = label.place or ("label" if contents.format == "slide" else PIXELS)
    planes = [plane for plane in contents.planes if plane.place == place]
    if not planes:
        places = ", ".join(dict.fromkeys(plane.place for plane in contents.planes)) or "none"
        raise row_error(label.line, f"the file has no such picture; set the place column (it has: {places})")
    if label.kind == KEEP and place != PIXELS:
        raise row_error(label.line, "a keep box must be in the main image")
    if label.frame is not None:
        if label.frame >= len(planes):
            raise row_error(label.line, f"frame is past the last one, which is {len(planes) - 1} (counted from 0)")
        return [planes[label.frame]]
    # A clip's banner is on every frame, but a document's pages differ.
    if len(planes) > 1 and contents.format != "dicom":
        raise row_error(label.line, f"the file has {len(planes)} pages; give the frame column, counted from 0")
    return planes


def _inside(label: Label, box: Box, plane: Plane) -> Box:
    left, top, right, bottom = clipped = grow(box, 0, plane.size)
    if left >= right or top >= bottom or np.abs(np.subtract(box, clipped)).max() > _MOST_OVERHANG_PX:
        raise row_error(label.line, f"the box is outside the image, which is {plane.size[0]}×{plane.size[1]} pixels")
    return clipped


def _is_blank(pixels: Pixels, box: Box) -> bool:
    crop = pixels[region(box)]
    return bool((crop == crop[0, 0]).all())


def cells_to_keep(pixels: Pixels, size: tuple[int, int], labelled: Sequence[Box]) -> list[Box]:
    """Content in the middle of the picture and away from every label, or failing that, anywhere else."""
    for edge_share, room_px in _KEEP_SEARCHES:
        masks = [grow(box, room_px, size) for box in labelled]
        clear = (cell for cell in _grid(size, edge_share) if not any(overlaps(cell, mask) for mask in masks))
        if cells := [cell for cell in clear if not _is_blank(pixels, cell)]:
            return _join_rows(cells)
    return []


def _grid(size: tuple[int, int], edge_share: float) -> Iterator[Box]:
    steps = np.linspace(edge_share, 1 - edge_share, _KEEP_GRID + 1)
    columns, rows = (sorted({round(step * length) for step in steps.tolist()}) for length in size)
    return ((left, top, right, bottom) for top, bottom in pairwise(rows) for left, right in pairwise(columns))


def _join_rows(cells: Sequence[Box]) -> list[Box]:
    joined: list[Box] = []
    for left, top, right, bottom in cells:
        follows = joined and joined[-1][1:3] == (top, left)
        joined.append((joined.pop()[0] if follows else left, top, right, bottom))
    return joined
