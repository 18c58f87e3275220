"""The tags of TIFF and EXIF directories: which are known, and the text in them."""

from phigate.formats.collector import Collector, is_zero
from phigate.formats.icc import read_profile
from phigate.formats.known import SHORT_TEXT_BYTES, is_stock_words, is_time
from phigate.formats.tiff.directories import (
    ASCII,
    DESCRIPTION,
    GPS,
    INTEROPERABILITY,
    POINTER_TAGS,
    Directory,
    Structure,
    Tag,
)
from phigate.formats.tiff.stacks import is_layout_note, read_imagej_notes
from phigate.formats.xmp import read_xml

JPEG_TABLES, COLOUR_MAP, JPEG_START, JPEG_LENGTH = 347, 320, 513, 514
_XMP, _ICC, _USER_COMMENT, _IMAGEJ_LENGTHS, _IMAGEJ_NOTES = 700, 34675, 37510, 50838, 50839
_DOCUMENT_NAME, _FIRST_PRIVATE = 269, 32768
_WINDOWS_TEXT = range(40091, 40096)
_SOFTWARE = {11, 305}
_TIMES = {306, 36867, 36868, 36880, 36881, 36882, 37520, 37521, 37522}
# Tables that the reader of the pixels accounts for: strips, tiles, the palette and JPEG's.
_TABLES = {273, 279, 324, 325, COLOUR_MAP, JPEG_TABLES, _IMAGEJ_LENGTHS, *POINTER_TAGS}
# A few numbers each: layout, sample format, resolution, colour, and the versions that EXIF requires.
_NUMBERS = {
    254, 255, 256, 257, 258, 259, 262, 263, 266, 274, 277, 278, 280, 281, 282, 283, 284, 286, 287, 292, 293, 296, 297,
    317, 318, 319, 322, 323, 332, 338, 339, 340, 341, JPEG_START, JPEG_LENGTH, 529,
    326, 327, 328, 512, 515, 517, 518, 519, 520, 521, 530, 531, 532, 32995, 32996,
    32997, 32998, 36864, 37121, 40960, 40961, 40962, 40963, 42240,
}  # fmt: skip
_MOST_NUMBER_BYTES = 48


def read_thumbnail(found: Collector, structure: Structure, directory: Directory) -> None:
    if start := directory.number(JPEG_START):
        data = structure.data[start : start + directory.number(JPEG_LENGTH)]
        # Cameras state the room that they keep for it. What is not a whole JPEG is left as bytes that nothing uses.
        data = b"".join(data.rpartition(b"\xff\xd9")[:2])
        structure.ranges.add(start, len(data))
        found.inner_file("thumbnail", data)


def read_tags(found: Collector, directory: Directory, place: str) -> None:
    """Surface a directory's tags, and name those that aren't known. `place` is "exif" or "metadata"."""
    for tag in directory.entries:
        first = directory.tags[tag.code] is tag
        if tag.code == _ICC and first:
            read_profile(found, tag.raw)
        elif tag.code == _IMAGEJ_NOTES and first and _IMAGEJ_LENGTHS in directory.tags:
            read_imagej_notes(found, tag, directory.tags[_IMAGEJ_LENGTHS].numbers.tolist())
        elif not (first and tag.code in _TABLES) and not is_zero(tag.raw):
            where = "xmp" if tag.code == _XMP else _place_in_tiff(tag.code) if place == "metadata" else place
            _surface(found, tag, where)
            if not (first and _is_known(found, directory, tag)):
                found.unknown(where, _name(directory, tag, "EXIF" if place == "exif" else "TIFF"))


def _place_in_tiff(code: int) -> str:
    if code < _FIRST_PRIVATE:
        return "description" if code == DESCRIPTION else "metadata"
    return "metadata" if _standard_name(code) else "vendor_tag"


def _surface(found: Collector, tag: Tag, place: str) -> None:
    if tag.code == _XMP or (tag.code == DESCRIPTION and tag.raw.startswith(b"<?xml")):
        read_xml(found, place, tag.raw)
    elif tag.code in _WINDOWS_TEXT:
        found.text(place, tag.raw.decode("utf-16-le", "replace"))
    elif tag.code == _USER_COMMENT and tag.raw.startswith(b"UNICODE\0"):
        for encoding in ("utf-16-le", "utf-16-be"):  # writers disagree
            found.text(place, tag.raw[8:].decode(encoding, "replace"))
    elif tag.code == _USER_COMMENT and tag.raw.startswith((b"ASCII\0\0\0", bytes(8))):
        found.string(place, tag.raw[8:])
    elif tag.type == ASCII or (tag.numbers.itemsize == 1 and tag.code not in _NUMBERS):
        found.string(place, tag.raw)
    elif len(tag.raw) >= 8:
        found.blob(place, tag.raw)


def _is_known(found: Collector, directory: Directory, tag: Tag) -> bool:
    if directory.parent in {GPS, INTEROPERABILITY}:
        # Only their version numbers.
        return tag.code <= (0 if directory.parent == GPS else 2) and len(tag.raw) <= 4
    if tag.code in {_DOCUMENT_NAME, DESCRIPTION} and is_stock_words(tag.raw):
        return True
    if tag.code == DESCRIPTION:
        # A slide's descriptions hold what is needed to open it, like DICOM's standard attributes.
        return found.format == "slide" or is_layout_note(tag.raw.rstrip(b"\0"))
    if tag.code in _SOFTWARE:
        return len(tag.raw) <= SHORT_TEXT_BYTES
    if tag.code in _TIMES:
        return is_time(tag.raw)
    return tag.code in _NUMBERS and tag.type != ASCII and len(tag.raw) <= _MOST_NUMBER_BYTES


def _name(directory: Directory, tag: Tag, family: str) -> str:
    if tag.code == _XMP:
        return "XMP"
    return f"{family}:GPS" if directory.parent == GPS else f"{family}:{_standard_name(tag.code) or tag.code}"


def _standard_name(code: int) -> str | None:
    from PIL import ExifTags

    return ExifTags.TAGS.get(code)
