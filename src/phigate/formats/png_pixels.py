"""A PNG's image data: inflated once, measured against its header, and decoded at full depth."""

import struct
import zlib
from contextlib import suppress
from typing import NamedTuple, Self

import imagecodecs
import numpy as np

from phigate.formats import limits
from phigate.formats.arrays import has_repeated_colour, used_entries, without_idle_alpha
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.deflate import inflate_exactly
from phigate.formats.png import NO_FILTER, UP_FILTER, assemble_png
from phigate.formats.quiet import malformed

GREY, PALETTE = 0, 3
_CHANNELS = {GREY: 1, 2: 3, PALETTE: 1, 4: 2, 6: 4}
_DEPTHS = {GREY: {1, 2, 4, 8, 16}, 2: {8, 16}, PALETTE: {1, 2, 4, 8}, 4: {8, 16}, 6: {8, 16}}
# Each pass of Adam7: first column, first row, column step, row step.
_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_HEADER = struct.Struct(">IIBBHB")
_LAST_FILTER = 4
_BAND_BYTES = 2**17


class PngHeader(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    methods: int
    interlaced: int

    @classmethod
    def parse(cls, body: bytes) -> Self:
        header = cls(*_HEADER.unpack(body))
        known = header.depth in _DEPTHS.get(header.colour_type, ()) and not header.methods and header.interlaced < 2
        if not (known and header.width and header.height):
            raise malformed("pixels", "the PNG header is not valid")
        return header

    @property
    def channels(self) -> int:
        return _CHANNELS[self.colour_type]

    def line_bytes(self, width: int) -> int:
        return 1 + (width * self.channels * self.depth + 7) // 8

    @property
    def data_bytes(self) -> int:
        passes = _PASSES if self.interlaced else ((0, 0, 1, 1),)
        sizes = [(len(range(x, self.width, dx)), len(range(y, self.height, dy))) for x, y, dx, dy in passes]
        return sum(height * self.line_bytes(width) for width, height in sizes if width)


class ColourChunks(NamedTuple):
    """The bodies of the PLTE and tRNS chunks."""

    palette: bytes
    transparency: bytes


def read_samples(found: Collector, place: str, header: PngHeader, compressed: bytes, colours: ColourChunks) -> Pixels:
    """The stored samples, as rows × columns × channels. Whatever else the stream holds goes to `found`."""
    limits.require_picture_within((header.width, header.height), place)
    expected = header.data_bytes
    found.budget.spend_decoded(expected, place)
    lines = inflate_exactly(compressed, expected)
    if lines is None:
        lines = _inflate_irregular(found, place, compressed, expected)
        _read_surplus(found, header, lines, colours)
    return _unfilter(header, lines[:expected])


def displayed(header: PngHeader, samples: Pixels, colours: ColourChunks) -> Pixels:
    if header.colour_type == PALETTE:
        table = _palette_table(colours)
        opaque = table[used_entries(samples, 256), 3].min() == 255 if colours.transparency else True
        return np.ascontiguousarray(table[:, :3] if opaque else table).take(samples[..., 0], axis=0)
    pixels = samples * np.uint8(255 // (2**header.depth - 1)) if header.depth < 8 else samples
    if len(colours.transparency) == 2 * header.channels and header.channels in {1, 3}:
        shown = (samples != np.frombuffer(colours.transparency, ">u2")).any(axis=2)
        pixels = np.dstack([pixels, shown * pixels.dtype.type(np.iinfo(pixels.dtype).max)])
    return without_idle_alpha(pixels)


def read_palette(found: Collector, indexes: Pixels, colours: ColourChunks) -> bool:
    """Surface the entries that no pixel has, and say whether the indexes hold more than the colours show."""
    count = len(colours.palette) // 3
    used = used_entries(indexes, 256)
    if used[count:].any():
        found.broken("palette", "a pixel's index is not in the palette")
    table = _palette_table(colours)
    unused = table[:count][~used[:count]]
    found.blob("palette", unused[:, :3].tobytes())
    found.blob("palette", unused[:, 3].tobytes().rstrip(b"\xff"))
    return has_repeated_colour(table[used])


def _palette_table(colours: ColourChunks) -> Pixels:
    table = np.empty((256, 4), np.uint8)
    table[:, :3] = np.frombuffer(colours.palette[:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)
    table[:, 3] = np.frombuffer(colours.transparency[:256].ljust(256, b"\xff"), np.uint8)
    return table


def _inflate_irregular(found: Collector, place: str, compressed: bytes, expected: int) -> bytes:
    stream = zlib.decompressobj()
    lines = stream.decompress(compressed, expected + found.budget.inflatable_bytes + 1)
    if len(lines) < expected:
        raise malformed(place, "the image data is cut short")
    with found.attempt("surplus_rows", "the image data is malformed"):
        found.budget.spend_inflated(len(lines) - expected, "surplus_rows")
        if not stream.eof:
            found.broken(place, "the image data is cut short")
    found.unexplained("surplus_rows", stream.unused_data, "data after the compressed image data")
    return lines


def _read_surplus(found: Collector, header: PngHeader, lines: bytes, colours: ColourChunks) -> None:
    surplus = lines[header.data_bytes :]
    found.unexplained("surplus_rows", surplus, "image data past the last row")
    line_bytes = header.line_bytes(header.width)
    rows = len(surplus) // line_bytes
    # The first surplus row may be filtered against the last real one.
    stream = surplus if header.interlaced else lines
    taller = header._replace(height=len(stream) // line_bytes, interlaced=0)
    if rows:
        with suppress(ValueError):  # not rows after all, and already reported as bytes
            samples = _unfilter(taller, stream[: taller.data_bytes])[-rows:]
            found.plane("surplus_rows", displayed(header, samples, colours))


def _unfilter(header: PngHeader, lines: bytes) -> Pixels:
    if header.interlaced or header.depth < 8:
        return _unfilter_with_libpng(header, lines) >> max(8 - header.depth, 0)
    filtered = np.frombuffer(lines, np.uint8).reshape(header.height, -1)
    if filtered[:, 0].max() > _LAST_FILTER:
        raise ValueError("unknown filter")
    # With a row of zeros first, which is what the top row is filtered against.
    rows = np.empty((header.height + 1, filtered.shape[1] - 1), np.uint8)
    rows[0] = 0
    # Band by band, so that the copies on the way to libpng stay in the cache.
    step = max(_BAND_BYTES // filtered.shape[1], 1)
    for top in range(0, header.height, step):
        _unfilter_band(header, filtered[top : top + step], rows[top : top + step + 1])
    samples = rows[1:].view(">u2").astype(np.uint16) if header.depth == 16 else rows[1:]
    return samples.reshape(header.height, header.width, header.channels)


def _unfilter_band(header: PngHeader, filtered: Pixels, rows: Pixels) -> None:
    """Fill `rows` but for the first, which is the row above the band."""
    if (filtered[:, 0] == NO_FILTER).all():
        rows[1:] = filtered[:, 1:]
    elif (filtered[:, 0] == UP_FILTER).all():
        for above, row, steps in zip(rows, rows[1:], filtered[:, 1:], strict=False):
            np.add(above, steps, out=row)
    else:
        lines = b"".join([bytes([NO_FILTER]), rows[0].data, filtered.data])
        samples = _unfilter_with_libpng(header._replace(height=len(rows)), lines)[1:]
        rows[1:] = samples.astype(f">u{samples.itemsize}", copy=False).reshape(len(filtered), -1).view(np.uint8)


def _unfilter_with_libpng(header: PngHeader, lines: bytes) -> Pixels:
    """libpng gets the lines stored, not compressed again, and a palette's indexes as grey levels."""
    bare = header._replace(colour_type=GREY) if header.colour_type == PALETTE else header
    stored = bytes(imagecodecs.deflate_encode(lines, level=0))
    decoded: Pixels = imagecodecs.png_decode(assemble_png(_HEADER.pack(*bare), stored))
    return decoded.reshape(header.height, header.width, header.channels)
