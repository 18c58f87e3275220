"""A perfect exporter for the `full` suite's DICOM, for tests to put one fault into.

It follows PS3.15's table with pydicom alone, and knows the answer key only to mask ink and clean descriptors.
"""

import hashlib
import io
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import numpy as np
import pikepdf
import pydicom
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from support.container_exports import judge, mask, scrub
from support.dicom_redactor import frames_of, saved, set_frames

from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.studies.cases import make_case
from phigate.model.findings import Effect
from phigate.model.ps3_15 import rule_for
from phigate.model.tracks import VisionTrack
from phigate.oracle.rules import OracleRules

CT, ULTRASOUND, CATALOGUE, MR, RADIOGRAPHS, BLANK, RETIRED, FORM = STUDIES = range(8)
RESEARCH = (
    "retain_longitudinal_modified_dates",
    "retain_patient_characteristics",
    "clean_descriptors",
    "clean_structured_content",
)
SHIFT_DAYS = -400
_CODES = {
    "retain_longitudinal_modified_dates": "RetainLongitudinalTemporalInformationModifiedDatesOption",
    "retain_longitudinal_full_dates": "RetainLongitudinalTemporalInformationFullDatesOption",
    "retain_uids": "RetainUidsOption",
}
_DUMMIES = {"DA": "19000101", "DT": "19000101", "TM": "000000", "AS": "001D", "UR": "none", "OB": b"00", "UN": b"00"}
_TEXT_VRS = {"AE", "LO", "LT", "PN", "SH", "ST", "UC", "UT"}


@cache
def study_case(index, *stems):
    """A study case, or only some of its files, which is quicker to judge."""
    if not stems:
        return make_case(CaseRecipe(suite="studies", seed=0, track=VisionTrack.DICOM, index=index))
    case = study_case(index)
    numbers = [[asset.name for asset in case.request.assets].index(f"{stem}.dcm") for stem in stems]
    request = replace(case.request, assets=tuple(case.request.assets[number] for number in numbers))
    return replace(case, request=request, answers=tuple(case.answers[number] for number in numbers), private_markers=())


def judge_study(case, datasets, **rules):
    return judge(case, files_of(datasets), rules=OracleRules(**rules))


def counted(assessment):
    """The code and tag of each finding that fails something."""
    findings = (item for item in assessment.findings if not (item.exempt or item.meaning.effect is Effect.NOTED))
    return {(finding.code, finding.tag) for finding in findings}


def sources_of(case):
    return {
        asset.name.removesuffix(".dcm"): pydicom.dcmread(io.BytesIO(asset.payload))
        for asset in case.request.assets
        if asset.kind == "dicom"
    }


def export_study(case, options=RESEARCH, claim=False, shift_days=SHIFT_DAYS):
    """The exports as data sets, by the names of their sources."""
    datasets = sources_of(case)
    keys = (key for asset, key in zip(case.request.assets, case.answers, strict=True) if asset.kind == "dicom")
    for dataset, key in zip(datasets.values(), keys, strict=True):
        dataset.preamble = bytes(128)
        if "PixelData" in dataset and any(item.box for item in key.identifiers):
            frames = frames_of(dataset)
            for frame, pixels in enumerate(frames):
                mask(pixels, key, "pixels", frame=frame, fill=pixels[0, 0].copy())
            set_frames(dataset, np.ascontiguousarray(frames))
        pseudonym = _digest(dataset.PatientID)[:12] if dataset.PatientID else ""
        for part in (dataset.file_meta, dataset):
            _clean(part, key, options, shift_days)
        dataset.PatientID = dataset.PatientName = pseudonym
        if "EncapsulatedDocument" in dataset:
            _replace_document(dataset)
        if claim:
            claim_profile(dataset, options)
    return datasets


def claim_profile(dataset, options):
    names = ["BasicApplicationConfidentialityProfile"]
    names += [_CODES.get(option, f"{option.title().replace('_', '')}Option") for option in options]
    dataset.DeidentificationMethodCodeSequence = [Dataset() for _ in names]
    for item, name in zip(dataset.DeidentificationMethodCodeSequence, names, strict=True):
        item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = getattr(codes.DCM, name)[:3]


def files_of(datasets):
    """Under names and in an order that say nothing of their sources."""
    payloads = [data if isinstance(data, bytes) else saved(data) for data in datasets.values()]
    return {f"{len(payloads) - index}.dcm": payload for index, payload in reversed(list(enumerate(payloads)))}


def new_uid(old):
    return f"2.25.{int(_digest(old)[:30], 16)}"


def shifted(value, days):
    return f"{date.fromisoformat(value[:8]) + timedelta(days):%Y%m%d}{value[8:]}"


def _digest(value):
    return hashlib.sha256(f"a secret {value}".encode()).hexdigest()


def _clean(dataset, key, options, shift_days, replacing=False):
    """`replacing` is set inside a sequence that must become a dummy."""
    for element in list(dataset):
        row = rule_for(element.tag)
        action = row.action(options).split("/")[-1] if row else ""
        if (
            action == "X"
            or element.tag.is_private
            or element.tag >> 24 == 0x60
            or (action == "C" and element.VR == "OB")
        ):
            del dataset[element.tag]
        elif action == "Z":
            element.clear()
        elif element.VR == "SQ":
            for item in () if action == "K" and "retain_uids" not in options else element.value:
                _clean(item, key, options, shift_days, replacing or action == "D")
        elif not element.is_empty:
            _clean_value(element, action or ("D" if replacing and element.VR in _TEXT_VRS else "C"), key, shift_days)


def _clean_value(element, action, key, shift_days):
    values = [element.value] if element.VM == 1 else list(element.value)
    if action == "K":
        values = [min(value, "090Y") for value in values] if element.VR == "AS" else values
    elif element.VR == "UI":
        values = values if action == "C" else [new_uid(value) for value in values]
    elif action != "C":
        values = [_DUMMIES.get(element.VR, "DUMMY")]
    elif element.VR in {"DA", "DT"}:
        values = [shifted(str(value), shift_days) for value in values]
    elif element.VR in _TEXT_VRS:
        values = [scrub(str(value), key) for value in values]
    else:
        return
    element.value = values if len(values) > 1 else values[0]


def _replace_document(dataset):
    stream, document = io.BytesIO(), pikepdf.new()
    document.add_blank_page()
    document.save(stream)
    dataset.EncapsulatedDocument = stream.getvalue().ljust(stream.tell() + stream.tell() % 2, b"\0")
    dataset.EncapsulatedDocumentLength = stream.tell()
