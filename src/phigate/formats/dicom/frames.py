"""The stored frames of a DICOM image, each decoded on its own, and those that are stored natively."""

from typing import NamedTuple, Protocol

import numpy as np
from pydicom import uid

from phigate.formats import limits
from phigate.formats.collector import Collector, is_zero
from phigate.formats.contents import Pixels
from phigate.formats.dicom.elements import Element
from phigate.formats.dicom.overlays import unpack_bits
from phigate.formats.quiet import malformed
from phigate.model.payloads import MappedFile, Payload

MISMATCH = "the transfer syntax doesn't match the bytes"


class Layout(NamedTuple):
    size: tuple[int, int]
    frames: int
    samples: int
    photometric: str
    planar: bool
    allocated: int
    stored: int
    kind: str  # NumPy's letter: u, i or f

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return np.dtype(f"{self.kind}{max(self.allocated // 8, 1)}")

    def frame_bits(self, *, halved: bool) -> int:
        """With `halved`, two pixels share their colour."""
        return self.size[0] * self.size[1] * (2 if halved else self.samples) * self.allocated

    def arranged(self, samples: Pixels) -> Pixels:
        """A native frame's samples as rows × columns × channels."""
        width, height = self.size
        if samples.size < width * height * self.samples:
            # Two pixels' brightness, then the colour that they share.
            return samples.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]].reshape(height, width, 3)
        if self.planar:
            return np.dstack(list(samples.reshape(self.samples, height, width)))
        return samples.reshape(height, width, self.samples)


class Frames(Protocol):
    # With any whole frames that follow those declared.
    count: int
    # The bits that each stored sample has room for.
    precision: int
    is_lossy: bool
    # The coded size of each frame whose last blocks hold more than its edge.
    padded_sizes: dict[int, tuple[int, int]]

    def decode(self, index: int, /, *, padded: bool = False) -> tuple[Pixels, str]:
        """A frame's samples as rows × columns × channels, and their photometric interpretation."""


class NativeFrames:
    def __init__(self, found: Collector, place: str, layout: Layout, data: Payload, element: Element, syntax: uid.UID):
        self._layout, self._data, self._element = layout, data, element
        self.precision, self.is_lossy = layout.allocated, False
        self.padded_sizes: dict[int, tuple[int, int]] = {}
        start, end = element.span
        if place == "pixels" and syntax.is_transfer_syntax and syntax.is_encapsulated:
            found.broken("file_meta", MISMATCH)
        pixels = layout.size[0] * layout.size[1]
        halved = layout.photometric.endswith("_422") and end - start < 3 * pixels * layout.frames
        self._frame_bits = layout.frame_bits(halved=halved)
        needed = (self._frame_bits * layout.frames + 7) // 8
        if end - start < needed:
            raise malformed(place, "the pixel data is shorter than its attributes say")
        self.count = layout.frames
        surplus = data[start + needed : end]
        if len(surplus) > needed % 2 and not is_zero(surplus):
            found.unexplained("surplus_rows", surplus, "pixel data past the last frame")
            self.count = min((end - start) * 8 // self._frame_bits, limits.MAX_FRAMES)
            self._read_surplus_rows(found, start + self.count * self._frame_bits // 8, end)

    def _read_surplus_rows(self, found: Collector, start: int, end: int) -> None:
        layout = self._layout
        rows = (end - start) // (layout.size[0] * layout.samples * layout.dtype.itemsize)
        if rows and layout.allocated > 1:
            samples = np.frombuffer(self._data[start:end], layout.dtype, rows * layout.size[0] * layout.samples)
            found.plane("surplus_rows", samples.reshape(rows, layout.size[0], layout.samples))

    def decode(self, index: int, /, *, padded: bool = False) -> tuple[Pixels, str]:
        layout, (start, end) = self._layout, self._element.span
        if layout.allocated == 1:
            first, bit = divmod(index * self._frame_bits, 8)
            packed = self._samples(start, first, min((bit + self._frame_bits + 7) // 8, end - start - first))
            return unpack_bits(packed.tobytes(), layout.size, bit)[..., None], layout.photometric
        samples = self._samples(start, index * self._frame_bits // 8, self._frame_bits // 8)
        return layout.arranged(samples), layout.photometric

    def _samples(self, start: int, offset: int, length: int) -> Pixels:
        dtype, little = self._layout.dtype, self._element.encoding.little
        if not little and dtype.itemsize == 1 and self._element.vr == "OW":
            words = self._data[start + offset // 2 * 2 : start + (offset + length + 1) // 2 * 2]
            return np.frombuffer(words, np.uint16).byteswap().view(dtype)[offset % 2 :][:length]
        # A slice is nearly all of its file, and needs no copy.
        is_shared = isinstance(self._data, bytes) and 2 * length > len(self._data) and not start % dtype.itemsize
        raw = (memoryview(self._data) if is_shared else self._data)[start + offset : start + offset + length]
        if isinstance(self._data, MappedFile):
            self._data.release()
        return np.frombuffer(raw, dtype) if little else np.frombuffer(raw, dtype).byteswap()
