"""Ultrasound screens: with an ECG trace, two pictures side by side, or a Doppler spectrum, and typed notes."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from phigate.corpus.canvas import Canvas, shifted
from phigate.corpus.scenes.graphics import callipers, colour_flow, doppler_spectrum, ecg_trace, grey_bar_and_scale
from phigate.corpus.scenes.hospital.blocks import Block
from phigate.corpus.scenes.hospital.labels import labelled, words
from phigate.corpus.scenes.hospital.styles import Style
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.screens import BANNERS, TINTS, Region, Screen
from phigate.corpus.scenes.sonograms import STUDIES, sonogram
from phigate.corpus.scenes.textures import Picture, Size
from phigate.model.geometry import Box, region

_SIZES = ((640, 480), (720, 540), (800, 600), (1024, 768))
_MARGIN_PX = 8
_KEEP_MARGIN_PX = 10


class UltrasoundScreen:
    """One screen being drawn. The patient's details go along its top or its bottom, or down its side."""

    def __init__(self, phrases: Phrases, style: Style, size: Size | None = None) -> None:
        self.phrases, self.rng = phrases, phrases.rng
        width, height = size or self.rng.choice(_SIZES)
        self.pen = style.pen(phrases, max(8, height // 72), max(11, height // 48), self.rng.choice(TINTS))
        self.canvas = Canvas(np.zeros((height, width, 3), np.uint8))
        self.regions: list[Region] = []
        self.tissues: list[Box] = []

    def with_ecg(self) -> Screen:
        left, top, right, bottom = self._banner(at_top=True)
        strip = (left + 30, bottom - (bottom - top) // 8, right * 3 // 4, bottom - 4)
        self._sweep("heart", (right // 8, top + 12, right - right // 8, strip[1] - 4))
        ecg_trace(self.canvas.pixels[region(strip)], self.rng, self.rng.choice(((60, 220, 140), (200, 200, 200))))
        self._trace(Region(strip, "ecg"))
        self._print(["[<52-104> bpm]"], (right - _MARGIN_PX, bottom - _MARGIN_PX), (1, 1))
        self._settings("heart", (left + _MARGIN_PX, top + _MARGIN_PX))
        self._type_notes("note_doctor")
        return self._finish("ecg_trace")

    def dual(self) -> Screen:
        left, top, right, bottom = self._banner(at_top=False)
        name = self.rng.choice(("thyroid", "kidney", "liver", "gallbladder"))
        self._settings(name, (left + _MARGIN_PX, top + _MARGIN_PX))
        start = max(mark.box[3] for mark in self.canvas.marks if mark.box[3] < bottom) + 8
        middle, end = right // 2, bottom - 2 * self.pen.line_px
        start += (end - start) // 10
        for box in ((4, start, middle - 2, end), (middle + 2, start, 2 * middle - 4, end)):
            self._sweep(name, box)
        callipers(self.canvas.pixels[region(self.tissues[0])], self.rng, self.pen.colour)
        self._print([f"[{self.phrases.wording.studies[name]}]"], (middle, bottom - _MARGIN_PX), (0.5, 1))
        self._type_notes("note_patient", "note_doctor", "note_call")
        return self._finish("dual_screen")

    def spectral(self) -> Screen:
        width, height = self.canvas.size
        on_left, name = self.rng.random() < 0.5, self.rng.choice(("thyroid", "kidney", "liver"))
        details = ["{name}", *(labelled(self.phrases, value) for value in ("mrn", "born", "seen")), "{institution}"]
        block = Block.set(list(map(self.phrases.spans, details)), self.pen, width // 4, "left" if on_left else "right")
        strip = (20, height * 62 // 100, width * 85 // 100, height - 12)
        self._sweep(name, (width * 3 // 10, 24, width * 7 // 10, strip[1] - 12))
        colour_flow(self.canvas.pixels[region(self.tissues[0])], self.rng)
        self._show(doppler_spectrum(self.rng, (strip[2] - strip[0], strip[3] - strip[1])), strip)
        self._trace(Region(strip, "spectrum"))
        self._print(["[100]", "[cm/s]"], (strip[2] + _MARGIN_PX, strip[1] + _MARGIN_PX))
        sides = ((_MARGIN_PX, 0), (width - width // 20, 1))
        (x, anchor), (other_x, other_anchor) = sides if on_left else sides[::-1]
        y = self.rng.randint(height // 5, max(height // 5, strip[1] - block.size[1] - 16))
        block.print(self.canvas, (x, y), (anchor, 0))
        results = ["[PSV <60-140> cm/s]", "[EDV <14-40> cm/s]", "[RI <0.55-0.78>]"]
        self._print(results, (other_x, self.rng.randint(_MARGIN_PX, height // 3)), (other_anchor, 0))
        self._type_notes("note_patient")
        return self._finish("spectral_doppler")

    def plain(self) -> Screen:
        """A sweep and no text."""
        width, height = self.canvas.size
        self._sweep(self.rng.choice(list(STUDIES)), (width // 8, height // 10, width - width // 8, height * 9 // 10))
        return self._finish("")

    def _banner(self, *, at_top: bool) -> Box:
        """Print the details across the screen. Gives the rest of the screen."""
        phrases, rng, (width, height) = self.phrases, self.rng, self.canvas.size
        ground, ink = rng.choice(BANNERS)
        clock = f"{rng.randrange(7, 20):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
        columns = [
            ["{name}", f"{{mrn}} {phrases.patient.sex}", "{born}"],
            ["{institution}", f"{{seen}} {clock}", labelled(phrases, rng.choice(("device_id", "clinician")))],
        ]
        rng.shuffle(columns)
        pen = replace(self.pen, colour=ink)
        first, second = (Block.set(list(map(phrases.spans, lines)), pen) for lines in columns)
        depth = max(first.size[1], second.size[1]) + 2 * _MARGIN_PX
        top = 0 if at_top else height - depth
        self.canvas.fill((0, top, width, top + depth), ground)
        first.print(self.canvas, (rng.randint(_MARGIN_PX, width // 12), top + _MARGIN_PX))
        second.print(self.canvas, (width - rng.randint(_MARGIN_PX, width // 6), top + _MARGIN_PX), (1, 0))
        return (0, depth, width, height) if at_top else (0, 0, width, top)

    def _type_notes(self, *names: str) -> None:
        lines = [self.phrases.spans(words(self.phrases, name)) for name in names]
        screen = Screen(self.canvas, "US", self.pen)
        Block.set(lines, self.pen).under("typed_note").print_anywhere(screen, self.rng, "over_tissue")

    def _sweep(self, name: str, box: Box) -> None:
        width, height = box[2] - box[0], box[3] - box[1]
        echoes = sonogram(self.rng, STUDIES[name], (width, height))
        left, top, columns, rows = cv2.boundingRect(echoes)
        grey_bar_and_scale(echoes, 0, rows, STUDIES[name].depth_cm)
        self._show(echoes, box)
        self.regions.append(Region(shifted((left, top, left + columns, top + rows), box[:2]), "tissue"))
        self.tissues.append(shifted((width * 36 // 100, rows * 3 // 10, width * 64 // 100, rows * 4 // 5), box[:2]))

    def _show(self, grey: Picture, box: Box) -> None:
        self.canvas.pixels[region(box)] = grey[..., None]

    def _trace(self, trace: Region) -> None:
        self.regions.append(trace)
        self.canvas.keep_region(trace.box)

    def _settings(self, name: str, at: tuple[int, int]) -> None:
        self._print([f"[{STUDIES[name].transducer}]", "[FR <18-54> Hz]", "[MI <0.6-1.3>]", "[Gain <42-78>]"], at)

    def _print(self, lines: Sequence[str], at: tuple[int, int], anchor: tuple[float, float] = (0, 0)) -> None:
        Block.set(list(map(self.phrases.spans, lines)), self.pen).print(self.canvas, at, anchor)

    def _finish(self, condition: str) -> Screen:
        self.canvas.add_condition(condition, lambda mark: mark.is_identifier)
        tissues = [self.canvas.keep_clear_part(box, _KEEP_MARGIN_PX) for box in self.tissues]
        return Screen(self.canvas, "US", self.pen, tissues[0], regions=tuple(self.regions))
