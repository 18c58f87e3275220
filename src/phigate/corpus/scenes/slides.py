"""A slide's label, and the overview photograph that catches part of it."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from phigate.corpus.canvas import Canvas, Span, fitted
from phigate.corpus.lettering import MONO, SANS, SYMBOLOGIES, Colour, Pen, barcode_mask
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.shapes import ShapeLayer, individual
from phigate.corpus.scenes.textures import Picture, Size, clouds, grain, to_bytes
from phigate.model.geometry import Box

_LABEL_COLOURS = ((244, 244, 240), (250, 248, 236), (246, 236, 170), (206, 228, 244), (246, 214, 220))
# Each stain with the colours of its paler and its denser tissue.
_STAINS = {
    "H&E": ((232, 160, 196), (118, 58, 148)),
    "PAS": ((226, 176, 214), (150, 40, 130)),
    "Ki-67": ((190, 196, 222), (128, 84, 52)),
    "CD20": ((196, 200, 224), (138, 92, 56)),
}
_GLASS = (236, 238, 240)


def slide(
    phrases: Phrases, *, type_px: int | None = None, contrast: int | None = None, font: str | None = None
) -> list[Canvas]:
    """The label and the overview. `type_px`, `contrast` and `font` replace those of a good printer."""
    rng = phrases.rng
    paper, stain = rng.choice(_LABEL_COLOURS), rng.choice(list(_STAINS))
    red, green, blue = (max(channel - contrast, 0) if contrast else rng.randrange(15, 45) for channel in paper)
    font = font or rng.choice((SANS.regular, SANS.bold, MONO.bold))
    pen = Pen(font, type_px or rng.randrange(28, 41), (red, green, blue))
    case_number = f"{rng.choice(('S', 'SP', 'H', 'B'))}{phrases.patient.seen:%y}-{rng.randrange(10_000, 100_000)}"
    details = [phrases.spans(line) for line in ("{name}", rng.choice(("{mrn}", "ID {mrn}")))]
    details.insert(rng.randrange(3), [Span(case_number, "accession")])
    lines = [
        phrases.spans("{institution}"),
        phrases.spans(f"[{rng.choice(phrases.wording.specimens)}]"),
        phrases.spans(rng.choice(("{seen}", f"{phrases.wording.labels['born'][0]} {{born}}"))),
        *details,
    ]
    label = _label(rng, lines, pen, paper, rng.choice((case_number, phrases.patient.mrn)))
    label.write(phrases.spans(f"[{rng.choice('ABC')}<1-6>  {stain}]"), (label.size[0] - 56, 56), pen, "right")
    small = replace(pen, size_px=type_px or pen.size_px * 3 // 4)
    return [label, _overview(rng, lines[-rng.randint(1, 3) :], small, paper, stain)]


def _label(rng: Random, lines: Sequence[Sequence[Span]], pen: Pen, paper: Colour, payload: str) -> Canvas:
    width, height = rng.choice(((640, 640), (700, 660), (760, 700)))
    canvas = _photograph(
        rng, (width, height), [((0, 0, width, height), 46), ((20, 18, width - 20, height - 18), paper)]
    )
    symbology = rng.choice(SYMBOLOGIES)
    module_px = {"Code128": rng.choice((2, 3)), "QRCode": rng.randrange(5, 8), "DataMatrix": rng.randrange(7, 11)}
    mask = barcode_mask(payload, symbology, module_px[symbology], bar_height_px=80)
    # A linear code is too wide to stand beside the stain's name.
    box = canvas.stamp(Span(payload, "barcode"), mask, (60, 124 if symbology == "Code128" else 56), pen.colour)
    _print_lines(canvas, lines, (56, box[3] + 32), pen)
    return canvas


def _overview(rng: Random, lines: Sequence[Sequence[Span]], pen: Pen, paper: Colour, stain: str) -> Canvas:
    width, height = 640, rng.choice((1100, 1200, 1280))
    label_bottom = len(lines) * pen.line_px + 44
    panels: list[tuple[Box, Colour]] = [((0, 0, width, height), 200), ((36, 0, width - 36, height - 30), _GLASS)]
    canvas = _photograph(rng, (width, height), [*panels, ((48, 0, width - 48, label_bottom), paper)])
    _print_lines(canvas, lines, (76, 8), pen)
    cover = (66, label_bottom + 60, width - 66, height - 80)
    cv2.rectangle(canvas.pixels, cover[:2], cover[2:], (196, 200, 204), 2)
    side = rng.randrange(300, min(440, (cover[3] - cover[1]) // 2 - 10))
    section = _section(rng, side, stain)
    # Serial sections of one block lie one above the other.
    for top in (cover[1] + 8, cover[3] - side - 8):
        left = rng.randrange(cover[0] + 8, cover[2] - side - 8)
        patch = canvas.pixels[top : top + side, left : left + side]
        patch[:] = cv2.multiply(patch, section, scale=1 / 255)
        canvas.keep_region((left, top, left + side, top + side))
    return canvas


def _photograph(rng: Random, size: Size, panels: Sequence[tuple[Box, Colour]]) -> Canvas:
    canvas = Canvas(np.empty((size[1], size[0], 3), np.uint8))
    for box, colour in panels:
        canvas.fill(box, colour)
    cv2.subtract(canvas.pixels, cv2.cvtColor(grain(rng, size, 3, 1.1), cv2.COLOR_GRAY2RGB), dst=canvas.pixels)
    return canvas


def _print_lines(canvas: Canvas, lines: Sequence[Sequence[Span]], at: tuple[int, int], pen: Pen) -> None:
    for number, spans in enumerate(lines):
        canvas.write(spans, (at[0], at[1] + number * pen.line_px), fitted(spans, pen, canvas.size[0] - 2 * at[0]))


def _section(rng: Random, side_px: int, stain: str) -> Picture:
    """Stained tissue on white, in RGB."""
    outline, size = ShapeLayer(192), (192, 192)
    for _ in range(rng.randint(2, 4)):
        x, y = rng.uniform(0.35, 0.65), rng.uniform(0.35, 0.65)
        outline.oval(x, y, rng.uniform(0.15, 0.28), rng.uniform(0.07, 0.18), 1, rng.uniform(0, 180))
    body = individual(outline.soft(0.02), rng, 0.025) + 0.1 * clouds(rng, size, 7) * (outline.soft(0.04) > 0.05)
    density = 110 + 38 * clouds(rng, size, 22) + 26 * clouds(rng, size, 5) + 24 * clouds(rng, size, 1.5)
    levels = cv2.resize(to_bytes(density * np.clip((body - 0.45) * 8, 0, 1)), (side_px, side_px))
    colours = np.array([(255, 255, 255), *_STAINS[stain]])
    palette = np.stack([np.interp(np.arange(256), (0, 70, 220), colours[:, channel]) for channel in range(3)], 1)
    return cv2.applyColorMap(levels, palette.astype(np.uint8)[:, None])
