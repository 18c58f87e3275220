"""What tifffile, ImageJ and OME writers note about a stack by themselves."""

import math
import re
import struct

from phigate.formats.collector import Collector
from phigate.formats.tiff.directories import Tag

_SHAPE = re.compile(rb'\{"shape": \[([\d, ]{1,80})\](?:, "axes": "[A-Z]{1,10}"|, "truncated": true)*\}')
_IMAGEJ = re.compile(
    rb"ImageJ=[\w.]{0,10}\n(?:[a-z0-9]{1,12}=(?:[-+.eE\d]{1,24}|true|false|grayscale|color|composite)\n"
    rb"|[tvyz]?unit=[^\n]{1,12}\n){0,40}"
)
_IMAGEJ_FRAMES = re.compile(rb"ImageJ=.*?\nimages=(\d{1,9})\n")
_OME = re.compile(rb"<\?xml[^>]*>\s*(?:<!-- Warning: this comment is an OME-XML[^>]{0,400}>\s*)?<OME\s")
# The elements that lay out a stack. Others name people, hold notes or embed data.
_OME_LAYOUT = {
    b"OME",
    b"Image",
    b"AcquisitionDate",
    b"Pixels",
    b"Channel",
    b"LightPath",
    b"TiffData",
    b"UUID",
    b"Plane",
}
_ELEMENT = re.compile(rb"<([^/?][^\s/>]*)")
_IMAGEJ_TEXTS, _IMAGEJ_TABLES = {b"info", b"labl", b"prop"}, {b"rang", b"luts"}
_LONGEST_TABLE_BYTES = 768


def is_layout_note(description: bytes) -> bool:
    if ome := _OME.match(description):
        return _OME_LAYOUT.issuperset(_ELEMENT.findall(description, ome.end()))
    return bool(_SHAPE.fullmatch(description) or _IMAGEJ.fullmatch(description))


def stated_frames(description: bytes, frame_samples: int) -> int:
    if shape := _SHAPE.match(description):
        return math.prod(map(int, re.findall(rb"\d+", shape[1]))) // frame_samples
    frames = _IMAGEJ_FRAMES.match(description)
    return int(frames[1]) if frames else 1


def read_imagej_notes(found: Collector, tag: Tag, lengths: list[int]) -> None:
    """A list of kinds and counts, then the parts: labels and notes, display ranges and colour tables, outlines."""
    found.blob("metadata", tag.raw)
    position, *lengths = lengths
    is_little = tag.raw.startswith(b"JIJI")
    kinds = struct.iter_unpack("<4sI" if is_little else ">4sI", tag.raw[4:position])
    parts = (kind[:: -1 if is_little else 1] for kind, count in kinds for _ in range(count))
    is_known = True
    for kind, length in zip(parts, lengths, strict=True):
        body, position = tag.raw[position : position + length], position + length
        if kind in _IMAGEJ_TEXTS:
            found.text("metadata", body.decode("utf-16-le" if is_little else "utf-16-be", "replace"))
        else:
            is_known &= kind in _IMAGEJ_TABLES and length <= _LONGEST_TABLE_BYTES
    if not is_known or position != len(tag.raw):
        found.unknown("metadata", "TIFF:ImageJ")
