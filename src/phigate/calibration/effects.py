"""The picture operations that the calibration redactors are made of."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from phigate.calibration.sheets import MARGIN_PX, Crop, Values
from phigate.formats.contents import Pixels
from phigate.formats.display import window
from phigate.model.folding import in_ascii


def recompressed(pixels: Pixels, quality: int) -> Pixels:
    """After a round trip through JPEG, which has only 8 bits."""
    shown = window(pixels, (0, np.iinfo(pixels.dtype).max))
    data = cv2.imencode(".jpg", shown, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED)).reshape(pixels.shape)


def resized(pixels: Pixels, factor: float) -> Pixels:
    size = max(round(pixels.shape[1] * factor), 1), max(round(pixels.shape[0] * factor), 1)
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(pixels, size, interpolation=method).reshape(size[1], size[0], -1)


def turned(pixels: Pixels, degrees: float) -> Pixels:
    """Turned about its centre, on a black ground just large enough."""
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = np.abs(matrix[:, :2]) @ (width, height)
    matrix[:, 2] += (size - (width, height)) / 2
    return cv2.warpAffine(pixels, matrix, (int(size[0]), int(size[1]))).reshape(int(size[1]), int(size[0]), -1)


def mosaic(crop: Crop, share: float, method: int = cv2.INTER_AREA) -> Values:
    """Cells of about `share` of the text's height."""
    height, width = crop.values.shape[:2]
    cell = max(crop.height * share, 2)
    small = cv2.resize(crop.values, (max(round(width / cell), 1), max(round(height / cell), 1)), interpolation=method)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def inked_runs(crop: Crop, gap_px: float) -> list[tuple[int, int]]:
    """The columns of each glyph or word: runs of ink, joined across gaps narrower than `gap_px`."""
    columns = np.flatnonzero(crop.inked.any(0))
    return [
        (int(run[0]), int(run[-1]) + 1)
        for run in np.split(columns, np.flatnonzero(np.diff(columns) > gap_px) + 1)
        if run.size
    ]


def opposite(crop: Crop) -> float:
    """Black or white, whichever stands out from the ground."""
    return 0.0 if crop.ground.mean() > 127 else 255.0


def lettering(text: str, size_px: int) -> Values:
    """The text's coverage in Pillow's own font, which no suite is drawn in. It has no accents."""
    plain = in_ascii(text) or "?"
    font = _font(size_px)
    left, top, right, bottom = map(int, font.getbbox(plain))
    picture = Image.new("L", (right - left + 2 * MARGIN_PX, bottom - top + 2 * MARGIN_PX))
    ImageDraw.Draw(picture).text((MARGIN_PX - left, MARGIN_PX - top), plain, 255, font)
    return np.asarray(picture, np.float32) / 255


def overpainted(values: Values, cover: Values, colour: ArrayLike) -> Values:
    """Paint through a mask from the left edge, at half height, cut off where it does not fit."""
    height, width = min(len(cover), len(values)), min(cover.shape[1], values.shape[1])
    top, first = (len(values) - height) // 2, (len(cover) - height) // 2
    share = np.zeros((*values.shape[:2], 1), np.float32)
    share[top : top + height, :width, 0] = cover[first : first + height, :width]
    return np.asarray(values * (1 - share) + np.ravel(colour)[: values.shape[2]] * share)


def scribble(crop: Crop) -> Values:
    """The coverage of a pen's zigzag along the whole crop."""
    height, width = crop.values.shape[:2]
    across = np.cumsum(crop.rng.uniform(0.3, 0.6, 4 * width // height + 2) * height) - height / 2
    points = np.stack([across, np.arange(len(across)) % 2 * height], 1).astype(np.int32)
    cover = np.zeros((height, width), np.uint8)
    cv2.polylines(cover, [points], False, (255,), max(height // 12, 1), cv2.LINE_AA)
    return cover / np.float32(255)


def symbol(payload: str, symbology: str, kind: np.dtype[Any]) -> Pixels:
    """A barcode with its quiet zone, in any symbology that zxing writes."""
    import zxingcpp

    made = zxingcpp.create_barcode(payload, getattr(zxingcpp.BarcodeFormat, symbology))
    light = np.asarray(zxingcpp.write_barcode_to_image(made, scale=3)) > 0
    return (np.pad(light, 6, constant_values=True)[..., None] * np.iinfo(kind).max).astype(kind)


@cache
def _font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_px)
