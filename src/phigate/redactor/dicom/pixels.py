"""Store masked frames in a header, uncompressed and with the values that they had."""

from collections.abc import Sequence

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.pixels.processing import apply_color_lut

from phigate.formats.contents import Pixels, Plane
from phigate.model.geometry import Box, region

Masked = Sequence[tuple[Plane, Sequence[Box]]]

_ALWAYS_LOSSY = {uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit}
_FLOAT_ATTRIBUTES = {4: ("FloatPixelData", "OF"), 8: ("DoubleFloatPixelData", "OD")}


def store_frames(header: Dataset, original: Dataset, frames: Masked) -> None:
    """Only what is displayed is stored: no unused bit, surplus row or comment of a codec comes along."""
    if header.PhotometricInterpretation == "PALETTE COLOR":
        stored = _palette_frames(header, frames)
    else:
        stored = [_plain_frame(header, plane, masks) for plane, masks in frames]
    values = np.stack(stored)
    if values.dtype.kind == "f":
        header.add_new(*_FLOAT_ATTRIBUTES[values.itemsize], values.tobytes())
        return
    if header.BitsAllocated == 1:
        data = np.packbits(values > 0, axis=None, bitorder="little").tobytes()
    else:
        data = values.astype(f"<{values.dtype.kind}{header.BitsAllocated // 8}").tobytes()
    header.add_new("PixelData", "OW" if header.BitsAllocated > 8 else "OB", data + bytes(len(data) % 2))
    header.HighBit = header.get("BitsStored", header.BitsAllocated) - 1
    if values.shape[-1] == 3:
        header.PhotometricInterpretation, header.PlanarConfiguration = "RGB", 0
    if original.file_meta.get("TransferSyntaxUID") in _ALWAYS_LOSSY:
        header.LossyImageCompression = "01"


def _plain_frame(header: Dataset, plane: Plane, masks: Sequence[Box]) -> Pixels:
    pixels = plane.pixels()
    # The frame's darkest value, since a lower one could be padding, or would stretch a viewer's window.
    masked = _painted(pixels, masks, np.nanmin(pixels) if pixels.shape[2] == 1 else 0)
    if header.PhotometricInterpretation != "MONOCHROME1":
        return masked
    return np.asarray(masked.dtype.type(0 if masked.dtype.kind == "f" else sum(plane.value_range)) - masked)


def _palette_frames(header: Dataset, frames: Masked) -> list[Pixels]:
    """Indexes that show the same colour become one, or they could hold a picture that nobody inspected."""
    indexes = np.arange(2**header.BitsAllocated, dtype=f"u{header.BitsAllocated // 8}")
    colours = apply_color_lut(indexes, header)[:, :3]
    keys, firsts = np.unique(_colour_keys(colours), return_index=True)
    darkest = colours.sum(axis=1).argmin()
    return [
        _painted(indexes[firsts][np.searchsorted(keys, _colour_keys(plane.pixels()))][..., None], masks, darkest)
        for plane, masks in frames
    ]


def _colour_keys(colours: Pixels) -> Pixels:
    return np.asarray(colours.astype(np.int64) @ [2**32, 2**16, 1])


def _painted(pixels: Pixels, masks: Sequence[Box], fill: float | np.generic) -> Pixels:
    painted = pixels.copy()
    for mask in masks:
        painted[region(mask)] = fill
    return painted
