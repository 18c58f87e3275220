"""Storing a dataset's pixels in a chosen transfer syntax and photometric interpretation."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate
from pydicom.pixels.processing import convert_color_space

from phigate.corpus.jpeg_stream import JPEG_QUALITY

Frames = NDArray[Any]

LOSSY_SYNTAXES = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_MAY_BE_LOSSY = (*LOSSY_SYNTAXES, uid.JPEGLSNearLossless, uid.JPEG2000, uid.HTJ2K)
_JPEG_LS_START = b"\xff\xd8\xff\xf7"
_RLE_HEADER_BYTES = 64


@dataclass(frozen=True)
class PixelEncoding:
    syntax: uid.UID
    photometric: str
    planar: bool = False


def store_pixels(
    dataset: Dataset, frames: Frames, encoding: PixelEncoding, edit_stream: Callable[[bytes], bytes] = bytes
) -> None:
    """Replace the pixels that `make_dataset` wrote. `frames` are stored grey values, palette indexes or RGB.

    Only baseline and extended JPEG lose anything. A syntax that allows loss is otherwise given a reversible stream, so
    that an identifier changes no pixel outside its box. `edit_stream` may change each compressed frame.
    """
    syntax = encoding.syntax
    dataset.PhotometricInterpretation = encoding.photometric
    if frames.ndim == 4:
        dataset.PlanarConfiguration = int(encoding.planar and not syntax.is_encapsulated)
    if encoding.photometric in {"YBR_FULL", "YBR_FULL_422"} and syntax not in LOSSY_SYNTAXES:
        frames = convert_color_space(frames, "RGB", "YBR_FULL")
    if syntax.is_encapsulated:
        if syntax == uid.RLELossless:
            streams = list(map(_run_lengths, frames))
        else:
            streams = [edit_stream(_compress(frame, encoding, dataset.BitsStored)) for frame in frames]
        dataset.add_new("PixelData", "OB", encapsulate(streams))
        dataset["PixelData"].is_undefined_length = True
    else:
        dataset.PixelData = _native_bytes(frames, encoding)
    if syntax in _MAY_BE_LOSSY:
        dataset.LossyImageCompression = "01"
    dataset.file_meta.TransferSyntaxUID = syntax


def set_palette(dataset: Dataset, colours: NDArray[np.uint16], first_index: int = 0) -> None:
    """Add the lookup tables for an N×3 palette of 16-bit colours."""
    order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
    for channel, table in zip(("Red", "Green", "Blue"), colours.T, strict=True):
        dataset.add_new(f"{channel}PaletteColorLookupTableDescriptor", "US", [len(table) % 2**16, first_index, 16])
        dataset.add_new(f"{channel}PaletteColorLookupTableData", "OW", table.astype(f"{order}u2").tobytes())


def _native_bytes(frames: Frames, encoding: PixelEncoding) -> bytes:
    if encoding.photometric == "YBR_FULL_422":
        pairs = frames.reshape(-1, 6)
        frames = pairs[:, [0, 3, 1, 2]]  # both pixels' luminance, then the first one's chrominance
    elif encoding.planar:
        frames = np.moveaxis(frames, 3, 1)
    order: Any = "<" if encoding.syntax.is_little_endian else ">"
    stored = frames.astype(frames.dtype.newbyteorder(order), copy=False).tobytes()
    return stored + bytes(len(stored) % 2)


def _run_lengths(frame: NDArray[Any]) -> bytes:
    """A segment for each byte of each sample, the highest first, with no run crossing a row's end."""
    planes = frame.astype(frame.dtype.newbyteorder(">"), order="C").view(np.uint8).reshape(*frame.shape[:2], -1)
    packed = [bytes(imagecodecs.packbits_encode(plane.copy(), axis=-1)) for plane in np.moveaxis(planes, 2, 0)]
    segments = [segment + bytes(len(segment) % 2) for segment in packed]
    offsets = accumulate(map(len, segments[:-1]), initial=_RLE_HEADER_BYTES)
    return np.array([len(segments), *offsets], "<u4").tobytes().ljust(_RLE_HEADER_BYTES, b"\0") + b"".join(segments)


def _compress(frame: NDArray[Any], encoding: PixelEncoding, bits_stored: int) -> bytes:
    syntax, transformed = encoding.syntax, encoding.photometric in {"YBR_RCT", "YBR_ICT"}
    if syntax in (uid.JPEG2000, uid.JPEG2000Lossless):
        options: dict[str, Any] = {"codecformat": "j2k", "mct": transformed, "bitspersample": bits_stored}
        return bytes(imagecodecs.jpeg2k_encode(frame, level=0, reversible=True, **options))
    if syntax in uid.JPEG2000TransferSyntaxes:
        return bytes(imagecodecs.htj2k_encode(frame, reversible=True, rgb=transformed))
    # The older codecs have no signed samples: DICOM gives them the stored bits.
    unsigned = frame.view(f"u{frame.itemsize}")
    if syntax in uid.JPEGLSTransferSyntaxes:
        # Its streams have all the allocated bits, so a sign stays extended.
        stream = bytes(imagecodecs.jpegls_encode(unsigned))
        return stream[stream.index(_JPEG_LS_START) :]  # DICOM has no SPIFF header
    stored = unsigned & (2**bits_stored - 1)
    return bytes(imagecodecs.jpeg8_encode(stored, **_jpeg_options(encoding, bits_stored, frame.ndim == 3)))


def _jpeg_options(encoding: PixelEncoding, bits_stored: int, colour: bool) -> dict[str, Any]:
    lossy = encoding.syntax in LOSSY_SYNTAXES
    options: dict[str, Any] = {"lossless": True, "predictor": 1, "bitspersample": bits_stored}
    if lossy:
        options = {"level": JPEG_QUALITY, "bitspersample": 12 if bits_stored > 8 else 8}
    if colour:
        stored = "rgb" if encoding.photometric == "RGB" else "ycbcr"
        options |= {"colorspace": "rgb" if lossy else stored, "outcolorspace": stored}
        options["subsampling"] = "422" if encoding.photometric == "YBR_FULL_422" else "444"
    return options
