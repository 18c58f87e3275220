"""A user's DICOM as a background. Its pixels, their encoding and its technical header go into a new file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.pixels.processing import apply_color_lut

from phigate.corpus.backgrounds.planting import FrameLayout, Inks
from phigate.corpus.backgrounds.technical_header import adopt, technical_attributes
from phigate.corpus.canvas import Canvas
from phigate.corpus.dicom_encodings import LOSSY_SYNTAXES, PixelEncoding, set_palette, store_pixels
from phigate.corpus.dicom_file import encode_dataset, make_dataset
from phigate.corpus.jpeg_stream import widen_to_blocks
from phigate.corpus.people import Patient
from phigate.corpus.user_images import Unusable, as_file
from phigate.formats.contents import Plane
from phigate.formats.dicom.stored import stored_frames
from phigate.formats.quiet import decode_quietly, quietly
from phigate.model.payloads import Payload
from phigate.model.places import PIXELS

# Every frame is drawn on, encoded and judged, and a longer clip would test nothing more.
_MOST_FRAMES = 32
# Past this, fewer frames are used, but never fewer than two: a frame of tomosynthesis has 14 million.
_MOST_PIXELS = 32_000_000
_FLOAT_LEVELS = 2**24
_TRIAL_PX = 64


@dataclass(frozen=True)
class DicomGround:
    # Stored grey values, palette indexes or RGB.
    frames: NDArray[Any]
    encoding: PixelEncoding
    bits_stored: int
    technical: Dataset = field(repr=False)
    palette: NDArray[Any] | None

    @classmethod
    def read(cls, payload: Payload, planes: Sequence[Plane]) -> "DicomGround":
        header = read_header(payload)
        with quietly():
            if header.BitsAllocated == 1:
                raise Unusable("has one bit for each pixel, which is too few for planted text")
            syntax = header.file_meta.get("TransferSyntaxUID", uid.ImplicitVRLittleEndian)
            encoding = PixelEncoding(syntax, header.PhotometricInterpretation, header.get("PlanarConfiguration") == 1)
            bits_stored = int(header.get("BitsStored") or header.BitsAllocated)
            used = frames_to_use(planes)
            technical = technical_attributes(header, len(used))
        if encoding.photometric != "PALETTE COLOR":
            return cls(_stored_frames(used, encoding), encoding, bits_stored, technical, None)
        indexes = np.stack(stored_frames(payload, [plane.frame for plane in used]))[..., 0]
        return cls(indexes, encoding, bits_stored, technical, decode_quietly(lambda: _palette(header), PIXELS))

    def try_encoding(self) -> None:
        """Encode a corner of the first frame, which raises whatever the whole would."""
        corner = replace(self, frames=np.ascontiguousarray(self.frames[:1, :_TRIAL_PX, :_TRIAL_PX]))
        encode_dataset(corner.planted(FrameLayout(), None, Random(0))[0])

    def planted(self, layout: FrameLayout, patient: Patient | None, rng: Random) -> tuple[Dataset, list[Canvas]]:
        """A new dataset with the text on every frame, and the canvases that hold its key."""
        floats = self.frames.dtype.kind == "f"
        frames, low, step = _as_integers(self.frames) if floats else (self.frames.copy(), 0.0, 1.0)
        canvases = layout.plant(list(frames), self._inks(frames))
        if self.encoding.syntax in LOSSY_SYNTAXES or self.encoding.photometric == "YBR_FULL_422":
            for canvas in canvases:
                widen_to_blocks(canvas, halved_chroma=self.encoding.photometric == "YBR_FULL_422")
        if floats:
            frames = (frames * step + low).astype(self.frames.dtype)
        clip = len(frames) > 1
        pixels = frames if clip else frames[0]
        dataset = make_dataset(pixels, patient, rng, bits_stored=self.bits_stored, frames=clip)
        with quietly():
            store_pixels(dataset, frames, self.encoding)
        if self.palette is not None:
            set_palette(dataset, self.palette)
        if floats:
            _move_to_float_pixels(dataset)
        with quietly():
            adopt(dataset, self.technical, rng, scanner_printed=bool(layout.covered))
        return dataset, canvases

    def _inks(self, frames: NDArray[Any]) -> Inks:
        if self.palette is not None:
            brightness = self.palette @ np.array([0.299, 0.587, 0.114])
            return Inks(int(brightness.argmin()), int(brightness.argmax()), blend=False)
        low, high = int(frames.min()), int(frames.max())
        # Deeper images are shown through a window on the values that they use.
        if frames.itemsize == 1 or low == high:
            low, high = 0, 2 ** (min(self.bits_stored, 16) - (frames.dtype.kind == "i")) - 1
        return Inks(high, low) if self.encoding.photometric == "MONOCHROME1" else Inks(low, high)


def read_header(payload: Payload) -> Dataset:
    with quietly():
        return pydicom.dcmread(as_file(payload), force=True, stop_before_pixels=True)


def frames_to_use(planes: Sequence[Plane]) -> Sequence[Plane]:
    width, height = planes[0].size
    return planes[: min(_MOST_FRAMES, max(2, _MOST_PIXELS // (width * height)))]


def _stored_frames(planes: Sequence[Plane], encoding: PixelEncoding) -> NDArray[Any]:
    shown = np.stack([plane.pixels() for plane in planes])
    if shown.shape[3] >= 3:
        return np.ascontiguousarray(shown[..., :3])
    grey = shown[..., 0]
    if encoding.photometric != "MONOCHROME1":
        return grey
    # A plane has MONOCHROME1 flipped, and this flips it back.
    return -grey if grey.dtype.kind == "f" else grey.dtype.type(sum(planes[0].value_range)) - grey


def _palette(header: Dataset) -> NDArray[Any]:
    colours = apply_color_lut(np.arange(2**header.BitsStored, dtype=f"u{header.BitsAllocated // 8}"), header)[:, :3]
    if not header.original_encoding[1]:  # pydicom reads the tables as little-endian whatever the file is
        colours = colours.byteswap()
    return colours.astype(np.uint16) * np.uint16(257 if colours.max() < 256 else 1)


def _as_integers(frames: NDArray[Any]) -> tuple[NDArray[Any], float, float]:
    """Floats as levels that a canvas can draw on, with the value of level 0 and of one step."""
    finite = np.nan_to_num(frames, posinf=0, neginf=0)
    low = float(finite.min())
    step = (float(finite.max()) - low or 1.0) / _FLOAT_LEVELS
    return np.rint((finite - low) / step).astype(np.int32), low, step


def _move_to_float_pixels(dataset: Dataset) -> None:
    keyword = "FloatPixelData" if dataset.BitsAllocated == 32 else "DoubleFloatPixelData"
    setattr(dataset, keyword, dataset.PixelData)
    del dataset.PixelData, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation
    dataset.SOPClassUID = uid.ParametricMapStorage
