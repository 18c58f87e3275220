"""Slides: which directory is tissue, label, macro or thumbnail, and what the scanner recorded."""

import re
from collections.abc import Sequence
from contextlib import suppress

from phigate.formats.contents import Level, Pixels
from phigate.formats.quiet import decode_quietly
from phigate.formats.tiff.directories import DESCRIPTION, SUBFILE_TYPE, Directory, has_shape_of
from phigate.formats.tiff.stored import StoredPicture
from phigate.model.geometry import Box

_PAGE_NAME, _X_RESOLUTION, _RESOLUTION_UNIT = 285, 282, 296
_ROLE = re.compile(rb"^\W*(?:slide\W?)?(label|macro|overview|thumbnail)", re.IGNORECASE | re.MULTILINE)
_REDUCED, _APERIO_MACRO = 1, 9
_MICRONS_PER_UNIT = {2: 25_400, 3: 10_000}
# Coarser than this is a default, such as 72 dpi, and not a microscope's pixel.
_COARSEST_MICRONS = 50
_APERIO_PROPERTIES = {"magnification": rb"\|\s*AppMag\s*=\s*([^|\0]*)", "mpp": rb"\|\s*MPP\s*=\s*([^|\0]*)"}


class TiledPyramid:
    def __init__(self, pictures: Sequence[StoredPicture]) -> None:
        self._pictures = sorted(pictures, key=lambda picture: -picture.size[0])
        self.levels = tuple(Level(*picture.size, *picture.tile_size) for picture in self._pictures)

    def stored_tile(self, level: int, column: int, row: int) -> bytes:
        return self._pictures[level].stored_tile(column, row)

    def read(self, level: int, box: Box) -> Pixels:
        picture = self._pictures[level]
        return decode_quietly(lambda: picture.displayed(picture.samples(box)), "pixels")


def role_of(directory: Directory, earlier: Sequence[Directory], first: Directory) -> str | None:
    """The place of a slide's picture, or None for a level of its tissue."""
    if directory is first:
        return None
    if named := _ROLE.search(directory.raw(DESCRIPTION)[:200] + b"\n" + directory.raw(_PAGE_NAME)):
        return named[1].decode().lower().replace("overview", "macro")
    # A redactor may have blanked the descriptions, so go by shape and by Aperio's subfile types.
    (width, height), same_shape = directory.size, has_shape_of(directory, first)
    is_new_size = all(other.size != directory.size for other in earlier if other.is_tiled)
    if directory.is_tiled and same_shape and (is_new_size or width * height > 2**24):
        return None
    kind = directory.number(SUBFILE_TYPE)
    if kind == _APERIO_MACRO:
        return "macro"
    if same_shape and (kind != _REDUCED or len(earlier) == 1 or not is_aperio(first)):
        return "thumbnail"
    return "macro" if width > 2 * height else "label"


def is_aperio(first: Directory) -> bool:
    return first.raw(DESCRIPTION).startswith(b"Aperio")


def slide_properties(first: Directory) -> dict[str, str]:
    """What OpenSlide would report, with numbers in one spelling."""
    properties = {"vendor": "aperio" if is_aperio(first) else "generic-tiff"}
    if is_aperio(first):
        for name, pattern in _APERIO_PROPERTIES.items():
            with suppress(ValueError):
                if match := re.search(pattern, first.raw(DESCRIPTION)):
                    properties[name] = f"{float(match[1]):.6g}"
    elif _X_RESOLUTION in first.tags and (microns := _MICRONS_PER_UNIT.get(first.number(_RESOLUTION_UNIT, 2))):
        pixels, units = [*first.tags[_X_RESOLUTION].numbers.tolist(), 1, 1][:2]
        if 0 < microns * units < _COARSEST_MICRONS * pixels:
            properties["mpp"] = f"{microns * units / pixels:.4g}"
    return properties
