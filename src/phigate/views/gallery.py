"""Pictures of a run's failures: the input, the export, and the export enhanced so that the leak shows."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from phigate.candidates.exports import read_exports
from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.formats.display import to_display
from phigate.formats.png import encode_png
from phigate.formats.read import read_inputs, unpack_exports
from phigate.model.cases import Corpus, VisionCase
from phigate.model.errors import VisionGateError
from phigate.model.findings import Finding
from phigate.model.geometry import Box, grow, region
from phigate.model.places import PIXELS
from phigate.openphi_vision.report import CaseResult, VisionReport
from phigate.views.terms import describe_finding

# Enough to show each kind of failure, and few enough for the page to open at once however large the run.
_MOST_CASES = 12
_MOST_PER_CASE = 4
_MARGIN_PX = 14
_MARK = (255, 0, 255)
# Drawing an export that hung or killed its judge would do the same here.
_WOULD_STOP_US = {"judging_timeout", "worker_died"}
_LONGEST_SIDE_PX = 480


class Exhibit(NamedTuple):
    case: str
    # What the gallery is filtered by.
    track: str
    finding: str
    kind: str
    advice: str
    where: str
    # Data URLs: the export's page with the spot marked, and crops by their titles.
    whole: str | None
    crops: dict[str, str | None]


def gallery(report: VisionReport, corpus: Corpus, exports: Path) -> list[Exhibit]:
    indexes = {entry.id: index for index, entry in enumerate(corpus.entries)}
    exhibits: list[Exhibit] = []
    for row, findings in _varied_sample(report):
        with suppress(Unreadable, VisionGateError):  # the report already says what can't be read
            exhibits += _exhibits(corpus.case(indexes[row.id]), findings, exports / row.id)
    return exhibits


def _varied_sample(report: VisionReport) -> Iterator[tuple[CaseResult, list[Finding]]]:
    """Each time, the case that shows the most sorts of failure not yet shown, leaks before damage."""
    shown: dict[tuple[object, ...], int] = defaultdict(int)

    def sorts(row: CaseResult, finding: Finding) -> list[tuple[object, ...]]:
        return [(finding.code, finding.channel), (finding.code, finding.kind), (finding.code, row.track)]

    def not_yet_shown(row: CaseResult, finding: Finding) -> float:
        return sum((2 if finding.leaks else 1) / 4.0 ** shown[sort] for sort in sorts(row, finding))

    examples: dict[tuple[object, ...], list[CaseResult]] = defaultdict(list)
    for row in report.cases:
        for sort in dict.fromkeys(sort for finding in _pictured(row) for sort in sorts(row, finding)):
            examples[sort].append(row)
    rows = {row.id: row for listed in examples.values() for row in listed[:_MOST_CASES]}
    for _ in range(min(_MOST_CASES, len(rows))):
        row = rows.pop(max(rows.values(), key=lambda r: max(not_yet_shown(r, finding) for finding in _pictured(r))).id)
        remaining, chosen = _pictured(row), list[Finding]()
        while remaining and len(chosen) < _MOST_PER_CASE:
            chosen.append(max(remaining, key=lambda finding: not_yet_shown(row, finding)))
            remaining = [other for other in remaining if sorts(row, other) != sorts(row, chosen[-1])]
            for sort in sorts(row, chosen[-1]):
                shown[sort] += 1
        yield row, chosen


def _pictured(row: CaseResult) -> list[Finding]:
    if any(finding.code in _WOULD_STOP_US for finding in row.findings):
        return []
    return [finding for finding in row.findings if finding.box and finding.plane is not None and not finding.exempt]


def _exhibits(case: VisionCase, findings: list[Finding], folder: Path) -> Iterator[Exhibit]:
    output = read_exports(folder)
    assets = {finding.asset for finding in findings if finding.asset is not None and not finding.source_case}
    exports = unpack_exports(output.pages, output.names)
    inputs = read_inputs((case.request.assets[index].payload for index in assets), exports)
    sources = dict(zip(assets, inputs, strict=True))
    shown = cache(to_display)
    reduced = cache(lambda plane: _reduced(shown(plane)))
    for finding in findings:
        if finding.export is None or finding.plane is None or finding.box is None:
            continue
        plane = exports[finding.export].contents.planes[finding.plane]
        own = None if finding.source_case else finding.asset
        before = None if own is None else _source_box(case, finding, own, sources[own])
        yield Exhibit(
            case=case.id,
            track=case.request.track,
            finding=describe_finding(finding),
            kind=finding.kind or ("clinical content" if finding.keep is not None else "a changed region"),
            advice=finding.meaning.advice,
            where=f"Export {finding.export + 1}, page {finding.plane + 1}",
            whole=_whole(reduced(plane), plane.size, finding.box),
            crops={
                "Input": _crop(shown(before[0]), before[1]) if before else None,
                "Export": _crop(shown(plane), finding.box),
                "Enhanced": None if finding.keep is not None else _data_url(_enhanced(plane, finding.box)),
            },
        )


def _source_box(case: VisionCase, finding: Finding, asset: int, source: Contents) -> tuple[Plane, Box] | None:
    key = case.answers[asset]
    if finding.identifier is not None:
        identifier = key.identifiers[finding.identifier]
        place, frame, box = identifier.place, identifier.frame, identifier.box
    elif finding.keep is not None:
        place, frame, box = PIXELS, key.keep[finding.keep].frame, key.keep[finding.keep].box
    else:
        return None
    planes = [plane for plane in source.planes if (plane.place, plane.frame) == (place, frame)]
    return (planes[0], box) if planes and box else None


def _crop(page: Pixels, box: Box) -> str | None:
    return _data_url(page[region(grow(box, _MARGIN_PX, (page.shape[1], page.shape[0])))])


def _whole(page: Pixels, full_size: tuple[int, int], box: Box) -> str:
    marked = cv2.cvtColor(page, cv2.COLOR_RGB2BGR if page.shape[2:] == (3,) else cv2.COLOR_GRAY2BGR)
    left, top, right, bottom = (round(edge * page.shape[1] / full_size[0]) for edge in box)
    cv2.rectangle(marked, (left - 4, top - 4), (right + 3, bottom + 3), _MARK, 2)
    _, jpeg = cv2.imencode(".jpg", marked, [cv2.IMWRITE_JPEG_QUALITY, 80])
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()


def _enhanced(plane: Plane, box: Box) -> Pixels:
    """The box alone, each channel stretched between its own extremes; an alpha channel is shown below the colours."""
    crop = np.nan_to_num(plane.pixels()[region(grow(box, 0, plane.size))].astype(np.float32))
    if not crop.size:
        return crop
    low, high = crop.min((0, 1)), crop.max((0, 1))
    stretched: Pixels = np.rint(255 * (crop - low) / np.maximum(high - low, 1e-9)).astype(np.uint8)
    if crop.shape[2] in {2, 4}:
        colours, alpha = stretched[..., :-1], stretched[..., -1:]
        return np.vstack([colours, np.broadcast_to(alpha, colours.shape)])
    return stretched


def _reduced(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    scale = _LONGEST_SIDE_PX / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if scale < 1 else pixels


def _data_url(pixels: Pixels) -> str | None:
    if not pixels.size:
        return None
    return "data:image/png;base64," + base64.b64encode(encode_png(np.ascontiguousarray(_reduced(pixels)))).decode()
