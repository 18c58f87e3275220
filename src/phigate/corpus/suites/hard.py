"""The `hard` suite: the clinical scenes, each under one condition that makes its identifiers hard to find."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from phigate.corpus.canvas import Canvas, CanvasMark, Span
from phigate.corpus.people import Patient, make_patient
from phigate.corpus.recipe import CaseRecipe, stranger_record_number
from phigate.corpus.scenes import overlays, scans
from phigate.corpus.scenes.draft import Draft, first_sound_case
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.records import Chart, draft_record
from phigate.corpus.scenes.screens import Console, Screen
from phigate.corpus.scenes.sheet import Stationery
from phigate.corpus.scenes.slides import slide
from phigate.model.cases import VisionCase
from phigate.model.tracks import VisionTrack

TRACKS = tuple(VisionTrack)

_OVERLAYS: dict[str, Callable[[Screen, Span, Random], None]] = {
    "over_tissue": overlays.over_tissue,
    "low_contrast": overlays.low_contrast,
    "small_type": overlays.small_type,
    "turned": overlays.turned,
    "at_edge": overlays.at_edge,
    "outside_window": overlays.outside_window,
}
_SCANS = {"turned": scans.turn, "skew": scans.skew, "fax_noise": scans.fax, "at_edge": scans.trim_margins}
_ON_ANY_SCREEN = ("over_tissue", "over_tissue", "low_contrast", "small_type", "turned", "at_edge")
_ON_PAPER = ("fax_noise", "skew", "low_contrast", "small_type", "turned", "at_edge")
_CONDITIONS = {
    VisionTrack.IMAGE: _ON_ANY_SCREEN,
    VisionTrack.DICOM: (*_ON_ANY_SCREEN[1:], "outside_window", "differs_from_header"),
    VisionTrack.WSI: ("turned", "low_contrast", "small_type"),
}
_EDGE_PX = 2


def make_case(recipe: CaseRecipe) -> VisionCase:
    return first_sound_case(recipe, partial(_draw, recipe), Draft.barcodes_scan)


def _draw(recipe: CaseRecipe, rng: Random) -> Draft:
    patient = make_patient(rng, recipe.language, recipe.marker)
    condition = recipe.deal(_CONDITIONS.get(recipe.track, _ON_PAPER), "condition")
    if recipe.track in (VisionTrack.IMAGE, VisionTrack.DICOM):
        return _screen(rng, patient, condition, is_dicom=recipe.track == VisionTrack.DICOM)
    scan = partial(_scan, condition, rng)
    if recipe.track != VisionTrack.WSI:
        return draft_record(recipe, rng, Chart.open(rng, patient, _stationery(rng, patient.language, condition)), scan)
    pages = slide(
        Phrases(patient, rng, patient.name.on_paper(rng)),
        type_px=rng.randint(9, 10) if condition == "small_type" else None,
        contrast=rng.randint(20, 45) if condition == "low_contrast" else None,
    )
    return Draft([scan(page) for page in pages], [patient.language])


def _screen(rng: Random, patient: Patient, condition: str, *, is_dicom: bool) -> Draft:
    burn = _OVERLAYS.get(condition)
    # With no overlay, the screen shows its usual details, but someone else's.
    shown = patient if burn else make_patient(rng, patient.language, stranger_record_number(rng))
    phrases = Phrases(shown, rng, shown.name.on_screen(rng))
    layout = rng.choice((Console.ultrasound, Console.ultrasound, Console.radiograph, Console.tomogram))
    if condition == "outside_window":
        layout = partial(Console.tomogram, among=("head", "abdomen"))
    elif condition == "low_contrast" and is_dicom:
        # Faint type on a 16-bit CT slice would be outside its window too.
        layout = rng.choice((Console.ultrasound, Console.radiograph))
    screen = layout(Console(phrases, anonymous=bool(burn), deep=is_dicom))
    if screen.tissue:
        screen.canvas.keep_region(screen.tissue)
    if burn:
        for value in ("name", "mrn", *rng.sample(("born", "seen", "accession", "institution", "clinician"), 2)):
            burn(screen, phrases.spans(f"{{{value}}}")[0], rng)
    _record(screen.canvas, condition)
    return Draft([screen.canvas], [patient.language], dicom=(screen, patient) if is_dicom else None)


def _stationery(rng: Random, language: str, condition: str) -> Stationery:
    dpi = {"fax_noise": 200, "small_type": 100}.get(condition) or rng.choice((100, 150))
    usual = Stationery.choose(rng, language, dpi)
    if condition == "small_type":
        return replace(usual, body_px=rng.randint(9, 10), sizes_px=(8, 10))
    if condition == "low_contrast":
        faded = usual.paper - rng.randint(24, 50)
        return replace(usual, ink=faded, accent=faded, grain=min(usual.grain, 1.2))
    if condition == "fax_noise":
        return replace(usual, paper=255, grain=0, ink=0, accent=0, banded=False)
    return usual


def _scan(condition: str, rng: Random, page: Canvas) -> Canvas:
    if condition in _SCANS:
        _SCANS[condition](page, rng)
    _record(page, condition)
    return page


def _record(page: Canvas, condition: str) -> None:
    page.add_condition(condition, lambda mark: _applies(condition, mark, page.size))
    page.release_crowded_keeps()


def _applies(condition: str, mark: CanvasMark, size: tuple[int, int]) -> bool:
    left, top, right, bottom = mark.box
    if condition == "at_edge":
        return min(left, top, size[0] - right, size[1] - bottom) <= _EDGE_PX
    return condition != "small_type" or mark.span.kind != "barcode"
