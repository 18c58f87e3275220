"""What feeders, scanners, cameras and fax machines do to a page. Each moves the answer key with the pixels."""

import math
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from phigate.corpus.canvas import Canvas, CanvasMark, DoesNotFit, enclosing, shifted
from phigate.corpus.scenes.textures import Picture, Size, grain, random_bytes
from phigate.model.geometry import Box, grow, region

_QUARTER_TURNS = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)
_SPECKS = 1500


def turn(canvas: Canvas, rng: Random) -> None:
    """Feed the page in sideways or upside down."""
    rotation, (width, height) = rng.choice(_QUARTER_TURNS), canvas.size

    def follow(mark: CanvasMark) -> CanvasMark:
        left, top, right, bottom = mark.box
        box = {
            cv2.ROTATE_90_CLOCKWISE: (height - bottom, left, height - top, right),
            cv2.ROTATE_180: (width - right, height - bottom, width - left, height - top),
            cv2.ROTATE_90_COUNTERCLOCKWISE: (top, width - right, bottom, width - left),
        }[rotation]
        return replace(mark, box=box, mask=None if mark.mask is None else cv2.rotate(mark.mask, rotation))

    canvas.pixels = cv2.rotate(canvas.pixels, rotation)
    canvas.move_marks(follow)


def skew(canvas: Canvas, rng: Random) -> None:
    warp(canvas, turning(canvas.size, rng.choice((-1, 1)) * rng.uniform(1.2, 3.5), canvas.size), canvas.size)


def turning(size: Size, degrees: float, into: Size, scale: float = 1) -> Picture:
    """The 3×3 matrix that turns a picture about its middle, and centres it in a picture of another size."""
    matrix = np.vstack([cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, scale), (0, 0, 1)])
    matrix[:2, 2] += np.subtract(into, size) / 2
    return matrix


def warp(canvas: Canvas, matrix: Picture, size: Size) -> None:
    """Move every pixel by a 3×3 matrix, into a picture of `size`."""

    def follow(mark: CanvasMark) -> CanvasMark:
        moved = _moved_box(mark.box, matrix)
        if min(moved) < 0 or moved[2] > size[0] or moved[3] > size[1]:
            raise DoesNotFit
        # Interpolation reaches one pixel past the ink.
        box = grow(moved, 1, size)
        if mark.mask is None:
            return replace(mark, box=box)
        local = _shift(-box[0], -box[1]) @ matrix @ _shift(*mark.box[:2])
        return replace(mark, box=box, mask=cv2.warpPerspective(mark.mask, local, (box[2] - box[0], box[3] - box[1])))

    canvas.pixels = cv2.warpPerspective(canvas.pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    canvas.move_marks(follow)


def defocus(canvas: Canvas, sigma_px: float) -> None:
    reach = math.ceil(2.5 * sigma_px)
    kernel = (2 * reach + 1,) * 2

    def follow(mark: CanvasMark) -> CanvasMark:
        if mark.mask is None:
            return mark
        box = grow(mark.box, reach, canvas.size)
        left, top, right, bottom = np.abs(np.subtract(box, mark.box))
        padded = np.pad(mark.mask, ((top, bottom), (left, right)))
        return replace(mark, box=box, mask=cv2.GaussianBlur(padded, kernel, sigma_px, borderType=cv2.BORDER_CONSTANT))

    canvas.pixels = cv2.GaussianBlur(canvas.pixels, kernel, sigma_px)
    canvas.move_marks(follow)


def fax(canvas: Canvas, rng: Random) -> None:
    """Send a grey page of dark type at standard resolution: half the rows, black or white, ragged and specked."""
    width, height = canvas.size[0], canvas.size[1] // 2 * 2
    rows = cv2.addWeighted(canvas.pixels[0:height:2], 0.5, canvas.pixels[1:height:2], 0.5, 0)
    received = cv2.compare(rows, grain(rng, (width, height // 2), rng.uniform(135, 160), 22), cv2.CMP_GT)
    specks = random_bytes(rng, (4 * _SPECKS, 1)).copy().view("<u4") % received.size
    received.flat[specks] = 0
    received[:: rng.randint(1, 3), rng.randrange(8, width // 20)] = 0  # dirt on the sensor
    canvas.pixels = received.repeat(2, axis=0)

    def follow(mark: CanvasMark) -> CanvasMark:
        left, top, right, bottom = mark.box
        box = (left, top - top % 2, right, bottom + bottom % 2)
        if not mark.is_identifier or mark.mask is None:
            return replace(mark, box=box, mask=None)
        printed = np.pad(mark.mask, ((top % 2, bottom % 2), (0, 0)))
        touched = (printed[0::2] | printed[1::2]).repeat(2, axis=0)
        return replace(mark, box=box, mask=np.where(touched, ~canvas.pixels[region(box)], 0))

    canvas.move_marks(follow)


def trim_margins(canvas: Canvas, rng: Random) -> None:
    """Crop as an automatic cropper does, hard against the print on two or more sides."""
    left, top, right, bottom = enclosing(mark.box for mark in canvas.marks)
    right = rng.choice((right, canvas.size[0]))
    canvas.pixels = canvas.pixels[top : max(bottom, top + 640), left : max(right, left + 640)]
    canvas.move_marks(lambda mark: replace(mark, box=shifted(mark.box, (-left, -top))))


def _shift(x: int, y: int) -> Picture:
    return np.array([(1, 0, x), (0, 1, y), (0, 0, 1)], float)


def _moved_box(box: Box, matrix: Picture) -> Box:
    corners = np.array([(x, y, 1) for x in (box[0], box[2] - 1) for y in (box[1], box[3] - 1)]) @ matrix.T
    corners = corners[:, :2] / corners[:, 2:]
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    return math.floor(left), math.floor(top), math.ceil(right) + 1, math.ceil(bottom) + 1
