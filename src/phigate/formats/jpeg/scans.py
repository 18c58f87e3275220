"""The coded blocks of a lossy JPEG: whether they end where the picture does, and what lies past its edge."""

import re

import numpy as np
import simplejpeg

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.jpeg.codestream import Codestream, Segment
from phigate.formats.jpeg.decoding import decode, resized
from phigate.formats.jpeg.markers import FRAMES, SCAN
from phigate.formats.padding import NARROWEST_PADDING, RIPPLE, is_plain

_BLOCK = 8
_PROGRESSIVE, _FIRST_ARITHMETIC = 2, 0xC9
_WHOLE_SPECTRUM = b"\0\x3f\0"
# Read backwards: fill, a needless restart marker, one byte of any value that pads to an even length, and one more.
_TAIL = re.compile(rb"[\0\xff]*+(?:[\xd0-\xd7]\xff[\0\xff]*+)?..\xff*+", re.DOTALL)
_SURPLUS, _SURPLUS_AT_END = "extraneous bytes", "before marker 0xd9"
_ODD_SAMPLING = "subsampling"
_SURPLUS_HEIGHTS = 3
_LARGEST_SIDE = 65_500


def check_scans(found: Collector, place: str, data: bytes, stream: Codestream) -> tuple[int, int] | None:
    """Report what is missing or surplus. Give the coded size, if the last blocks hold more than the picture's edge.

    Only a decoder knows where the blocks end. It warns of data that runs out, and of most data that is left over, but
    it reads a few bytes ahead. So it is also given the stream without its last bytes, which it has to miss.
    """
    frame = next(segment for segment in stream.segments if segment.marker in FRAMES)
    scans = [segment for segment in stream.segments if segment.marker == SCAN]
    size = _coded_size(data, stream, frame, scans)
    has_padding = max(coded - shown for coded, shown in zip(size, stream.size, strict=True)) >= NARROWEST_PADDING
    padded = resized(data, stream, size)
    bare = _bare(padded, stream, frame)
    pixels, warning = _strictly(bare, stream, whole=has_padding and stream.precision == 8)
    if _SURPLUS in warning and _SURPLUS_AT_END not in warning:
        found.unexplained("coded_data", data[scans[0].data_at : scans[-1].end], "data between a JPEG's coded rows")
    elif _ODD_SAMPLING in warning:
        found.unknown("coded_data", "JPEG:sampling")
    elif warning and _SURPLUS not in warning:
        found.broken(place, "the JPEG's coded rows are cut short or malformed")
        return None
    elif warning if frame.marker >= _FIRST_ARITHMETIC else _has_spare_end(bare, stream, scans[-1]):
        found.unexplained("surplus_rows", data[scans[-1].data_at : scans[-1].end], "JPEG data past the last row")
        _add_surplus_rows(found, data, stream)
    if not has_padding:
        return None
    whole = decode(padded, stream) if pixels is None else pixels
    (width, height), tolerance = stream.size, RIPPLE * 2 ** (stream.precision - 8)
    strips = (whole, height), (whole[:height].swapaxes(0, 1), width)
    return None if all(is_plain(_past(rows, edge, tolerance), tolerance) for rows, edge in strips) else size


def _coded_size(data: bytes, stream: Codestream, frame: Segment, scans: list[Segment]) -> tuple[int, int]:
    """Whole blocks, or whole groups of them where one scan takes the channels in turn."""
    factors = data[frame.start + 11 : frame.end : 3] if stream.channels > 1 and len(scans) == 1 else b"\x11"
    steps = _BLOCK * max(factor >> 4 for factor in factors), _BLOCK * max(factor & 15 for factor in factors)
    width, height = (side + -side % step for side, step in zip(stream.size, steps, strict=True))
    return (width, height) if max(width, height) <= _LARGEST_SIDE else stream.size


def _bare(data: bytes, stream: Codestream, frame: Segment) -> bytes:
    """The stream up to the end of its last scan, with nothing else that a decoder warns of, since it tells only one.

    Twelve bits are coded as eight are, so the one decoder can check both.
    """
    pieces = [b"\xff\xd8"]
    last = max(segment.end for segment in stream.segments if segment.marker == SCAN)
    for segment in stream.segments:
        piece = data[segment.start : min(segment.end, last)]
        if segment is frame:
            piece = piece[:4] + b"\x08" + piece[5:]
        elif segment.marker == SCAN and frame.marker & 3 != _PROGRESSIVE:
            at = segment.data_at - segment.start
            piece = piece[: at - len(_WHOLE_SPECTRUM)] + _WHOLE_SPECTRUM + piece[at:]
        pieces.append(piece)
    return b"".join(pieces)


def _strictly(bare: bytes, stream: Codestream, *, whole: bool = False) -> tuple[Pixels | None, str]:
    """The pixels if the `whole` picture is asked for, and the first warning."""
    colours = "CMYK" if stream.channels == 4 else "RGB" if whole and stream.channels == 3 else "GRAY"
    shrink = {} if whole else {"min_height": 1, "min_width": 1, "min_factor": _BLOCK}
    try:
        pixels = simplejpeg.decode_jpeg(bare + b"\xff\xd9", colorspace=colours, strict=True, **shrink)
    except ValueError as error:
        return None, str(error)
    return pixels if whole else None, ""


def _has_spare_end(bare: bytes, stream: Codestream, scan: Segment) -> bool:
    tail = _TAIL.match(bare[: scan.data_at - scan.end - 1 : -1])
    if not tail:
        return False
    warning = _strictly(bare[: -tail.end()], stream)[1]
    return not warning or _SURPLUS in warning


def _past(rows: Pixels, edge: int, tolerance: float) -> Pixels:
    """The last row that is shown and those past it, less the flat blocks with which an encoder fills a group."""
    end = edge + -edge % _BLOCK
    filler = rows[end:, : rows.shape[1] // _BLOCK * _BLOCK].astype(np.float32)
    if filler.size:
        brightness = filler @ np.array([0.299, 0.587, 0.114]) if rows.shape[2] == 3 else filler.mean(axis=2)
        if np.ptp(brightness.reshape(len(filler), -1, _BLOCK), axis=(0, 2)).max() > tolerance:
            end = len(rows)
    return rows[edge - 1 : end]


def _add_surplus_rows(found: Collector, data: bytes, stream: Codestream) -> None:
    """A tool may crop by lowering the height in the header. Raise it, and the decoder goes on until the data ends."""
    width, height = stream.size
    taller = min(_SURPLUS_HEIGHTS * height, _LARGEST_SIDE, limits.MAX_PIXELS // width)
    if taller > height:
        patched = resized(data, stream, (width, taller))
        size = width, taller - height
        found.lazy_plane("surplus_rows", size, stream.value_range, lambda: decode(patched, stream)[height:])
