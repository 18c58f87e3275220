"""What a file can be known by once it has been renamed, stripped, masked, windowed or cropped."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
import xxhash

from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.model.payloads import Payload
from phigate.model.places import PIXELS
from phigate.oracle.picture import Array, decode, grey, is_flat

if TYPE_CHECKING:
    from phigate.formats.dicom.elements import Element

THUMBNAIL_PX = 24
# A slide's tissue is no plane, and has this in place of an index.
TISSUE = -1
_SLIDE_PICTURES = {"label", "macro", "thumbnail"}
_TISSUE_PX = 1024
_KEPT_LANDMARKS = 96
_LARGE_SLICE_PX = 384
# Shares of its height and width: around its middle, and around a wider one for smooth tissue.
_MARGINS = (5 / 16, 1 / 4), (1 / 4, 3 / 16)
_REACH_PX = 12
_NEIGHBOURHOOD = np.ones((_REACH_PX + 1,) * 2, np.uint8)
_MOST_TIES = 12
# On a page, the weak ones are the scanner's noise, which compression takes first.
_PEAKS_PER_LANDMARK = 10
_MOST_WORDS = 2048
_START_BYTES = 4096
_PRIVATE, _PIXEL_GROUP = 0x10000, 0x7FE00000
_draw = np.random.default_rng(0)
# A landmark's key compares 32 pairs of places around it, and a thumbnail's keys 24 pairs of its cells.
_PLACES = _draw.integers(-_REACH_PX, _REACH_PX + 1, (2, 32, 2))
_CELLS = _draw.integers(4, THUMBNAIL_PX - 4, (2, 2, 8, 24))


class Landmarks(NamedTuple):
    """Peaks and pits of a picture. A key holds only which of two places is brighter, so no window changes it."""

    keys: Array
    columns: Array
    rows: Array


class PictureSignature(NamedTuple):
    plane: int
    size: tuple[int, int]
    digest: int
    thumbnail: bytes
    landmarks: Landmarks


class Signature(NamedTuple):
    format: str
    pictures: tuple[PictureSignature, ...]
    # Checksums of its attributes' values and of its name.
    words: frozenset[int]


def describe(contents: Contents, name: str = "") -> Signature:
    """A picture that can't be decoded is left out."""
    signatures = []
    for index, plane in main_pictures(contents):
        with suppress(Unreadable):
            pixels = decode(plane)
            small = thumbnail(pixels)
            signatures.append(PictureSignature(index, plane.size, digest(pixels), small, _some_landmarks(pixels)))
    return Signature(contents.format, tuple(signatures), words_of(contents, name))


def _some_landmarks(pixels: Pixels) -> Landmarks:
    """A slice has plenty in its middle, which is also what a crop or a mask leaves."""
    for down, across in _MARGINS if pixels.itemsize > 1 and min(pixels.shape[:2]) >= _LARGE_SLICE_PX else ():
        top, left = int(len(pixels) * down), int(pixels.shape[1] * across)
        keys, columns, rows = find_landmarks(smoothed(pixels[top:-top, left:-left]), _KEPT_LANDMARKS)
        if len(keys) >= _KEPT_LANDMARKS // 3:
            return Landmarks(keys, columns + left, rows + top)
    return find_landmarks(smoothed(pixels), _KEPT_LANDMARKS)


def main_pictures(contents: Contents) -> list[tuple[int, Plane]]:
    """The planes that a file is paired by, with their indexes."""
    places = {PIXELS, *(_SLIDE_PICTURES if contents.pyramid else ())}
    found = [(index, plane) for index, plane in enumerate(contents.planes) if plane.place in places and not plane.shown]
    if (pyramid := contents.pyramid) and pyramid.levels:
        level = pyramid.levels[-1]
        width, height = min(level.width, _TISSUE_PX), min(level.height, _TISSUE_PX)
        left, top = (level.width - width) // 2, (level.height - height) // 2
        read = partial(pyramid.read, len(pyramid.levels) - 1, (left, top, left + width, top + height))
        found.insert(0, (TISSUE, Plane(PIXELS, 0, (width, height), (0, 255), read)))
    return found


