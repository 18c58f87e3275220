"""Patients, their studies and each study's series: the attributes that their objects share."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from phigate.corpus.dicom_file import code, item
from phigate.corpus.people import Name, Patient, make_patient
from phigate.corpus.studies.values import Values

Script = Literal["latin_1", "utf_8", "cyrillic", "japanese"]

_CHARACTER_SETS: dict[Script, Any] = {
    "latin_1": "ISO_IR 100",
    "utf_8": "ISO_IR 192",
    "cyrillic": "ISO_IR 144",
    "japanese": ["", "ISO 2022 IR 87"],
}
# Clinical text that the Basic Profile keeps. It is garbled if an export declares another character set.
_PROCEDURES: dict[Script, str] = {
    "latin_1": "Examen de contrôle après thérapie",
    "utf_8": "Exploración de revisión, lesión ≥ 5 mm",
    "cyrillic": "Контрольное исследование",
    "japanese": "経過観察の検査",
}
# Women's names as a console prints them, and as the header has them. No kanji has the byte of a backslash,
# at which validators would split the name.
_NAMES: dict[Script, tuple[tuple[str, str], ...]] = {
    "cyrillic": (
        ("Sokolova^Larisa", "Соколова^Лариса"),
        ("Morozova^Galina", "Морозова^Галина"),
        ("Lebedeva^Oksana", "Лебедева^Оксана"),
        ("Kuznetsova^Polina", "Кузнецова^Полина"),
        ("Volkova^Svetlana", "Волкова^Светлана"),
    ),
    "japanese": (
        ("Takahashi^Yumiko", "高橋^由美子"),
        ("Watanabe^Sachiko", "渡辺^幸子"),
        ("Kobayashi^Mayumi", "小林^真由美"),
        ("Nakamura^Tomoko", "中村^智子"),
        ("Yoshida^Kumiko", "吉田^久美子"),
    ),
}
_OLDEST_UNNAMED_AGE = 89


class Scanner(NamedTuple):
    make: str
    model: str


@dataclass(frozen=True)
class Subject:
    """A patient, with the attributes that all of that patient's objects have."""

    values: Values
    patient: Patient
    script: Script
    attributes: Dataset

    @classmethod
    def admit(cls, values: Values, mrn: str, script: Script, age: int | None = None) -> "Subject":
        rng = values.rng
        values.ascii_only |= script in _NAMES
        name, written = _name(values, script)
        patient = replace(
            make_patient(rng, values.language, values.plant("mrn", mrn)),
            name=name,
            born=values.birthday(age or rng.randrange(35, 80)),
            referrer=values.person(),
            clinician=values.person(),
            institution=values.fresh("institution"),
        )
        attributes = item(
            SpecificCharacterSet=_CHARACTER_SETS[script],
            PatientName=written,
            PatientID=mrn,
            PatientBirthDate=f"{patient.born:%Y%m%d}",
            PatientSex=patient.sex,
            OtherPatientIDsSequence=[item(PatientID=values.fresh("national_id"), TypeOfPatientID="TEXT")],
        )
        return cls(values, patient, script, attributes)

    def study(self, description: str) -> "Study":
        """A study that is earlier than those made before it."""
        values = self.values
        patient = replace(self.patient, seen=values.day(), accession=values.fresh("accession"))
        age = f"{patient.age:03}Y"
        attributes = deepcopy(self.attributes)
        attributes.update(
            item(
                StudyInstanceUID=values.uid(),
                StudyDate=f"{patient.seen:%Y%m%d}",
                StudyTime=values.time(),
                StudyID=values.fresh("accession"),
                AccessionNumber=patient.accession,
                ReferringPhysicianName=patient.referrer.dicom,
                StudyDescription=f"{description} {values.fresh('account_number')}",
                ProcedureCodeSequence=[code("FOLLOWUP", _PROCEDURES[self.script], "99PHIGATE")],
                PatientAge=values.plant("age", age) if int(age[:3]) > _OLDEST_UNNAMED_AGE else age,
                PatientSize=f"{values.rng.uniform(1.5, 1.9):.2f}",
                PatientWeight=str(values.rng.randrange(48, 105)),
            )
        )
        return Study(values, patient, attributes)


@dataclass
class Study:
    values: Values
    # The patient as seen at this visit.
    patient: Patient
    attributes: Dataset
    series_count: int = 0

    @property
    def date(self) -> str:
        return f"{self.patient.seen:%Y%m%d}"

    def series(self, modality: str, scanner: Scanner, description: str, **more: Any) -> "Series":
        self.series_count += 1
        values, attributes = self.values, deepcopy(self.attributes)
        attributes.update(
            item(
                Modality=modality,
                SeriesInstanceUID=values.uid(),
                SeriesNumber=self.series_count,
                SeriesDate=self.date,
                SeriesTime=values.time(),
                SeriesDescription=f"{description} {self.patient.clinician.full}",
                Manufacturer=scanner.make,
                ManufacturerModelName=scanner.model,
                SoftwareVersions="4.2",
                DeviceSerialNumber=values.fresh("device_id"),
                StationName=values.fresh("device_id"),
                InstitutionName=self.patient.institution,
                **more,
            )
        )
        return Series(self, attributes)


@dataclass
class Series:
    study: Study
    attributes: Dataset
    instance_count: int = 0

    def instance(self, sop_class: str, **more: Any) -> Dataset:
        self.instance_count += 1
        values, dataset = self.study.values, deepcopy(self.attributes)
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.file_meta.SourceApplicationEntityTitle = dataset.StationName
        dataset.SOPClassUID, dataset.SOPInstanceUID = sop_class, values.uid()
        dataset.InstanceNumber = self.instance_count
        dataset.InstanceCreationDate, dataset.InstanceCreationTime = self.study.date, values.time()
        dataset.update(item(**more))
        return dataset

    def image(self, sop_class: str, **more: Any) -> Dataset:
        """An instance with a content date. What it says of burned-in text has nothing to do with its pixels."""
        values = self.study.values
        dataset = self.instance(sop_class, ContentDate=self.study.date, ContentTime=values.time(), **more)
        if "BurnedInAnnotation" not in dataset and (claim := values.rng.choice(("YES", "NO", None))):
            dataset.BurnedInAnnotation = claim
        return dataset


def reference(dataset: Dataset) -> Dataset:
    return item(ReferencedSOPClassUID=dataset.SOPClassUID, ReferencedSOPInstanceUID=dataset.SOPInstanceUID)


def _name(values: Values, script: Script) -> tuple[Name, str]:
    """The name in Latin letters, and as the header has it."""
    if script not in _NAMES:
        name = values.person("name", accented=True)
        return name, name.dicom
    latin, native = values.rng.choice([pair for pair in _NAMES[script] if pair[0] not in values.kinds])
    family, given = latin.split("^")
    values.plant("name", native)
    return values.named(
        "name", Name(given, family, female=True)
    ), f"{latin}={native}" if script == "japanese" else native
