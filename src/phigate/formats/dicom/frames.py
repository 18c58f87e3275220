"""The stored frames of a DICOM image, native or compressed, each decoded on its own."""

import struct
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels.decoders.base import get_decoder

from phigate.formats import limits
from phigate.formats.codestreams import Codestream, read_codestream, starts_codestream
from phigate.formats.collector import Collector, is_zero
from phigate.formats.contents import Pixels
from phigate.formats.dicom.elements import Element, Span
from phigate.formats.dicom.overlays import unpack_frame
from phigate.formats.jpeg import check_scans
from phigate.formats.quiet import malformed
from phigate.model.payloads import MappedFile, Payload

_MISMATCH = "the transfer syntax doesn't match the bytes"
_SYNTAXES = {
    "jpeg": (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit),
    "lossless_jpeg": (uid.JPEGLossless, uid.JPEGLosslessSV1),
    "jpeg_ls": uid.JPEGLSTransferSyntaxes,
    "jpeg_2000": uid.JPEG2000TransferSyntaxes,
}
_RLE_HEADER = struct.Struct("<16I")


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


class Frames(Protocol):
    # With any whole frames that follow those declared.
    count: int
    # The bits that each stored sample has room for.
    precision: int

    def decode(self, index: int) -> tuple[Pixels, str]:
        """A frame's samples as rows × columns × channels, and their photometric interpretation."""


