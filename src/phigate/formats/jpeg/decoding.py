"""Decoding a stream of the JPEG family."""

import struct

import imagecodecs
import numpy as np

from phigate.formats.contents import Pixels
from phigate.formats.jpeg.codestream import Codestream
from phigate.formats.jpeg.markers import FRAMES

_SIZE_AT = 5


def decode(data: bytes, stream: Codestream, *, as_stored: bool = False) -> Pixels:
    """Rows × columns × channels. With `as_stored`, three channels are not converted to RGB."""
    if stream.coding == "jpeg_2000":
        return np.atleast_3d(imagecodecs.jpeg2k_decode(data, planar=False))
    if stream.coding == "jpeg_ls":
        pixels = np.atleast_3d(imagecodecs.jpegls_decode(data))
        return pixels if pixels.shape[:2] == stream.size[::-1] else np.moveaxis(pixels, 0, 2)
    if stream.channels == 4:
        return np.asarray(imagecodecs.jpeg8_decode(data, outcolorspace="CMYK"))
    space = "RGB" if stream.channels == 3 and (as_stored or stream.coding == "lossless_jpeg") else None
    return np.atleast_3d(imagecodecs.jpeg8_decode(data, colorspace=space, outcolorspace=space))


def resized(data: bytes, stream: Codestream, size: tuple[int, int]) -> bytes:
    """A JPEG with another size in its header, so that a decoder gives more of what is coded."""
    at = next(segment.start for segment in stream.segments if segment.marker in FRAMES) + _SIZE_AT
    return data[:at] + struct.pack(">HH", *size[::-1]) + data[at + 4 :]