def digest(pixels: Pixels) -> int:
    """A flat picture has 0, since it says nothing of where it came from."""
    if (pixels[0, 0] == pixels[len(pixels) // 2]).all() and is_flat(pixels):
        return 0
    state = xxhash.xxh3_64(repr(pixels.shape).encode())
    state.update(np.ascontiguousarray(pixels).data)
    return int.from_bytes(state.digest(), signed=True)


def smoothed(pixels: Pixels) -> Array:
    """Brightness in 16 bits, averaged enough to outlast rounding to 8 bits and mild compression."""
    values = grey(pixels)
    if values.dtype == np.uint8:
        values = values.astype(np.uint16) << 6
    elif values.dtype.kind == "f":
        values = cv2.normalize(values, np.empty(0), 0, 65535, cv2.NORM_MINMAX, cv2.CV_16U)
    return cv2.blur(np.ascontiguousarray(values), (5, 5))


def find_landmarks(smooth: Array, most: int) -> Landmarks:
    """Those with the lowest keys, so that two copies of a picture choose alike. Its negative has the same ones."""
    height, width = smooth.shape
    if min(height, width) <= 2 * _REACH_PX:
        return Landmarks(*np.zeros((3, 0), np.int64))
    highest, lowest = cv2.dilate(smooth, _NEIGHBOURHOOD), cv2.erode(smooth, _NEIGHBOURHOOD)
    extreme = (smooth == highest) ^ (smooth == lowest)
    extreme[:_REACH_PX] = extreme[-_REACH_PX:] = extreme[:, :_REACH_PX] = extreme[:, -_REACH_PX:] = False
    values, places = smooth.ravel(), np.flatnonzero(extreme)
    # The rim of a flat area is as high as anything near it, but is no peak.
    beside = values.take(places + np.array([[-width], [-1], [3], [3 * width]]))
    places = places[(beside != values.take(places)).all(0)]
    if len(places) > (strongest := _PEAKS_PER_LANDMARK * most):
        places = places[np.argsort(-(highest.ravel()[places] - lowest.ravel()[places].astype(int)))[:strongest]]
    first, second = values.take(places[:, None] + (_PLACES @ (width, 1))[:, None])
    above, below = (np.packbits(bits).view(np.uint32) for bits in (first > second, first < second))
    keys = np.where(values.take(places) == highest.take(places), above, below)
    keys *= np.uint32(2654435761)  # so that the lowest are not all of one shape
    telling = np.flatnonzero(np.bitwise_count(~(above | below)) <= _MOST_TIES)
    chosen = telling[np.unique(keys[telling], return_index=True)[1][:most]]
    return Landmarks(keys[chosen].astype(np.int64), places[chosen] % width, places[chosen] // width)


def thumbnail(pixels: Pixels) -> bytes:
    """For a copy that was resized, which moves every landmark."""
    sample = cv2.resize(pixels, (4 * THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
    sample = grey(sample.reshape(*sample.shape[:2], -1)).astype(np.float32)
    ordered = np.sort(sample[::3, ::3], axis=None)
    low, high = ordered[len(ordered) // 50], ordered[-len(ordered) // 50]
    small = cv2.resize(
        sample.clip(low, high) if low < high else sample, (THUMBNAIL_PX,) * 2, None, 0, 0, cv2.INTER_AREA
    )
    return cv2.normalize(small, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U).tobytes()


def thumbnail_keys(small: bytes, unsure_bits: int = 0) -> list[int]:
    """Negative, and so apart from the landmarks' keys. Each is given with its most unsure bits either way."""
    cells = np.frombuffer(small, np.uint8).reshape(THUMBNAIL_PX, THUMBNAIL_PX).astype(int)
    leads = (cells[tuple(_CELLS[0])] - cells[tuple(_CELLS[1])])[:, ::-1]
    bands, bits = leads.shape
    keys = ((leads > 0) @ (1 << np.arange(bits)) | np.arange(bands) << bits)[None]
    for unsure in np.abs(leads).argsort(1, kind="stable").T[:unsure_bits] if unsure_bits else ():
        keys = np.vstack([keys, keys ^ 1 << unsure])
    return list((-1 - keys).ravel().tolist())


def words_of(contents: Contents, name: str) -> frozenset[int]:
    texts = [f"path {name}", f"stem {PurePosixPath(name).stem}"] if name else []
    texts += (line for text in contents.texts if not text.tag for line in text.value.splitlines())
    words = {zlib.crc32(text.encode(errors="replace")) for text in texts}
    words |= {zlib.crc32(blob.data[:_START_BYTES]) for blob in contents.blobs if not blob.tag}
    if contents.header:
        words.update(_attribute_words(contents.header.data, contents.header.elements))
    return frozenset(words if len(words) <= _MOST_WORDS else sorted(words)[:_MOST_WORDS])


def lasting_words(contents: Contents) -> frozenset[int]:
    """Those of the top-level attributes that PS3.15 asks no tool to change."""
    from phigate.model.ps3_15 import rule_for

    if not (header := contents.header):
        return frozenset()
    lasting = [one for one in header.elements if one.items is None and not rule_for(one.tag)]
    return frozenset(_attribute_words(header.data, lasting))


def _attribute_words(data: Payload, elements: "Sequence[Element]") -> Iterator[int]:
    """Not the private ones, which most tools remove."""
    for tag, _, (start, end), _, items, _ in [element for element in elements if not element[0] & _PRIVATE]:
        if items is not None:
            yield from (word for item in items for word in _attribute_words(data, item))
        elif start < end and tag < _PIXEL_GROUP:
            yield zlib.crc32(data[start : min(end, start + _START_BYTES)].rstrip(b"\0 "), tag)
