"""A printed form that was filled in by hand, signed, stamped and given the patient's sticker."""

from dataclasses import replace

import cv2
import numpy as np

from phigate.corpus.canvas import PLAIN, Canvas, CanvasMark, DoesNotFit, Point, Span, shifted
from phigate.corpus.lettering import SYMBOLOGIES, Colour, barcode_mask
from phigate.corpus.scenes.histories import HISTORIES
from phigate.corpus.scenes.hospital.blocks import Block
from phigate.corpus.scenes.hospital.handwriting import signature, written
from phigate.corpus.scenes.hospital.labels import labelled, words
from phigate.corpus.scenes.hospital.styles import Style, conditions_of
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.scans import turning, warp
from phigate.corpus.scenes.sheet import PaperSheet, Stationery
from phigate.corpus.scenes.textures import Picture, clouds, to_bytes
from phigate.model.geometry import region

# Each form, with what is written on it.
FORMS = {
    "accident": ("full_name", "born", "street", "phone", "national_id", "plan_number", "vehicle_id", "relative"),
    "implant": ("full_name", "born", "mrn", "seen", "device_id", "email", "referrer"),
}
_BALLPOINTS = ((28, 44, 140), (20, 20, 30))
_STAMP_INKS = ((90, 50, 150), (170, 40, 50), (30, 60, 150))
_SPOTS_TRIED = 60


