"""Barcodes that still decode, or whose modules still match."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, region
from phigate.oracle.in_place.evidence import breadth, fisher, freedom
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.matching.alignment import Alignment
from phigate.oracle.picture import Array, blur, distinct_channels, stretch, unlike_channels, with_low_bits

_QUIET_PX = 16
_LEAST_Z = 7.0
_LEAST_SHARE = 0.3  # of the symbol; what a tight mask leaves along an edge is only its frame
_BLOCKS = 6
_LEAST_MODULES = 10
_WORKING_PX = 400


def decode_barcodes(view: Array) -> dict[str, Box]:
    """The payloads in one channel of a picture and where they are, trying what a person would try to make it scan."""
    import zxingcpp

    for attempt, is_enlarged in _enhanced(stretch(view)):
        # zxing's own retries would repeat ours, and it inverts only for matrix codes.
        retries = {"try_invert": is_enlarged, "try_downscale": not is_enlarged}
        if found := zxingcpp.read_barcodes(attempt, text_mode=zxingcpp.TextMode.Plain, **retries):
            inside = _QUIET_PX, _QUIET_PX, attempt.shape[1] - _QUIET_PX, len(attempt) - _QUIET_PX
            back = Alignment.between(inside, (0, 0, view.shape[1], len(view)))
            return {symbol.text: back.box(_box_of(symbol.position)) for symbol in found}
    return {}


def barcode_survives(mark: Mark, pixels: Pixels, *, exact: bool) -> bool | None:
    """None if it neither decodes nor matches, so that what is there is still to be explained.

    Only `exact` pixels have low bits that mean something.
    """
    views = unlike_channels(pixels)
    payloads = {payload for view in views for payload in decode_barcodes(view)}
    if mark.identifier.text in payloads:
        return True
    # Another symbol put in its place shares its finder patterns and padding, but nothing private.
    # A key written by hand may not spell the payload exactly, so the source's own reading decides.
    if payloads:
        source = distinct_channels(mark.source.pixels[region(mark.box)])
        return any(payloads.intersection(decode_barcodes(view)) for view in source)
    return (
        any(_modules_match(view, mark.ink) for view in (with_low_bits(distinct_channels(pixels)) if exact else views))
        or None
    )


def _box_of(position: Any) -> Box:
    corners = position.top_left, position.top_right, position.bottom_left, position.bottom_right
    across, down = [corner.x for corner in corners], [corner.y for corner in corners]
    return min(across), min(down), max(across) + 1, max(down) + 1


def _enhanced(view: Array) -> Iterator[tuple[Array, bool]]:
    for picture in (view, 255 - view):
        yield np.pad(picture, _QUIET_PX, constant_values=255), False
    if view.size < _WORKING_PX**2:
        large = cv2.resize(view, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        yield np.pad(cv2.addWeighted(large, 2.5, blur(large, 2.5), -1.5, 0), _QUIET_PX, constant_values=255), True


def _modules_match(view: Array, ink: Array) -> bool:
    if ink.shape[0] > ink.shape[1]:
        view, ink = view.T, ink.T
    if ink.shape[1] < _LEAST_MODULES:
        return False
    factor = min(_WORKING_PX / ink.shape[1], 1)
    size = max(round(ink.shape[1] * factor), 2), max(round(ink.shape[0] * factor), 2)
    view, ink = (cv2.resize(one.astype(np.float32), size, interpolation=cv2.INTER_AREA) for one in (view, ink))
    middle = ink[len(ink) // 4 : -(len(ink) // 4) or None]
    if middle.std(0).mean() < 0.15 * middle.std():  # bars: any one row holds the whole code
        bars = middle.mean(0, keepdims=True)
        rows = np.concatenate([view[[0, 1, -2, -1]], cv2.resize(view, (size[0], 8), interpolation=cv2.INTER_AREA)])
        parts = np.s_[:], np.s_[: size[0] * 2 // 5], np.s_[size[0] * 3 // 5 :]
        return any(_agrees(np.unique(rows, axis=0)[:, None, part], bars[:, part]) for part in parts)
    return _agrees(view[None], ink)


def _agrees(views: Array, ink: Array) -> bool:
    """Whether the steps between neighbouring modules agree in any view, at some blur, over much of the symbol."""
    for sigma in (0.5, 1.5, 3, 6):
        expected = _steps(blur(ink, sigma))
        for seen in (_steps(blur(view, sigma / 2)) for view in views):
            products = seen * expected
            r = float(products.sum())
            # The count of pixels bounds that of independent samples, which takes longer to find.
            if (
                fisher(r) * (seen.size / max(sigma, 1)) ** 0.5
                >= _LEAST_Z
                <= fisher(r) * max(freedom(seen, expected) - 3, 0) ** 0.5
            ):
                grid = _BLOCKS, min(_BLOCKS, len(products))
                agreed, whole = (cv2.resize(one, grid, interpolation=cv2.INTER_AREA) for one in (products, expected**2))
                if breadth(agreed.ravel() * np.sign(r)) >= _LEAST_SHARE * breadth(whole.ravel()):
                    return True
    return False


def _steps(picture: Array) -> Array:
    steps = np.diff(picture)
    steps -= steps.mean(1, keepdims=True)
    return np.asarray(steps / (np.linalg.norm(steps) + 1e-9))
