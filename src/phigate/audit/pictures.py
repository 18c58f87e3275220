"""The pictures of a released file: what can be read in them, and what is left of the ink that its originals had."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import tee

import numpy as np

from phigate.audit.groups import Group, group_of, layout_of
from phigate.audit.known_text import KnownText, Sighting
from phigate.audit.originals import is_slice
from phigate.audit.other_patients import OtherPatients
from phigate.audit.own_values import case_of
from phigate.audit.picture_text import sort_text
from phigate.corpus.file_key import Value, distinct
from phigate.corpus.labelled.boxes import cells_to_keep
from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.model.answers import AssetKey, Identifier, Keep
from phigate.model.findings import Finding
from phigate.model.geometry import Box, region
from phigate.model.places import PIXELS
from phigate.oracle.damage.containers import check_containers
from phigate.oracle.inspection import inspect_pictures
from phigate.oracle.matching.alignment import IDENTITY
from phigate.oracle.matching.by_content_signatures import digest
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.picture import Picture, bounding_box, decode
from phigate.oracle.rules import OracleRules
from phigate.pool import allow_more_time
from phigate.text_finder.results import Scan
from phigate.text_finder.screen import may_hold_text

_SMALLEST_PX = 7
_SCANS_IN_MEMORY = 256
# Several times what a page of small type takes.
_SECONDS_PER_MEGAPIXEL = 20


@dataclass
class Reading:
    """What was read in a released file."""

    findings: list[Finding] = field(default_factory=list)
    # Each with the finding that stands unless the text is decided on, if it has an identifier's form.
    groups: list[tuple[Group, Finding | None]] = field(default_factory=list)
    pictures: int = 0
    pictures_read: int = 0


class PictureReader:
    """Scans pictures, and remembers the last few: a clip repeats frames, and a tool leaves most pictures alone."""

    def __init__(self) -> None:
        self._scans: dict[int, Scan] = {}

    def scan(self, planes: Sequence[Plane], *, slices: bool) -> Iterator[tuple[Plane, Pixels, Scan | None]]:
        """The scan is None for a picture in which there is nothing to read. Raises `Unreadable`."""
        ours, theirs = tee(self._needs(planes, slices))
        scans = None
        for plane, pixels, known in ours:
            if isinstance(known, int):
                from phigate.text_finder import TextFinder

                unread = (picture for _, picture, need in theirs if isinstance(need, int))
                scans = scans or TextFinder.default().scan_all(unread)
                if len(self._scans) >= _SCANS_IN_MEMORY:
                    self._scans.clear()
                allow_more_time(_SECONDS_PER_MEGAPIXEL * max(plane.size[0] * plane.size[1] / 1e6, 1))
                self._scans[known] = scan = next(scans)
                yield plane, pixels, scan
            else:
                if scans is None:
                    next(theirs)
                yield plane, pixels, known

    def _needs(self, planes: Sequence[Plane], slices: bool) -> Iterator[tuple[Plane, Pixels, Scan | int | None]]:
        """Each picture with its scan, with None, or with its digest if it has yet to be scanned."""
        for plane in planes:
            pixels = plane.pixels()
            # What is stored around a picture is mostly the picture again.
            pixels = _around(pixels, plane.shown) if plane.shown else pixels
            screened = slices and plane.place == PIXELS and not may_hold_text(pixels)
            if screened or min(plane.size) < _SMALLEST_PX or not (own := digest(pixels)):
                yield plane, pixels, None
            else:
                yield plane, pixels, self._scans.get(own, own)


def _around(pixels: Pixels, shown: Box) -> Pixels:
    hidden = pixels.copy()
    hidden[region(shown)] = pixels[-1, -1]
    return hidden


def read_release(
    export: Contents,
    sources: Sequence[Contents],
    reader: PictureReader,
    known: KnownText,
    others: OtherPatients,
    stand_ins: Container[str],
) -> Reading:
    found = Reading(pictures=len(export.planes))
    slices = all(map(is_slice, sources or [export]))
    planes = [] if slices and _is_a_window_of_blank(export, sources) else export.planes
    try:
        for plane, pixels, scan in reader.scan(planes, slices=slices):
            if scan is None:
                continue
            found.pictures_read += 1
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


def drawn_key(source: Contents, export: Contents, reader: PictureReader, known: KnownText) -> AssetKey:
    """The identifiers that an original's pictures show, and the middle of each, away from any text, to be kept."""
    identifiers, keeps = [], []
    for plane, pixels, scan in reader.scan(source.planes, slices=is_slice(source)):
        scan = scan or Scan()
        text = sort_text(Scan() if plane.shown else scan, known)
        shaped = [item for _, items in text.by_form for item in items]
        for item in (*text.known, *_as_far_as_changed(shaped, plane, export)):
            drawn = Identifier(kind=item.kind, text=item.text, place=plane.place, frame=plane.frame, box=item.box)
            identifiers.append(drawn)
        if plane.place == PIXELS:
            boxes = [*(line.box for line in scan.lines), *(code.box for code in scan.barcodes)]
            keeps += [Keep(frame=plane.frame, box=box) for box in cells_to_keep(pixels, plane.size, boxes)]
    return AssetKey(file="original", identifiers=tuple(dict.fromkeys(identifiers)), keep=tuple(keeps))


def _as_far_as_changed(found: Sequence[Sighting], plane: Plane, export: Contents) -> Iterator[Sighting]:
    """A form's box may take in a label or some tissue. What the tool left as it was is read in the export instead."""
    same = (
        other
        for other in export.planes
        if (other.place, other.frame, other.size) == (plane.place, plane.frame, plane.size)
    )
    if not found or (other := next(same, None)) is None:
        yield from found
        return
    changed = Comparison(Picture(0, 0, plane, decode), Picture(0, 0, other, decode), IDENTITY).changed
    for item in found:
        if item.kind == "barcode":
            yield item
        elif part := bounding_box(changed[region(item.box)] > 0):
            left, top = item.box[:2]
            yield item._replace(box=(left + part[0], top + part[1], left + part[2], top + part[3]))


def drawn_values(keys: Sequence[AssetKey]) -> list[Value]:
    """The barcodes and long numbers among them, which the release's names and headers must not have either."""
    drawn = (item for key in keys for item in key.identifiers if item.kind in {"barcode", "mrn", "other"})
    return distinct(Value(item.kind, item.text, "metadata") for item in drawn if sum(map(str.isdigit, item.text)) > 5)


def judge_ink(
    export: Contents, sources: Sequence[Contents], keys: Sequence[AssetKey], rules: OracleRules
) -> list[Finding]:
    case = case_of(keys)
    verdict = inspect_pictures(case, sources, [export], (), rules=rules)
    findings = [*verdict.findings, *check_containers(case, sources, [export], verdict.pairs)]
    # Nobody said what must be kept, so only a change to most of it is damage. Frames may have gone to other files.
    changed = {(item.asset, item.keep) for item in findings if item.code == "keep_changed"}
    kept_frames = sum(plane.place == PIXELS for plane in export.planes)
    all_frames = sum(plane.place == PIXELS for source in sources for plane in source.planes)
    keeps = sum(len(key.keep) for key in keys) * min(kept_frames / max(all_frames, 1), 1)
    ignored = {"missing_export", "text_lost"}
    if len(changed) <= keeps / 2:
        ignored.add("keep_changed")
    if kept_frames == 1 or any(source.format != export.format for source in sources):
        ignored.add("frames_changed")
    return [item for item in findings if item.code not in ignored]
