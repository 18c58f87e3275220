"""The pictures of the formats that Pillow decodes for us."""

import io

import numpy as np
from PIL import Image, ImageSequence

from phigate.formats import limits
from phigate.formats.arrays import has_repeated_colour, oriented, used_entries, without_idle_alpha
from phigate.formats.collector import Collector
from phigate.model.payloads import Payload


def add_pillow_frames(
    found: Collector, payload: Payload, name: str, first_place: str, later_place: str, orientation: int = 1
) -> None:
    """`name` is Pillow's for the format."""
    with Image.open(io.BytesIO(payload), formats=[name]) as image:
        for index, frame in enumerate(ImageSequence.Iterator(image)):
            place = later_place if index else first_place
            limits.require_picture_within(frame.size, place)
            found.budget.spend_decoded(4 * frame.width * frame.height, place)
            # Converting deep grey would clip it to white.
            shown = frame.convert({"1": "L", "P": "RGBA"}.get(frame.mode, frame.mode))
            found.plane(place, oriented(without_idle_alpha(np.atleast_3d(np.asarray(shown))), orientation))
            if frame.mode == "P":
                indexes, colours = np.asarray(frame), np.resize(frame.getpalette() or 0, (256, 3))
                if has_repeated_colour(colours[used_entries(indexes, len(colours))]):
                    found.plane("palette", indexes)
