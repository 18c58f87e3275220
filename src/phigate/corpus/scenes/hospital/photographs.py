"""A slide as the scanner's camera sees it: askew, a little out of focus, and with the lamp reflected in its label."""

from random import Random

import cv2
import numpy as np

from phigate.corpus.canvas import Canvas, DoesNotFit
from phigate.corpus.scenes.hospital.blocks import shown
from phigate.corpus.scenes.hospital.styles import Style, conditions_of
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.scans import defocus, turning, warp
from phigate.corpus.scenes.slides import slide
from phigate.corpus.scenes.textures import clouds, gaussian, to_bytes
from phigate.model.geometry import region

# The share of the way to white by which glare lifts the print: at its most, and where it counts as a condition.
_MOST_GLARE, _NOTICED_GLARE = 0.5, 0.2
# Print on plain paper needs less than type over tissue does.
_LEAST_CONTRAST = 40
_DETAILS = ("name", "mrn", "accession")


def photographed_slide(phrases: Phrases, style: Style) -> list[Canvas]:
    rng = phrases.rng
    pen = style.pen(phrases, 28, 40, 0)
    label, overview = slide(phrases, type_px=pen.size_px, font=pen.font)
    for picture, most_degrees, blur_px in ((label, 9, 1.15), (overview, 4, 0.8)):
        for condition in conditions_of(pen):
            picture.add_condition(condition, lambda mark: mark.span.kind != "barcode")
        _tilt(picture, rng, rng.choice((-1, 1)) * rng.uniform(2, most_degrees))
        defocus(picture, blur_px * rng.uniform(0.7, 1))
        _light(picture, rng)
        for condition in ("photograph", "skew", "blur"):
            picture.add_condition(condition)
        picture.release_crowded_keeps()
        if not picture.keeps or not _is_legible(picture):
            raise DoesNotFit
    return [label, overview]


def _tilt(canvas: Canvas, rng: Random, degrees: float) -> None:
    scale = rng.uniform(0.68, 0.8)
    size = (round(canvas.size[0] * scale) + 70, round(canvas.size[1] * scale) + 70)
    perspective = np.array([(1, 0, 0), (0, 1, 0), (rng.uniform(-1, 1) / 12_000, rng.uniform(-1, 1) / 24_000, 1)])
    # The dark holder shows around the slide.
    canvas.pixels[[0, -1]] = canvas.pixels[:, [0, -1]] = 40
    warp(canvas, perspective @ turning(canvas.size, degrees, size, scale), size)


def _light(canvas: Canvas, rng: Random) -> None:
    size = canvas.size
    left, top, right, bottom = rng.choice([mark.box for mark in canvas.marks if mark.span.kind in _DETAILS])
    spot = np.zeros(size[::-1], np.float32)
    shape = (size[0] * rng.uniform(0.3, 0.6), size[0] * rng.uniform(0.15, 0.25))
    cv2.ellipse(spot, ((rng.uniform(left, right), (top + bottom) / 2), shape, rng.uniform(0, 180)), (1,), -1)
    glare = cv2.blur(cv2.blur(spot, (41, 41)), (41, 41)) * rng.uniform(0.8, 1) * _MOST_GLARE
    lamp = np.clip(0.8 + 0.06 * clouds(rng, size, size[0] / 2), 0.68, 0.95)
    tint = np.array([1, rng.uniform(0.95, 1), rng.uniform(0.85, 1)], np.float32)
    lit = canvas.pixels * lamp[..., None] * tint
    canvas.pixels = to_bytes(lit + (255 - lit) * glare[..., None] + 2.5 * gaussian(rng, size)[..., None])
    canvas.add_condition("glare", lambda mark: bool(glare[region(mark.box)].max() > _NOTICED_GLARE))


def _is_legible(canvas: Canvas) -> bool:
    """Whether nearly all strokes are still clearly darker than the paper beside them."""
    grey = shown(canvas.pixels, None)
    depth = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((11, 11), np.uint8))
    return all(
        np.percentile(depth[region(mark.box)][mark.mask > 0.7 * mark.mask.max()], 5) >= _LEAST_CONTRAST
        for mark in canvas.marks
        if mark.mask is not None and mark.is_identifier and mark.span.kind != "barcode"
    )
