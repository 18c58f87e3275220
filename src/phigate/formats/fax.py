"""CCITT fax coding, in TIFF and PDF. PDFium decodes every variant of it, but says nothing of where the data ended.

imagecodecs is quicker, but its decoder passes over damaged codes that this check must notice.
"""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pypdfium2
from numpy.typing import NDArray

from phigate.formats import limits
from phigate.formats.collector import Collector

# The ends of lines that close a page, with their fill and their tag bits.
_CLOSING = re.compile(r"0*+(?:1?10{11,}+)*+")
_TAIL_BYTES = 512
# Codes that paint black from any bit on: a short white run and a short black one in turn, and then noise.
_SCRIBBLES = [int("001011110" * 32, 2).to_bytes(36), *(hashlib.sha512(bytes([seed])).digest() for seed in range(6))]
# Of the last row's codes, enough to hold a whole one.
_PROBED_BYTES = 2
_SURPLUS_HEIGHTS = 3
_PAGE = (
    b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>>>endobj\n"
    b"4 0 obj<</Length 5>>stream\n/I Do\nendstream endobj\n"
    b"5 0 obj<</Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 1%s/Length %d>>stream\n"
    b"%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
)


class Fax(NamedTuple):
    size: tuple[int, int]
    # As PDF has it: below 0 for Group 4, 0 for one-dimensional Group 3, and above 0 for two-dimensional.
    k: int
    rows_are_byte_aligned: bool = False

    def decode(self, data: bytes) -> NDArray[np.uint8]:
        """Black runs as 0 and white runs as 255."""
        aligned = b"true" if self.rows_are_byte_aligned else b"false"
        keys = b"/Filter/CCITTFaxDecode/DecodeParms<</K %d/Columns %d/EncodedByteAlign %s>>"
        return first_image(_PAGE % (*self.size, keys % (self.k, self.size[0], aligned), len(data), data))

    def check(self, found: Collector, place: str, data: bytes) -> Callable[[], NDArray[np.uint8]]:
        """See that the rows and the data end together, and give a function that returns the pixels.

        Codes added after the data must change nothing, and codes put in place of its last ones must change something.
        """
        pixels = self.decode(data)
        kept = data[: max(_end_of_rows(data) - _PROBED_BYTES, 0)]
        if not np.array_equal(pixels, self.decode(data + b"".join(_SCRIBBLES))):
            found.broken(place, "a fax's coded rows are cut short or malformed")
        elif kept and all(np.array_equal(pixels, self.decode(kept + scribble)) for scribble in _SCRIBBLES):
            found.unexplained("surplus_rows", data, "fax data past the last row")
            width, height = self.size
            taller = self._replace(size=(width, min(_SURPLUS_HEIGHTS * height, limits.MAX_PIXELS // width + 1)))
            size = width, max(taller.size[1] - height, 1)
            found.lazy_plane("surplus_rows", size, (0, 255), lambda: taller.decode(data)[-size[1] :])
        return (lambda: pixels) if found.budget.keeps_pixels else partial(self.decode, data)


def first_image(pdf: bytes) -> NDArray[np.uint8]:
    """The black and white image that a PDF's first page draws first, as rows × columns × 1."""
    with pypdfium2.PdfDocument(pdf) as document:
        bitmap = next(document[0].get_objects()).get_bitmap()
        return np.atleast_3d(bitmap.to_numpy())[..., :1].copy()


def _end_of_rows(data: bytes) -> int:
    """The number of bytes that hold only the rows' codes."""
    data = data.rstrip(b"\0\r\n")  # a PDF's writer may count a line end as data
    backwards = f"{int.from_bytes(data[-_TAIL_BYTES:]):b}"[::-1]
    return len(data) - -(-len(_CLOSING.match(backwards)[0]) // 8)  # type: ignore[index]
