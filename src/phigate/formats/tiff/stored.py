"""The strips or tiles of a TIFF directory. tifffile decodes each; this accounts for their bytes."""

import io
import zlib
from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import imagecodecs
import numpy as np
import tifffile

from phigate.formats import limits
from phigate.formats.collector import Budget, Collector, natural_range
from phigate.formats.contents import Pixels, Unreadable
from phigate.formats.jpeg.codestream import starts_codestream
from phigate.formats.jpeg.decoding import decode, resized
from phigate.formats.jpeg.markers import read_codestream
from phigate.formats.jpeg.reader import check_coded_data
from phigate.formats.padding import RIPPLE, is_fill, is_plain
from phigate.formats.quiet import malformed
from phigate.formats.tiff.coded_data import BYTE_STREAMS, CODESTREAMS, DEFLATE, check_picture_end, unpacked
from phigate.formats.tiff.colours import RGB, Colours
from phigate.formats.tiff.directories import Directory, Structure
from phigate.formats.tiff.tags import COLOUR_MAP, JPEG_TABLES
from phigate.model.geometry import Box
from phigate.model.payloads import MappedFile

if TYPE_CHECKING:
    from phigate.formats.fax import Fax

_FAX_ROWS, _FAX_3, _FAX_4, _FAX_3_OPTIONS = 2, 3, 4, 292
_LAST_BIT_FIRST = 2
_ROWS_PER_STRIP = 278
_TALLEST_BLOCK = 16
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
        # Whether every strip or tile has had its coded data checked. Otherwise each is, when it is decoded.
        self._is_checked = False
        self._checked_faxes: dict[int, Callable[[], Pixels]] = {}
        self.is_lossy = False
        # Strips whose streams hold more than the tags show, with that size in their headers.
        self._padded_strips: dict[int, bytes] = {}
        page = self._page
        self._bits, self.channels = int(np.max(page.bitspersample)), int(page.samplesperpixel)
        self.colours = Colours(page, directory)
        self.size: tuple[int, int] = page.imagewidth, page.imagelength
        strip = page.imagewidth, min(page.rowsperstrip, page.imagelength)
        self.tile_size: tuple[int, int] = (page.tilewidth, page.tilelength) if page.is_tiled else strip
        if min(*self.size, *self.tile_size) < 1 or page.dtype is None or page.imagedepth != 1:
            raise malformed(place, "the tags that describe a TIFF picture are not valid")
        self.pixel_bytes = page.samplesperpixel * page.dtype.itemsize
        limits.require_picture_within(self.tile_size, place, self.pixel_bytes)
        self._columns, self._rows = (-(-whole // part) for whole, part in zip(self.size, self.tile_size, strict=True))
        self._layers = page.samplesperpixel if page.planarconfig == 2 else 1
        whole_tiles = self._columns * self.tile_size[0], self._rows * self.tile_size[1]
        self.stored_size = whole_tiles if page.is_tiled else self.size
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

    def moved(self, distance: int) -> Self:
        """The same picture's strips, that many bytes further on."""
        other = copy(self)
        other._offsets = self._offsets + np.uint64(distance)
        return other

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
        limits.require_picture_within((right - left, bottom - top), self._place, self.pixel_bytes)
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

    def stored_samples(self) -> Pixels:
        """With those past the edge, up to `stored_size`."""
        result = self.samples((0, 0, *self.stored_size))
        for index, segment in self._padded_strips.items():
            strip = np.atleast_3d(self._decode_codestream(segment))
            layer, row = divmod(index, self._rows)
            result[row * self.tile_size[1] :][: len(strip), : strip.shape[1], layer : layer + strip.shape[2]] = strip
        return result

    @property
    def hides_padding(self) -> bool:
        """Whether the last tiles or blocks hold more than a flat fill or a repeat of the edge."""
        if not self._page.is_tiled:
            return bool(self._padded_strips)
        (width, height), (right, bottom) = self.size, self.stored_size
        tolerance = RIPPLE * 2 ** (self._bits - 8) if self.is_lossy else 0
        return not (
            (bottom == height or is_plain(self.samples((0, height - 1, right, bottom)), tolerance))
            and (right == width or is_plain(self.samples((width - 1, 0, right, height)).swapaxes(0, 1), tolerance))
        )

    def _decode_codestream(self, segment: bytes) -> Pixels:
        stream = read_codestream(Collector("tiff", Budget()), segment)
        return decode(segment, stream, as_stored=self._page.photometric == RGB and stream.colours != "YBR_FULL")

    def _decode(self, segment: bytes, index: int) -> Pixels:
        page = self._page
        if checked := self._checked_faxes.pop(index, None):
            return np.asarray(checked() == 0)
        if fax := self._fax(index):
            return np.asarray(fax.decode(self._in_bit_order(segment)) == 0)
        if page.compression in CODESTREAMS and not self._is_checked:
            found = Collector("tiff", Budget())
            self._check_codestream(found, index, segment, is_thorough=True)
            if faults := [problem for problem in found.problems if problem.code != "unknown_metadata"]:
                raise Unreadable(faults[0])
        is_jpeg = page.compression == tifffile.COMPRESSION.JPEG
        if page.is_tiled and is_jpeg and (page.photometric, page.samplesperpixel, self._layers) == (RGB, 3, 1):
            # OpenSlide goes by the tag, where tifffile would go by the stream's own header.
            return imagecodecs.jpeg8_decode(segment, tables=page.jpegtables, colorspace="rgb", outcolorspace="rgb")
        tile: Pixels = page.decode(segment, index, jpegtables=page.jpegtables)[0][0]
        return tile

    def _fax(self, index: int) -> "Fax | None":
        compression = self._page.compression
        if compression not in {_FAX_ROWS, _FAX_3, _FAX_4}:
            return None
        from phigate.formats.fax import Fax  # it loads PDFium

        k = -1 if compression == _FAX_4 else self._directory.number(_FAX_3_OPTIONS) & (compression == _FAX_3)
        return Fax(self._size_of(index), k, rows_are_byte_aligned=compression == _FAX_ROWS)

    def _in_bit_order(self, segment: bytes) -> bytes:
        return bytes(imagecodecs.bitorder_decode(segment)) if self._page.fillorder == _LAST_BIT_FIRST else segment

    def displayed(self, samples: Pixels) -> Pixels:
        """The colours of freshly decoded samples, which may be overwritten."""
        return self.colours.displayed(samples)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        return self.colours.value_range or natural_range(self.displayed(self.samples((0, 0, *self.size))))

    def account_for_bytes(self, found: Collector, *, is_thorough: bool) -> None:
        """Look in each strip or tile for more than its pixels. Only the thorough look decodes JPEG and JPEG 2000."""
        if tables := self._directory.raw(JPEG_TABLES):
            read_codestream(found, tables)
        if not self.colours.has_palette:
            found.slack("palette", self._directory.raw(COLOUR_MAP), "a palette that the picture doesn't use")
        # Sparse slides point many tiles at the same bytes.
        _, distinct = np.unique(np.stack([self._offsets, self._lengths]), axis=1, return_index=True)
        if self._lengths[distinct].sum() > 2 * len(self._data):
            raise malformed(self._place, "a TIFF picture's strips or tiles overlap")
        indexes = [index for index in sorted(distinct.tolist()) if self._lengths[index]]
        if surplus := b"".join(self._surplus(found, index, is_thorough) for index in indexes):
            found.unexplained("surplus_rows", surplus, "image data past the last row")
            self._add_surplus_rows(found, surplus)
        self._is_checked = is_thorough

    def _size_of(self, index: int) -> tuple[int, int]:
        width, height = self.tile_size
        return width, height if self._page.is_tiled else min(height, self.size[1] - index % self._rows * height)

    def _surplus(self, found: Collector, index: int, is_thorough: bool) -> bytes:
        """The samples past the last row, unless they are flat or repeat it."""
        segment, compression = self.segment(index), self._page.compression
        width, height = self._size_of(index)
        row_bytes = (width * (self.channels // self._layers) * self._bits + 7) // 8
        needed = height * row_bytes if index < self._count else 0
        if compression in BYTE_STREAMS:
            data = unpacked(found, compression, self._in_bit_order(segment), needed)
            surplus, last_row = data[needed:], data[needed - row_bytes : needed]
            found.budget.spend_inflated(len(surplus), "surplus_rows")
            if surplus and needed and compression in DEFLATE:
                self._trimmed[index] = self._in_bit_order(zlib.compress(data[:needed], 1))
            return b"" if is_fill(surplus) or surplus == last_row * (len(surplus) // row_bytes) else surplus
        if not needed:
            found.unexplained("surplus_rows", segment, "image data past the last row")
        elif compression in CODESTREAMS:
            self._check_codestream(found, index, segment, is_thorough=is_thorough)
        elif fax := self._fax(index):
            checked = fax.check(found, self._place, self._in_bit_order(segment))
            if is_thorough:  # a slide's tiles are too many to keep
                self._checked_faxes[index] = checked
        else:
            check_picture_end(found, compression, segment)
        return b""

    def _check_codestream(self, found: Collector, index: int, segment: bytes, *, is_thorough: bool) -> None:
        if is_thorough and (tables := self._directory.raw(JPEG_TABLES).rpartition(b"\xff\xd9")[0]):
            segment = tables + segment[2:]
        stream = read_codestream(found, segment) if starts_codestream(segment) else None
        # A strip may be coded at the height that the tags give a strip, though the picture is shorter.
        tallest = max(self.tile_size[1], min(self._directory.number(_ROWS_PER_STRIP), self.size[1] + _TALLEST_BLOCK))
        if not (stream and stream.is_whole and stream.size[0] <= self.tile_size[0] and stream.size[1] <= tallest):
            raise malformed(self._place, "a compressed strip or tile is cut short or not of its stated size")
        self.is_lossy |= stream.is_lossy
        if is_thorough:
            size = check_coded_data(found, self._place, segment, stream) or stream.size
            width, height = self._size_of(index)
            if not self._page.is_tiled and (size[0] > width or size[1] > height):
                self._padded_strips[index] = resized(segment, stream, size) if stream.coding == "jpeg" else segment
                top = index % self._rows * self.tile_size[1]
                self.stored_size = max(self.stored_size[0], size[0]), max(self.stored_size[1], top + size[1])

    def _add_surplus_rows(self, found: Collector, surplus: bytes) -> None:
        """What a tool leaves when it crops by lowering the height tag."""
        page, width = self._page, self.tile_size[0]
        rows = len(surplus) // (width * self.pixel_bytes)
        if rows and self._layers == 1 and self._bits == 8 * page.dtype.itemsize and page.dtype.kind in "iu":
            stored = page.dtype.newbyteorder(page.parent.byteorder)
            samples = np.frombuffer(surplus[: rows * width * self.pixel_bytes], stored).reshape(rows, width, -1)
            samples = samples.cumsum(axis=1, dtype=page.dtype) if page.predictor == 2 else samples.astype(page.dtype)
            found.plane("surplus_rows", self.displayed(samples), self.value_range)


def _page_at(structure: Structure, offset: int) -> Any:
    if structure.parser is None:
        stream: Any = structure.data if isinstance(structure.data, MappedFile) else io.BytesIO(structure.data)
        # Without these, tifffile reads the directories of some vendors' files in its own way.
        structure.parser = tifffile.TiffFile(stream, offset=0, is_lsm=False, is_ndpi=False, is_scanimage=False)
    structure.parser.filehandle.seek(offset)
    return tifffile.TiffPage(structure.parser, index=0)
