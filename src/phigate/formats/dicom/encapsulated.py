"""The frames of a DICOM image that are stored in fragments, compressed or not."""

import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise

import imagecodecs
import numpy as np
from pydicom import uid

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.dicom.elements import ByteSpan, Element
from phigate.formats.dicom.frames import MISMATCH, Layout
from phigate.formats.dicom.overlays import unpack_bits
from phigate.formats.jpeg.codestream import Codestream, starts_codestream
from phigate.formats.jpeg.decoding import decode, resized
from phigate.formats.jpeg.markers import read_codestream
from phigate.formats.jpeg.reader import check_coded_data
from phigate.formats.quiet import malformed
from phigate.model.payloads import MappedFile, Payload

_SYNTAXES: dict[str, Sequence[str]] = {
    # With the retired processes, such as progressive.
    "jpeg": [f"1.2.840.10008.1.2.4.{number}" for number in range(50, 57)],
    "lossless_jpeg": (uid.JPEGLossless, uid.JPEGLosslessSV1),
    "jpeg_ls": uid.JPEGLSTransferSyntaxes,
    "jpeg_2000": uid.JPEG2000TransferSyntaxes,
}
_UNCOMPRESSED, _DEFLATED_FRAMES = "1.2.840.10008.1.2.1.98", "1.2.840.10008.1.2.8.1"
_BYTE_SYNTAXES = {uid.RLELossless, _UNCOMPRESSED, _DEFLATED_FRAMES}
_RLE_HEADER = struct.Struct("<16I")


