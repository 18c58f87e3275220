"""Aperio SVS and plain tiled TIFF slides, with identifiers in their side pictures and in every description."""

import io
import struct
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from phigate.corpus.canvas import Canvas, Span, fitted
from phigate.corpus.jpeg_stream import JPEG_QUALITY, widen_to_blocks
from phigate.corpus.lettering import SANS, Pen
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers.pictures import captioned, texture
from phigate.corpus.suites.containers.secrets import File, Secrets

_TISSUE_SIZE = 1280, 896
_TILE_PX = 240
_LEVEL_STEP = 4
_GLASS, _INK = 240, 20
_LABEL_PEN = Pen(SANS.regular, 22, _INK)
_MICRONS_PER_CM = 10_000
_APERIO = "Aperio Image Library v12.0.15"
_JPEG: dict[str, Any] = {"compression": "jpeg", "compressionargs": {"level": JPEG_QUALITY}, "subsampling": (1, 1)}
_LOSSLESS: dict[str, Any] = {"compression": "lzw", "predictor": True}
_DOCUMENT_NAME, _DATE_TIME = 269, 306
# Private tags, numbered as Hamamatsu's scanners number them.
_SLIDE_REFERENCE, _SCANNER_SERIAL, _VENDOR_SETTINGS = 65427, 65442, 65449


class _SlideVariant(NamedTuple):
    aperio: bool
    old_label: bool = False
    # If not, nothing says which picture is the label, and the scanner's records are in tags of their own.
    described: bool = True


_VARIANTS = (
    _SlideVariant(aperio=True),
    _SlideVariant(aperio=False),
    _SlideVariant(aperio=True, old_label=True),
    _SlideVariant(aperio=True, described=False),
    _SlideVariant(aperio=False, described=False),
)


def make_files(recipe: CaseRecipe) -> list[File]:
    secrets = Secrets(recipe)
    return [slide_file(recipe.index, _tissue(secrets.rng), secrets)]


def slide_file(index: int, tissue: NDArray[Any], secrets: Secrets) -> File:
    variant = _VARIANTS[index % len(_VARIANTS)]
    aperio = variant.aperio
    label = _label(secrets, "label", Span(secrets.marker, "barcode"))
    macro = captioned(_overview(tissue, (640, 240)), secrets.name_span(), "macro", _INK)
    # With no description, only its shape tells a thumbnail from a label.
    small = 320, 256 if variant.described else max(320 * tissue.shape[0] // tissue.shape[1], 64)
    thumbnail = captioned(_overview(tissue, small), secrets.number_span(), "thumbnail", _INK)
    # A label that a tool took out of the chain of directories, without wiping its bytes.
    unlinked = [_label(secrets, "unlinked_bytes", secrets.number_span())] if variant.old_label else []
    for picture in () if variant.described else (label, macro):
        picture.add_condition("undescribed")
    for lossy in (macro, thumbnail, *unlinked):
        widen_to_blocks(lossy)
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, bigtiff=not aperio) as tiff:
        writer = _Directories(tiff, secrets, variant)
        writer.level(tissue, 1)
        writer.side_picture(thumbnail, "thumbnail", _JPEG)
        writer.level(tissue, _LEVEL_STEP)
        writer.side_picture(label, "label", _LOSSLESS)
        writer.side_picture(macro, "macro", _JPEG)
        for old in unlinked:
            writer.side_picture(old, "label", _JPEG)
    payload = _unlink_last(stream.getvalue()) if unlinked else stream.getvalue()
    name = "slide.svs" if aperio else secrets.telling_path(".tiff")
    return secrets.file(name, payload, "slide", [label, macro, thumbnail, *unlinked])


