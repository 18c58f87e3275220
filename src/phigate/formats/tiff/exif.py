"""EXIF blocks, which are small TIFF files inside other formats."""

from phigate.formats.collector import Collector
from phigate.formats.quiet import malformed
from phigate.formats.signatures import TIFF_SIGNATURES
from phigate.formats.tiff.directories import ORIENTATION, Structure
from phigate.formats.tiff.tags import read_tags, read_thumbnail

_ANCHOR = b"Exif\0\0"


def read_exif(found: Collector, block: bytes) -> int:
    """Read an EXIF block, and give the orientation in it."""
    block = block.removeprefix(_ANCHOR)
    structure = Structure(block)
    orientation = 1
    with found.attempt("exif", "the EXIF data is malformed"):
        if not block.startswith(TIFF_SIGNATURES):
            raise malformed("exif", "the EXIF data is malformed")
        for index, directory in enumerate(structure.directories()):
            if not index:
                orientation = directory.number(ORIENTATION, 1)
            read_tags(found, directory, "exif")
            read_thumbnail(found, structure, directory)
            if len(directory.segments[0]):
                from phigate.formats.tiff.pictures import read_picture

                read_picture(found, structure, directory, "thumbnail")
    for start, end in structure.ranges.gaps():
        found.slack("exif", block[start:end], "bytes in the EXIF data that no tag points to")
    return orientation
