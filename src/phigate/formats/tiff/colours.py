"""From a TIFF's stored samples to the colours that they stand for."""

from functools import cached_property
from typing import Any

import numpy as np

from phigate.formats.arrays import from_cmyk, without_idle_alpha
from phigate.formats.collector import natural_range
from phigate.formats.contents import Pixels
from phigate.formats.tiff.coded_data import CODESTREAMS
from phigate.formats.tiff.directories import Directory
from phigate.formats.tiff.tags import COLOUR_MAP

_WHITE_IS_ZERO, RGB, _PALETTE, _CMYK, _YCBCR, _LAB = 0, 2, 3, 5, 6, 8
_COLOUR_CHANNELS = {RGB: 3, _CMYK: 4, _YCBCR: 3, _LAB: 3}
_YCBCR_J2K = 33003
_YCBCR_TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


class Colours:
    def __init__(self, page: Any, directory: Directory) -> None:
        self._page, self._directory = page, directory

    def displayed(self, samples: Pixels) -> Pixels:
        """The samples may be overwritten."""
        photometric = self._page.photometric
        if photometric == _PALETTE:
            return self.palette.take(samples[..., 0], axis=0)
        pixels = samples * np.uint8(255) if samples.dtype == bool else samples[..., : self.shown_channels]
        if photometric == _WHITE_IS_ZERO:
            pixels[..., 0] = sum(self.value_range or ()) - pixels[..., 0]
        elif photometric == _CMYK:
            return from_cmyk(pixels)
        elif self._is_left_as_ycbcr and pixels.dtype == np.uint8:
            colours = (pixels[..., :3] - np.array([0, 128, 128], np.float32)) @ _YCBCR_TO_RGB
            pixels[..., :3] = np.rint(colours).clip(0, 255)
        return without_idle_alpha(pixels)

    @property
    def _is_left_as_ycbcr(self) -> bool:
        compression = self._page.compression
        return bool(compression == _YCBCR_J2K or (self._page.photometric == _YCBCR and compression not in CODESTREAMS))

    @property
    def shown_channels(self) -> int:
        """The colours and one alpha."""
        photometric = self._page.photometric
        return _COLOUR_CHANNELS.get(photometric, 1) + (photometric not in {_PALETTE, _CMYK})

    @property
    def has_palette(self) -> bool:
        return bool(self._page.photometric == _PALETTE)

    @cached_property
    def palette(self) -> Pixels:
        colours = self._directory.tags[COLOUR_MAP].numbers.reshape(3, -1).T
        # Most writers widen 8-bit colours, by 256 or by 257.
        low, high = colours & 255, colours >> 8
        return np.ascontiguousarray(*((high, np.uint8) if ((low == 0) | (low == high)).all() else (colours, np.uint16)))

    @cached_property
    def value_range(self) -> tuple[float, float] | None:
        """None for floats, whose type has none."""
        page = self._page
        if self.has_palette:
            return natural_range(self.palette)
        if page.dtype.kind == "f":
            return None
        bits = 8 if page.dtype == bool else int(np.max(page.bitspersample))
        return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if page.dtype.kind == "i" else (0, 2**bits - 1)
