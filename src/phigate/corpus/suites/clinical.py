"""The `clinical` suite: screens, paper and slides as a hospital makes them, with identifiers that are plain to see."""

from functools import partial
from random import Random

import cv2
import numpy as np

from phigate.corpus.lettering import Mask
from phigate.corpus.people import Patient, make_patient
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.scenes import records
from phigate.corpus.scenes.draft import Draft, first_sound_case
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.screens import DEEP_WHITE, Console, Layout
from phigate.corpus.scenes.sheet import Stationery
from phigate.corpus.scenes.slides import slide
from phigate.corpus.scenes.textures import Picture
from phigate.model.cases import VisionCase
from phigate.model.geometry import region
from phigate.model.tracks import VisionTrack

TRACKS = tuple(VisionTrack)

_LEAST_CONTRAST = 80
_IMAGE_LAYOUTS: tuple[Layout, ...] = (
    Console.ultrasound,
    Console.ultrasound,
    Console.radiograph,
    Console.tomogram,
    Console.viewer,
)
# Each with whether it is stored in 16 bits.
_DICOM_LAYOUTS: tuple[tuple[Layout, bool], ...] = (
    *((Console.ultrasound, False), (Console.ultrasound, False), (Console.dose_report, False)),
    *((Console.radiograph, True), (Console.tomogram, True)),
)
_ANONYMOUS_SCREENS = (True, *[False] * 15)


def make_case(recipe: CaseRecipe) -> VisionCase:
    return first_sound_case(recipe, partial(_draw, recipe), _within_bounds)


def _draw(recipe: CaseRecipe, rng: Random) -> Draft:
    patient = make_patient(rng, recipe.language, recipe.marker)
    if recipe.track in (VisionTrack.IMAGE, VisionTrack.DICOM):
        return _screen(recipe, rng, patient)
    if recipe.track == VisionTrack.WSI:
        return Draft(slide(Phrases(patient, rng, patient.name.on_screen(rng).replace("^", " "))), [patient.language])
    stationery = Stationery.choose(rng, patient.language, recipe.deal((100, 100, 150, 150, 200), "dpi"))
    return records.draft_record(recipe, rng, records.Chart.open(rng, patient, stationery))


def _screen(recipe: CaseRecipe, rng: Random, patient: Patient) -> Draft:
    is_dicom = recipe.track == VisionTrack.DICOM
    layout, deep = recipe.deal(_DICOM_LAYOUTS, "layout") if is_dicom else (recipe.deal(_IMAGE_LAYOUTS, "layout"), False)
    phrases = Phrases(patient, rng, patient.name.on_screen(rng))
    screen = layout(Console(phrases, anonymous=recipe.deal(_ANONYMOUS_SCREENS, "anonymous"), deep=deep))
    if screen.tissue:
        screen.canvas.keep_region(screen.tissue)
    return Draft([screen.canvas], [patient.language], dicom=(screen, patient) if is_dicom else None)


def _within_bounds(draft: Draft) -> bool:
    return not any(page.is_crowded() for page in draft.pages) and all(
        _contrast(page.pixels[region(mark.box)], mark.mask) >= _LEAST_CONTRAST
        for page in draft.pages
        for mark in page.marks
        if mark.is_identifier and mark.mask is not None
    )


def _contrast(crop: Picture, mask: Mask) -> float:
    """How far the fullest ink is from the nearest of the grounds behind it, in 8-bit levels."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) if crop.ndim == 3 else crop
    darkest, lightest, _, _ = cv2.minMaxLoc(grey, np.equal(mask, 0).view(np.uint8))
    ink = float(grey.flat[np.argmax(mask)])
    return max(ink - lightest, darkest - ink) / (1 if crop.dtype == np.uint8 else DEEP_WHITE / 255)
