"""The length of a lossless JPEG's coded data, worked out from its pixels. Its decoder says nothing if that is wrong."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.jpeg.codestream import Codestream
from phigate.formats.jpeg.markers import FRAMES, HUFFMAN, RESTART_INTERVAL, SCAN

_RESTART = re.compile(rb"\xff+[\xd0-\xd7]")
# For each difference modulo 65,536, the number of bits in its size (T.81, table H.2).
_CATEGORIES = np.frexp(np.abs(np.arange(2**16).astype(np.int16).astype(np.int32)))[1].astype(np.uint8)
_LAST_CATEGORY = 16


def check_lossless(found: Collector, place: str, data: bytes, stream: Codestream, pixels: Pixels) -> None:
    costs: dict[int, NDArray[np.uint8]] = {}
    channels, rows = b"", len(pixels)
    for marker, start, data_at, end in stream.segments:
        body = data[start + 4 : data_at]
        if marker in FRAMES:
            channels = body[6::3]
        elif marker == HUFFMAN:
            costs |= _costs(body)
        elif marker == RESTART_INTERVAL:
            rows = int.from_bytes(body) // stream.size[0] or len(pixels)
        elif marker == SCAN:
            predictor, shift, bits = body[-3], body[-1] & 15, np.zeros(len(pixels), np.int64)
            for index, (name, table) in enumerate(zip(body[1:-3:2], body[2:-3:2], strict=True)):
                samples = pixels[..., index if body[0] == len(channels) else channels.index(name)] >> shift
                differences = _differences(samples, predictor, rows, 2 ** (stream.precision - shift - 1))
                bits += costs[table >> 4].take(differences).sum(axis=1, dtype=np.int64)
            needed = -(-np.add.reduceat(bits, range(0, len(pixels), rows)) // 8)
            _compare(found, place, _RESTART.split(data[data_at:end].rstrip(b"\xff")), needed.tolist())


def _costs(body: bytes) -> dict[int, NDArray[np.uint8]]:
    """For each table, the bits that it takes to code each difference."""
    tables = {}
    while len(body) > 17:
        lengths = np.repeat(np.arange(1, 17), list(body[1:17]))
        by_category = np.zeros(256, np.uint8)
        by_category[list(body[17 : 17 + len(lengths)])] = lengths
        by_category[:_LAST_CATEGORY] += np.arange(_LAST_CATEGORY, dtype=np.uint8)
        tables[body[0]], body = by_category.take(_CATEGORIES), body[17 + len(lengths) :]
    return tables


def _differences(samples: Pixels, predictor: int, restart_rows: int, first: int) -> NDArray[np.uint16]:
    values: Pixels = samples.astype(np.uint16 if predictor <= 4 else np.int32)
    left, above, corner = values[1:, :-1], values[:-1, 1:], values[:-1, :-1]
    predicted = np.empty_like(values)
    predictors: dict[int, Callable[[], Pixels]] = {
        1: lambda: left,
        2: lambda: above,
        3: lambda: corner,
        4: lambda: left + above - corner,
        5: lambda: left + ((above - corner) >> 1),
        6: lambda: above + ((left - corner) >> 1),
        7: lambda: (left + above) >> 1,
    }
    predicted[1:, 1:] = predictors[predictor]()
    predicted[1:, 0] = values[:-1, 0]
    predicted[::restart_rows, 1:] = values[::restart_rows, :-1]
    predicted[::restart_rows, 0] = first
    return np.asarray(values - predicted, np.uint16)


def _compare(found: Collector, place: str, intervals: list[bytes], needed: list[int]) -> None:
    plain = [interval.replace(b"\xff\0", b"\xff") for interval in intervals]
    if len(plain) < len(needed) or any(len(data) < length for data, length in zip(plain, needed, strict=False)):
        found.broken(place, "the JPEG's coded rows are cut short or malformed")
        return
    for index, data in enumerate(plain):
        # One byte of any value may pad the data to an even length.
        if len(surplus := data[needed[index] if index < len(needed) else 0 :].rstrip(b"\0\xff")) > 1:
            found.unexplained("coded_data", surplus, "JPEG data past the last row")