class NativeFrames:
    def __init__(self, found: Collector, place: str, layout: Layout, data: Payload, element: Element, syntax: uid.UID):
        self._layout, self._data, self._element = layout, data, element
        self.precision = layout.allocated
        start, end = element.span
        if place == "pixels" and syntax.is_transfer_syntax and syntax.is_encapsulated:
            found.broken("file_meta", _MISMATCH)
        pixels = layout.size[0] * layout.size[1]
        self._halved = layout.photometric.endswith("_422") and end - start < 3 * pixels * layout.frames
        self._frame_bits = pixels * (2 if self._halved else layout.samples) * layout.allocated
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

    def decode(self, index: int) -> tuple[Pixels, str]:
        layout, (start, end) = self._layout, self._element.span
        width, height = layout.size
        if layout.allocated == 1:
            return unpack_frame(memoryview(self._data)[start:end], layout.size, index)[..., None], layout.photometric
        samples = self._samples(start, index * self._frame_bits // 8, self._frame_bits // 8)
        if self._halved:
            # Two pixels' brightness, then the colour that they share.
            return samples.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]].reshape(height, width, 3), layout.photometric
        if layout.planar:
            return np.dstack(list(samples.reshape(layout.samples, height, width))), layout.photometric
        return samples.reshape(height, width, layout.samples), layout.photometric

    def _samples(self, start: int, offset: int, length: int) -> Pixels:
        dtype, little = self._layout.dtype, self._element.encoding.little
        if not little and dtype.itemsize == 1 and self._element.vr == "OW":
            words = self._data[start + offset // 2 * 2 : start + (offset + length + 1) // 2 * 2]
            return np.frombuffer(words, np.uint16).byteswap().view(dtype)[offset % 2 :][:length]
        raw = self._data[start + offset : start + offset + length]
        if isinstance(self._data, MappedFile):
            self._data.release()
        return np.frombuffer(raw, dtype) if little else np.frombuffer(raw, dtype).byteswap()


class CompressedFrames:
    def __init__(self, found: Collector, place: str, layout: Layout, data: Payload, element: Element, syntax: uid.UID):
        self._layout, self._data, self._syntax, self._place = layout, data, syntax, place
        table, *fragments = element.fragments or []
        self._frames = self._group([fragment for fragment in fragments if fragment.end > fragment.start])
        self._read_offset_table(found, table)
        self.count = len(self._frames)
        self.precision = layout.allocated
        limits.require_within(self.count, limits.MAX_FRAMES, "frames", place)
        if self.count < layout.frames:
            found.broken(place, "the pixel data has fewer frames than its attributes say")
        for index in range(layout.frames, self.count):
            found.unexplained("surplus_rows", self._stream(index), "pixel data past the last frame")
        # What follows the declared frames was just handed over as bytes, in which any picture will be found.
        self.count = min(self.count, layout.frames)
        if starts_codestream(self._stream(0)):
            streams = [read_codestream(found, self._stream(index)) for index in range(self.count)]
            self._check(found, streams)
            for index, stream in enumerate(streams):
                check_scans(found, place, self._stream(index), stream)
        elif syntax == uid.RLELossless:
            for index in range(self.count):
                self._read_rle_slack(found, self._stream(index))
        else:
            known = syntax.is_transfer_syntax and syntax not in uid.MPEGTransferSyntaxes
            raise malformed(place, _MISMATCH if known else "the transfer syntax is not one that can be decoded")

    def _group(self, fragments: list[Span]) -> list[list[Span]]:
        """A frame may take several fragments, of which the first begins a stream."""
        frames: list[list[Span]] = []
        for fragment in fragments:
            head = self._data[fragment.start : fragment.start + 12]
            single = self._syntax == uid.RLELossless or len(fragments) == self._layout.frames
            if not frames or single or starts_codestream(head):
                frames.append([])
            frames[-1].append(fragment)
        return frames

    def _read_offset_table(self, found: Collector, table: Span) -> None:
        raw = self._data[table.start : table.end]
        offsets = [frame[0].start - self._frames[0][0].start for frame in self._frames]
        if raw != np.array(offsets, "<u4").tobytes():
            # Tools leave stale offsets, which viewers survive; but there is no room for more than one to a frame.
            if len(raw) > 4 * len(offsets):
                found.slack("unlinked_bytes", raw, "the pixel data's offset table is longer than its frames need")
            else:
                found.blob("unlinked_bytes", raw)

    def _stream(self, index: int) -> bytes:
        stream = b"".join(self._data[start:end] for start, end in self._frames[index])
        if isinstance(self._data, MappedFile):
            self._data.release()
        return stream

    def _check(self, found: Collector, streams: list[Codestream]) -> None:
        """The decoder trusts the stream, so its header must agree with the attributes, which are within limits."""
        if any((stream.size, stream.channels) != (self._layout.size, self._layout.samples) for stream in streams):
            raise malformed(self._place, "the compressed frames are not of the size that the attributes say")
        if not all(stream.is_whole for stream in streams):
            raise malformed(self._place, "a compressed frame is cut short")
        self.precision = max(stream.precision for stream in streams)
        if any(self._syntax not in _SYNTAXES[stream.coding] for stream in streams):
            found.broken("file_meta", _MISMATCH)
            self._syntax = _SYNTAXES[streams[0].coding][0]

    def _segments(self, stream: bytes) -> list[bytes]:
        count, *offsets = _RLE_HEADER.unpack_from(stream)
        if count != self._layout.samples * self._layout.dtype.itemsize or offsets[0] != _RLE_HEADER.size:
            raise malformed(self._place, _MISMATCH)
        return [stream[start:end] for start, end in pairwise([*offsets[:count], len(stream)])]

    def _read_rle_slack(self, found: Collector, stream: bytes) -> None:
        segments = self._segments(stream)
        found.blob("unlinked_bytes", stream[4 + 4 * len(segments) : _RLE_HEADER.size])
        for segment in segments:
            surplus = _unpack_bits(segment)[self._layout.size[0] * self._layout.size[1] :]
            if len(surplus) > 1:
                found.slack("surplus_rows", surplus, "pixel data past the last row")

    def decode(self, index: int) -> tuple[Pixels, str]:
        layout, stream = self._layout, self._stream(index)
        width, height = layout.size
        if self._syntax == uid.RLELossless:
            # One segment for each byte of each channel, the most significant first.
            planes = [np.frombuffer(_unpack_bits(part), np.uint8, width * height) for part in self._segments(stream)]
            samples = np.stack(planes, axis=-1).view(layout.dtype.newbyteorder(">")).astype(layout.dtype, copy=False)
            return samples.reshape(height, width, layout.samples), layout.photometric
        options: dict[str, Any] = {
            "correct_unused_bits": False,
            "rows": height,
            "columns": width,
            "number_of_frames": 1,
            "samples_per_pixel": layout.samples,
            "planar_configuration": 0,
            "bits_allocated": layout.allocated,
            "bits_stored": layout.stored,
            "pixel_representation": int(layout.kind == "i"),
            "photometric_interpretation": layout.photometric,
            "pixel_keyword": "PixelData",
        }
        # pydicom's own choice of decoder, since lossy decoders differ by a level or two and most tools use this one.
        samples, properties = get_decoder(self._syntax).as_array(encapsulate([stream]), raw=True, **options)
        return samples.reshape(height, width, layout.samples), str(properties["photometric_interpretation"])


def _unpack_bits(segment: bytes) -> bytes:
    try:
        return bytes(imagecodecs.packbits_decode(segment))
    except imagecodecs.PackbitsError:  # the byte that pads a segment to an even length begins no run
        return bytes(imagecodecs.packbits_decode(segment[:-1]))
