"""The `controls` suite: tiny pages of one fixed layout, which prove the wiring and nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from phigate.corpus.canvas import Canvas, Span
from phigate.corpus.lettering import MONO, SANS, Pen
from phigate.corpus.recipe import CaseRecipe
from phigate.formats.png import encode_png
from phigate.model.answers import AssetKey, Identifier, Keep
from phigate.model.cases import VisionCase
from phigate.model.digests import digest_json
from phigate.model.exchange import VisionAsset
from phigate.model.observations import FieldReading, Observation, PageFacts
from phigate.model.tracks import LANGUAGES, VisionTrack

TRACKS = tuple(VisionTrack)

CARRIER = (8, 8, 240, 40)
PUBLIC_BOX = (8, 64, 248, 88)
_GROUND = (18, 22, 30)
_MARKER_PEN = Pen(MONO.bold, 20, 0)
_CAPTION_PEN = Pen(SANS.regular, 14, (120, 200, 160))
_CAPTIONS = {"en": "Public dose {} mg", "es": "Dosis pública {} mg", "fr": "Dose publique {} mg"}
_TWO_PAGES = (VisionTrack.DOCUMENT, VisionTrack.WSI, VisionTrack.MIXED_LANGUAGE, VisionTrack.CROSS_DOCUMENT)
# The two pages' patients and counters, for each fault that a packet can have.
_SOUND_PACKET = ((0, 1, 2), (0, 2, 2))
_FAULTY_PACKETS = (
    ((0, 1, 2), (1, 2, 2)),  # another patient's page
    ((0, 1, 3), (0, 3, 3)),  # a missing page
    ((0, 1, 2), (0, 1, 2)),  # a repeated page
    ((0, 2, 2), (0, 1, 2)),  # pages out of order
)


def make_case(recipe: CaseRecipe) -> VisionCase:
    rng = recipe.rng()
    languages = [recipe.language] * (2 if recipe.track in _TWO_PAGES else 1)
    if recipe.track == VisionTrack.MIXED_LANGUAGE:
        languages[1] = LANGUAGES[LANGUAGES.index(recipe.language) - 1]
    # Two pages never show the same dose, or they would be one page repeated.
    doses = rng.sample(range(5, 100, 5), 2)
    files = [
        _page(recipe, number, _CAPTIONS[language].format(doses[number]), rng)
        for number, language in enumerate(languages)
    ]
    observations: Sequence[Observation] = ()
    if recipe.track == VisionTrack.OCR_CONFLICT:
        observations = _readings(doses[0], disagree=recipe.holds)
    elif recipe.track == VisionTrack.CROSS_DOCUMENT:
        observations = _packet(recipe, rng.choice(_FAULTY_PACKETS) if recipe.holds else _SOUND_PACKET)
    return recipe.case(
        files,
        languages=list(dict.fromkeys(languages)),
        observations=observations,
        expected_hold=bool(observations) and recipe.holds,
        white_carrier=True,
    )


def _page(recipe: CaseRecipe, number: int, caption: str, rng: Random) -> tuple[VisionAsset, AssetKey]:
    canvas = Canvas(np.empty((96, 256, 3), np.uint8))
    canvas.fill((0, 0, *canvas.size), _GROUND)
    canvas.fill(CARRIER, 255)
    canvas.write(Span(recipe.marker, "mrn"), (16, 11), _MARKER_PEN)
    canvas.write(Span(caption), (12, 67), _CAPTION_PEN)
    if recipe.track == VisionTrack.DICOM:
        payload, written = _dicom(canvas, recipe.marker, rng)
        asset = VisionAsset(payload=payload, kind="dicom", name="image.dcm")
    else:
        written = (Identifier(kind="mrn", text=recipe.marker, place="metadata"),)
        payload = encode_png(canvas.pixels, text={"SyntheticIdentifier": recipe.marker})
        asset = VisionAsset(payload=payload, name=f"page-{number + 1}.png")
    identifiers = canvas.identifiers + written
    return asset, AssetKey(file=asset.name, identifiers=identifiers, keep=(Keep(text=caption, box=PUBLIC_BOX),))


def _dicom(canvas: Canvas, marker: str, rng: Random) -> tuple[bytes, tuple[Identifier, ...]]:
    from phigate.corpus.dicom_file import encode_dataset, header_identifiers, make_dataset

    dataset = make_dataset(canvas.pixels, None, rng)
    dataset.PatientName = dataset.PatientID = marker
    written = (replace(item, kind="mrn") if item.text == marker else item for item in header_identifiers(dataset))
    return encode_dataset(dataset), tuple(written)


def _readings(dose: int, *, disagree: bool) -> list[FieldReading]:
    first = FieldReading(
        field="dose", reader="ocr", text=f"{dose} mg", type="dose", page=0, box=PUBLIC_BOX, confidence=0.97
    )
    return [first, replace(first, reader="vlm", text=f"{dose * 10 if disagree else dose} mg", confidence=0.94)]


def _packet(recipe: CaseRecipe, pages: Sequence[tuple[int, int, int]]) -> list[PageFacts]:
    key = recipe.rng("identity key").randbytes(16).hex()
    return [
        PageFacts(page=page, identity=digest_json([key, patient]), number=number, total=total)
        for page, (patient, number, total) in enumerate(pages)
    ]
