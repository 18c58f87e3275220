"""Reading BMP. Pillow decodes the picture; this accounts for the bytes around its rows."""

import struct

import numpy as np

from phigate.formats.collector import Collector
from phigate.formats.contents import Problem
from phigate.formats.icc import read_profile
from phigate.formats.pillow_frames import add_pillow_frames
from phigate.formats.ranges import Ranges
from phigate.model.payloads import Payload

_FILE_HEADER_BYTES, _CORE_HEADER_BYTES, _PLAIN_HEADER_BYTES, _PROFILE_HEADER_BYTES = 14, 12, 40, 124
_UNCOMPRESSED, _BIT_FIELDS = 0, 3


def read_bmp(found: Collector, payload: Payload) -> None:
    start, header_bytes = struct.unpack_from("<II", payload, 10)
    is_core = header_bytes == _CORE_HEADER_BYTES
    if is_core:
        width, height, bits, compression, colours = *struct.unpack_from("<HH2xH", payload, 18), _UNCOMPRESSED, 0
    else:
        width, height, bits, compression, colours = struct.unpack_from("<ii2xHI12xI", payload, 18)
    table_at = _FILE_HEADER_BYTES + header_bytes
    table_at += 12 if compression == _BIT_FIELDS and header_bytes == _PLAIN_HEADER_BYTES else 0
    table_bytes = min(colours or 2**bits, 256) * (3 if is_core else 4) if bits <= 8 else 0
    found.blob("metadata", payload[_FILE_HEADER_BYTES + _PLAIN_HEADER_BYTES : table_at])
    found.blob("palette", payload[table_at : table_at + table_bytes])
    row_bytes = (width * bits + 31) // 32 * 4
    ranges = Ranges(len(payload))
    ranges.add([0, start], [table_at + table_bytes, row_bytes * abs(height)])
    if header_bytes == _PROFILE_HEADER_BYTES:
        profile_at, length = struct.unpack_from("<II", payload, _FILE_HEADER_BYTES + 112)
        if length:
            ranges.add(_FILE_HEADER_BYTES + profile_at, length)
            read_profile(found, payload[_FILE_HEADER_BYTES + profile_at :][:length])
    for first, end in ranges.gaps():
        place = "trailing_bytes" if end == len(payload) else "unlinked_bytes"
        found.slack(place, payload[first:end], "bytes that the BMP's header doesn't account for")
    add_pillow_frames(found, payload, "BMP", "pixels", "pixels")
    if compression not in {_UNCOMPRESSED, _BIT_FIELDS}:
        found.problem(Problem("unexplained_bytes", "coded_data", "a run-length coded BMP, whose end is not known"))
        return
    rows = np.frombuffer(payload, np.uint8, row_bytes * abs(height), start).reshape(-1, row_bytes)
    found.blob("edge_padding", rows[:, (width * bits + 7) // 8 :].tobytes())
    # Most viewers ignore the fourth byte of a pixel.
    spare = rows[:: -1 if height > 0 else 1, 3::4]
    if bits == 32 and found.planes[0].pixels().shape[2] == 3 and spare.min() < spare.max():
        found.plane("extra_channel", spare)
