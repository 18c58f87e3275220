"""The bytes of a TIFF's strips and tiles that its pixels don't need."""

import lzma
import zlib
from contextlib import suppress

import numpy as np
import tifffile

from phigate.formats.collector import Collector
from phigate.formats.deflate import inflate_exactly, lzw_without_end

UNCOMPRESSED, DEFLATE = 1, {8, 32946}
_LZW, _PACKBITS, _LZMA, _ZSTD = 5, 32773, 34925, {34926, 50000}
BYTE_STREAMS = {UNCOMPRESSED, _LZW, _PACKBITS, _LZMA, *DEFLATE, *_ZSTD}
CODESTREAMS = {7, 33003, 33004, 33005, 33007, 34712, 34892}
# More than an encoder writes after the last bits that a decoder needs: PNG's checksums and end chunk.
_MOST_END_BYTES = 24
_AFTER_THE_END = "data after a compressed strip or tile"


def unpacked(found: Collector, compression: int, segment: bytes, needed: int) -> bytes:
    """All that a strip or tile of one of the `BYTE_STREAMS` holds. It may be empty if nothing is surplus."""
    most = needed + found.budget.inflatable_bytes + 1
    if compression == UNCOMPRESSED:
        return segment
    if compression in DEFLATE and inflate_exactly(segment, needed):
        return b""
    if compression in DEFLATE or compression == _LZMA:
        stream = zlib.decompressobj() if compression in DEFLATE else lzma.LZMADecompressor()
        data = stream.decompress(segment, most)
        found.slack("coded_data", stream.unused_data, _AFTER_THE_END)
        return data
    if compression == _LZW and len(lzw_without_end(segment, needed)) < needed:
        return b""
    # Zstandard's and PackBits' decoders refuse what follows their data.
    data = bytes(tifffile.TIFF.DECOMPRESSORS[compression](segment, out=min(most, 3 * needed + 128 * len(segment))))
    if compression == _LZW and lzw_without_end(segment, len(data)) == data:
        found.unexplained("coded_data", segment, _AFTER_THE_END)
    return data


def check_picture_end(found: Collector, compression: int, segment: bytes) -> None:
    """For a coding that has no walk of its own here, such as WebP or JPEG XL: its decoder must miss the last bytes."""
    decode = tifffile.TIFF.DECOMPRESSORS[compression]
    with suppress(RuntimeError, ValueError):
        if np.array_equal(decode(segment.rstrip(b"\0")[:-_MOST_END_BYTES]), decode(segment)):
            found.unexplained("coded_data", segment, _AFTER_THE_END)
