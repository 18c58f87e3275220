"""Small drawn pages with known identifiers, and a way to judge arrays without going through files."""

from dataclasses import replace

import cv2
import numpy as np

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.lettering import Pen
from phigate.formats.contents import Contents, Plane
from phigate.model.answers import AssetKey
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.geometry import grow, region
from phigate.oracle.inspection import inspect_pictures
from phigate.oracle.rules import OracleRules

NAME, MRN, DATE = range(3)
PAYLOAD = "S24-8813907"


def draw_page(name="Marguerite Okafor", mrn="48291736", *, seed=0, barcode=None):
    """A 400×300 RGB frame: a name and a number on the banner, a date over speckle, and two things to keep."""
    rng = np.random.default_rng(seed)
    pixels = np.full((300, 400, 3), 16, np.uint8)
    pixels[70:230, 60:340] = np.clip(cv2.GaussianBlur(rng.normal(90, 90, (160, 280)), (0, 0), 1.2), 0, 255)[..., None]
    canvas = Canvas(pixels)
    canvas.write(Span(name, "name"), (12, 8), Pen("sans", 16, 235))
    canvas.write([Span("MRN"), Span(mrn, "mrn")], (220, 10), Pen("mono", 14, (240, 220, 90)))
    canvas.write(Span("14/03/1961", "date"), (200, 200), Pen("sans", 15, 250))
    canvas.write(Span("LIVER SAG 4.2 cm", KEEP), (12, 274), Pen("sans", 13, (120, 200, 255)))
    canvas.keep_region((80, 80, 200, 160))
    if barcode:
        canvas.barcode(
            PAYLOAD,
            (50 if barcode == "Code128" else 215, 240 if barcode == "Code128" else 95),
            barcode,
            module_px=1 if barcode == "Code128" else 3,
            dark=0,
            paper=255,
        )
    return canvas


def filled(canvas, *, but=(), value=0):
    pixels = canvas.pixels.copy()
    for index, item in enumerate(canvas.identifiers):
        if index not in but:
            pixels[around(canvas, item)] = value
    return pixels


def around(canvas, item, margin=2):
    return region(grow(item.box, margin, canvas.size))


def crop(canvas, index):
    return canvas.pixels[around(canvas, canvas.identifiers[index])].copy()


def pasted(page, patch, left=30, top=36):
    page = page.copy()
    page[top : top + len(patch), left : left + patch.shape[1]] = patch
    return page


def plane(pixels, place="pixels", frame=0, value_range=None):
    pixels = np.ascontiguousarray(pixels if pixels.ndim == 3 else pixels[..., None])
    limits = value_range or (0, np.iinfo(pixels.dtype).max)
    return Plane(place, frame, (pixels.shape[1], pixels.shape[0]), limits, lambda: pixels)


def contents(*planes):
    """Arrays become the file's pages, in order."""
    made = [item if isinstance(item, Plane) else plane(item, frame=frame) for frame, item in enumerate(planes)]
    return Contents("png", tuple(made))


def key_of(*canvases, masks=True):
    """One file's key, with a page for each canvas."""
    for frame, canvas in enumerate(canvases):
        canvas.frame = frame
    identifiers = [item if masks else replace(item, ink=None) for canvas in canvases for item in canvas.identifiers]
    return AssetKey(file="page.png", identifiers=identifiers, keep=[keep for one in canvases for keep in one.keeps])


def inspect(keys, sources, exports, names=(), *, rules=None, **fields):
    assets = [VisionAsset(payload=b"unused", name=f"page-{number}.png") for number in range(1, len(keys) + 1)]
    request = VisionInput(assets=assets, track="image")
    case = VisionCase(id="case", request=request, expected_hold=False, answers=keys, **fields)
    files = [item if isinstance(item, Contents) else contents(item) for item in exports]
    verdict = inspect_pictures(case, sources, files, names, rules=OracleRules(**rules or {}))
    assert "judging_failed" not in codes(verdict)
    return verdict


def judge(canvases, *exports, masks=True, **options):
    """Each canvas is an input file of one page."""
    canvases = canvases if isinstance(canvases, list) else [canvases]
    keys = [key_of(canvas, masks=masks) for canvas in canvases]
    return inspect(keys, [contents(canvas.pixels) for canvas in canvases], exports, **options)


def leaks(verdict):
    return {(item.asset, item.identifier) for item in verdict.findings if item.leaks}


def flagged(verdict):
    """Leaks, and what was not cleared. Writing that could not be read is (None, None)."""
    return leaks(verdict) | {(item.asset, item.identifier) for item in verdict.findings if item.code == "not_cleared"}


def codes(verdict):
    return {item.code for item in verdict.findings}
