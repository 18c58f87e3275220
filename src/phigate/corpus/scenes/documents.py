"""The pages of a medical record: letters, forms, reports, charts and leaflets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from phigate.corpus.canvas import KEEP, Align, Canvas, DoesNotFit, Span
from phigate.corpus.lettering import MONO, SYMBOLOGIES, TIMES, barcode_mask
from phigate.corpus.scenes.histories import History
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.sheet import PaperSheet, Stationery

_BALLPOINT = (28, 44, 140)
_DOCTORS = ("referrer", "clinician")


class Page:
    """One page being written. Every kind but the leaflet shows the patient's name and record number."""

    def __init__(self, phrases: Phrases, history: History, stationery: Stationery, scanner: Random) -> None:
        self.sheet = PaperSheet(stationery, scanner)
        self.phrases = phrases
        self.history = history
        self.rng = phrases.rng
        self.wording = phrases.wording
        self.spans = phrases.spans

    def letter(self) -> None:
        sheet, rng, wording = self.sheet, self.rng, self.wording
        self._letterhead()
        sheet.line(self.spans("{seen}"), align=rng.choice(("left", "right")))
        sheet.line(self.spans("Dr. {referrer}"))
        sheet.line(self.spans("{other_address}"))
        sheet.skip()
        self._details(("name", "mrn", "born", rng.choice(("national_id", "phone"))), bold=True)
        sheet.line(self.spans("{street}, {town}"))
        sheet.skip()
        sheet.paragraph(self.spans(rng.choice(wording.greeting)))
        sheet.paragraph(self.spans(rng.choice(wording.opening)))
        self._prose(self.history.history)
        self._prose((*self._some(self.history.findings, 2), self.history.impression))
        self._prose(self.history.plan)
        sheet.paragraph(self.spans(rng.choice(wording.follow_up)))
        sheet.paragraph([Span(wording.closing)])
        sheet.skip()
        sheet.line(self.spans("Dr. {clinician}"), sheet.bold)

    def form(self) -> None:
        sheet, rng = self.sheet, self.rng
        self._letterhead(barcode=True)
        self._title("form")
        fields = ["name", "mrn", "born", "national_id", "street", "town", rng.choice(("phone", "email")), "seen"]
        self._boxed_fields(fields + rng.choice((["relative", "other_phone"], ["referrer", "clinician"])))
        self._section("reason", [self.history.reason])
        self._vitals()
        sheet.heading(self.wording.headings["screening"])
        for question in self._some(self.wording.questions, 4):
            self._tick_boxes(question)
        sheet.skip(0.6)
        self._prose([rng.choice(self.wording.allergies)])

    def lab(self) -> None:
        sheet = self.sheet
        self._letterhead(barcode=self.rng.random() < 0.6)
        self._title("lab")
        self._details(("name", "mrn", "born", "accession", "referrer", "seen"))
        tests = [entry.split(";") for entry in self._some(self.wording.labs, self.rng.randrange(5, 9))]
        self._table(self.wording.lab_columns, tests, (0, 0.38, 0.56, 0.76))
        self._prose([self.rng.choice(self.wording.lab_notes)])
        sheet.paragraph(self.spans(self.wording.signed_by))

    def report(self) -> None:
        self._letterhead(barcode=self.rng.random() < 0.3)
        self._title("report")
        self._details(("name", "mrn", "born", "accession", "referrer", "seen"))
        self.sheet.rule()
        self.sheet.skip()
        self._section("reason", [f"{self.history.reason}."])
        self._section("findings", self.history.findings)
        self._section("impression", [self.history.impression])
        self.sheet.paragraph(self.spans(self.wording.signed_by))

    def drugs(self) -> None:
        rng, wording = self.rng, self.wording
        self._letterhead(barcode=rng.random() < 0.4)
        self._title("drugs")
        self._details(("name", "mrn", "born", rng.choice(("national_id", "phone", "seen"))))
        drugs = [entry.split(";") for entry in self._some(self.history.drugs, rng.randrange(3, 6))]
        rows = [(name, rng.choice(doses), wording.route, rng.choice(wording.frequencies)) for name, *doses in drugs]
        self._table(wording.drug_columns, rows, (0, 0.34, 0.54, 0.7))
        self._prose([rng.choice(wording.allergies)])
        self.sheet.paragraph(self.spans(wording.signed_by))

    def notes(self) -> None:
        """A later page, with a running head in place of the letterhead."""
        self._details(("name", "mrn"))
        self.sheet.rule()
        self.sheet.skip()
        self._title("notes")
        self._vitals()
        self._section("history", self._some(self.history.history, 2))
        self._section("plan", self.history.plan)
        self.sheet.paragraph(self.spans(self.rng.choice(self.wording.follow_up)))
        self.sheet.paragraph(self.spans(self.wording.signed_by))

    def leaflet(self) -> None:
        self._title("leaflet")
        for advice in self._some(self.wording.leaflet, self.rng.randrange(3, 6)):
            self._prose([advice])

    def translation(self, phrases: Phrases, history: History) -> None:
        """Add a summary in another language."""
        self.sheet.rule()
        self.sheet.paragraph(phrases.spans(f"[{history.impression}] {self.rng.choice(phrases.wording.follow_up)}"))

    def finish(self, counter: tuple[int, int] | None = None) -> Canvas:
        sheet = self.sheet
        foot = sheet.canvas.size[1] - round(sheet.stationery.dpi * 0.75)
        if sheet.y > foot:
            raise DoesNotFit
        sheet.y = foot
        if counter:
            small = sheet.scaled(sheet.body, 0.9)
            sheet.rule()
            sheet.put([Span(self.wording.confidential)], small, end=0.6)
            sheet.put([Span(self.wording.counter.format(*counter))], small, start=0.65, align="right")
        return sheet.canvas

    def _letterhead(self, *, barcode: bool = False) -> None:
        sheet, stationery = self.sheet, self.sheet.stationery
        large = replace(sheet.scaled(sheet.bold, 1.5), colour=stationery.accent)
        small = sheet.scaled(sheet.body, 0.85)
        end, top = (0.62 if barcode else 1), sheet.y
        if stationery.banded:
            pad = large.size_px // 2
            sheet.canvas.fill((sheet.left - pad, top - pad, sheet.x(end) + pad, top + large.line_px + 4), large.colour)
            large = replace(large, colour=stationery.paper)
        align: Align = "left" if barcode or stationery.banded else self.rng.choice(("left", "centre", "right"))
        lines = [
            "{institution}",
            self.history.department,
            "{site}",
            f"{self.wording.labels['phone'][0]}. {{site_phone}}",
        ]
        for text, pen in zip(lines, (large, sheet.body, small, small), strict=True):
            sheet.put(self.spans(text), pen, end=end, align=align)
            sheet.y += pen.line_px + (pen.size_px // 3 if pen is large else 0)
        if barcode:
            self._barcode(top)
        sheet.rule()
        sheet.skip()

    def _barcode(self, top: int) -> None:
        sheet, patient, symbology = self.sheet, self.phrases.patient, self.rng.choice(SYMBOLOGIES)
        payload = self.rng.choice((patient.mrn, patient.accession))
        dpi = sheet.stationery.dpi
        module_px = max(2, dpi // 66) if symbology == "Code128" else dpi // 33
        mask = barcode_mask(payload, symbology, module_px)
        left = min(sheet.x(1) + dpi // 3, sheet.canvas.size[0] - 12 * module_px) - mask.shape[1]
        box = sheet.canvas.stamp(Span(payload, "barcode"), mask, (left, top), sheet.stationery.ink)
        sheet.y = max(sheet.y, box[3] + 4 * module_px)

    def _title(self, heading: str) -> None:
        text = self.wording.headings[heading]
        pen = self.sheet.scaled(self.sheet.bold, 1.25)
        self.sheet.line([Span(self.rng.choice((text, text.upper())))], pen, self.rng.choice(("left", "centre")))
        self.sheet.skip(0.8)

    def _label(self, value: str) -> str:
        # Only screens shorten a doctor's role.
        return self.rng.choice(self.wording.labels[value][value in _DOCTORS :])

    def _labelled(self, value: str) -> str:
        colon = " :" if self.phrases.patient.language == "fr" else ":"
        return f"{self._label(value)}{colon} {_entry(value)}"

    def _details(self, values: Sequence[str], *, bold: bool = False) -> None:
        cells = [self.spans(self._labelled(value)) for value in values]
        for start in range(0, len(cells), 2):
            self.sheet.row(cells[start : start + 2], (0, 0.56), self.sheet.bold if bold else None)

    def _boxed_fields(self, values: Sequence[str]) -> None:
        sheet = self.sheet
        small = sheet.scaled(sheet.body, 0.8)
        colour = _BALLPOINT if sheet.canvas.pixels.ndim == 3 else sheet.stationery.ink
        entry = replace(
            sheet.scaled(sheet.body, 1.15), font=self.rng.choice((MONO.regular, TIMES.italic)), colour=colour
        )
        for start in range(0, len(values), 2):
            top, pair = sheet.y, values[start : start + 2]
            sheet.y += 5
            sheet.row([[Span(self._label(value))] for value in pair], (0.012, 0.552), small)
            sheet.row([self.spans(_entry(value)) for value in pair], (0.02, 0.56), entry)
            sheet.y += 5
            sheet.outline((sheet.left, top, sheet.x(0.54), sheet.y))
            sheet.outline((sheet.x(0.54), top, sheet.x(1.01), sheet.y))
        sheet.skip()

    def _tick_boxes(self, question: str) -> None:
        sheet, side = self.sheet, self.sheet.body.size_px * 3 // 4
        ticked = self.rng.random() < 0.7
        for number, share in enumerate((0.66, 0.8)):
            left, top = sheet.x(share) - side - 8, sheet.y + side // 3
            sheet.outline((left, top, left + side, top + side))
            if number == ticked:
                sheet.canvas.fill((left + 3, top + 3, left + side - 1, top + side - 1), sheet.stationery.ink)
        sheet.row([[Span(question, KEEP)], *([Span(answer)] for answer in self.wording.answers)], (0, 0.66, 0.8))

    def _vitals(self) -> None:
        self.sheet.heading(self.wording.headings["vitals"])
        self.sheet.row([self.spans(f"[{sign}]") for sign in self._some(self.wording.vitals, 3)], (0, 0.36, 0.7))
        self.sheet.skip(0.6)

    def _table(self, columns: Sequence[str], rows: Sequence[Sequence[str]], starts: Sequence[float]) -> None:
        sheet = self.sheet
        sheet.skip(0.6)
        sheet.rule()
        sheet.row([[Span(column)] for column in columns], starts, sheet.bold)
        sheet.rule()
        for row in rows:
            sheet.row([self.spans(f"[{cell}]") for cell in row], starts)
            sheet.skip(0.3)
        sheet.rule()
        sheet.skip(0.6)

    def _section(self, heading: str, sentences: Sequence[str]) -> None:
        self.sheet.heading(self.wording.headings[heading])
        self._prose(sentences)

    def _prose(self, sentences: Sequence[str]) -> None:
        self.sheet.paragraph(self.spans(f"[{' '.join(sentences)}]"))

    def _some(self, options: Sequence[str], count: int) -> list[str]:
        return [options[index] for index in sorted(self.rng.sample(range(len(options)), count))]


PageKind = Callable[[Page], None]
FIRST_PAGES: tuple[PageKind, ...] = (Page.letter, Page.form, Page.lab, Page.report)
LATER_PAGES: tuple[PageKind, ...] = (Page.notes, Page.drugs, Page.lab, Page.report)


def _entry(value: str) -> str:
    return f"Dr. {{{value}}}" if value in _DOCTORS else f"{{{value}}}"
