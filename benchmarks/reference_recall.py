"""The reference on real pictures with made-up values drawn on them: python -m benchmarks.reference_recall SAMPLES

SAMPLES is a folder with pydicom's sample files. The values come in blocks of "Label: value" lines, in 7 to 12 px pure
white or black type. Each picture is stored in one of several ways, and half of the DICOM headers name the patient.
Nothing here is shared with the suites' generator, apart from Faker. It needs the DejaVu, Liberation and URW fonts.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from datetime import date
from io import BytesIO
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from faker import Faker
from PIL import Image, ImageDraw, ImageFont
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from phigate.cli.app import use_one_thread
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.redactor.reference import ReferenceRedactor

# A file, the rows and columns that hold no text of its own, and a window of stored values.
PICTURES = (
    ("693_J2KR", np.s_[:], (860, 1260)),
    ("693_J2KR", np.s_[:], (0, 2500)),
    ("693_J2KR", np.s_[:], (-2000, 2500)),
    ("CT_small", np.s_[:], None),
    ("CT_small", np.s_[:], (860, 1300)),
    ("MR2_J2KI", np.s_[:], None),
    ("MR2_J2KI", np.s_[150:800, 200:850], None),
    ("emri_small_RLE", np.s_[:], None),
    ("RG3_J2KI", np.s_[500:1500, 400:1400], None),
    ("RG3_J2KI", np.s_[900:1700, 500:1300], (1023, 0)),
    ("JPGLosslessP14SV1_1s_1f_8b", np.s_[250:650, 300:750], None),
    ("US1_J2KR", np.s_[110:335, 90:560], (0, 255)),
    ("color-pl", np.s_[:, 40:200], (0, 255)),
)
FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono", "DejaVuSansCondensed"),
    *("LiberationSans-Regular", "LiberationSans-Bold", "LiberationSerif-Regular", "LiberationMono-Regular"),
    *("DejaVuSerif", "DejaVuSansMono-Bold", "LiberationSansNarrow-Regular", "LiberationSans-Italic"),
    *("NimbusSans-Regular.otf", "NimbusMonoPS-Bold.otf", "URWGothic-Book.otf", "C059-Roman.otf"),
    *("Pillow's bitmap", "Pillow's default"),
)
STORAGE = ("8-bit PNG", "8-bit DICOM", "12-bit", "signed", "MONOCHROME1", "ink far out of range", "JPEG", "JPEG 2000")
DATES = ("%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%b %d, %Y", "%d %B %Y", "%m/%d/%y")
IDENTIFIERS, PLACES, CLINICAL = "names, IDs and dates", "institutions and addresses", "clinical values"
# Of a value's visible ink: masking this much covers it, and masking more than the rest changes it.
COVERED = 0.97
_FEWEST_VISIBLE_PIXELS = 20


class Value(NamedTuple):
    label: str
    text: str
    kind: str


class Picture(NamedTuple):
    payload: bytes
    # Each value with the pixels in which it shows.
    values: list[tuple[Value, np.ndarray]]
    near_text: np.ndarray
    description: str


def load_grounds(samples: Path) -> list[np.ndarray]:
    grounds = []
    for name, part, window in PICTURES:
        stored = read_contents((samples / f"{name}.dcm").read_bytes()).planes[0].pixels()[part]
        black, white = window or np.percentile(stored, [1, 99.7])
        grounds.append(((stored.astype(np.float32) - black) / (white - black)).clip(0, 1))
    return grounds


def make_values(rng: Random, header: Dataset) -> list[Value]:
    fake, pick = Faker(rng.choice(["en_US", "en_US", "en_US", "en_GB", "de_DE", "en_IN", "it_IT"])), rng.choice
    fake.seed_instance(rng.random())
    given, family = fake.first_name(), fake.last_name()
    name = pick([f"{given} {family}", f"{family}, {given}", f"{family}^{given}", f"{family}^{given}".upper()])
    number = fake.bothify(pick(["#######", "??######", "###-##-####", "PAT-#####"])).upper()
    born, seen = (date(rng.randint(1940, 2024), rng.randint(1, 12), rng.randint(1, 28)) for _ in range(2))
    if rng.random() < 0.5:
        header.PatientName, header.PatientID, header.PatientBirthDate = f"{family}^{given}", number, born
    values = [
        Value(pick(["Patient Name:", "Name:", "PatientName:", "Patient:", ""]), name, IDENTIFIERS),
        Value(pick(["Patient ID:", "MRN:", "ID:", "PatientID:", ""]), number, IDENTIFIERS),
        Value(pick(["DOB:", "Birth Date:", "Date of Birth:"]), born.strftime(pick(DATES)), IDENTIFIERS),
        Value(pick(["Study Date:", "Exam date:", ""]), seen.strftime(pick(DATES)), IDENTIFIERS),
        Value(
            pick(["Physician:", "Referring Physician:", "Physician: Dr.", "Ref. Dr:"]),
            f"{fake.first_name()} {fake.last_name()}",
            IDENTIFIERS,
        ),
        Value(pick(["Accession Number:", "Acc#", "StudyID:"]), fake.numerify("#" * rng.randint(5, 10)), IDENTIFIERS),
        Value("Institution:", fake.city() + pick([" Hospital", " Medical Center", " Clinic"]), PLACES),
        Value("Address:", fake.address().replace("\n", ", "), PLACES),
        Value("Modality:", pick(["CT", "MR", "CR"]), CLINICAL),
        Value("Slice Thickness:", "2.5 mm", CLINICAL),
        Value("Indication:", pick(["Chest pain", "Follow-up of lung nodule", "Headache"]), CLINICAL),
        Value("Sex:", pick("FM"), CLINICAL),
    ]
    return rng.sample(values, rng.randint(4, 7))


def make_picture(rng: Random, grounds: list[np.ndarray]) -> Picture:
    side, face, size_px = rng.choice([256, 256, 320, 384, 512, 512, 512, 1024]), rng.choice(FONTS), rng.randint(7, 12)
    method = cv2.INTER_AREA if side < 400 else cv2.INTER_CUBIC
    ground = np.atleast_3d(cv2.resize(rng.choice(grounds), (side, side), interpolation=method).clip(0, 1))
    font, size_px = _open_font(face, size_px)
    header = Dataset()
    smooth, values = rng.random() < 0.5, make_values(rng, header)
    split = rng.randint(1, len(values))
    drawn, inks, near_text = ground.copy(), {}, np.zeros((side, side), bool)
    for block in filter(None, (values[:split], values[split:])):
        pitch = size_px + rng.randint(1, 4)
        words = list(_set_block(block, font, rng.randint(110, min(side - 10, 260)), pitch))
        width, height = max(x + int(font.getlength(word)) for x, _, word, _ in words) + 2, words[-1][1] + pitch + 3
        places = [(rng.randint(0, max(side - width, 0)), rng.randint(0, max(side - height, 0))) for _ in range(30)]
        free = [(x, y) for x, y in places if not near_text[y : y + height, x : x + width].any()]
        if not free or max(width, height) > side:
            continue
        left, top = free[0]
        near_text[max(top - 8, 0) : top + height + 8, max(left - 24, 0) : left + width + 24] = True
        level = float(ground[top : top + height, left : left + width].mean() < rng.uniform(0.4, 0.65))
        for x, y, word, value in words:
            layer = Image.new("L", (side, side))
            pen = ImageDraw.Draw(layer)
            pen.fontmode = "L" if smooth else "1"
            pen.text((left + x, top + y), word.encode("latin1", "replace").decode("latin1"), fill=255, font=font)
            ink = np.asarray(layer, np.float32) / 255
            drawn += ink[..., None] * (level - drawn)
            if value:
                inks[value] = inks.get(value, False) | (ink > 0.4)
    shows = np.abs(drawn - ground).max(axis=2) > 0.06
    storage = rng.choice(STORAGE if ground.shape[2] == 1 else [way for way in STORAGE if way[0] in "8J"])
    visible = [(value, ink & shows) for value, ink in inks.items() if (ink & shows).sum() >= _FEWEST_VISIBLE_PIXELS]
    description = f"{size_px} px {'smooth' if smooth else 'unsmoothed'} {face}, {storage}"
    return Picture(_store(drawn, ground, storage, header), visible, near_text, description)


def _store(drawn: np.ndarray, ground: np.ndarray, storage: str, header: Dataset) -> bytes:
    if storage == "8-bit PNG":
        return encode_png(np.rint(drawn * 255).astype(np.uint8))
    levels, kind, bits = {
        "12-bit": (drawn * 4095, np.uint16, 12),
        "signed": (drawn * 3000 - 1024, np.int16, 16),
        "MONOCHROME1": ((1 - drawn) * 1023, np.uint16, 10),
        "ink far out of range": (drawn * 900 + (drawn - ground).clip(0) / (1.001 - ground) * 30000, np.int16, 16),
    }.get(storage, (drawn * 255, np.uint8, 8))
    is_grey = drawn.shape[2] == 1
    pixels = np.rint(levels[..., 0] if is_grey else levels).astype(kind)
    header.SpecificCharacterSet, header.SOPClassUID = "ISO_IR 192", uid.SecondaryCaptureImageStorage
    header.set_pixel_data(pixels, storage if storage == "MONOCHROME1" else "MONOCHROME2" if is_grey else "RGB", bits)
    if storage == "JPEG":
        Image.fromarray(pixels).save(coded := BytesIO(), "JPEG", quality=85)
        header.PixelData, header.file_meta.TransferSyntaxUID = encapsulate([coded.getvalue()]), uid.JPEGBaseline8Bit
        header.PhotometricInterpretation = "MONOCHROME2" if is_grey else "YBR_FULL_422"
    elif storage == "JPEG 2000":
        Image.fromarray(pixels).save(coded := BytesIO(), "JPEG2000", no_jp2=True, irreversible=True, quality_layers=[8])
        header.PixelData, header.file_meta.TransferSyntaxUID = encapsulate([coded.getvalue()]), uid.JPEG2000
    header.save_as(file := BytesIO(), enforce_file_format=True)
    return file.getvalue()


def _open_font(face: str, size_px: int):
    if face == "Pillow's bitmap":
        return ImageFont.load_default_imagefont(), 11
    if face == "Pillow's default":
        return ImageFont.load_default(size_px), size_px
    return ImageFont.truetype(face if "." in face else f"{face}.ttf", size_px), size_px


def _set_block(values: list[Value], font, width: int, pitch: int) -> Iterator[tuple[int, int, str, Value | None]]:
    """Each word's place, with the value that it is part of."""
    y = 0
    for value in values:
        x = 0
        for word, owner in [(word, None) for word in value.label.split()] + [(w, value) for w in value.text.split()]:
            if x and x + font.getlength(word) > width:
                x, y = 0, y + pitch
            yield x, y, word, owner
            x += round(font.getlength(word) + max(font.getlength(" "), 3))
        y += pitch


