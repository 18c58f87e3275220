"""The page of a scanner on which the patient is entered, which is often saved with the study."""

from dataclasses import replace

import numpy as np

from phigate.corpus.canvas import Canvas, DoesNotFit
from phigate.corpus.lettering import Colour
from phigate.corpus.scenes.hospital.blocks import Block
from phigate.corpus.scenes.hospital.labels import labelled, words
from phigate.corpus.scenes.hospital.styles import Style
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.screens import Screen
from phigate.corpus.scenes.textures import Size
from phigate.model.geometry import grow

# The colours of the dialog, its labels, its fields and their text.
_THEMES = (
    ((212, 208, 200), 0, 255, 0),
    ((58, 64, 76), 225, (16, 18, 24), 255),
    ((24, 40, 72), (190, 210, 240), (200, 208, 220), 10),
    (40, 200, 0, (255, 220, 110)),
)
_TITLE_BAR = (20, 60, 130)
_PAD_PX = 5


def entry_page(phrases: Phrases, style: Style, size: Size | None = None) -> Screen:
    rng = phrases.rng
    width, height = size or rng.choice(((800, 600), (1024, 768)))
    canvas = Canvas(np.zeros((height, width, 3), np.uint8))
    dialog, label_ink, field, field_ink = rng.choice(_THEMES)
    pen = style.pen(phrases, 8, 12, field_ink)
    left, top, row_px = rng.randint(4, width // 16), rng.randint(4, height // 6), height // 15
    right = width - rng.randint(4, width // 16)

    def say(text: str, x: int, row: float, colour: Colour) -> None:
        Block.set([phrases.spans(text)], replace(pen, colour=colour)).print(
            canvas, (x, top + round(row * row_px)), (0, 0.5)
        )

    canvas.fill((left, top, right, top + 12 * row_px), dialog)
    canvas.fill((left, top, right, top + row_px), _TITLE_BAR)
    say(f"{words(phrases, 'entry')} - {{institution}}", left + 10, 0.5, 255)
    entries = {name: f"{{{name}}}" for name in ("surname", "given", "mrn", "born", "age")}
    entries |= {"sex": phrases.patient.sex, "height": "[<150-190> cm]", "weight": "[<50-105> kg]"}
    entries |= {name: f"{{{name}}}" for name in ("accession", "seen", "referrer", "clinician", "phone")}
    entries |= {"plan_number": "{plan_number}", "account_number": "{account_number}"}
    entries["exam"] = f"[{phrases.wording.studies[rng.choice(('liver', 'kidney', 'thyroid'))]}]"
    half = (right - left) // 2
    for number, (name, value) in enumerate(entries.items()):
        x, row = left + 10 + number // 8 * half, 2 + number % 8
        middle = top + row * row_px
        box = (x + half * 2 // 5, middle - row_px // 3, x + half - 20, middle + row_px // 3)
        canvas.fill(grow(box, 1, canvas.size), 128)
        canvas.fill(box, field)
        say(words(phrases, name), x, row, label_ink)
        if canvas.marks[-1].box[2] >= box[0] - 1:
            raise DoesNotFit
        say(value, box[0] + _PAD_PX, row, field_ink)
        if canvas.marks[-1].box[2] >= box[2]:
            raise DoesNotFit
    say(words(phrases, "buttons"), left + half + half // 3, 10.4, label_ink)
    say(f"{labelled(phrases, 'ip_address')}   {labelled(phrases, 'device_id')}", left + 10, 11.4, label_ink)
    canvas.add_condition("patient_entry")
    return Screen(canvas, "US", pen)
