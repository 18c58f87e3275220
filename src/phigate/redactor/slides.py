"""Write a slide afresh: its tissue tile for tile as it is stored, and nothing else that it held."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import tifffile

from phigate.formats.contents import Contents, Level
from phigate.formats.quiet import decode_quietly
from phigate.formats.tiles import plan_tiles
from phigate.model.payloads import Payload
from phigate.redactor.coverage import Coverage, is_unreadable

_APERIO_FIELDS = {"magnification": "AppMag", "mpp": "MPP"}
_CLASSIC_TIFF_BYTES = 2**31
_TILE_BUDGET_BYTES = 256 * 2**20
_START_OF_IMAGE = b"\xff\xd8"
# A JPEG's comments and application segments, but for Adobe's, which says how the colours are coded.
_NOTES = frozenset({0xFE, *range(0xE0, 0xF0)}) - {0xEE}
_LAST_MARKERS = {0xDA, 0xD9}


def export_slide(payload: Payload, contents: Contents) -> Coverage:
    """The label, macro and thumbnail are left out. Raises `Unreadable`."""
    if is_unreadable(contents) or not contents.pyramid:
        return Coverage(reasons=("unreadable_input",))
    levels = contents.pyramid.levels
    for level in levels:
        if refusals := plan_tiles([level], tile_size=level[2:], memory_budget_bytes=_TILE_BUDGET_BYTES).refusals:
            return Coverage(reasons=refusals)
    return Coverage(pages=(decode_quietly(lambda: _write(payload, contents, levels), "pixels"),))


def _write(payload: Payload, contents: Contents, levels: tuple[Level, ...]) -> bytes:
    stream = BytesIO()
    source: Any = BytesIO(payload) if isinstance(payload, bytes) else payload.path
    has_own_profile = any(problem.place == "colour_profile" for problem in contents.problems)
    with (
        tifffile.TiffFile(source) as slide,
        tifffile.TiffWriter(stream, bigtiff=len(payload) > _CLASSIC_TIFF_BYTES) as writer,
    ):
        pages = [page.aspage() for top in slide.pages for page in (top, *(top.pages or ()))]
        for number, level in enumerate(levels):
            page = next(page for page in pages if _level_of(page) == level)
            writer.write(
                _tiles(payload, page, level),
                description=_description(contents, level),
                subfiletype=int(number > 0 and contents.properties["vendor"] != "aperio"),
                iccprofile=None if has_own_profile else page.iccprofile,
                **_layout(page),
            )
    return stream.getvalue()


def _level_of(page: tifffile.TiffPage) -> Level:
    return Level(page.imagewidth, page.imagelength, page.tilewidth, page.tilelength)


def _layout(page: tifffile.TiffPage) -> dict[str, Any]:
    """What a reader needs to decode the tiles, and the size of a pixel."""
    layout = {name: getattr(page, name) for name in ("shape", "dtype", "tile", "compression", "photometric")}
    layout |= {name: getattr(page, name) for name in ("planarconfig", "predictor", "resolution", "resolutionunit")}
    layout |= {"extrasamples": page.extrasamples or None, "metadata": None, "software": False}
    if page.compression == tifffile.COMPRESSION.JPEG:
        layout |= {"subsampling": page.subsampling, "jpegtables": page.jpegtables and _without_notes(page.jpegtables)}
        if page.photometric == tifffile.PHOTOMETRIC.RGB:  # or tifffile would declare them YCbCr
            layout["compressionargs"] = {"outcolorspace": "rgb"}
    return layout


def _tiles(payload: Payload, page: tifffile.TiffPage, level: Level) -> Iterator[bytes]:
    plan = plan_tiles([level], tile_size=level[2:], memory_budget_bytes=_TILE_BUDGET_BYTES)
    across = -(-level.width // level.tile_width)
    # A slide with separate colour planes stores all of one plane's tiles, then the next's.
    for first in range(0, len(page.dataoffsets), plan.tile_count):
        for batch in plan.batches():
            for tile in batch:
                index = first + tile.box[1] // level.tile_height * across + tile.box[0] // level.tile_width
                stored = payload[page.dataoffsets[index] : page.dataoffsets[index] + page.databytecounts[index]]
                yield _without_notes(stored) if page.compression == tifffile.COMPRESSION.JPEG else stored
            if not isinstance(payload, bytes):
                payload.release()


def _without_notes(jpeg: bytes) -> bytes:
    if not jpeg.startswith(_START_OF_IMAGE):
        return jpeg
    parts, at = [_START_OF_IMAGE], 2
    while at + 4 <= len(jpeg) and jpeg[at] == 0xFF and jpeg[at + 1] not in _LAST_MARKERS:
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        # A JFIF header with no thumbnail says that the colours are YCbCr, and has no room for more.
        if jpeg[at + 1] not in _NOTES or jpeg.startswith(b"\xe0\0\x10JFIF\0", at + 1):
            parts.append(jpeg[at:end])
        at = end
    return b"".join([*parts, jpeg[at:]])


def _description(contents: Contents, level: Level) -> str | None:
    """OpenSlide knows an Aperio slide by its first word, and takes the scale from these two fields."""
    if contents.properties["vendor"] != "aperio":
        return None
    scale = [(field, contents.properties.get(name)) for name, field in _APERIO_FIELDS.items()]
    header = f"Aperio Image Library\r\n{level.width}x{level.height} ({level.tile_width}x{level.tile_height})"
    return "|".join([header, *(f"{field} = {value}" for field, value in scale if value)])
