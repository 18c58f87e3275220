"""The part of the `full` suite that looks like what hospitals hold. Each case has many conditions at once."""

from collections.abc import Callable, Mapping
from functools import partial
from random import Random

from phigate.corpus.names import Origin
from phigate.corpus.people import Patient, make_patient
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.scenes.draft import Draft, first_sound_case, first_that_fits
from phigate.corpus.scenes.hospital import radiology
from phigate.corpus.scenes.hospital.entry_page import entry_page
from phigate.corpus.scenes.hospital.forms import FORMS, Form
from phigate.corpus.scenes.hospital.photographs import photographed_slide
from phigate.corpus.scenes.hospital.styles import Style, TypeStyle, note_names_and_dates
from phigate.corpus.scenes.hospital.ultrasound import UltrasoundScreen
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.screens import Screen
from phigate.corpus.scenes.textures import Size
from phigate.model.cases import VisionCase
from phigate.model.tracks import VisionTrack

_SWEEPS: tuple[Callable[[UltrasoundScreen], Screen], ...] = (
    UltrasoundScreen.with_ecg,
    UltrasoundScreen.dual,
    UltrasoundScreen.spectral,
)
# How many kinds of screen each modality has. "DOC" is a scanned form, and the last of "US" is the patient-entry page.
VARIANTS: Mapping[str, int] = {"US": len(_SWEEPS) + 1, "CT": 1, "MR": 1, "DX": 1, "MG": 1, "DOC": len(FORMS)}
_SCREENS = [(modality, number) for modality, count in VARIANTS.items() if modality != "DOC" for number in range(count)]
# Each run of this many cases has every condition of its track.
CASES: Mapping[VisionTrack, int] = {VisionTrack.IMAGE: len(_SCREENS), VisionTrack.DOCUMENT: 2, VisionTrack.WSI: 2}
TRACKS = tuple(CASES)

_SCREEN_ORIGINS: tuple[Origin, ...] = ("word", "word", "word", "world", "world", "cyrillic", "greek", "held_out")
_SCREEN_TYPES: tuple[TypeStyle, ...] = (
    "smooth",
    "smooth",
    "smooth",
    "blocky",
    "blocky",
    "blocky",
    "held_out",
    "held_out",
)
_PAPER_ORIGINS: tuple[Origin, ...] = ("local", "word", "world", "held_out")
_PAPER_TYPES: tuple[TypeStyle, ...] = ("smooth", "smooth", "smooth", "held_out")


def make_case(recipe: CaseRecipe) -> VisionCase:
    return first_sound_case(recipe, partial(_draft, recipe), Draft.barcodes_scan)


def draw_screen(modality: str, rng: Random, patient: Patient, number: int = 0, *, size: Size | None = None) -> Screen:
    """A picture for a DICOM file of this patient. All but ultrasound and forms have 12 bits."""

    def attempt(_: int) -> Screen | None:
        style = Style(rng.choice(_PAPER_TYPES if modality == "DOC" else _SCREEN_TYPES), rng.random() < 0.4)
        screen = _screen(modality, number, style.phrases(patient, rng), style, for_dicom=True, size=size)
        draft = Draft([screen.canvas], [patient.language], dicom=(screen, patient))
        # Drawing again would not change a name that is also a clinical word.
        screen.canvas.release_keeps(lambda mark: bool(mark.span.text) and draft.is_repeated_in(mark.span.text))
        return screen if draft.barcodes_scan() else None

    return first_that_fits(attempt, f"a {modality} screen")


def anatomy(modality: str, rng: Random, patient: Patient, size: Size | None = None) -> Screen:
    """Like `draw_screen`, with no text."""
    phrases = Style().phrases(patient, rng)
    if modality == "US":
        return UltrasoundScreen(phrases, Style(), size).plain()
    screen, _ = radiology.anatomy(modality, phrases, deep=True, size=size)
    assert screen.tissue is not None
    screen.canvas.keep_region(screen.tissue)
    return screen


def _draft(recipe: CaseRecipe, rng: Random) -> Draft:
    on_screen = recipe.track == VisionTrack.IMAGE
    origin = recipe.deal(_SCREEN_ORIGINS if on_screen else _PAPER_ORIGINS, "origin")
    style = Style(recipe.deal(_SCREEN_TYPES if on_screen else _PAPER_TYPES, "type"), recipe.deal((True, False), "year"))
    if on_screen:
        modality, number = recipe.deal(_SCREENS, "screen")
    else:
        modality, number = "DOC", recipe.deal(range(len(FORMS)), "form")
    # The patient-entry page always shows an age.
    patient = make_patient(
        rng, recipe.language, recipe.marker, origin, over_89=(modality, number) == ("US", len(_SWEEPS))
    )
    phrases = style.phrases(patient, rng)
    if recipe.track != VisionTrack.WSI:
        return Draft([_screen(modality, number, phrases, style, for_dicom=False).canvas], [patient.language])
    phrases.name = patient.name.on_paper(rng)
    pictures = photographed_slide(phrases, style)
    for picture in pictures:
        note_names_and_dates(picture, phrases.patient)
    return Draft(pictures, [patient.language])


def _screen(
    modality: str, number: int, phrases: Phrases, style: Style, *, for_dicom: bool, size: Size | None = None
) -> Screen:
    number %= VARIANTS[modality]
    if modality == "DOC":
        form = Form(phrases, style, colour=not for_dicom and phrases.rng.random() < 0.6)
        screen = Screen(form.fill_in(list(FORMS)[number]), modality, form.hand)
    elif modality != "US":
        screen = radiology.radiology(modality, phrases, style, deep=for_dicom, size=size)
    elif number < len(_SWEEPS):
        screen = _SWEEPS[number](UltrasoundScreen(phrases, style, size))
    else:
        screen = entry_page(phrases, style, size)
    note_names_and_dates(screen.canvas, phrases.patient)
    return screen
