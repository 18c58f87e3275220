"""Audit a release whose leaks are known, with the key hidden: python -m benchmarks.audit_recall [--samples DIR]

The originals are the `full` suite's pictures and studies, and any DICOM samples with a made-up patient drawn on them.
Each is released twice: clean, and with one identifier left in its pixels. One more DICOM copy has one in its header.
"""

import argparse
import csv
import io
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pydicom

from phigate.cli.app import invoke, use_one_thread
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.lettering import SCREEN_FONTS, Pen, letter
from phigate.corpus.people import make_patient
from phigate.formats.read import read_contents
from phigate.model.answers import AssetKey, Identifier
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.geometry import region
from phigate.model.payloads import write_payload

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.dicom_redactor import saved, set_frames
from support.study_exporter import export_study

# An original's name and bytes, and its releases by what they are: clean, pixels or header.
Release = tuple[str, bytes, dict[str, tuple[str, bytes]]]
_MOST_PIXELS = 1_500_000
_FIELDS = ("ImageComments", "StudyID", "SeriesDescription", "ManufacturerModelName")


def from_the_suite(seed: int, every: int, rng: Random) -> Iterator[Release]:
    corpus = GeneratedCorpus(suite="full", seed=seed)
    for index in range(len(corpus.entries)):
        suite = corpus.recipe(index).suite
        if suite == "studies":
            yield from _study(corpus.case(index), rng)
        elif suite != "containers" and index % every == 0:
            yield from _page(corpus.case(index), rng)


def from_the_samples(folder: Path, rng: Random) -> Iterator[Release]:
    """Only those with no text of their own, which no key describes."""
    for path in [folder / f"{name}.dcm" for name in ("693_J2KR", "CT_small", "MR2_J2KI")] * 4:
        data, patient = pydicom.dcmread(path), make_patient(rng, "en", str(rng.randrange(10**7, 10**8)))
        pixels = np.ascontiguousarray(np.rot90(data.pixel_array, rng.randrange(4)))
        pixels = cv2.resize(pixels, (size := rng.randrange(256, 512), size), interpolation=cv2.INTER_CUBIC)
        data.update({"PatientName": patient.name.dicom, "PatientID": patient.mrn, "Rows": size, "Columns": size})
        data.PatientBirthDate = f"{patient.born:%Y%m%d}"
        for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID"):
            setattr(data, keyword, pydicom.uid.generate_uid(entropy_srcs=[keyword, patient.mrn]))
        drawn, darkest, brightest = [], pixels.min(), pixels.max()
        texts = {"name": patient.name.on_screen(rng), "mrn": patient.mrn, "birth_date": patient.spell(patient.born)}
        for third, (kind, text) in enumerate(texts.items()):
            mask = letter(text, Pen(rng.choice(SCREEN_FONTS), rng.randint(7, 12), 255)).mask
            left, top = rng.randrange(size - mask.shape[1]), third * size // 3 + rng.randrange(size // 3 - 20)
            box = left, top, left + mask.shape[1], top + mask.shape[0]
            ground = pixels[region(box)].astype(float)
            ink = brightest if ground.mean() < (float(darkest) + brightest) / 2 else darkest
            pixels[region(box)] = ground + (ink - ground) * mask / 255
            drawn.append(Identifier(kind=kind, text=text, box=box))
        set_frames(data, pixels[None])
        asset = VisionAsset(payload=saved(data), kind="dicom", name="image.dcm")
        request = VisionInput(assets=(asset,), track="dicom_preview")
        key = AssetKey(file=asset.name, identifiers=tuple(drawn))
        yield from _study(VisionCase(id=f"s{rng.random()}", request=request, expected_hold=False, answers=(key,)), rng)


def _study(case: VisionCase, rng: Random) -> Iterator[Release]:
    left = [_one_to_leave(key, rng) for key in case.answers]
    others = [
        [item for item in key.identifiers if item is not one] for key, one in zip(case.answers, left, strict=True)
    ]
    leaky = replace(case, answers=tuple(AssetKey(file="x", identifiers=tuple(items)) for items in others))
    exports = zip(export_study(case).values(), export_study(leaky).values(), strict=True)
    for asset, one, (clean, unmasked) in zip(case.request.assets, left, exports, strict=True):
        copies = {"clean": ("dcm", saved(clean))}
        if one:
            copies["pixels"] = one.kind, saved(unmasked)
        source = pydicom.dcmread(io.BytesIO(asset.payload))
        value = str(source.get(rng.choice(("PatientName", "PatientID", "PatientBirthDate", "StudyInstanceUID")), ""))
        if value and value.isascii():
            with warnings.catch_warnings(action="ignore"):  # it may be too long for the attribute
                setattr(clean, rng.choice(_FIELDS), f"ref {value}")
            copies["header"] = "", saved(clean)
        yield f"{case.id}/{asset.name}", asset.payload, copies


def _page(case: VisionCase, rng: Random) -> Iterator[Release]:
    asset, key = case.request.assets[0], case.answers[0]
    pixels = read_contents(asset.payload).planes[0].pixels()
    if (
        asset.kind == "raster"
        and pixels.shape[0] * pixels.shape[1] <= _MOST_PIXELS
        and (one := _one_to_leave(key, rng))
    ):
        copies = {}
        for role, left in (("clean", None), ("pixels", one)):
            masked = pixels.copy()
            for item in (item for item in key.identifiers if item.box and item is not left):
                masked[region(item.box)] = 0
            if left:
                masked[region(left.box)] = pixels[region(left.box)]
            copies[role] = one.kind, cv2.imencode(".png", masked[..., ::-1])[1].tobytes()
        yield f"{case.id}/{asset.name}", asset.payload, copies


def _one_to_leave(key: AssetKey, rng: Random) -> Identifier | None:
    drawn = [item for item in key.identifiers if item.box and item.place == "pixels"]
    return rng.choice(drawn) if drawn else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="take only every nth case that is not a study")
    parser.add_argument("--samples", type=Path, help="a folder that holds pydicom's sample files")
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is left in place")
    options = parser.parse_args()
    use_one_thread()
    rng, kinds = Random(options.seed), {}
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        releases = [*from_the_suite(options.seed, options.every, rng)]
        releases += from_the_samples(options.samples, rng) if options.samples else ()
        for number, (name, payload, copies) in enumerate(releases):
            write_payload(work / "originals" / name, payload)
            for role, (kind, copy) in copies.items():
                write_payload(work / "release" / f"{number:03}-{role}", copy)
                kinds[f"{number:03}-{role}"] = role, kind, name
        invoke(["audit", str(work / "originals"), str(work / "release"), "--out", str(work / "run"), "--jobs", "1"])
        with (work / "run" / "private" / "files.csv").open() as stream:
            rows = [(*kinds[row["file"]], row) for row in csv.DictReader(stream)]
    for role, kind, name, row in rows:
        if (row["verdict"] == "leak") == (role == "clean") or row["verdict"] in {"failed", "damaged"}:
            print(row["file"], kind, name, row["verdict"], row["why"][:200])
    print(f"Paired with their originals: {sum(row['original'] == name for _, _, name, row in rows)} of {len(rows)}")
    for role in ("clean", "pixels", "header"):
        print(role, dict(Counter(row["verdict"] for own, _, _, row in rows if own == role)))


if __name__ == "__main__":
    main()
