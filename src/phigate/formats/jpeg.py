"""Reading JPEG files, and decoding the JPEG streams that other formats hold."""

import imagecodecs
import numpy as np
import simplejpeg

from phigate.formats import limits
from phigate.formats.arrays import from_cmyk, oriented, oriented_size, without_idle_alpha
from phigate.formats.codestreams import Codestream, walk_codestream
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels, Plane, Problem
from phigate.formats.quiet import malformed
from phigate.model.payloads import Payload

_SURPLUS_HEIGHTS = 3
_TALLEST = 65_500


def read_jpeg(found: Collector, payload: Payload) -> None:
    data = payload[:]
    stream = walk_codestream(found, data)
    if not stream.is_whole:
        found.broken("pixels", "the JPEG is cut short")
    elif stream.is_multi_picture:
        found.inner_file("thumbnail", data[stream.end :])
    else:
        found.slack("trailing_bytes", data[stream.end :], "data after the end of the JPEG")
    add_picture(found, "pixels", data[: stream.end or None], stream).pixels()


def add_picture(found: Collector, place: str, data: bytes, stream: Codestream) -> Plane:
    """Add the picture of a stream that has been walked."""
    if not (stream.channels and min(stream.size)):
        raise malformed(place, "a compressed picture has no valid header")
    limits.require_picture_within(stream.size, place, stream.channels * (1 + (stream.precision > 8)))
    check_scans(found, place, data, stream)
    return found.lazy_plane(
        place,
        oriented_size(stream.size, stream.orientation),
        (0, 2**stream.precision - 1),
        lambda: oriented(_decode(data, stream), stream.orientation),
    )


def check_scans(found: Collector, place: str, data: bytes, stream: Codestream) -> None:
    """Only a decoder knows where the coded rows end, and most say nothing if that is early or late."""
    if stream.coding != "jpeg" or stream.precision != 8:
        return
    try:
        colours = "CMYK" if stream.channels == 4 else "GRAY"
        simplejpeg.decode_jpeg(data, colorspace=colours, min_height=1, min_width=1, min_factor=8, strict=True)
    except ValueError as error:
        if "extraneous bytes" in str(error):
            found.blob("surplus_rows", data[stream.last_scan :])
            found.problem(Problem("unexplained_bytes", "surplus_rows", "JPEG data past the last row"))
            _add_surplus_rows(found, data, stream)
        elif "Corrupt JPEG data" in str(error):
            found.broken(place, "the JPEG's coded rows are cut short or malformed")


def _add_surplus_rows(found: Collector, data: bytes, stream: Codestream) -> None:
    """A tool may crop by lowering the height in the header. Raise it, and the decoder goes on until the data ends."""
    width, height = stream.size
    taller = min(_SURPLUS_HEIGHTS * height, _TALLEST, limits.MAX_PIXELS // width)
    patched = data[: stream.height_at] + taller.to_bytes(2) + data[stream.height_at + 2 :]
    if taller > height:
        found.lazy_plane("surplus_rows", (width, taller - height), (0, 255), lambda: _decode(patched, stream)[height:])


def _decode(data: bytes, stream: Codestream) -> Pixels:
    if stream.coding == "jpeg_2000":
        return without_idle_alpha(np.atleast_3d(imagecodecs.jpeg2k_decode(data)))
    if stream.coding == "jpeg_ls":
        return np.atleast_3d(imagecodecs.jpegls_decode(data))
    if stream.channels == 4:
        # Adobe's writers, and all that followed them, store the inks inverted.
        return from_cmyk(~imagecodecs.jpeg8_decode(data, outcolorspace="CMYK"))
    return np.atleast_3d(imagecodecs.jpeg8_decode(data))
