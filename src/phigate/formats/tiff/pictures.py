"""The planes of a TIFF directory: its picture, and whatever its samples hold that the picture doesn't show."""

from functools import partial

import numpy as np

from phigate.formats import limits
from phigate.formats.arrays import has_repeated_colour, oriented, oriented_size, used_entries
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels, Plane
from phigate.formats.padding import add_padded
from phigate.formats.tiff.directories import COMPRESSION, DESCRIPTION, ORIENTATION, Directory, Structure
from phigate.formats.tiff.old_jpeg import is_old_jpeg, read_old_jpeg
from phigate.formats.tiff.stacks import stated_frames
from phigate.formats.tiff.stored import StoredPicture
from phigate.formats.tiff.tags import COLOUR_MAP


def read_picture(
    found: Collector, structure: Structure, directory: Directory, place: str, level: int | None = None
) -> StoredPicture | None:
    with found.attempt(place, "a TIFF picture can't be decoded"):
        if is_old_jpeg(directory):
            read_old_jpeg(found, structure, directory, place)
            return None
        picture = StoredPicture(structure, directory, place)
        limits.require_picture_within(picture.size, place, picture.pixel_bytes)
        picture.account_for_bytes(found, is_thorough=True)
        # Later pages wait until they are asked for.
        is_needed = place != "pixels" or not any(plane.place == place for plane in found.planes)
        plane = _add_planes(found, picture, directory, place, level)
        if is_needed:
            plane.pixels()
        return picture
    return None


def read_following_frames(found: Collector, structure: Structure, directory: Directory, picture: StoredPicture) -> None:
    """ImageJ gives a large stack one directory, and stores the other frames straight after the first."""
    offsets, lengths = directory.segments
    start, length = int(offsets[0]), int(lengths.sum())
    count = stated_frames(directory.raw(DESCRIPTION), picture.size[0] * picture.size[1] * picture.channels)
    is_plain = length == picture.size[0] * picture.size[1] * picture.pixel_bytes
    if (
        count > 1
        and is_plain
        and directory.number(COMPRESSION, 1) == 1
        and start + count * length <= len(structure.data)
    ):
        structure.ranges.add(start, count * length)

        def frame(index: int) -> Pixels:
            return picture.displayed(picture.moved(index * length).samples((0, 0, *picture.size)))

        for index in range(1, count):
            found.lazy_plane("pixels", picture.size, picture.value_range, partial(frame, index))


def _add_planes(found: Collector, picture: StoredPicture, directory: Directory, place: str, level: int | None) -> Plane:
    orientation = directory.number(ORIENTATION, 1)

    def samples() -> Pixels:
        return oriented(picture.samples((0, 0, *picture.size)), orientation)

    def one_channel(channel: int) -> Pixels:
        return samples()[..., channel]

    size, value_range = oriented_size(picture.size, orientation), picture.value_range
    plane = found.lazy_plane(
        place, size, value_range, lambda: picture.displayed(samples()), lossy=picture.is_lossy, level=level
    )
    if picture.hides_padding:
        add_padded(found, plane, picture.stored_size, lambda: picture.displayed(picture.stored_samples()), orientation)
    for channel in range(picture.colours.shown_channels, picture.channels):
        found.lazy_plane("extra_channel", size, value_range, partial(one_channel, channel))
    if picture.colours.has_palette:
        indexes, palette = samples()[..., 0].astype(np.uint16), picture.colours.palette
        found.blob("palette", directory.raw(COLOUR_MAP))
        if has_repeated_colour(palette[used_entries(indexes, len(palette))]):
            found.plane("palette", indexes, (0, len(palette) - 1))
    return plane
