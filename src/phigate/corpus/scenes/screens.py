"""What a modality or a viewer shows: anatomy, with settings and patient details around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple

import cv2
import numpy as np

from phigate.corpus.canvas import KEEP, Align, Canvas, Span, fitted
from phigate.corpus.lettering import MONO, SANS, SCREEN_FONTS, Colour, Pen
from phigate.corpus.scenes import radiographs, tomograms
from phigate.corpus.scenes.graphics import callipers, colour_flow, grey_bar_and_scale
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.shapes import individual
from phigate.corpus.scenes.sonograms import STUDIES, Sonogram, sonogram
from phigate.corpus.scenes.textures import Picture, Size, gaussian, grain, to_bytes
from phigate.model.geometry import Box, region

DEEP_BITS = 12
DEEP_WHITE = 2**DEEP_BITS - 1
HU_OFFSET = 1024
TINTS = ((255, 255, 255), (255, 236, 120), (150, 230, 255), (170, 255, 170), (255, 200, 130), (215, 220, 230))
# A banner's ground and its type.
BANNERS: tuple[tuple[Colour, Colour], ...] = (
    *((0, 255), (0, 170), (38, 235), (70, 255), (205, 10), (236, 40)),
    *(((22, 44, 84), 255), ((30, 62, 70), (255, 236, 150)), ((214, 224, 238), (16, 32, 80))),
)
GREY_BANNERS = BANNERS[:6]
# Each slice with its window's centre and width in Hounsfield units, and its noise.
SLICES = {"head": (tomograms.head, 40, 80, 2.2), "abdomen": (tomograms.abdomen, 40, 400, 9.0)}
SLICES["thorax"] = (tomograms.thorax, -600, 1500, 14.0)
VIEWS = {"chest": (radiographs.chest, "<110-125> kVp", "<1.6-4.0> mAs")}
VIEWS["knee"] = (radiographs.knee, "<58-66> kVp", "<4.0-8.0> mAs")


class Region(NamedTuple):
    """A part of an ultrasound screen, as the Sequence of Ultrasound Regions lists them."""

    box: Box
    kind: Literal["tissue", "spectrum", "ecg"]


@dataclass
class Screen:
    canvas: Canvas
    modality: str
    # The type that the patient's details are in, or would be.
    pen: Pen
    # A box wholly of anatomy. It is not yet recorded as one to keep.
    tissue: Box | None = None
    # The stored values shown as black and as white, for a picture deeper than 8 bits.
    window: tuple[int, int] | None = None
    regions: tuple[Region, ...] = ()


@dataclass(frozen=True)
class Console:
    """Draws screens for one patient. An `anonymous` one shows no identifier, and a `deep` one has 12 bits."""

    phrases: Phrases
    anonymous: bool = False
    deep: bool = False

    @property
    def rng(self) -> Random:
        return self.phrases.rng

    def ultrasound(self) -> Screen:
        rng, name = self.rng, self.rng.choice(list(STUDIES))
        width, height = rng.choice(((640, 480), (800, 600), (960, 720), (1024, 768), (1280, 960)))
        study, colour = STUDIES[name], rng.random() < 0.55
        pen = self._pen(height, colour=colour)
        top = 2 * pen.line_px + 12
        left, fan_top, fan_height = width // 8, top + height // 24, height * 7 // 10
        grey = np.zeros((height, width), np.uint8)
        grey[fan_top : fan_top + fan_height, left:-left] = sonogram(rng, study, (width - 2 * left, fan_height))
        grey_bar_and_scale(grey, fan_top, fan_height, study.depth_cm)
        canvas = Canvas(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if colour else grey)
        tissue = (width * 38 // 100, fan_top + fan_height * 3 // 10, width * 62 // 100, fan_top + fan_height * 4 // 5)
        if colour and rng.random() < 0.5:
            colour_flow(canvas.pixels[region(tissue)], rng)
        self._banner(canvas, 0, pen)
        self._sonographer_notes(canvas, pen, top, study, name)
        callipers(canvas.pixels[region(tissue)], rng, (255, 236, 120) if colour else 255)
        return Screen(canvas, "US", pen, tissue)

    def radiograph(self) -> Screen:
        rng, name = self.rng, self.rng.choice(("chest", "chest", "knee"))
        draw, voltage, charge = VIEWS[name]
        size = rng.choice(((1024, 768), (1280, 960), (840, 1024), (1024, 1240), (1200, 1440)))
        screen = self._corner_screen(individual(draw(rng), rng) * DEEP_WHITE, (0, DEEP_WHITE), 28, size, "DX")
        study = f"[{self.phrases.wording.studies[name]}]"
        self._corners(screen, [study, f"[{voltage}  {charge}]"], ["[SID <100-180> cm]", "[EI <180-420>]"])
        marker = replace(screen.pen, font=SANS.bold, size_px=min(40, 2 * screen.pen.size_px))
        corner = (max(0, size[0] - size[1]) // 2 + size[1] // 6, 5 * screen.pen.line_px)
        screen.canvas.write(Span(self.phrases.wording.right_side, KEEP), corner, marker)
        return screen

    def tomogram(self, among: Sequence[str] = tuple(SLICES)) -> Screen:
        rng, name = self.rng, self.rng.choice(among)
        draw, centre, width, noise = SLICES[name]
        window = (HU_OFFSET + centre - width // 2, HU_OFFSET + centre + width // 2)
        size = rng.choice(((640, 640), (768, 768), (800, 600), (1024, 768), (1024, 1024)))
        screen = self._corner_screen(
            tomograms.in_field_of_view(individual(draw(rng), rng)) + HU_OFFSET, window, noise, size, "CT"
        )
        thickness = rng.choice(("1.25", "2.5", "5.0"))
        self._corners(
            screen,
            [f"[{self.phrases.wording.studies[name]}]", "[120 kV  <140-380> mA]", f"[{thickness} mm]"],
            ["[Im <12-90>/<100-180>]", f"[W {width}  L {centre}]"],
        )
        return screen

    def viewer(self) -> Screen:
        """A capture of a workstation's window, with a patient banner over a pair of pictures."""
        rng = self.rng
        width, height = rng.choice(((1024, 640), (1280, 720), (1366, 768), (1440, 900)))
        canvas = Canvas(np.zeros((height, width, 3), np.uint8))
        pen = self._pen(height * 7 // 8, colour=True)
        menu = Pen(SANS.regular, 12, 30)
        canvas.fill((0, 0, width, 26), 226)
        canvas.write(Span(self.phrases.wording.menu), (10, 5), menu)
        top = self._banner(canvas, 26, pen)
        side = min(width // 2 - 16, height - top - 2 * pen.line_px - 16)
        name = rng.choice(list(SLICES))
        draw, centre, spread, noise = SLICES[name]
        slab = tomograms.in_field_of_view(individual(draw(rng), rng))
        for number, (level, span) in enumerate(((centre, spread), (400, 1800))):
            left = width // 4 + number * width // 2 - side // 2
            grey = develop(slab, (level - span // 2, level + span // 2), noise, (side, side), rng)
            canvas.pixels[top + 4 : top + 4 + side, left : left + side] = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
            lines = [f"[{self.phrases.wording.studies[name]}]", f"[W {span}  L {level}]"]
            self._block(canvas, lines, (number * width // 2 + 12, top + side + 8), pen)
        canvas.fill((width // 2, top, width // 2 + 1, height), 90)
        return Screen(canvas, "CT", pen, middle((left, top + 4, left + side, top + 4 + side)))

    def dose_report(self) -> Screen:
        rng, wording = self.rng, self.phrases.wording
        width, height = rng.choice(((640, 480), (800, 600), (1024, 768)))
        ground, ink = rng.choice(((0, 255), (0, 200), (255, 0), (40, 230)))
        canvas = Canvas(np.full((height, width), ground, np.uint8))
        pen = Pen(rng.choice((MONO.regular, MONO.bold, SANS.regular)), width // rng.randrange(46, 56), ink)
        self._corner_details(canvas, pen, labelled=True)
        y = 7 * pen.line_px
        canvas.write(Span(wording.headings["dose"]), (width // 2, y), pen, "centre")
        scans = [(f"[{number}]", "[Helical]", "[120]", "[<4.00-19.00>]", "[<140.0-780.0>]") for number in (2, 3, 4)]
        rows = [("Series", "Type", "kV", "CTDIvol (mGy)", "DLP (mGy.cm)"), ("[1]", "[Scout]", "[120]")]
        for number, row in enumerate([*rows, *scans[: rng.randint(1, 3)]], 2):
            for cell, share in zip(row, (0.04, 0.18, 0.35, 0.47, 0.74), strict=False):
                canvas.write(self.phrases.spans(cell), (round(width * share), y + number * (pen.line_px + 4)), pen)
        return Screen(canvas, "CT", pen)

    def _pen(self, height: int, *, colour: bool) -> Pen:
        rng = self.rng
        size_px = max(11, round(height / rng.uniform(36, 54)))
        ink = rng.choice(TINTS) if colour else rng.choice((255, 255, 235, 200, 160, 125))
        return Pen(rng.choice(SCREEN_FONTS), size_px, ink)

    def _banner(self, canvas: Canvas, top: int, pen: Pen) -> int:
        """Draw two rows of the patient's details across the screen. Gives the row below them."""
        rng, width = self.rng, canvas.size[0]
        ground, ink = rng.choice(BANNERS if canvas.pixels.ndim == 3 else GREY_BANNERS)
        bottom = top + 2 * pen.line_px + 10
        canvas.fill((0, top, width, bottom), ground)
        if self.anonymous:
            return bottom
        columns = [
            ["{name}", rng.choice((self._field("mrn"), "{mrn}", "ID {mrn}"))],
            ["{institution}", self._field(rng.choice(("born", "born", "accession")))],
            [self._timestamp(), rng.choice(("Dr. {clinician}", self._field("clinician"), self._field("accession")))],
        ]
        if rng.random() < 0.3:
            columns[:2] = columns[1::-1]
        pen = replace(pen, colour=ink)
        self._block(canvas, columns[0], (10, top + 5), pen, room=0.35)
        self._block(canvas, columns[1], (width * 38 // 100, top + 5), pen, room=0.3)
        self._block(canvas, columns[2], (width - 10, top + 5), pen, "right", room=0.29)
        return bottom

    def _sonographer_notes(self, canvas: Canvas, pen: Pen, top: int, study: Sonogram, name: str) -> None:
        width, height = canvas.size
        small = replace(pen, size_px=max(11, pen.size_px * 5 // 6))
        megahertz = "<7.5-12.0>" if study.depth_cm < 6 else "<2.5-5.0>"
        settings = [f"[{study.transducer}]", f"[{megahertz} MHz]", "[FR <18-54> Hz]", "[Gain <42-78>]", "[DR <50-72>]"]
        self._block(canvas, settings[: self.rng.randint(3, 5)], (10, top + 10), small)
        self._block(canvas, ["[MI <0.6-1.3>]", "[TIS <0.1-0.8>]"], (width - 10, top + 10), small, "right")
        label, shortest, longest = study.measure
        bottom = height - 2 * pen.line_px - 8
        self._block(canvas, [f"[{self.phrases.wording.studies[name]}]"], (10, bottom + pen.line_px), pen)
        results = [f"[{label} <{shortest:.2f}-{longest:.2f}> cm]", f"[{study.depth_cm} cm]"]
        self._block(canvas, results, (width - 10, bottom), pen, "right")

    def _corner_screen(
        self, values: Picture, window: tuple[int, int], noise: float, size: Size, modality: str
    ) -> Screen:
        rng, (width, height) = self.rng, size
        colour = not self.deep and rng.random() < 0.3
        pen = self._pen(min(size), colour=colour)
        # A radiograph fills its square, so its details need margins above and below it.
        side = min(width, height if modality == "CT" else height - 6 * pen.line_px - 24)
        left, top = (width - side) // 2, (height - side) // 2 if modality == "CT" else 4 * pen.line_px + 12
        if self.deep:
            square = develop_deep(values, noise, (side, side), rng)
            pen = replace(pen, colour=rng.randrange(3300, DEEP_WHITE + 1))
        else:
            square = develop(values, window, noise, (side, side), rng)
        pixels = cv2.copyMakeBorder(square, top, height - side - top, left, width - side - left, cv2.BORDER_CONSTANT)
        canvas = Canvas(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if colour else pixels)
        tissue = middle((left, top, left + side, top + side))
        return Screen(canvas, modality, pen, tissue, window if self.deep else None)

    def _corners(self, screen: Screen, left: Sequence[str], right: Sequence[str]) -> None:
        canvas, pen = screen.canvas, screen.pen
        width, height = canvas.size
        self._corner_details(canvas, pen, labelled=self.rng.random() < 0.6)
        self._block(canvas, left, (12, height - 8 - len(left) * pen.line_px), pen)
        self._block(canvas, right, (width - 12, height - 8 - len(right) * pen.line_px), pen, "right")

    def _corner_details(self, canvas: Canvas, pen: Pen, *, labelled: bool) -> None:
        if self.anonymous:
            return
        rng = self.rng
        mrn, born = (self._field(value) if labelled else f"{{{value}}}" for value in ("mrn", "born"))
        patient = ["{name}", mrn, f"{born} {self.phrases.patient.sex}"]
        site = [
            "{institution}",
            self._timestamp(),
            self._field("accession"),
            f"{self._label('referrer')} Dr. {{referrer}}",
        ]
        left, right = rng.sample([patient, site[: rng.randint(2, 4)]], 2)
        self._block(canvas, left, (12, 8), pen, room=0.46)
        self._block(canvas, right, (canvas.size[0] - 12, 8), pen, "right", room=0.46)

    def _block(
        self,
        canvas: Canvas,
        lines: Sequence[str],
        at: tuple[int, int],
        pen: Pen,
        align: Align = "left",
        room: float = 1,
    ) -> None:
        for number, line in enumerate(lines):
            spans = self.phrases.spans(line)
            fit = fitted(spans, pen, round(canvas.size[0] * room))
            canvas.write(spans, (at[0], at[1] + number * pen.line_px + pen.size_px - fit.size_px), fit, align)

    def _label(self, value: str) -> str:
        return f"{self.phrases.wording.labels[value][0]}:"

    def _field(self, value: str) -> str:
        return f"{self._label(value)} {{{value}}}"

    def _timestamp(self) -> str:
        time = f" {self.rng.randrange(7, 20):02d}:{self.rng.randrange(60):02d}"
        return "{seen}" + self.rng.choice(("", time))


Layout = Callable[[Console], Screen]


def develop(values: Picture, window: tuple[int, int], noise: float, size: Size, rng: Random) -> Picture:
    """Tissue values as an 8-bit picture, with noise wherever the window shows any."""
    gain = 255 / (window[1] - window[0])
    grey = cv2.resize(to_bytes((values - window[0]) * gain), size, interpolation=cv2.INTER_CUBIC)
    noisy = cv2.addWeighted(grey, 1, grain(rng, size, 128, noise * gain), 1, -128)
    return cv2.copyTo(noisy, grey)


def develop_deep(values: Picture, noise: float, size: Size, rng: Random) -> Picture:
    stored: Picture = cv2.addWeighted(cv2.resize(values, size), 1, gaussian(rng, size), noise, 0, dtype=cv2.CV_16U)
    np.minimum(stored, DEEP_WHITE, out=stored)
    return stored


def middle(square: Box) -> Box:
    left, top, right, bottom = square
    inset = (right - left) * 3 // 10
    return left + inset, top + inset, right - inset, bottom - inset
