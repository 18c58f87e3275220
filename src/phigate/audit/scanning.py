"""Finding the text in a file's pictures, with no look at what the screen has cleared or was scanned just now."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

from phigate.audit.originals import is_slice
from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.model.geometry import region
from phigate.model.places import PIXELS
from phigate.oracle.headers.objects import MODALITY
from phigate.oracle.matching.by_content_signatures import digest
from phigate.pool import allow_more_time
from phigate.text_finder.results import Scan
from phigate.text_finder.screen import may_hold_text

_SMALLEST_PX = 7
_SCANS_IN_MEMORY = 256
# Several times what a page of small type takes.
_SECONDS_PER_MEGAPIXEL = 20


class PictureReader:
    """Scans pictures, and remembers the last few: a clip repeats frames, and a tool leaves most pictures alone."""

    def __init__(self) -> None:
        self._scans: dict[int, Scan] = {}

    def scan(self, planes: Sequence[Plane], originals: Sequence[Contents]) -> Iterator[tuple[Plane, Scan | None]]:
        """The scan is None for a picture in which there is nothing to read. Raises `Unreadable` after the rest.

        The `originals` say what sort of pictures they are.
        """
        slices = all(map(is_slice, originals))
        is_ct = slices and all(one.header and one.header.text(MODALITY) == "CT" for one in originals)
        digests: dict[Plane, int] = {}
        failure = None
        for plane in planes:
            try:
                digests[plane] = _digest_to_read(plane, slices)
            except Unreadable as error:
                failure = failure or error
        scans = {own: self._scans.pop(own) for own in set(digests.values()) if own in self._scans}
        new = {own: plane for plane, own in reversed(digests.items()) if own and own not in scans}
        scans |= _scanned(new, slices, is_ct)
        self._scans |= scans
        for oldest in list(self._scans)[:-_SCANS_IN_MEMORY]:
            del self._scans[oldest]
        yield from ((plane, scans.get(own)) for plane, own in digests.items())
        if failure:
            raise failure


def pixels_to_read(plane: Plane) -> Pixels:
    """What is stored around a picture is mostly the picture again, so that part is left blank."""
    if not plane.shown:
        return plane.pixels()
    hidden = plane.pixels().copy()
    hidden[region(plane.shown)] = hidden[-1, -1]
    return hidden


def _digest_to_read(plane: Plane, screened: bool) -> int:
    """0 if there is nothing to read."""
    pixels = pixels_to_read(plane)
    is_blank = min(plane.size) < _SMALLEST_PX or (screened and plane.place == PIXELS and not may_hold_text(pixels))
    return 0 if is_blank else digest(pixels)


def _scanned(planes: Mapping[int, Plane], slices: bool, is_ct: bool) -> Iterator[tuple[int, Scan]]:
    if not planes:
        return
    from phigate.audit.second_looks import with_second_looks
    from phigate.text_finder import TextFinder

    allow_more_time(sum(_SECONDS_PER_MEGAPIXEL * max(prod(plane.size) / 1e6, 1) for plane in planes.values()))
    scans = TextFinder.default().scan_all(map(pixels_to_read, planes.values()))
    for (own, plane), scan in zip(planes.items(), scans, strict=True):
        yield own, with_second_looks(scan, plane, pixels_to_read(plane), is_slice=slices, is_ct=is_ct)
