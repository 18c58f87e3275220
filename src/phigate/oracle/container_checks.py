"""Damage that only a native export can suffer: lost properties, a lost text layer, a broken or changed slide."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np

from phigate.formats.contents import Contents, Level, Pyramid, Unreadable
from phigate.model.answers import Keep
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.geometry import Box
from phigate.model.places import PIXELS

# Writers round a spacing to the digits that their field holds.
_NUMBER_TOLERANCE = 1e-4
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


def check_container(
    case: VisionCase, asset: int, source: Contents, export_index: int, export: Contents
) -> Iterator[Finding]:
    """Compare an input with the export that stands for it."""
    finding = partial(Finding, asset=asset, export=export_index)
    if source.format == export.format:
        for name, value in source.properties.items():
            if not _same_value(value, export.properties.get(name, "")):
                yield finding(code="property_lost", channel="metadata", detail=name)
    if source.format == export.format == "pdf":
        for index, keep in _lost_text(case.answers[asset].keep, source, export):
            yield finding(code="text_lost", channel="page_text", keep=index, plane=keep.frame, box=keep.box)
    if source.pyramid is not None:
        yield from _check_slide(source.pyramid, export.pyramid, finding)


def _same_value(first: str, second: str) -> bool:
    """Equal but for how numbers are spelled: 20 and 20.0 are one magnification."""
    ours, theirs = (_NUMBER.split(value.casefold()) for value in (first, second))
    if [part.strip() for part in ours[::2]] != [part.strip() for part in theirs[::2]]:
        return False
    numbers = zip(ours[1::2], theirs[1::2], strict=True)
    return all(math.isclose(float(one), float(other), rel_tol=_NUMBER_TOLERANCE) for one, other in numbers)


def _lost_text(keeps: Sequence[Keep], source: Contents, export: Contents) -> Iterator[tuple[int, Keep]]:
    before = _page_texts(source, {"page_text"})
    # A page that was turned into a picture is still searchable if it was given an OCR layer.
    after = _page_texts(export, {"page_text", "hidden_text"})
    for index, keep in enumerate(keeps):
        wanted = _squeeze(keep.text)
        if wanted in before[keep.frame] and wanted not in after[keep.frame]:
            yield index, keep


def _page_texts(contents: Contents, places: Collection[str]) -> dict[int, str]:
    pages: dict[int, str] = defaultdict(str)
    for text in contents.texts:
        if text.place in places:
            pages[text.frame] += _squeeze(text.value)
    return pages


def _squeeze(text: str) -> str:
    # A PDF has no spaces of its own: readers guess them from the gaps between glyphs.
    return "".join(unicodedata.normalize("NFKC", text).split())


def _check_slide(source: Pyramid, export: Pyramid | None, finding: partial[Finding]) -> Iterator[Finding]:
    if export is None:
        yield finding(code="slide_broken", channel=PIXELS, detail="the export has no tiled levels")
    elif [level[:2] for level in source.levels] != [level[:2] for level in export.levels]:
        yield finding(code="tissue_changed", channel=PIXELS, detail="levels were lost, added or resized")
    else:
        yield from _first_changed_tile(source, export, finding)


def _first_changed_tile(source: Pyramid, export: Pyramid, finding: partial[Finding]) -> Iterator[Finding]:
    """One tile settles the verdict, and decoding all of a recompressed slide would take minutes."""
    for level, box in _tiles(source.levels):
        if source.levels[level] == export.levels[level] and _same_stored_tile(source, export, level, box):
            continue
        code = "unreadable_input"
        try:
            before = source.read(level, box)
            code = "unreadable_export"
            after = export.read(level, box)
        except Unreadable as error:
            yield finding(code=code, channel=PIXELS, detail=error.problem.detail)
            return
        if not np.array_equal(before, after):
            yield finding(code="tissue_changed", channel=PIXELS, box=box, detail=f"level {level}")
            return


def _same_stored_tile(source: Pyramid, export: Pyramid, level: int, box: Box) -> bool:
    column, row = box[0] // source.levels[level].tile_width, box[1] // source.levels[level].tile_height
    return source.stored_tile(level, column, row) == export.stored_tile(level, column, row)


def _tiles(levels: Sequence[Level]) -> Iterator[tuple[int, Box]]:
    for index, (width, height, tile_width, tile_height) in enumerate(levels):
        for top in range(0, height, tile_height):
            for left in range(0, width, tile_width):
                yield index, (left, top, min(left + tile_width, width), min(top + tile_height, height))
