"""Reading TIFF files and slides."""

from phigate.formats.collector import Collector
from phigate.formats.tiff.directories import HEIGHT, SUB_IMAGES, SUBFILE_TYPE, Directory, Structure, is_level
from phigate.formats.tiff.old_jpeg import is_old_jpeg
from phigate.formats.tiff.pictures import read_following_frames, read_picture
from phigate.formats.tiff.slides import TiledPyramid, role_of, slide_properties
from phigate.formats.tiff.stored import StoredPicture
from phigate.formats.tiff.tags import read_tags, read_thumbnail
from phigate.formats.tiff.unlinked import read_unlinked
from phigate.model.payloads import Payload

_REDUCED_BIT = 1


def read_tiff(found: Collector, payload: Payload) -> None:
    structure = Structure(payload)
    directories: list[Directory] = []
    with found.attempt("raw_bytes", "the TIFF's directories are cut short or malformed"):
        directories.extend(structure.directories())
    images = []
    for directory in directories:
        is_image = directory.parent in {0, SUB_IMAGES}
        with found.attempt("metadata", "a TIFF tag is malformed"):
            read_tags(found, directory, "metadata" if is_image else "exif")
            if not (HEIGHT in directory.tags and is_old_jpeg(directory)):
                read_thumbnail(found, structure, directory)
        if is_image and HEIGHT in directory.tags:
            images.append(directory)
    if not images:
        found.broken("pixels", "the TIFF has no picture")
    elif found.format == "slide":
        _read_slide(found, structure, images)
    else:
        _read_pages(found, structure, images)
    read_unlinked(found, structure, directories)


def _read_pages(found: Collector, structure: Structure, images: list[Directory]) -> None:
    first = images[0]
    # Tiled, it may be a small slide with all but its tissue removed, and OpenSlide would open it.
    levels = [first, *(image for image in images if is_level(image, first))] if first.is_tiled else []
    numbers = {level.offset: number for number, level in enumerate(sorted(levels, key=lambda level: -level.size[0]))}
    pyramid = []
    for directory in images:
        number = numbers.get(directory.offset)
        is_reduced = number or directory.parent or directory.number(SUBFILE_TYPE) & _REDUCED_BIT
        place = "thumbnail" if is_reduced and directory is not first else "pixels"
        if (picture := read_picture(found, structure, directory, place, number)) and number is not None:
            pyramid.append(picture)
        if picture and len(images) == 1:
            read_following_frames(found, structure, first, picture)
    if pyramid and len(pyramid) == len(levels):
        found.pyramid = TiledPyramid(pyramid)
        found.properties |= slide_properties(first)


def _read_slide(found: Collector, structure: Structure, images: list[Directory]) -> None:
    found.properties |= slide_properties(images[0])
    levels = []
    for index, directory in enumerate(images):
        if role := role_of(directory, images[:index], images[0]):
            read_picture(found, structure, directory, role)
            continue
        with found.attempt("pixels", "a level of the slide is malformed"):
            levels.append(StoredPicture(structure, directory, "pixels"))
            levels[-1].account_for_bytes(found, is_thorough=False)
    if levels:
        found.pyramid = TiledPyramid(levels)
        found.pyramid.read(0, (0, 0, 1, 1))