class _Directories:
    """Writes the directories of one slide, each with its own identifier in its description."""

    def __init__(self, tiff: tifffile.TiffWriter, secrets: Secrets, variant: _SlideVariant) -> None:
        self._tiff, self._secrets, self._variant, self._aperio = tiff, secrets, variant, variant.aperio
        self._magnification = secrets.rng.choice((20, 40))
        self._microns = round(secrets.rng.uniform(9.9, 10.1) / self._magnification, 4)

    def level(self, tissue: NDArray[Any], step: int) -> None:
        size = tissue.shape[1] // step, tissue.shape[0] // step
        fields = f"Filename = {self._secrets.hide_number('description', 'first_level' if step == 1 else 'later_level')}"
        if step == 1:
            user = self._secrets.hide("description", "clinician", self._secrets.name(), "first_level")
            fields = f"AppMag = {self._magnification}|MPP = {self._microns}|{fields}|User = {user}"
        options = _JPEG | {"tile": (_TILE_PX, _TILE_PX)}
        if not self._aperio:
            per_cm = _MICRONS_PER_CM / (self._microns * step)
            options |= {"resolution": (per_cm, per_cm), "resolutionunit": "centimeter", "subfiletype": int(step > 1)}
        if step == 1 and not self._variant.described:
            options |= {"extratags": self._vendor_tags()}
        pixels = cv2.resize(tissue, size, interpolation=cv2.INTER_AREA)
        self._write(pixels, f"{size[0]}x{size[1]} ({_TILE_PX}x{_TILE_PX}) JPEG/RGB Q={JPEG_QUALITY}|{fields}", options)

    def side_picture(self, canvas: Canvas, role: str, options: dict[str, Any]) -> None:
        width, height = canvas.size
        description = f"{role} {width}x{height}"
        if not self._variant.described:
            description = ""
        elif canvas.place == role:
            description += f" |Title = {self._secrets.hide_number('description', f'of_{role}')}"
        subfile_type = {"thumbnail": 0 if self._aperio else 1, "label": 1, "macro": 9 if self._aperio else 1}[role]
        self._write(canvas.pixels, description, options | {"subfiletype": subfile_type, "rowsperstrip": height})

    def _vendor_tags(self) -> list[tuple[int, str, int, bytes, bool]]:
        secrets = self._secrets
        day = secrets.day(2012, 2025)
        scanned = secrets.hide("metadata", "date", f"{day[:4]}:{day[4:6]}:{day[6:]}")
        texts = {
            _DOCUMENT_NAME: secrets.hide_number("metadata"),
            _DATE_TIME: f"{scanned} 09:30:00",
            _SLIDE_REFERENCE: secrets.hide_name("vendor_tag"),
            _SCANNER_SERIAL: secrets.hide("vendor_tag", "device_id", secrets.number()),
            _VENDOR_SETTINGS: f"Objective={self._magnification}\r\nCase={secrets.hide_number('vendor_tag')}\r\n",
        }
        return [(tag, "s", 0, text.encode(), False) for tag, text in texts.items()]

    def _write(self, pixels: NDArray[Any], description: str, options: dict[str, Any]) -> None:
        text = f"{_APERIO}\n{description}" if self._aperio and description else description
        self._tiff.write(
            pixels, photometric="rgb", description=text.encode() or None, metadata=None, software=False, **options
        )


def _unlink_last(payload: bytes) -> bytes:
    with tifffile.TiffFile(io.BytesIO(payload)) as tiff:
        before_last = tiff.pages[-2].aspage()
        pointer_at = before_last.offset + 2 + 12 * len(before_last.tags)
    edited = bytearray(payload)
    struct.pack_into("<I", edited, pointer_at, 0)
    return bytes(edited)


def _label(secrets: Secrets, place: str, code: Span) -> Canvas:
    canvas = Canvas(np.full((256, 320, 3), 250, np.uint8), place=place)
    name = secrets.name_span()
    canvas.write(name, (12, 12), fitted([name], _LABEL_PEN, canvas.size[0] - 24))
    if code.kind == "barcode":
        canvas.barcode(code.text, (24, 80), secrets.rng.choice(("QRCode", "DataMatrix")), module_px=5, dark=_INK)
    else:
        canvas.write(code, (12, 80), _LABEL_PEN)
    canvas.write(Span("H&E"), (12, 210), _LABEL_PEN)
    return canvas


def _overview(tissue: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """The tissue on glass, under a strip left free for text."""
    picture = np.full((size[1], size[0], 3), _GLASS, np.uint8)
    scale = min(size[0] / tissue.shape[1], (size[1] - 48) / tissue.shape[0])
    width, height = (max(int(side * scale), 1) for side in tissue.shape[1::-1])
    picture[-height:, -width:] = cv2.resize(tissue, (width, height), interpolation=cv2.INTER_AREA)
    return picture


def _tissue(rng: Random) -> NDArray[Any]:
    """Pink stroma with purple nuclei, in islands on glass."""
    stain = cv2.addWeighted(texture(rng, _TISSUE_SIZE, 8), 0.7, texture(rng, _TISSUE_SIZE, 64), 0.3, 0)
    stain[texture(rng, _TISSUE_SIZE, 160) < 90] = 0
    stops, colours = (0, 40, 150, 200), ((_GLASS,) * 3, (236, 190, 214), (214, 126, 176), (84, 44, 132))
    table = np.stack([np.interp(np.arange(256), stops, channel) for channel in zip(*colours, strict=True)], axis=1)
    return cv2.LUT(cv2.cvtColor(stain, cv2.COLOR_GRAY2RGB), table.astype(np.uint8)[None])