class Form:
    def __init__(self, phrases: Phrases, style: Style, *, colour: bool) -> None:
        self.rng = rng = phrases.rng
        self.phrases = replace(phrases, name=phrases.patient.name.on_paper(rng))
        self.style = style
        stationery = Stationery.choose(rng, phrases.patient.language, rng.choice((100, 120)))
        self.sheet = PaperSheet(replace(stationery, accent=(24, 62, 128) if colour else stationery.ink), rng)
        self.canvas, self.dpi = self.sheet.canvas, stationery.dpi
        self.hand = style.hand(phrases, round(self.dpi * rng.uniform(0.18, 0.23)), self._ink(_BALLPOINTS))

    def fill_in(self, form: str) -> Canvas:
        sheet, phrases, rng = self.sheet, self.phrases, self.rng
        small = sheet.scaled(sheet.body, 0.85)
        sheet.line(phrases.spans("{institution}"), sheet.scaled(sheet.bold, 1.3))
        sheet.line(phrases.spans(f"{labelled(phrases, 'fax')}"), small)
        sheet.rule()
        sheet.line([Span(words(phrases, form).upper())], sheet.bold, "centre")
        sheet.skip(0.5)
        history = rng.choice(HISTORIES[phrases.patient.language])
        for part in rng.sample(("fields", "findings", "room"), 3):
            if part == "fields":
                self._fields(FORMS[form])
            elif part == "findings":
                sheet.heading(phrases.wording.headings["history"])
                sheet.paragraph(phrases.spans(f"[{' '.join(history.history[:2])}]"))
            else:
                sheet.y += round(self.dpi * 1.7)
        self._sign()
        foot = self.canvas.size[1] - self.dpi // 2
        if sheet.y > foot:
            raise DoesNotFit
        # A browser prints the page's address at its foot.
        sheet.y = foot
        sheet.put(phrases.spans("{url}"), small)
        self._stick_on()
        self._stamp()
        return self.canvas

    def _fields(self, names: tuple[str, ...]) -> None:
        sheet = self.sheet
        for start in range(0, len(names), 2):
            for name, share in zip(names[start : start + 2], (0, 0.52), strict=False):
                (span,) = self.phrases.spans(f"{{{name}}}")
                label = words(self.phrases, "name" if name == "full_name" else name)
                self._on_a_line(label, span.under("handwriting"), written(span.text, self.hand, self.rng), share)
            sheet.y += sheet.body.line_px + round(self.hand.size_px * 2.1)

    def _sign(self) -> None:
        patient, sheet = self.phrases.patient, self.sheet
        for name, kind, share in ((patient.name, "name", 0), (patient.clinician, "clinician", 0.52)):
            span = Span(name.signed(self.rng), kind, ("signature",))
            self._on_a_line(words(self.phrases, "signature"), span, signature(span.text, self.hand, self.rng), share)
        sheet.y += sheet.body.line_px + 3 * self.hand.size_px

    def _on_a_line(self, label: str, span: Span, mask: Picture, share: float) -> None:
        """The label, and under it the entry, whose tails cross the ruled line."""
        sheet = self.sheet
        sheet.put([Span(label)], sheet.scaled(sheet.body, 0.85), share, share + 0.46)
        top = sheet.y + sheet.body.line_px + 2
        rule = top + max(self.hand.size_px, len(mask) * 4 // 5)
        ruled = (sheet.x(share), rule, sheet.x(share + 0.46), rule + 1)
        at = (ruled[0] + self.rng.randint(2, self.dpi // 5), top)
        if not self.canvas.is_clear(shifted((0, 0, mask.shape[1], mask.shape[0]), at)):
            raise DoesNotFit
        self.canvas.fill(ruled, 110)
        self.canvas.marks.append(CanvasMark(Span("", PLAIN), ruled))
        self.canvas.stamp(span.under(*conditions_of(self.hand)), mask, at, self.hand.colour)

    def _stick_on(self) -> None:
        phrases, rng = self.phrases, self.rng
        pen = self.style.pen(phrases, 10, 13, 15)
        lines = ["{name}", f"{labelled(phrases, 'born')} {phrases.patient.sex}", labelled(phrases, "mrn")]
        block = Block.set(list(map(phrases.spans, [*lines, labelled(phrases, "account_number")])), pen)
        symbology = rng.choice(SYMBOLOGIES)
        code = barcode_mask(phrases.patient.mrn, symbology, 2 if symbology == "Code128" else 3, bar_height_px=26)
        code_at = (24, block.size[1] + 22) if symbology == "Code128" else (block.size[0] + 44, 14)
        size = max(block.size[0], code_at[0] + code.shape[1]) + 26, max(block.size[1] + 12, code_at[1] + len(code)) + 14
        sticker = Canvas(np.full((size[1], size[0]), 170, np.uint8))
        sticker.fill((1, 1, size[0] - 2, size[1] - 2), 253)
        block.print(sticker, (24, 12))
        sticker.stamp(Span(phrases.patient.mrn, "barcode"), code, code_at, 15)
        cover, at = self._turn_and_place(sticker, rng.uniform(-5, 5))
        target = self.canvas.pixels[region(shifted((0, 0, *sticker.size), at))]
        face = sticker.pixels if target.ndim == 2 else cv2.cvtColor(sticker.pixels, cv2.COLOR_GRAY2RGB)
        target[:] = cv2.blendLinear(face, target, cover, 1 - cover)
        self.canvas.marks += [
            replace(mark, span=mark.span.under("sticker"), box=shifted(mark.box, at)) for mark in sticker.marks
        ]
        self.canvas.marks.append(CanvasMark(Span("", PLAIN), shifted((0, 0, *sticker.size), at)))

    def _stamp(self) -> None:
        phrases, rng = self.phrases, self.rng
        pen = replace(self.sheet.bold, font="grotesque_bold", size_px=self.dpi // 7, colour=255, soft=False)
        lines = [f"{words(phrases, 'received')} {{later}}", "Dr. {clinician}", labelled(phrases, "licence_number")]
        block = Block.set(list(map(phrases.spans, lines)), pen, align="centre")
        width, height = block.size[0] + 28, block.size[1] + 24
        rubber = Canvas(np.zeros((height, width), np.uint8))
        frame = np.zeros((height, width), np.uint8)
        cv2.rectangle(frame, (3, 3), (width - 4, height - 4), (255,), 2)
        block.print(rubber, (14, 12))
        rubber.marks.insert(0, CanvasMark(Span("", PLAIN), (0, 0, width, height), frame))
        _, at = self._turn_and_place(rubber, rng.choice((-1, 1)) * rng.uniform(4, 16))
        pressure = np.clip(0.85 + 0.1 * clouds(rng, rubber.size, 40) + 0.1 * clouds(rng, rubber.size, 2), 0.5, 1)
        ink = self._ink(_STAMP_INKS)
        for mark in rubber.marks:
            assert mark.mask is not None
            mask = to_bytes(mark.mask * pressure[region(mark.box)])
            self.canvas.stamp(mark.span.under("stamp"), mask, shifted(mark.box, at)[:2], ink)

    def _turn_and_place(self, piece: Canvas, degrees: float) -> tuple[Picture, Point]:
        """Turn a piece, and find it a clear spot. Gives how much of each pixel it covers, too."""
        _, _, width, height = cv2.boundingRect(cv2.boxPoints(((0, 0), piece.size, degrees)))
        size = (width + 6, height + 6)
        matrix = turning(piece.size, degrees, size)
        cover = cv2.warpPerspective(np.ones(piece.pixels.shape, np.float32), matrix, size)
        warp(piece, matrix, size)
        for _ in range(_SPOTS_TRIED):
            at = (
                self.rng.randrange(8, self.canvas.size[0] - size[0]),
                self.rng.randrange(8, self.canvas.size[1] - size[1]),
            )
            if self.canvas.is_clear(shifted((0, 0, *size), at)):
                return cover, at
        raise DoesNotFit

    def _ink(self, inks: tuple[tuple[int, int, int], ...]) -> Colour:
        ink = self.rng.choice(inks)
        return ink if self.canvas.pixels.ndim == 3 else sum(ink) // 4
