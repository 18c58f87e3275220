"""Reading JPEG and JPEG 2000 files, and the streams of that family that other formats hold."""

from collections.abc import Callable

from phigate.formats import limits
from phigate.formats.arrays import from_cmyk, oriented, oriented_size, without_idle_alpha
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels, Plane
from phigate.formats.jpeg.codestream import Codestream
from phigate.formats.jpeg.decoding import decode, resized
from phigate.formats.jpeg.j2k import check_tiles
from phigate.formats.jpeg.lossless import check_lossless
from phigate.formats.jpeg.markers import walk_codestream
from phigate.formats.jpeg.scans import check_scans
from phigate.formats.padding import add_padded, is_fill
from phigate.formats.quiet import malformed
from phigate.model.payloads import Payload


def read_jpeg(found: Collector, payload: Payload) -> None:
    data = payload[:]
    stream = walk_codestream(found, data)
    if not stream.is_whole:
        found.broken("pixels", "the JPEG is cut short")
    elif stream.is_multi_picture:
        found.inner_file("thumbnail", data[stream.end :])
    elif not is_fill(data[stream.end :]):
        found.unexplained("trailing_bytes", data[stream.end :], "data after the end of the JPEG")
    add_picture(found, "pixels", data[: stream.end or None], stream).pixels()


def add_picture(found: Collector, place: str, data: bytes, stream: Codestream) -> Plane:
    """Add the picture of a stream that has been walked, and whatever else its coded data holds."""
    if not (stream.channels and min(stream.size)):
        raise malformed(place, "a compressed picture has no valid header")
    limits.require_picture_within(stream.size, place, stream.channels * (1 + (stream.precision > 8)))
    plane = found.lazy_plane(
        place,
        oriented_size(stream.size, stream.orientation),
        stream.value_range,
        lambda: oriented(_displayed(data, stream), stream.orientation),
        lossy=stream.is_lossy,
    )
    if size := check_coded_data(found, place, data, stream):
        add_padded(found, plane, size, lambda: _displayed(resized(data, stream, size), stream), stream.orientation)
    return plane


def check_coded_data(
    found: Collector, place: str, data: bytes, stream: Codestream, samples: Callable[[], Pixels] | None = None
) -> tuple[int, int] | None:
    """Report coded data that is missing or surplus. Give the coded size, if it holds more than the picture's edge.

    `samples` gives the decoded stream, for a caller that keeps it. JPEG-LS needs no test: its decoder refuses both.
    """
    with found.attempt(place, "a compressed picture is malformed"):
        if stream.coding == "jpeg" and stream.is_whole:
            return check_scans(found, place, data, stream)
        if stream.coding == "lossless_jpeg":
            check_lossless(found, place, data, stream, samples() if samples else decode(data, stream))
        elif stream.coding == "jpeg_2000":
            check_tiles(found, place, data, stream)
    return None


def _displayed(data: bytes, stream: Codestream) -> Pixels:
    pixels = decode(data, stream)
    # Adobe's writers, and all that followed them, store the inks inverted.
    return from_cmyk(~pixels) if stream.coding == "jpeg" and stream.channels == 4 else without_idle_alpha(pixels)
