"""The picture in a TIFF directory. tifffile decodes each strip or tile; this accounts for their bytes."""

import io
import zlib
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import imagecodecs
import numpy as np
import tifffile

from phigate.formats import limits
from phigate.formats.arrays import (
    from_cmyk,
    has_repeated_colour,
    oriented,
    oriented_size,
    used_entries,
    without_idle_alpha,
)
from phigate.formats.codestreams import read_codestream, starts_codestream
from phigate.formats.collector import Collector, is_zero, natural_range
from phigate.formats.contents import Pixels, Plane
from phigate.formats.deflate import inflate_exactly
from phigate.formats.quiet import malformed
from phigate.formats.tiff.directories import ORIENTATION, Directory, Structure
from phigate.formats.tiff.tags import COLOUR_MAP, JPEG_TABLES
from phigate.model.geometry import Box
from phigate.model.payloads import MappedFile

_WHITE_IS_ZERO, _RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 2, 3, 5, 6, 8
_COLOUR_CHANNELS = {_RGB: 3, _CMYK: 4, _YCBCR: 3, _LAB: 3}
_UNCOMPRESSED, _LZW, _PACKBITS, _DEFLATE = 1, 5, 32773, {8, 32946}
_CODESTREAMS = {7, 33003, 33004, 33005, 33007, 34712, 34892}
_YCBCR_J2K = 33003
_ROWS_PER_STRIP = 278
_TALLEST_BLOCK = 16
_YCBCR_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)
_RELEASE_EVERY_BYTES = 16 * 2**20