def masked_pixels(redactor: ReferenceRedactor, payload: bytes) -> np.ndarray:
    """Black ink is the same under a mask as without one, so a mask is a black area with changed pixels around."""
    (page,) = redactor.process(VisionInput(assets=(VisionAsset(payload=payload),), track="image")).pages
    before, after = (read_contents(file).planes[0].pixels().max(axis=2) for file in (payload, page))
    black, square = after == after.min(), np.ones((5, 5), np.uint8)
    black_areas = cv2.morphologyEx(black.view(np.uint8), cv2.MORPH_OPEN, square)
    return (black_areas & cv2.dilate((black & (before != after)).view(np.uint8), square)).view(bool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pictures", type=int, default=100)
    options = parser.parse_args()
    use_one_thread()
    redactor, grounds = ReferenceRedactor(), load_grounds(options.samples)
    counts, faults, strays = Counter(), Counter(), 0
    for index in range(options.pictures):
        picture = make_picture(Random(f"{options.seed}/{index}"), grounds)
        masked = masked_pixels(redactor, picture.payload)
        strays += (masked & ~picture.near_text).any()
        for value, ink in picture.values:
            share = masked[ink].mean()
            counts[value.kind] += 1
            if share > 1 - COVERED if value.kind == CLINICAL else share < COVERED:
                faults[value.kind] += 1
                print(f"{index}: {share:.0%} masked of {value.label} {value.text}, in {picture.description}")
    for kind in (IDENTIFIERS, PLACES):
        print(f"Covered {counts[kind] - faults[kind]} of {counts[kind]} {kind}.")
    print(f"Changed {faults[CLINICAL]} of {counts[CLINICAL]} {CLINICAL}.")
    print(f"Masked something away from the text in {strays} of {options.pictures} pictures.")


if __name__ == "__main__":
    main()
