"""Objects that hold the rows of Table E.1-1, each with a value of its own.

No one class has room for them all, so they are added to CT slices, which every tool takes. Each is another
patient's, since a patient's attributes must agree between files.
"""

from collections.abc import Sequence

import numpy as np
from pydicom import uid
from pydicom.datadict import dictionary_has_tag
from pydicom.dataset import Dataset

from phigate.corpus.dicom_file import set_overlay
from phigate.corpus.recipe import stranger_record_number
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Subject
from phigate.corpus.studies.row_values import add_row
from phigate.corpus.studies.slices import ct_series
from phigate.corpus.studies.values import Values
from phigate.model.ps3_15 import Rule, attribute_rules

_USUALLY_THE_STUDY_DATE = ("Series Date", "Acquisition Date", "Content Date", "Instance Creation Date")
# Those before it are of commands, the file meta group and the DICOMDIR.
_FIRST_GROUP = "0008"
# Where each object's groups end: patient and study, equipment, workflow, and radiotherapy.
_GROUP_ENDS = ("0014", "0040", "3000", "G")
# A reader takes these for a picture, a report or a document, so they are in objects that are such things.
_ELSEWHERE = {"00880200", "0040A730", "00420011", "00700001"}
# The dicom3tools of 2022 takes these for errors, so they stay out of the objects that must be valid.
_RECENT = {
    *("00102161", "00120022", "00120023", "00120032", "00120041", "00120043", "00120055", "00120073", "00181204"),
    *("00181205", "003A0329", "003A032B", "30020121", "30020123", "3006002D", "3006002E", "3006004D", "3006004E"),
    *("300A0054", "00101100"),
}
_OF_A_SPECIMEN = (
    "SpecimenIdentifier",
    "SpecimenUID",
    "IssuerOfTheSpecimenIdentifierSequence",
    "SpecimenPreparationSequence",
)
_OVERLAY, _CURVE = 0x6000, 0x5000


def current_attributes(values: Values, mrn: str) -> list[Instance]:
    rows = [row for row in _rows() if not row.retired and not _is_newer(row)]
    starts = (_FIRST_GROUP, *_GROUP_ENDS)
    shares = [[row for row in rows if start <= row.key < end] for start, end in zip(starts, _GROUP_ENDS, strict=False)]
    return _objects(values, mrn, shares)


def other_attributes(values: Values, mrn: str) -> list[Instance]:
    """The retired rows, and those that are newer than many toolkits' dictionaries."""
    retired = [row for row in _rows() if row.retired]
    newer = [row for row in _rows() if _is_newer(row)]
    instances = _objects(values, mrn, [retired, newer])
    _add_repeating_groups(instances[0].dataset, values)
    return instances


def _is_newer(row: Rule) -> bool:
    return row.key in _RECENT or not dictionary_has_tag(int(row.key, 16))


def _rows() -> list[Rule]:
    single = (row for row in attribute_rules().values() if set(row.key) <= set("0123456789ABCDEF"))
    return [row for row in single if row.key >= _FIRST_GROUP and row.key not in _ELSEWHERE]


def _objects(values: Values, mrn: str, shares: Sequence[Sequence[Rule]]) -> list[Instance]:
    numbers = [mrn, *(stranger_record_number(values.rng) for _ in shares[1:])]
    studies = [Subject.admit(values, number, "utf_8").study("CT abdomen") for number in numbers]
    instances = [ct_series(study, 1, signed=False)[0] for study in studies]
    for instance, rows in zip(instances, shares, strict=True):
        # With implicit VRs, a toolkit could not read the rows that it doesn't know.
        instance.dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        for row in rows:
            if int(row.key, 16) not in instance.dataset or row.name in _USUALLY_THE_STUDY_DATE:
                add_row(instance.dataset, row, values)
        _complete_modules(instance.dataset)
    return instances


def _complete_modules(dataset: Dataset) -> None:
    """Add what the standard requires beside some of the rows."""
    if "ResponsiblePerson" in dataset:
        dataset.ResponsiblePersonRole = "GUARDIAN"
    if "ContainerIdentifier" in dataset:
        dataset.ContainerTypeCodeSequence, dataset.SpecimenDescriptionSequence = [], [Dataset()]
        for keyword in _OF_A_SPECIMEN:
            dataset.SpecimenDescriptionSequence[0].add(dataset.pop(keyword))


def _add_repeating_groups(dataset: Dataset, values: Values) -> None:
    set_overlay(dataset, _OVERLAY, np.eye(16, dtype=np.uint8)[None])
    dataset.add_new((_OVERLAY, 0x4000), "LT", f"Marked by {values.person().full}")
    points = values.fresh("other").encode().ljust(16, b"\0")
    for element, vr, value in (
        (0x0005, "US", 1),
        (0x0010, "US", len(points) // 2),
        (0x0020, "CS", "ECG"),
        (0x0022, "LO", f"Trace {values.fresh('accession')}"),
        (0x0103, "US", 0),
        (0x3000, "OW", points),
    ):
        dataset.add_new((_CURVE, element), vr, value)
