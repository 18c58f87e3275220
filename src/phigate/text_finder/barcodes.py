"""Find barcodes by their shape, so that one too damaged for our decoder is masked all the same."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import zxingcpp
from cv2.typing import MatLike
from numpy.typing import NDArray

from phigate.model.geometry import Box, grow, overlaps, region
from phigate.text_finder.results import Barcode, enclose
from phigate.text_finder.views import View, edge_strength, to_grey

_EDGE_LEVELS = 40
_SHORTEST_BAR_PX = 11
_SMALLEST_MATRIX_PX = 18
_LEAST_BAR_EDGES = 24
_LEAST_MATRIX_EDGES = 4.5
# Otsu's share of explained variance: 1 for two clean levels, and up to 0.75 for noise or tissue.
_TWO_LEVELS = 0.78
_ON_A_GRID = 0.25


def find_barcode_shapes(grey: View, text: NDArray[np.bool_]) -> list[Barcode]:
    """`text` marks the pixels already read as words, which saves looking at each of their glyphs."""
    found: list[Box] = []
    # Only where its modules are a few pixels wide do a code's edges run together into one shape.
    for step in (1, 2, 4):
        boxes = _shaped_codes(grey, text[::step, ::step][: len(grey), : grey.shape[1]])
        found += [(left * step, top * step, right * step, bottom * step) for left, top, right, bottom in boxes]
        if min(grey.shape) < 2 * _SMALLEST_MATRIX_PX:
            break
        even = grey[: len(grey) & -2, : grey.shape[1] & -2]
        grey = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return [Barcode(box) for box in found]


def _shaped_codes(grey: View, text: NDArray[np.bool_]) -> list[Box]:
    edges = (edge_strength(grey) > _EDGE_LEVELS) & ~text
    contours = cv2.findContours(edges.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    sides = np.array(list(map(cv2.boundingRect, contours))).reshape(-1, 4)[:, 2:].max(axis=1)
    shapes = [(contours[at], _bounds(contours[at])) for at in np.flatnonzero(sides >= _SHORTEST_BAR_PX).tolist()]
    return [*_linear_codes(grey, [contour for contour, _ in shapes]), *_matrix_codes(grey, shapes)]


def decode_barcodes(picture: View) -> list[Barcode]:
    codes = []
    for result in zxingcpp.read_barcodes(picture, try_downscale=False):
        place = result.position
        corners = (place.top_left, place.top_right, place.bottom_right, place.bottom_left)
        box = _bounds(np.array([(corner.x, corner.y) for corner in corners], np.int32))
        box = _with_whole_marks(to_grey(picture), box)
        codes.append(Barcode(grow(box, 1, (picture.shape[1], picture.shape[0])), result.text))
    return codes


def _with_whole_marks(grey: View, box: Box) -> Box:
    """The decoder gives only the rows that it scanned, and a slanting code has bars above and below them."""
    size = grey.shape[1], grey.shape[0]
    box = grow(box, 1, size)
    around = grow(box, _longer_side(box) // 2, size)
    level = cv2.threshold(grey[region(box)], 0, 1, cv2.THRESH_OTSU)[0]
    inside = (box[0] - around[0], box[1] - around[1], box[2] - around[0], box[3] - around[1])
    _, labels, stats, _ = cv2.connectedComponentsWithStats((grey[region(around)] <= level).view(np.uint8))
    crossed = stats[np.setdiff1d(labels[region(inside)], 0), :4]
    lengths = crossed[:, 2:].max(axis=1)
    # The ground of a code that is light on dark is one mark, and not many.
    bars = crossed[lengths < 1.3 * np.median(lengths)] if len(crossed) >= _LEAST_BAR_EDGES // 2 else crossed[:0]
    corners = np.column_stack([bars[:, :2], bars[:, :2] + bars[:, 2:]]) + around[:2] * 2
    return enclose(box, *map(tuple, corners.tolist()))


def _linear_codes(grey: View, contours: Sequence[MatLike]) -> Iterator[Box]:
    """Runs of solid rectangles, side by side, that are the same along their length."""
    bars = [contour for contour in contours if _is_solid_rectangle(contour)]
    for group in _neighbourhoods(bars, grey.shape):
        lengths = [max(cv2.minAreaRect(bar)[1]) for bar in group]
        # A letter such as I is a bar too, but a shorter one.
        points = np.concatenate(
            [bar for bar, length in zip(group, lengths, strict=True) if length > 0.7 * np.median(lengths)]
        )
        patch = _squared(grey, points)
        if min(patch.shape) >= _SHORTEST_BAR_PX - 4 and (_is_striped(patch) or _is_striped(patch.T)):
            yield _bounds(points)


def _is_solid_rectangle(contour: MatLike) -> bool:
    width, height = cv2.minAreaRect(contour)[1]
    return max(width, height) >= _SHORTEST_BAR_PX and cv2.contourArea(contour) >= 0.8 * width * height - max(
        width, height
    )


def _neighbourhoods(bars: Sequence[MatLike], shape: tuple[int, ...]) -> Iterator[list[MatLike]]:
    """The bars in groups, each within about 16 px of the next."""
    step = 4
    board = np.zeros((shape[0] // step + 1, shape[1] // step + 1), np.uint8)
    cv2.polylines(board, [bar // step for bar in bars], isClosed=True, color=1)
    labels = cv2.connectedComponents(cv2.dilate(board, np.ones((4, 4), np.uint8)))[1]
    groups: dict[int, list[MatLike]] = {}
    for bar in bars:
        x, y = bar[0, 0] // step
        groups.setdefault(labels[y, x], []).append(bar)
    return (group for group in groups.values() if _longer_side(_bounds(np.concatenate(group))) >= 2 * _LEAST_BAR_EDGES)


def _is_striped(patch: View) -> bool:
    profile = patch.mean(axis=0)
    dark = profile < (profile.min() + profile.max()) / 2
    same_in_every_row = profile.var() > 0.8 * patch.var()
    return bool(same_in_every_row and 0.25 < dark.mean() < 0.75 and np.count_nonzero(np.diff(dark)) >= _LEAST_BAR_EDGES)


def _matrix_codes(grey: View, shapes: Sequence[tuple[MatLike, Box]]) -> Iterator[Box]:
    """Rectangles of two levels in even shares, whose edges lie on a square grid."""
    for contour, box in shapes:
        if min(box[2] - box[0], box[3] - box[1]) < _SMALLEST_MATRIX_PX or len(contour) < 12:
            continue
        short, long = sorted(cv2.minAreaRect(contour)[1])
        squarish = short >= _SMALLEST_MATRIX_PX and long < 4.5 * short and short < 0.9 * max(grey.shape)
        if (
            squarish
            and cv2.contourArea(cv2.convexHull(contour)) > 0.65 * short * long
            and _is_chequered(_squared(grey, contour))
        ):
            # The corner marks of a QR code stand apart from the rest.
            yield enclose(
                box, *(other for _, other in shapes if overlaps(box, other) and _longer_side(other) < 0.45 * long)
            )


def _is_chequered(patch: View) -> bool:
    dark = patch <= cv2.threshold(patch, 0, 1, cv2.THRESH_OTSU)[0]
    shares = cv2.resize(dark.astype(np.float32), (3, 3), interpolation=cv2.INTER_AREA)
    share = shares.mean()
    if not (0.3 < share < 0.7 and shares.min() > 0.12):
        return False
    explained = share * (1 - share) * (patch[dark].mean() - patch[~dark].mean()) ** 2 / patch.var()
    # A block of text has blank rows between its lines, and if it is typed, blank columns too.
    blank = sorted(np.mean(np.abs(dark.mean(axis=axis)[3:-3] - 0.5) > 0.45) for axis in (0, 1))
    unbroken = blank[0] < 0.02 and blank[1] < 0.15
    fewer, more = sorted(np.count_nonzero(np.diff(lines, axis=1)) / len(lines) for lines in (dark, dark.T))
    # An oblong code has as few as eight rows of modules.
    changeful = fewer >= _LEAST_MATRIX_EDGES or (fewer >= 3.5 and more >= 2 * _LEAST_MATRIX_EDGES and explained > 0.9)
    return bool(explained > _TWO_LEVELS and unbroken and changeful and _grid_strength(patch) > _ON_A_GRID)


def _grid_strength(patch: View) -> float:
    """How well one module size explains where the edges fall, both across and down: from 0 to 1."""
    spectra = []
    for lines in (patch, patch.T):
        edges = np.square(np.diff(lines.astype(np.float32), axis=1)).sum(axis=0)
        spectra.append(np.abs(np.fft.rfft(edges - edges.mean(), 4096)) / max(edges.sum(), 1))
    # No symbology has fewer than 8 modules a side.
    slowest = min(4096 * 7 // min(patch.shape), 2000)
    shared = np.minimum(*spectra)[slowest:]
    # A few strong lines, such as a frame, raise every frequency alike.
    return float(shared.max() - np.median(shared))


def _squared(grey: View, points: MatLike) -> View:
    """What lies inside the smallest rectangle around the points, turned level, less the rim."""
    (x, y), (width, height), degrees = cv2.minAreaRect(points)
    size = max(round(width) - 1, 1), max(round(height) - 1, 1)
    turn = np.asarray(cv2.getRotationMatrix2D((x, y), degrees, 1), np.float64)
    turn[:, 2] += (size[0] - 1) / 2 - x, (size[1] - 1) / 2 - y
    return np.asarray(cv2.warpAffine(grey, turn, size, flags=cv2.INTER_NEAREST), np.uint8)


def _bounds(points: MatLike) -> Box:
    left, top, width, height = cv2.boundingRect(points)
    return left, top, left + width, top + height


def _longer_side(box: Box) -> int:
    return max(box[2] - box[0], box[3] - box[1])
