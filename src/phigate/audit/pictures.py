"""What can be read in the pictures of a released file."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from phigate.audit.groups import TextGroup, group_of, layout_of
from phigate.audit.known_text import KnownText
from phigate.audit.originals import is_slice
from phigate.audit.other_patients import OtherPatients
from phigate.audit.picture_text import sort_text
from phigate.audit.scanning import PictureReader
from phigate.formats.contents import Contents, Unreadable
from phigate.model.findings import Finding
from phigate.model.geometry import Box, overlaps
from phigate.model.places import PIXELS
from phigate.text_finder.results import Scan
from phigate.text_finder.screen import may_hold_text


@dataclass
class PictureText:
    """What was read in a released file."""

    findings: list[Finding] = field(default_factory=list)
    # Each with the finding that stands unless the text is decided on, if it has an identifier's form.
    groups: list[tuple[TextGroup, Finding | None]] = field(default_factory=list)
    pictures: int = 0
    pictures_read: int = 0


def read_release(
    export: Contents,
    sources: Sequence[Contents],
    reader: PictureReader,
    known: KnownText,
    others: OtherPatients,
    stand_ins: Container[str],
) -> PictureText:
    found = PictureText(pictures=len(export.planes))
    slices = all(map(is_slice, sources or [export]))
    planes = [] if slices and _is_a_window_of_blank(export, sources) else export.planes
    shown: dict[int, list[Box]] = {}
    try:
        for plane, pixels, scan in reader.scan(planes, slices=slices):
            if scan is None:
                continue
            found.pictures_read += 1
            if plane.place == PIXELS:
                shown[plane.frame] = [line.box for line in scan.lines]
            elif plane.place == "palette":  # whose indexes show all that the picture does
                boxes = shown.get(plane.frame, ())
                scan = Scan([line for line in scan.lines if not any(overlaps(line.box, box) for box in boxes)])
            text, layout = sort_text(scan, known, others, stand_ins), layout_of((*sources, export)[0], plane)
            leak = Finding(code="text_read", channel=plane.place, export=0, plane=export.planes.index(plane))
            for item in text.known:
                code = "barcode_readable" if item.kind == "barcode" else leak.code
                found.findings.append(replace(leak, code=code, kind=item.kind, box=item.box, detail=item.how))
            for line, items in text.by_form:
                group = group_of(line, plane, pixels, layout, exact=True)
                found.groups += [(group, replace(leak, kind=i.kind, box=i.box, detail=i.how)) for i in items]
            found.groups += [(group_of(line, plane, pixels, layout), None) for line in text.rest]
    except Unreadable as error:
        code, place, detail, _ = error.problem
        found.findings.append(Finding(code=code, channel=place, export=0, detail=detail))
    return found


def _is_a_window_of_blank(export: Contents, sources: Sequence[Contents]) -> bool:
    """Clipping makes sharp edges, which the screen would stop at. But a window of a blank slice is blank."""
    if len(export.planes) != 1 or len(sources) != 1 or len(sources[0].planes) != 1:
        return False
    with suppress(Unreadable):
        before, after = sources[0].planes[0].pixels(), export.planes[0].pixels()
        if after.dtype != np.uint8 or before.itemsize != 2 or before.shape != (*after.shape[:2], 1):
            return False
        levels, table = before[..., 0].view(np.uint16), np.zeros((2**16, after.shape[2]), np.uint8)
        table[levels] = after
        return np.array_equal(table[levels], after) and not may_hold_text(before)
    return False