class StoredPicture:
    def __init__(self, structure: Structure, directory: Directory, place: str) -> None:
        self._data, self._directory, self._place = structure.data, directory, place
        self._offsets, self._lengths = directory.segments
        structure.ranges.add(self._offsets, self._lengths[: len(self._offsets)])
        self._page = _page_at(structure, directory.offset)
        self._bytes_read = 0
        # Strips with their surplus taken off, which tifffile would otherwise refuse.
        self._trimmed: dict[int, bytes] = {}
        page = self._page
        self._bits = int(np.max(page.bitspersample))
        self.size: tuple[int, int] = page.imagewidth, page.imagelength
        strip = page.imagewidth, min(page.rowsperstrip, page.imagelength)
        self.tile_size: tuple[int, int] = (page.tilewidth, page.tilelength) if page.is_tiled else strip
        if min(*self.size, *self.tile_size) < 1 or page.dtype is None or page.imagedepth != 1:
            raise malformed(place, "the tags that describe a TIFF picture are not valid")
        self._pixel_bytes = page.samplesperpixel * page.dtype.itemsize
        limits.require_picture_within(self.tile_size, place, self._pixel_bytes)
        self._columns, self._rows = (-(-whole // part) for whole, part in zip(self.size, self.tile_size, strict=True))
        self._layers = page.samplesperpixel if page.planarconfig == 2 else 1
        self._count = self._columns * self._rows * self._layers
        limits.require_within(self._count, limits.MAX_SLIDE_TILES, "tiles in one picture", place)
        size = len(self._data)
        if min(len(self._offsets), len(self._lengths)) < self._count or len(self._offsets) != len(self._lengths):
            raise malformed(place, "a TIFF picture lacks some of its strips or tiles")
        if (self._lengths > size).any() or (self._offsets > size - self._lengths).any():
            raise malformed(place, "the TIFF is cut short")

    def segment(self, index: int) -> bytes:
        start, length = int(self._offsets[index]), int(self._lengths[index])
        self._bytes_read += length
        if self._bytes_read > _RELEASE_EVERY_BYTES and isinstance(self._data, MappedFile):
            self._bytes_read = 0
            self._data.release()
        return self._data[start : start + length]

    def _indexes(self, column: int, row: int) -> range:
        return range(row * self._columns + column, self._count, self._columns * self._rows)

    @cached_property
    def _shared_bytes(self) -> bytes:
        """Whatever else decides how a tile's bytes are shown."""
        page = self._page
        settings = page.compression, page.photometric, page.predictor, page.planarconfig, page.samplesperpixel
        numbers = b"%a" % [*map(int, settings), page.dtype, page.bitspersample, page.fillorder]
        return numbers + self._directory.raw(JPEG_TABLES) + self._directory.raw(COLOUR_MAP)

    def stored_tile(self, column: int, row: int) -> bytes:
        return b"".join([self._shared_bytes, *map(self.segment, self._indexes(column, row))])

    def samples(self, box: Box) -> Pixels:
        """The stored samples under a box, decoding one strip or tile at a time."""
        left, top, right, bottom = box
        tile_width, tile_height = self.tile_size
        limits.require_picture_within((right - left, bottom - top), self._place, self._pixel_bytes)
        result = np.zeros((bottom - top, right - left, self._page.samplesperpixel), self._page.dtype)
        for row in range(top // tile_height, min(-(-bottom // tile_height), self._rows)):
            for column in range(left // tile_width, min(-(-right // tile_width), self._columns)):
                x, y = column * tile_width - left, row * tile_height - top
                target = result[max(y, 0) : y + tile_height, max(x, 0) : x + tile_width]
                for layer, index in enumerate(self._indexes(column, row)):
                    if segment := self._trimmed.get(index) or self.segment(index):
                        tile = self._decode(segment, index)
                        part = tile[max(-y, 0) :, max(-x, 0) :][: target.shape[0], : target.shape[1]]
                        target[: part.shape[0], : part.shape[1], layer : layer + part.shape[2]] = part
        return result

    def _decode(self, segment: bytes, index: int) -> Pixels:
        page = self._page
        is_jpeg = page.compression == tifffile.COMPRESSION.JPEG
        if page.is_tiled and is_jpeg and (page.photometric, page.samplesperpixel, self._layers) == (_RGB, 3, 1):
            # OpenSlide goes by the tag, where tifffile would go by the stream's own header.
            return imagecodecs.jpeg8_decode(segment, tables=page.jpegtables, colorspace="rgb", outcolorspace="rgb")
        tile: Pixels = page.decode(segment, index, jpegtables=page.jpegtables)[0][0]
        return tile

    def displayed(self, samples: Pixels) -> Pixels:
        """The colours of freshly decoded samples, which may be overwritten."""
        photometric = self._page.photometric
        if photometric == _PALETTE:
            return self._palette.take(samples[..., 0], axis=0)
        pixels = samples * np.uint8(255) if samples.dtype == bool else samples[..., : self._shown_channels]
        if photometric == _WHITE_IS_ZERO:
            pixels[..., 0] = (0 if pixels.dtype.kind == "f" else sum(self.value_range)) - pixels[..., 0]
        elif photometric == _CMYK:
            return from_cmyk(pixels)
        elif self._is_left_as_ycbcr and pixels.dtype == np.uint8:
            colours = (pixels[..., :3] - np.array([0, 128, 128], np.float32)) @ _YCBCR_TO_RGB
            pixels[..., :3] = np.rint(colours).clip(0, 255)
        return without_idle_alpha(pixels)

    @property
    def _is_left_as_ycbcr(self) -> bool:
        compression = self._page.compression
        return bool(compression == _YCBCR_J2K or (self._page.photometric == _YCBCR and compression not in _CODESTREAMS))

    @property
    def _shown_channels(self) -> int:
        """The colours and one alpha."""
        photometric = self._page.photometric
        return _COLOUR_CHANNELS.get(photometric, 1) + (photometric not in {_PALETTE, _CMYK})

    @cached_property
    def _palette(self) -> Pixels:
        colours = self._directory.tags[COLOUR_MAP].numbers.reshape(3, -1).T
        # Most writers widen 8-bit colours, by 256 or by 257.
        low, high = colours & 255, colours >> 8
        return np.ascontiguousarray(*((high, np.uint8) if ((low == 0) | (low == high)).all() else (colours, np.uint16)))

    @cached_property
    def value_range(self) -> tuple[float, float]:
        page = self._page
        if page.photometric == _PALETTE:
            return natural_range(self._palette)
        if page.dtype.kind == "f":
            return natural_range(self.displayed(self.samples((0, 0, *self.size))))
        bits = 8 if page.dtype == bool else self._bits
        return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if page.dtype.kind == "i" else (0, 2**bits - 1)

    def add_planes(self, found: Collector) -> Plane:
        """Add the picture, then whatever its samples hold that it doesn't show."""
        limits.require_picture_within(self.size, self._place, self._pixel_bytes)
        orientation = self._directory.number(ORIENTATION, 1)

        def samples() -> Pixels:
            return oriented(self.samples((0, 0, *self.size)), orientation)

        def one_channel(channel: int) -> Pixels:
            return samples()[..., channel]

        size = oriented_size(self.size, orientation)
        plane = found.lazy_plane(self._place, size, self.value_range, lambda: self.displayed(samples()))
        for channel in range(self._shown_channels, self._page.samplesperpixel):
            found.lazy_plane("extra_channel", size, self.value_range, partial(one_channel, channel))
        if self._page.photometric == _PALETTE:
            indexes = samples()[..., 0].astype(np.uint16)
            used = used_entries(indexes, len(self._palette))
            found.blob("palette", self._directory.raw(COLOUR_MAP))
            if has_repeated_colour(self._palette[used]):
                found.plane("palette", indexes, (0, len(self._palette) - 1))
        return plane

    def account_for_bytes(self, found: Collector) -> None:
        """Look in each strip or tile for more than its pixels."""
        if tables := self._directory.raw(JPEG_TABLES):
            read_codestream(found, tables)
        if self._page.photometric != _PALETTE:
            found.slack("palette", self._directory.raw(COLOUR_MAP), "a palette that the picture doesn't use")
        # Sparse slides point many tiles at the same bytes.
        _, distinct = np.unique(np.stack([self._offsets, self._lengths]), axis=1, return_index=True)
        if self._lengths[distinct].sum() > 2 * len(self._data):
            raise malformed(self._place, "a TIFF picture's strips or tiles overlap")
        surplus = b"".join(self._surplus(found, index) for index in sorted(distinct.tolist()) if self._lengths[index])
        found.slack("surplus_rows", surplus, "image data past the last row")
        if not is_zero(surplus):
            self._add_surplus_rows(found, surplus)

    def _needed_bytes(self, index: int) -> int:
        page, (width, height) = self._page, self.tile_size
        if not page.is_tiled:
            height = min(height, self.size[1] - index % self._rows * height)
        row_bits: int = width * (page.samplesperpixel // self._layers) * self._bits
        return height * ((row_bits + 7) // 8) if index < self._count else 0

    def _surplus(self, found: Collector, index: int) -> bytes:
        segment, needed = self.segment(index), self._needed_bytes(index)
        if self._page.compression in _CODESTREAMS and index < self._count:
            self._check_codestream(found, segment)
            return b""
        unpacked = self._unpacked(found, segment, needed)
        surplus = segment[: 0 if needed else None] if unpacked is None else unpacked[needed:]
        found.budget.spend_inflated(len(surplus), "surplus_rows")
        if unpacked and surplus and needed and self._page.compression in _DEFLATE:
            self._trimmed[index] = zlib.compress(unpacked[:needed], 1)
        return surplus

    def _check_codestream(self, found: Collector, segment: bytes) -> None:
        stream = read_codestream(found, segment) if starts_codestream(segment) else None
        # A lone strip may be coded at the height that the tags give a strip, though the picture is shorter.
        tallest = max(self.tile_size[1], min(self._directory.number(_ROWS_PER_STRIP), self.size[1] + _TALLEST_BLOCK))
        if not (stream and stream.is_whole and stream.size[0] <= self.tile_size[0] and stream.size[1] <= tallest):
            raise malformed(self._place, "a compressed strip or tile is cut short or not of its stated size")

    def _unpacked(self, found: Collector, segment: bytes, needed: int) -> bytes | None:
        """A strip or tile with its compression undone, if that is of a kind that can hold more than it shows."""
        compression, most = self._page.compression, needed + found.budget.inflatable_bytes + 1
        if compression in _DEFLATE:
            if exact := inflate_exactly(segment, needed):
                return exact
            stream = zlib.decompressobj()
            data = stream.decompress(segment, most)
            found.slack("surplus_rows", stream.unused_data, "data after a compressed strip or tile")
            return data
        if compression in {_LZW, _PACKBITS} and self._page.fillorder == 1:
            with suppress(RuntimeError):  # decoding the picture will say what is wrong
                room = min(most, 3 * max(needed, self._needed_bytes(0)) + 2**16)
                return bytes(tifffile.TIFF.DECOMPRESSORS[compression](segment, out=room))
        return segment if compression == _UNCOMPRESSED else None

    def _add_surplus_rows(self, found: Collector, surplus: bytes) -> None:
        """What a tool leaves when it crops by lowering the height tag."""
        page, width = self._page, self.tile_size[0]
        rows = len(surplus) // (width * self._pixel_bytes)
        if rows and self._layers == 1 and self._bits == 8 * page.dtype.itemsize and page.dtype.kind in "iu":
            stored = page.dtype.newbyteorder(page.parent.byteorder)
            samples = np.frombuffer(surplus[: rows * width * self._pixel_bytes], stored).reshape(rows, width, -1)
            samples = samples.cumsum(axis=1, dtype=page.dtype) if page.predictor == 2 else samples.astype(page.dtype)
            found.plane("surplus_rows", self.displayed(samples), self.value_range)


def read_picture(found: Collector, structure: Structure, directory: Directory, place: str) -> None:
    with found.attempt(place, "a TIFF picture can't be decoded"):
        picture = StoredPicture(structure, directory, place)
        limits.require_picture_within(picture.size, place)
        picture.account_for_bytes(found)
        first = all(plane.place != place for plane in found.planes)
        plane = picture.add_planes(found)
        if first or place != "pixels":
            plane.pixels()


def _page_at(structure: Structure, offset: int) -> Any:
    if structure.parser is None:
        stream: Any = structure.data if isinstance(structure.data, MappedFile) else io.BytesIO(structure.data)
        # Without these, tifffile reads the directories of some vendors' files in its own way.
        structure.parser = tifffile.TiffFile(stream, offset=0, is_lsm=False, is_ndpi=False, is_scanimage=False)
    structure.parser.filehandle.seek(offset)
    return tifffile.TiffPage(structure.parser, index=0)
