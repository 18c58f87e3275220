"""DICOM overlay planes: one bit for each pixel, in groups 6000 to 601E."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.dicom.elements import Element, Walk
from phigate.formats.quiet import malformed

_PLACE = "overlay"
_ROWS, _COLUMNS, _FRAMES, _DATA = 0x0010, 0x0011, 0x0015, 0x3000
DATA_TAGS = frozenset(range(0x60000000 | _DATA, 0x61000000, 0x20000))


def read_overlays(found: Collector, walk: Walk, elements: Mapping[int, Element]) -> None:
    for element in map(elements.__getitem__, filter(DATA_TAGS.__contains__, elements)):
        if data := walk.value(element):
            with found.attempt(_PLACE, "an overlay is malformed"):
                try:
                    _read_overlay(found, walk, elements, element, data)
                except Exception:
                    found.blob(_PLACE, data)
                    raise


def _read_overlay(found: Collector, walk: Walk, elements: Mapping[int, Element], element: Element, data: bytes) -> None:
    group = element.tag - _DATA
    width, height = (walk.number(elements[group + number]) for number in (_COLUMNS, _ROWS))
    frames = max(walk.number(elements[group + _FRAMES]), 1) if group + _FRAMES in elements else 1
    limits.require_within(frames, limits.MAX_FRAMES, "frames", _PLACE)
    needed = (width * height * frames + 7) // 8
    if len(data) < needed:
        raise malformed(_PLACE, "an overlay is cut short")
    if element.vr == "OW" and not element.encoding.little:
        data = np.frombuffer(data, np.uint16).byteswap().tobytes()
    for frame in range(frames):
        found.lazy_plane(
            _PLACE, (width, height), (0, 255), partial(unpack_bits, data, (width, height), frame * width * height)
        )
    found.slack(_PLACE, data[needed:], "overlay data past the last row")


def unpack_bits(data: bytes, size: tuple[int, int], start_bit: int = 0) -> Pixels:
    """One frame of packed bits as 0 and 255. Frames don't begin on byte boundaries."""
    count = size[0] * size[1]
    first_byte, first_bit = divmod(start_bit, 8)
    bits = np.unpackbits(np.frombuffer(data[first_byte : first_byte + count // 8 + 2], np.uint8), bitorder="little")
    return bits[first_bit : first_bit + count].reshape(size[1], size[0]) * np.uint8(255)
