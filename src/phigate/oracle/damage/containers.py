"""Damage that only a native export can suffer: lost properties, a lost text layer, a broken or changed slide."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from phigate.formats.contents import Contents, Pyramid, Unreadable
from phigate.formats.tiles import Tile, plan_tiles
from phigate.model.answers import Keep
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.places import PIXELS

# Writers round a spacing to the digits that their field holds.
_NUMBER_TOLERANCE = 1e-4
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")
_ACCENTED = re.compile("[\u00a0-\u00ff]")
_NO_TILES = "no export has the slide's tiled levels"
_TILE_BUDGET_BYTES = 256 * 2**20


def check_containers(
    case: VisionCase, sources: Sequence[Contents], exports: Sequence[Contents], pairs: Sequence[tuple[int, int]]
) -> Iterator[Finding]:
    """Compare inputs with their exports. `pairs` has the indexes of an input and of an export made from it."""
    for asset, index in pairs:
        source, export, finding = sources[asset], exports[index], partial(Finding, asset=asset, export=index)
        if source.format == export.format not in {"slide", "dicom"}:
            yield from _lost_properties(source, export, finding)
        if source.format == export.format == "pdf":
            for number, keep in _lost_text(case.answers[asset].keep, source, export):
                yield finding(code="text_lost", channel="page_text", keep=number, plane=keep.frame, box=keep.box)
    yield from _check_slides(sources, exports, pairs)


def _lost_properties(source: Contents, export: Contents, finding: partial[Finding]) -> Iterator[Finding]:
    for name, value in source.properties.items():
        if not _same_value(value, export.properties.get(name, "")):
            yield finding(code="property_lost", channel="metadata", detail=name)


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
        # Readers guess the accented letters of a font that states no encoding, as Ghostscript's may not.
        if wanted in before[keep.frame] and not re.search(_ACCENTED.sub(".?", re.escape(wanted)), after[keep.frame]):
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


def same_slides(
    sources: Sequence[Contents], exports: Sequence[Contents]
) -> Iterator[tuple[int, int, Pyramid, Pyramid]]:
    """Each export that has a slide's size, after the input whose coarsest tile it shares if several have that size."""
    for index, export in enumerate(exports):
        if after := export.pyramid:
            inputs = [
                (before.stored_tile(len(before.levels) - 1, 0, 0), asset, before)
                for asset, source in enumerate(sources)
                if source.format == "slide"
                and (before := source.pyramid)
                and before.levels[0][:2] == after.levels[0][:2]
            ]
            if inputs:
                tile = after.stored_tile(len(after.levels) - 1, 0, 0)
                _, asset, pyramid = max(inputs, key=lambda one: one[0] == tile)
                yield asset, index, pyramid, after


def _check_slides(
    sources: Sequence[Contents], exports: Sequence[Contents], pairs: Sequence[tuple[int, int]]
) -> Iterator[Finding]:
    """Every exported slide has to be some input's, tile for tile."""
    slides = {asset: source for asset, source in enumerate(sources) if source.format == "slide"}
    accounted_for = set()
    for index, export in enumerate(exports):
        # By its tiles and not its format: a slide that has lost its side pictures may read as a plain TIFF.
        damage = {
            asset: list(_slide_damage(source, export, partial(Finding, asset=asset, export=index)))
            for asset, source in slides.items()
            if source.pyramid and export.pyramid and source.pyramid.levels[0][:2] == export.pyramid.levels[0][:2]
        }
        if damage:
            asset = min(damage, key=lambda asset: (len(damage[asset]), (asset, index) not in pairs))
            accounted_for.add(asset)
            yield from damage[asset]
        elif export.format == "slide":
            yield Finding(code="not_registered", channel=PIXELS, export=index, detail="a slide of no input's size")
    for asset, index in pairs:
        # An export that could not be read is a failure already, and says nothing about damage.
        unreadable = any(problem.code in {"unreadable_export", "over_limit"} for problem in exports[index].problems)
        if asset in slides and asset not in accounted_for and not unreadable:
            accounted_for.add(asset)
            yield Finding(code="slide_broken", channel=PIXELS, asset=asset, export=index, detail=_NO_TILES)


def _slide_damage(source: Contents, export: Contents, finding: partial[Finding]) -> Iterator[Finding]:
    yield from _lost_properties(source, export, finding)
    before, after = source.pyramid, export.pyramid
    if before and after and [level[:2] for level in before.levels] == [level[:2] for level in after.levels]:
        yield from _first_changed_tile(before, after, finding)
    else:
        yield finding(code="tissue_changed", channel=PIXELS, detail="levels were lost, added or resized")


def _first_changed_tile(source: Pyramid, export: Pyramid, finding: partial[Finding]) -> Iterator[Finding]:
    """One tile settles the verdict, and decoding all of a recompressed slide would take minutes."""
    for number, level in enumerate(source.levels):
        plan = plan_tiles(source.levels, level=number, tile_size=level[2:], memory_budget_bytes=_TILE_BUDGET_BYTES)
        if plan.refusals:
            yield finding(code="over_limit", channel=PIXELS, detail=f"the slide's tiles: {plan.refusals[0]}")
            return
        for tile in chain.from_iterable(plan.batches()):
            if not _stored_alike(source, export, tile) and (change := _compare_tile(source, export, tile, finding)):
                yield change
                return


def _stored_alike(source: Pyramid, export: Pyramid, tile: Tile) -> bool:
    level = source.levels[tile.level]
    address = tile.level, tile.box[0] // level.tile_width, tile.box[1] // level.tile_height
    return level == export.levels[tile.level] and source.stored_tile(*address) == export.stored_tile(*address)


def _compare_tile(source: Pyramid, export: Pyramid, tile: Tile, finding: partial[Finding]) -> Finding | None:
    decoded = []
    for pyramid, unreadable in ((source, "unreadable_input"), (export, "unreadable_export")):
        try:
            decoded.append(pyramid.read(tile.level, tile.box))
        except Unreadable as error:
            return finding(code=unreadable, channel=PIXELS, detail=error.problem.detail)
    if np.array_equal(decoded[0], decoded[1]):
        return None
    return finding(code="tissue_changed", channel=PIXELS, box=tile.box, detail=f"level {tile.level}")
