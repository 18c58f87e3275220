"""A background as a plain 8-bit picture: an image's first frame, or a patch of a slide's tissue."""

from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Contents, Pixels, Plane, Pyramid
from phigate.formats.display import window
from phigate.model.places import PIXELS

_PATCH_SIZE = 1280, 896
_PATCHES_TRIED = 4


def main_planes(contents: Contents) -> list[Plane]:
    return [plane for plane in contents.planes if plane.place == PIXELS]


def shown(plane: Plane) -> NDArray[Any]:
    """A writable picture, H×W or H×W×3. What lay under transparency is not carried over."""
    pixels = plane.pixels()
    has_alpha = pixels.shape[2] in {2, 4}
    view: NDArray[Any] = window(pixels[..., :-1] if has_alpha else pixels, plane.value_range)
    if has_alpha:
        view = np.rint(view * (pixels[..., -1:] / np.float32(plane.value_range[1])))
    return np.array(view[..., 0] if view.shape[2] == 1 else view, np.uint8, order="C")


def tissue_patch(pyramid: Pyramid, rng: Random) -> NDArray[Any]:
    """RGB tissue from the coarsest level that fills a patch. A slide's label and macro are real, and never used."""
    filling = [n for n, level in enumerate(pyramid.levels) if np.greater_equal(level[:2], _PATCH_SIZE).all()]
    number = filling[-1] if filling else 0
    level = pyramid.levels[number]
    width, height = min(level.width, _PATCH_SIZE[0]), min(level.height, _PATCH_SIZE[1])
    corners = {
        (rng.randint(0, level.width - width), rng.randint(0, level.height - height)) for _ in range(_PATCHES_TRIED)
    }
    patches = (pyramid.read(number, (left, top, left + width, top + height)) for left, top in sorted(corners))
    # Much of a slide is bare glass.
    return _as_rgb(max(patches, key=lambda patch: float(patch[::8, ::8].std())))


def _as_rgb(patch: Pixels) -> NDArray[Any]:
    colours = patch[..., : 3 if patch.shape[2] >= 3 else 1]
    view = window(colours, (0, 255) if patch.dtype == np.uint8 else (float(colours.min()), float(colours.max())))
    return np.array(view, order="C") if view.shape[2] == 3 else cv2.cvtColor(view, cv2.COLOR_GRAY2RGB)
