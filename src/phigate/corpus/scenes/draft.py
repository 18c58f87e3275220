"""A case that has been drawn but not yet encoded, and the checks that its answer key will be true."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

import cv2

from phigate.corpus.canvas import Canvas, DoesNotFit
from phigate.corpus.lettering import MissingLetter
from phigate.corpus.people import Patient
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.scenes.screens import DEEP_BITS, HU_OFFSET, Screen
from phigate.model.answers import AssetKey
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionAsset
from phigate.model.geometry import grow, region
from phigate.model.observations import Observation
from phigate.model.tracks import VisionTrack

T = TypeVar("T")

# Few drafts are drawn again, so this is never reached unless a layout is broken.
_MOST_ATTEMPTS = 200
_QUIET_PX = 24
_NAME_PARTICLES = {"de", "del", "la", "le", "du", "da", "dos", "los"}
_FILE_NAMES = {VisionTrack.IMAGE: ("image.png",), VisionTrack.WSI: ("label.png", "overview.png")}
_DICOM_NAME = "image.dcm"
_HOUNSFIELD = "HU"


@dataclass
class Draft:
    pages: Sequence[Canvas]
    languages: Sequence[str]
    observations: Sequence[Observation] = ()
    expected_hold: bool = False
    # For a DICOM file: the screen that is its one page, and the patient in its header.
    dicom: tuple[Screen, Patient] | None = field(default=None, repr=False)

    def repeats_an_identifier(self) -> bool:
        """Whether text that may stay holds an identifier, or a word of someone's name."""
        others = [mark.span.text for page in self.pages for mark in page.marks if not mark.is_identifier]
        return self.is_repeated_in(" ".join([*others, _HOUNSFIELD] if self.dicom else others))  # HU is a surname too

    def is_repeated_in(self, text: str) -> bool:
        spans = [mark.span for page in self.pages for mark in page.marks if mark.is_identifier]
        names = [span.text for span in spans if span.kind in ("name", "clinician")]
        if self.dicom:
            patient = self.dicom[1]
            names += [name.full for name in (patient.name, patient.clinician, patient.referrer)]
        words = _words(text)
        run_together = "".join(words)
        name_words = {word for word in _words(" ".join(names)) if len(word) > 1} - _NAME_PARTICLES
        return not name_words.isdisjoint(words) or any("".join(_words(span.text)) in run_together for span in spans)

    def barcodes_scan(self) -> bool:
        """A barcode that a fax or a camera has ruined identifies nobody, so it must not be in a key."""
        import zxingcpp

        codes = [(page, mark) for page in self.pages for mark in page.marks if mark.span.kind == "barcode"]
        for page, mark in codes:
            crop = page.pixels[region(grow(mark.box, _QUIET_PX, page.size))]
            stretched = cv2.normalize(crop, crop.copy(), 0, 255, cv2.NORM_MINMAX)
            if [code.text for code in zxingcpp.read_barcodes(stretched)] != [mark.span.text]:
                return False
        return True


def first_sound_case(
    recipe: CaseRecipe, draw: Callable[[Random], Draft], is_sound: Callable[[Draft], bool]
) -> VisionCase:
    """Draw until chance gives a draft with no overlap or clash, then encode it."""

    def attempt(number: int) -> VisionCase | None:
        rng = recipe.rng(f"attempt {number}")
        draft = draw(rng)
        if not is_sound(draft) or draft.repeats_an_identifier():
            return None
        return recipe.case(
            _files(recipe.track, draft, rng),
            languages=draft.languages,
            observations=draft.observations,
            expected_hold=draft.expected_hold,
        )

    return first_that_fits(attempt, f"case {recipe.id}")


def first_that_fits(attempt: Callable[[int], T | None], what: str) -> T:
    for number in range(_MOST_ATTEMPTS):
        with suppress(DoesNotFit, MissingLetter):
            if (drawn := attempt(number)) is not None:
                return drawn
    raise RuntimeError(f"no sound drawing of {what} in {_MOST_ATTEMPTS} attempts; this is a bug in phigate")


def _files(track: VisionTrack, draft: Draft, rng: Random) -> list[tuple[VisionAsset, AssetKey]]:
    if draft.dicom:
        return [_dicom_file(*draft.dicom, rng)]
    names = _FILE_NAMES.get(track) or [f"page-{number + 1}.png" for number in range(len(draft.pages))]
    return [page.png(name) for page, name in zip(draft.pages, names, strict=True)]


def _dicom_file(screen: Screen, patient: Patient, rng: Random) -> tuple[VisionAsset, AssetKey]:
    from phigate.corpus.dicom_file import dicom_input, make_dataset

    bits = DEEP_BITS if screen.window else 8
    dataset = make_dataset(screen.canvas.pixels, patient, rng, modality=screen.modality, bits_stored=bits)
    if screen.window:
        black, white = screen.window
        offset = HU_OFFSET if screen.modality == "CT" else 0
        if offset:
            dataset.RescaleIntercept, dataset.RescaleSlope, dataset.RescaleType = str(-offset), "1", _HOUNSFIELD
        dataset.WindowCenter, dataset.WindowWidth = str((black + white) // 2 - offset), str(white - black)
    return dicom_input(dataset, screen.canvas, _DICOM_NAME)


def _words(text: str) -> list[str]:
    unaccented = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    return re.findall(r"[^\W_]+", unaccented.casefold())