class EncapsulatedFrames:
    def __init__(self, found: Collector, place: str, layout: Layout, data: Payload, element: Element, syntax: uid.UID):
        self._layout, self._data, self._syntax, self._place = layout, data, syntax, place
        table, *fragments = element.fragments or []
        self._frames = self._group([fragment for fragment in fragments if fragment.end > fragment.start])
        self._read_offset_table(found, table)
        self.precision, self.is_lossy = layout.allocated, False
        self.padded_sizes: dict[int, tuple[int, int]] = {}
        self._codestreams: list[Codestream] = []
        self._decoded = lru_cache(maxsize=1)(self._decode_codestream)
        limits.require_within(len(self._frames), limits.MAX_FRAMES, "frames", place)
        if len(self._frames) < layout.frames:
            found.broken(place, "the pixel data has fewer frames than its attributes say")
        # What follows the declared frames is handed over as bytes, in which any picture will be found.
        for index in range(layout.frames, len(self._frames)):
            found.unexplained("surplus_rows", self._stream(index), "pixel data past the last frame")
        self.count = min(len(self._frames), layout.frames)
        if syntax != _UNCOMPRESSED and starts_codestream(self._stream(0)):
            self._check_codestreams(found)
        elif syntax in _BYTE_SYNTAXES:
            for index in range(self.count):
                self._unpacked(index, found)
        else:
            known = syntax.is_transfer_syntax and syntax not in uid.MPEGTransferSyntaxes
            raise malformed(place, MISMATCH if known else "the transfer syntax is not one that can be decoded")

    def _group(self, fragments: list[ByteSpan]) -> list[list[ByteSpan]]:
        """A frame may take several fragments, of which the first begins a stream."""
        frames: list[list[ByteSpan]] = []
        for fragment in fragments:
            head = self._data[fragment.start : fragment.start + 12]
            single = self._syntax in _BYTE_SYNTAXES or len(fragments) == self._layout.frames
            if not frames or single or starts_codestream(head):
                frames.append([])
            frames[-1].append(fragment)
        return frames

    def _read_offset_table(self, found: Collector, table: ByteSpan) -> None:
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

    def _check_codestreams(self, found: Collector) -> None:
        """The decoder trusts the stream, so its header must agree with the attributes, which are within limits."""
        for index in range(self.count):
            data = self._stream(index)
            self._codestreams.append(stream := read_codestream(found, data))
            if (stream.size, stream.channels) != (self._layout.size, self._layout.samples):
                raise malformed(self._place, "the compressed frames are not of the size that the attributes say")
            if not stream.is_whole:
                raise malformed(self._place, "a compressed frame is cut short")
            if self._syntax not in _SYNTAXES[stream.coding]:
                found.broken("file_meta", MISMATCH)
            if size := check_coded_data(found, self._place, data, stream, partial(self._decoded, index, False)):
                self.padded_sizes[index] = size
        self.precision = max(stream.precision for stream in self._codestreams)
        self.is_lossy = any(stream.is_lossy for stream in self._codestreams)

    def decode(self, index: int, /, *, padded: bool = False) -> tuple[Pixels, str]:
        layout = self._layout
        if not self._codestreams:
            return self._arranged(self._unpacked(index)), layout.photometric
        stream, samples = self._codestreams[index], self._decoded(index, padded)
        if layout.allocated == 1:
            return (samples > 0) * np.uint8(255), layout.photometric
        # The older codings have no signed samples, and JPEG 2000 writers often get the sign wrong.
        width = max(samples.itemsize, layout.dtype.itemsize)
        samples = samples.astype(f"{layout.kind}{width}", copy=False)
        if stream.coding in {"jpeg_ls", "jpeg_2000"} and stream.is_signed != (layout.kind == "i"):
            samples = (samples << (8 * width - stream.precision)) >> (8 * width - stream.precision)
        # Writers often leave the attribute as it was before they compressed.
        says_colours = stream.coding == "jpeg" and layout.samples == 3 and stream.colours
        return samples, says_colours or layout.photometric

    def _decode_codestream(self, index: int, padded: bool) -> Pixels:
        data, stream = self._stream(index), self._codestreams[index]
        return decode(resized(data, stream, self.padded_sizes[index]) if padded else data, stream, as_stored=True)

    def _unpacked(self, index: int, found: Collector | None = None) -> list[bytes]:
        """A frame's bytes, or with RLE those of each segment. What is surplus goes to `found`."""
        layout, stream = self._layout, self._stream(index)
        pixels, spare = layout.size[0] * layout.size[1], b""
        needed = (layout.frame_bits(halved=False) + 7) // 8
        if self._syntax == uid.RLELossless:
            parts = self._rle_segments(stream, found)
            # Writers differ in whether they pack single bits before they code the runs.
            needed = needed if layout.allocated == 1 and len(parts[0]) < pixels else pixels
        elif self._syntax == _DEFLATED_FRAMES:
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            parts, spare = (
                [inflater.decompress(stream, 2 * needed + 2)],
                inflater.unused_data + inflater.unconsumed_tail,
            )
        else:
            parts = [stream]
        if layout.photometric.endswith("_422") and len(parts[0]) < needed:
            needed = layout.frame_bits(halved=True) // 8
        if any(len(part) < needed for part in parts):
            raise malformed(self._place, "the pixel data is shorter than its attributes say")
        for place, surplus in [("coded_data", spare), *(("surplus_rows", part[needed:]) for part in parts)]:
            if found and len(surplus) > 1:
                found.slack(place, surplus, "pixel data past the last row")
        return [part[:needed] for part in parts]

    def _rle_segments(self, stream: bytes, found: Collector | None) -> list[bytes]:
        count, *offsets = _RLE_HEADER.unpack_from(stream)
        if count != self._layout.samples * self._layout.dtype.itemsize or offsets[0] != _RLE_HEADER.size:
            raise malformed(self._place, MISMATCH)
        if found:
            found.blob("unlinked_bytes", stream[4 + 4 * count : _RLE_HEADER.size])
        return [_expand_runs(stream[start:end]) for start, end in pairwise([*offsets[:count], len(stream)])]

    def _arranged(self, parts: list[bytes]) -> Pixels:
        layout, (width, height) = self._layout, self._layout.size
        if layout.allocated == 1:
            if len(parts[0]) < width * height:
                return unpack_bits(parts[0], layout.size)[..., None]
            return (np.frombuffer(parts[0], np.uint8).reshape(height, width, 1) > 0) * np.uint8(255)
        if self._syntax != uid.RLELossless:
            return layout.arranged(np.frombuffer(parts[0], layout.dtype))
        # One segment for each byte of each channel, the most significant first.
        samples = np.stack([np.frombuffer(part, np.uint8) for part in parts], axis=-1)
        return samples.view(layout.dtype.newbyteorder(">")).astype(layout.dtype, copy=False).reshape(height, width, -1)


def _expand_runs(segment: bytes) -> bytes:
    try:
        return bytes(imagecodecs.packbits_decode(segment))
    except imagecodecs.PackbitsError:  # the byte that pads a segment to an even length begins no run
        return bytes(imagecodecs.packbits_decode(segment[:-1]))
