"""A DICOM image: its frames as they are displayed, and what else its pixel data holds."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import numpy as np
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.pixels.processing import apply_color_lut, convert_color_space
from pydicom.tag import Tag
from pydicom.uid import UID, ExplicitVRBigEndian, ExplicitVRLittleEndian

from phigate.formats import limits
from phigate.formats.arrays import has_repeated_colour, used_entries
from phigate.formats.collector import Collector, natural_range
from phigate.formats.contents import Pixels
from phigate.formats.dicom.elements import Element, Walk
from phigate.formats.dicom.encapsulated import EncapsulatedFrames
from phigate.formats.dicom.frames import Frames, Layout, NativeFrames
from phigate.formats.padding import add_padded
from phigate.formats.quiet import malformed

_SAMPLES, _PHOTOMETRIC, _PLANAR, _FRAMES, _ROWS, _COLUMNS = (0x00280000 + n for n in (2, 4, 6, 8, 0x10, 0x11))
_ALLOCATED, _STORED, _HIGH_BIT, _SIGNED = range(0x00280100, 0x00280104)
_PALETTE_TAGS = range(0x00281100, 0x00281230)
_FLOAT_TAGS = {0x7FE00008, 0x7FE00009}
_OVERLAY_GROUPS = range(0x60000000, 0x60200000, 0x20000)
_OVERLAY_BIT, _OVERLAY_DATA = 0x0102, 0x3000


class Image:
    def __init__(self, found: Collector, walk: Walk, elements: Mapping[int, Element], data: Element, syntax: UID):
        self.found = found
        self.walk = walk
        self.elements = elements
        self.data = data
        self.syntax = syntax

    def read(self, place: str) -> None:
        if self.data.fragments is None and self.data.span.start == self.data.span.end and place != "pixels":
            return  # an icon that was emptied
        planes_before = len(self.found.planes)
        try:
            self._read_frames(place)
        except Exception:
            # The bytes may be a picture in some other encoding than the one declared.
            if len(self.found.planes) == planes_before:
                self.found.blob("raw_bytes" if place == "pixels" else place, self.walk.value(self.data))
            raise

    def _number(self, tag: int, default: int = 0) -> int:
        element = self.elements.get(tag)
        return self.walk.number(element) if element and element.span.end > element.span.start else default

    def _layout(self, place: str) -> Layout:
        allocated = self._number(_ALLOCATED)
        stored = self._number(_STORED, allocated)
        layout = Layout(
            size=(self._number(_COLUMNS), self._number(_ROWS)),
            frames=max(self._number(_FRAMES), 1),
            samples=self._number(_SAMPLES, 1),
            photometric=self.walk.value(self.elements[_PHOTOMETRIC]).decode("latin-1").strip("\0 "),
            planar=bool(self._number(_PLANAR)),
            allocated=allocated,
            stored=stored,
            kind="f" if self.data.tag in _FLOAT_TAGS else "i" if self._number(_SIGNED) else "u",
        )
        if not (min(layout.size) and layout.samples in {1, 3} and allocated in {1, 8, 16, 32, 64}):
            raise malformed(place, "the attributes that describe the pixels are not valid")
        limits.require_picture_within(layout.size, place, layout.samples * allocated // 8)
        limits.require_within(layout.frames, limits.MAX_FRAMES, "frames", place)
        pixel_count = layout.frames * layout.size[0] * layout.size[1]
        limits.require_within(pixel_count, limits.MAX_FILE_PIXELS, "pixels in one file", place)
        return layout if 0 < stored <= allocated else layout._replace(stored=allocated)

    def frames(self, place: str) -> Frames:
        kind = NativeFrames if self.data.fragments is None else EncapsulatedFrames
        return kind(self.found, place, self._layout(place), self.walk.data, self.data, self.syntax)

    def _read_frames(self, place: str) -> None:
        layout, frames = self._layout(place), self.frames(place)
        decode = lru_cache(maxsize=1)(frames.decode)
        # The first frame shows at once whether the bytes are what the header says.
        first, _ = decode(0)
        bits = _Bits(layout, self._number(_HIGH_BIT, layout.stored - 1) if self.data.fragments is None else 0)
        palette = self._palette(first.dtype) if layout.photometric == "PALETTE COLOR" else None

        def displayed(index: int, padded: bool = False) -> Pixels:
            samples, photometric = frames.decode(index, padded=True) if padded else decode(index)
            return _displayed(bits.used(samples), photometric, bits.value_range, palette)

        if layout.kind == "f":
            ranges = [natural_range(displayed(index)) for index in range(frames.count)]
            value_range = min(low for low, _ in ranges), max(high for _, high in ranges)
        else:
            value_range = bits.value_range if palette is None else natural_range(palette)
        for index in range(frames.count):
            # Frames past those declared are shown by no viewer.
            where = "surplus_rows" if index >= layout.frames and place == "pixels" else place
            pixels = partial(displayed, index)
            plane = self.found.lazy_plane(where, layout.size, value_range, pixels, lossy=frames.is_lossy)
            if index in frames.padded_sizes:
                add_padded(self.found, plane, frames.padded_sizes[index], partial(pixels, padded=True))
        if palette is not None and _hides_indexes(palette, frames.count, lambda index: bits.used(decode(index)[0])):
            self._add_planes("palette", layout, frames.count, bits.value_range, lambda i: bits.used(decode(i)[0]))
        if frames.precision > layout.stored:
            self._read_unused_bits(layout, frames.count, bits, lambda index: decode(index)[0])

    def _add_planes(
        self, place: str, layout: Layout, count: int, value_range: tuple[float, float], decode: Callable[[int], Pixels]
    ) -> None:
        for index in range(count):
            self.found.lazy_plane(place, layout.size, value_range, partial(decode, index))

    def _read_unused_bits(self, layout: Layout, count: int, bits: "_Bits", decode: Callable[[int], Pixels]) -> None:
        if not any(bits.holds_more(decode(index)) for index in range(count)):
            return
        highest = 2 ** (layout.allocated - layout.stored) - 1
        self._add_planes("high_bits", layout, count, (0, highest), lambda index: bits.unused(decode(index)))
        for group in _OVERLAY_GROUPS:
            if (bit := self._number(group + _OVERLAY_BIT)) and group + _OVERLAY_DATA not in self.elements:
                self._add_planes("overlay", layout, count, (0, 255), partial(_bit_plane, decode, bit))

    def _palette(self, dtype: np.dtype[np.generic]) -> Pixels:
        """The colour of every possible index."""
        dataset = Dataset()
        for tag, element in self.elements.items():
            if tag in _PALETTE_TAGS:
                raw = self.walk.value(element)
                vr = "US" if element.vr == "SS" and dtype.kind == "u" else element.vr
                dataset[tag] = RawDataElement(Tag(tag), vr, len(raw), raw, 0, False, element.encoding.little)
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = (
            ExplicitVRLittleEndian if self.data.encoding.little else ExplicitVRBigEndian
        )
        if dtype.itemsize > 2:
            raise malformed("palette", "the palette's indexes are wider than 16 bits")
        indexes = np.arange(2 ** (8 * dtype.itemsize), dtype=f"u{dtype.itemsize}").view(dtype)
        colours = apply_color_lut(indexes, dataset)[:, :3]
        if not self.data.encoding.little and colours.dtype.isnative:
            colours = colours.byteswap()
        # Eight-bit entries are sometimes stored one to a word.
        depth = dataset.RedPaletteColorLookupTableDescriptor[2]
        return np.ascontiguousarray(colours, np.uint8 if depth == 8 and colours.max() < 256 else f"u{colours.itemsize}")


class _Bits:
    """Which bits of a sample are the value, and which are not displayed."""

    def __init__(self, layout: Layout, high_bit: int) -> None:
        self.stored = layout.stored
        self.signed = layout.kind == "i"
        self.shift = high_bit + 1 - layout.stored if layout.stored <= high_bit < layout.allocated else 0
        self.whole = layout.kind == "f" or layout.stored == layout.allocated
        low = -(2 ** (layout.stored - 1)) if self.signed else 0
        self.value_range = (0, 255) if layout.allocated == 1 else (low, low + 2**layout.stored - 1)

    def used(self, samples: Pixels) -> Pixels:
        spare = 8 * samples.itemsize - self.stored
        return samples if self.whole or spare <= 0 else (samples << (spare - self.shift)) >> spare

    def holds_more(self, samples: Pixels) -> bool:
        if self.whole or (
            not self.shift and self.value_range[0] <= samples.min() <= samples.max() <= self.value_range[1]
        ):
            return False
        # Negative values may be stored with zeros above them, in place of the sign.
        return bool(self._spare(samples).any())

    def unused(self, samples: Pixels) -> Pixels:
        spare = self._spare(samples)
        if not self.signed or self.shift:
            return spare
        # Take the sign away where the writer extended it, or the anatomy would show here.
        extended = self._spare(self.used(samples))
        return spare ^ extended if np.count_nonzero(spare ^ extended) < np.count_nonzero(spare) else spare

    def _spare(self, samples: Pixels) -> Pixels:
        unsigned = samples.view(f"u{samples.itemsize}")
        above: Pixels = unsigned >> (self.stored + self.shift)
        return np.asarray((above << self.shift) | (unsigned & (2**self.shift - 1)))


def _displayed(values: Pixels, photometric: str, value_range: tuple[float, float], palette: Pixels | None) -> Pixels:
    if palette is not None:
        return palette.take(values[..., 0].view(f"u{values.itemsize}"), axis=0)
    if photometric == "MONOCHROME1":
        return np.asarray(values.dtype.type(0 if values.dtype.kind == "f" else sum(value_range)) - values)
    if photometric in {"YBR_FULL", "YBR_FULL_422"} and values.shape[2] == 3:
        return convert_color_space(values, "YBR_FULL", "RGB")
    return values


def _hides_indexes(palette: Pixels, count: int, indexes: Callable[[int], Pixels]) -> bool:
    if not has_repeated_colour(palette):
        return False
    used = np.zeros(len(palette), bool)
    for index in range(count):
        frame = indexes(index)
        used |= used_entries(frame.view(f"u{frame.itemsize}"), len(palette))
    return has_repeated_colour(palette[used])


def _bit_plane(decode: Callable[[int], Pixels], bit: int, index: int) -> Pixels:
    return (decode(index) >> bit & 1).astype(np.uint8) * np.uint8(255)
