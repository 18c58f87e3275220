"""EXIF blocks, which are small TIFF files inside other formats."""

import struct

import numpy as np

from phigate.formats.collector import Collector
from phigate.formats.contents import Unreadable
from phigate.formats.padding import is_fill
from phigate.formats.signatures import TIFF_SIGNATURES
from phigate.formats.tiff.directories import ORIENTATION, Directory, Structure
from phigate.formats.tiff.tags import read_tags, read_thumbnail

_ANCHOR = b"Exif\0\0"
# Cameras leave stale bytes between the values, and pointers that lead nowhere. Like a maker's note, that is metadata
# that can be searched but not understood.
_LOOSE = "EXIF:loose"
_ALIGNMENT_BYTES = 4


def read_exif(found: Collector, block: bytes) -> int:
    """Read an EXIF block, and give the orientation in it."""
    block = block.removeprefix(_ANCHOR)
    structure, directories = Structure(block, skips_bad_tags=True), list[Directory]()
    try:
        directories.extend(structure.directories() if block.startswith(TIFF_SIGNATURES) else ())
    except (Unreadable, struct.error, OverflowError):
        structure.has_bad_tags = True
    if structure.has_bad_tags:
        found.blob("exif", block)
        found.unknown("exif", _LOOSE)
    for directory in directories:
        with found.attempt("exif", "the EXIF data is malformed"):
            read_tags(found, directory, "exif")
            read_thumbnail(found, structure, directory)
            _read_plain_thumbnail(found, structure, directory)
    for start, end in structure.ranges.gaps():
        if end - start >= _ALIGNMENT_BYTES and not is_fill(gap := block[start:end].strip(b"\0")):
            found.blob("exif", gap)
            found.string("exif", gap)
            found.unknown("exif", _LOOSE)
    return directories[0].number(ORIENTATION, 1) if directories else 1


def _read_plain_thumbnail(found: Collector, structure: Structure, directory: Directory) -> None:
    """EXIF's other kind of thumbnail has three uncompressed channels. Anything else is left as loose bytes."""
    (width, height), (offsets, lengths) = directory.size, directory.segments
    if 0 < 3 * width * height == lengths.sum() <= len(structure.data):
        spans = zip(offsets.tolist(), lengths.tolist(), strict=True)
        samples = b"".join(structure.data[start : start + length] for start, length in spans)
        if len(samples) == lengths.sum():
            structure.ranges.add(offsets, lengths)
            found.plane("thumbnail", np.frombuffer(samples, np.uint8).reshape(height, width, 3))
