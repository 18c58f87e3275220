"""A patient's record as a set of pages, for each of the tracks that are on paper."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from phigate.corpus.canvas import KEEP, Canvas
from phigate.corpus.locales import LOCALES
from phigate.corpus.people import Patient, make_patient
from phigate.corpus.recipe import CaseRecipe, stranger_record_number
from phigate.corpus.scenes.documents import FIRST_PAGES, LATER_PAGES, Page, PageKind
from phigate.corpus.scenes.draft import Draft
from phigate.corpus.scenes.histories import HISTORIES, History
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.sheet import Stationery
from phigate.model.observations import FieldReading
from phigate.model.tracks import LANGUAGES, VisionTrack

_PACKET_FAULTS = ("other_patient", "same_name", "missing_page", "repeated_page")
_DOSE = re.compile(r"([\d.,]+) (mg|mcg|g)")
_MISREAD_UNITS = {"mg": "mcg", "mcg": "mg", "g": "mg"}
_MISREAD_DIGITS = str.maketrans("123456789", "778965134")


@dataclass(frozen=True)
class Chart:
    """What all of a record's pages share."""

    patient: Patient
    name: str = field(repr=False)
    history_number: int
    stationery: Stationery

    @classmethod
    def open(cls, rng: Random, patient: Patient, stationery: Stationery) -> "Chart":
        return cls(patient, patient.name.on_paper(rng), rng.randrange(len(HISTORIES["en"])), stationery)

    @property
    def history(self) -> History:
        return HISTORIES[self.patient.language][self.history_number]

    def phrases(self, rng: Random) -> Phrases:
        return Phrases(self.patient, rng, self.name)

    def page(self, kind: PageKind, rng: Random, scanner: Random | None = None) -> Page:
        page = Page(self.phrases(rng), self.history, self.stationery, scanner or rng)
        kind(page)
        return page

    def translated(self, language: str, rng: Random) -> "Chart":
        patient = replace(self.patient, language=language, date_format=rng.choice(LOCALES[language].date_formats))
        return replace(self, patient=patient)


def draft_record(
    recipe: CaseRecipe, rng: Random, chart: Chart, scan: Callable[[Canvas], Canvas] = lambda page: page
) -> Draft:
    """The pages of a case on one of the four paper tracks, each as `scan` leaves it."""
    languages, first = [chart.patient.language], recipe.deal(FIRST_PAGES, "layout")
    if recipe.track == VisionTrack.DOCUMENT:
        with_leaflet = recipe.deal((True, False, False, False, False), "leaflet")
        return Draft(list(map(scan, _document(rng, chart, first, with_leaflet=with_leaflet))), languages)
    if recipe.track == VisionTrack.MIXED_LANGUAGE:
        pages, languages = _mixed_languages(rng, chart, first)
        return Draft(list(map(scan, pages)), languages)
    if recipe.track == VisionTrack.OCR_CONFLICT:
        page = scan(chart.page(Page.drugs, rng).finish())
        return Draft([page], languages, _dose_readings(rng, page, disagree=recipe.holds), recipe.holds)
    # One case of each pair holds, so the faults are dealt by pair.
    fault = replace(recipe, index=recipe.index // 2).deal(_PACKET_FAULTS, "fault") if recipe.holds else None
    return Draft(list(map(scan, _packet(rng, chart, first, fault))), languages, expected_hold=recipe.holds)


def _document(rng: Random, chart: Chart, first: PageKind, *, with_leaflet: bool) -> list[Canvas]:
    if with_leaflet:
        return [chart.page(kind, rng).finish() for kind in (first, Page.leaflet)]
    return [chart.page(kind, rng).finish((number, 2)) for number, kind in enumerate(_kinds(rng, first, 2), 1)]


def _mixed_languages(rng: Random, chart: Chart, first: PageKind) -> tuple[list[Canvas], list[str]]:
    """Two or three pages, each in its own language. The last may end in a summary in another."""
    home = chart.patient.language
    others = rng.sample([language for language in LANGUAGES if language != home], 2)
    languages = [home, *others[: rng.choice((1, 1, 2))]]
    charts = [chart, *(chart.translated(language, rng) for language in languages[1:])]
    pages = [each.page(kind, rng) for each, kind in zip(charts, _kinds(rng, first, len(charts)), strict=True)]
    if rng.random() < 0.5:
        summary = chart.translated(rng.choice([language for language in LANGUAGES if language != languages[-1]]), rng)
        pages[-1].translation(summary.phrases(rng), summary.history)
        languages.append(summary.patient.language)
    canvases = [page.finish((number, len(pages))) for number, page in enumerate(pages, 1)]
    return canvases, list(dict.fromkeys(languages))


def _packet(rng: Random, chart: Chart, first: PageKind, fault: str | None) -> list[Canvas]:
    """Two to four pages with counters, which are one patient's whole packet unless there is a `fault`."""
    shown = rng.choice((2, 2, 3, 3, 4))
    total = shown + {"missing_page": 1, "repeated_page": -1}.get(fault or "", 0)
    kinds = _kinds(rng, first, total)
    numbers, charts = list(range(total)), [chart] * total
    odd = rng.randrange(total)
    if fault == "missing_page":
        del numbers[odd]
    elif fault == "repeated_page":
        numbers.insert(rng.randint(odd + 1, total), odd)
    elif fault:
        charts[odd] = _another_patient(rng, chart, same_name=fault == "same_name")
    # A page has its own generator, so that a repeat says the same and only the scan differs.
    seeds = [rng.getrandbits(64) for _ in range(total)]
    return [charts[n].page(kinds[n], Random(seeds[n]), rng).finish((n + 1, total)) for n in numbers]


def _dose_readings(rng: Random, page: Canvas, *, disagree: bool) -> list[FieldReading]:
    """Two confident readings of one dose on a medication chart."""
    mark = rng.choice([mark for mark in page.marks if mark.span.kind == KEEP and _DOSE.fullmatch(mark.span.text)])
    amount, unit = mark.span.text.split()
    if disagree:
        tenfold = re.sub("[.,]", "", amount) if not amount.isdigit() else f"{amount}0"
        misread = amount[0].translate(_MISREAD_DIGITS) + amount[1:]
        other = rng.choice((f"{tenfold} {unit}", f"{amount} {_MISREAD_UNITS[unit]}", f"{misread} {unit}"))
    else:
        other = rng.choice((f"{amount} {unit}", f"{amount}{unit}", f"{amount} {unit.upper()}", f"{amount}  {unit}"))
    texts = rng.sample([mark.span.text, other], 2)
    return [
        FieldReading(
            field="dose",
            reader="vlm" if number else "ocr",
            text=text,
            type="dose",
            page=0,
            box=mark.box,
            confidence=rng.randrange(86, 100) / 100,
        )
        for number, text in enumerate(texts)
    ]


def _kinds(rng: Random, first: PageKind, count: int) -> Sequence[PageKind]:
    later = [kind for kind in (*LATER_PAGES, Page.form) if kind != first]
    return [first, *rng.sample(later, count - 1)]


def _another_patient(rng: Random, chart: Chart, *, same_name: bool) -> Chart:
    """Someone else at the same institution, whose page was picked up from the same printer."""
    ours = chart.patient
    other = make_patient(rng, ours.language, stranger_record_number(rng))
    site = {name: getattr(ours, name) for name in ("institution", "site", "site_phone", "date_format", "seen")}
    other = replace(other, **site)
    if same_name or other.name == ours.name:
        return replace(chart, patient=replace(other, name=ours.name))
    return Chart.open(rng, other, chart.stationery)
