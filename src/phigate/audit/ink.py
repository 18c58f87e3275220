"""The ink that an original's pictures had, and what an export that changed them has left of it."""

from collections.abc import Iterator, Sequence

import numpy as np

from phigate.audit.known_text import FoundText, KnownText
from phigate.audit.originals import is_slice
from phigate.audit.own_values import case_of
from phigate.audit.picture_text import sort_text
from phigate.audit.scanning import PictureReader
from phigate.corpus.file_key import HeaderValue, distinct
from phigate.corpus.labelled.boxes import cells_to_keep
from phigate.formats.contents import Contents, Plane
from phigate.model.answers import AssetKey, Identifier, Keep
from phigate.model.findings import Finding
from phigate.model.geometry import region
from phigate.model.places import PIXELS
from phigate.oracle.damage.containers import check_containers
from phigate.oracle.inspection import inspect_pictures
from phigate.oracle.matching.alignment import IDENTITY
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.picture import Picture, bounding_box, decode, is_flat
from phigate.oracle.rules import OracleRules
from phigate.text_finder.results import Scan

_MOST_OF_A_BOX = 0.7


def has_the_same_planes(export: Contents, sources: Sequence[Contents]) -> bool:
    """Then there is no ink to test: whatever can be read was read in the export."""
    theirs = [plane for source in sources for plane in source.planes]
    if export.pyramid or [(one.place, one.size) for one in theirs] != [(one.place, one.size) for one in export.planes]:
        return False
    return all(np.array_equal(old.pixels(), new.pixels()) for old, new in zip(theirs, export.planes, strict=True))


def drawn_key(source: Contents, export: Contents, reader: PictureReader, known: KnownText) -> AssetKey:
    """The identifiers that an original's pictures show, and the middle of each, away from any text, to be kept."""
    identifiers, keeps = [], []
    for plane, pixels, scan in reader.scan(source.planes, slices=is_slice(source)):
        scan = scan or Scan()
        text = sort_text(Scan() if plane.shown or plane.place == "palette" else scan, known)
        shaped = [item for _, items in text.by_form for item in items]
        for item in _to_test(text.known, shaped, plane, export):
            drawn = Identifier(kind=item.kind, text=item.text, place=plane.place, frame=plane.frame, box=item.box)
            identifiers.append(drawn)
        if plane.place == PIXELS:
            boxes = [*(line.box for line in scan.lines), *(code.box for code in scan.barcodes)]
            keeps += [Keep(frame=plane.frame, box=box) for box in cells_to_keep(pixels, plane.size, boxes)]
    return AssetKey(file="original", identifiers=tuple(dict.fromkeys(identifiers)), keep=tuple(keeps))


def _to_test(known: list[FoundText], shaped: list[FoundText], plane: Plane, export: Contents) -> Iterator[FoundText]:
    """A box from reading may take in a label, a neighbouring line or some tissue, which an honest tool leaves.

    What the tool left as it was is read in the export. So a known value's box is drawn in to a fill that covers most of
    it, and a mere form is tested only where it was changed by something other than a fill.
    """
    where = plane.place, plane.frame, plane.size
    same = [other for other in export.planes if (other.place, other.frame, other.size) == where]
    if not (same and (known or shaped)):
        yield from (*known, *shaped)
        return
    comparison = Comparison(Picture(0, 0, plane, decode), Picture(0, 0, same[0], decode), IDENTITY)
    for item in (*known, *shaped):
        changed = comparison.changed[region(item.box)] > 0
        (left, top, right, bottom), part = item.box, bounding_box(changed)
        if item.kind == "barcode" or (part is None and item in known):
            yield item
        elif part:
            is_filled = is_flat(comparison.export.pixels[region(item.box)][changed][None])
            covered = min((part[2] - part[0]) / (right - left), (part[3] - part[1]) / (bottom - top))
            drawn_in = item._replace(box=(left + part[0], top + part[1], left + part[2], top + part[3]))
            if item in known:
                yield drawn_in if is_filled and covered >= _MOST_OF_A_BOX else item
            elif not is_filled:
                yield drawn_in


def drawn_values(keys: Sequence[AssetKey]) -> list[HeaderValue]:
    """The barcodes and long numbers among them, which the release's names and headers must not have either."""
    drawn = (item for key in keys for item in key.identifiers if item.kind in {"barcode", "mrn", "other"})
    return distinct(
        HeaderValue(item.kind, item.text, "metadata") for item in drawn if sum(map(str.isdigit, item.text)) > 5
    )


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
