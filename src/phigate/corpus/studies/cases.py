"""The cases that studies make. Whatever must agree between files lies inside one case."""

from collections import Counter
from collections.abc import Callable, Sequence

from phigate.corpus.canvas import DoesNotFit
from phigate.corpus.recipe import CaseRecipe, stranger_record_number
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.screens import Console
from phigate.corpus.studies import catalogue, derived, radiographs, reports, slices, ultrasound
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Study, Subject
from phigate.corpus.studies.values import Values
from phigate.corpus.suites.hospital import VARIANTS, draw_screen
from phigate.model.cases import VisionCase
from phigate.model.ps3_15 import rule_for

_MOST_ATTEMPTS = 60
_SPECTRAL_DOPPLER = 2
# What a scanner writes even when it knows nothing of the patient.
_REQUIRED_THOUGH_EMPTY = {
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "ReferringPhysicianName"),
    *("StudyDate", "StudyTime", "StudyID", "AccessionNumber", "ContentDate", "ContentTime"),
}


def make_case(recipe: CaseRecipe) -> VisionCase:
    build, language = _CASES[recipe.index % len(_CASES)]
    for attempt in range(_MOST_ATTEMPTS):
        values = Values(recipe.rng(f"attempt {attempt}"), language or recipe.language)
        try:
            instances = build(values, recipe.marker)
        except DoesNotFit:
            continue
        if all(values.name_words.isdisjoint(each.innocent_words(values.kinds)) for each in instances):
            files = [each.file(name, values.kinds) for each, name in zip(instances, _names(instances), strict=True)]
            return recipe.case(files, languages=[values.language])
    raise RuntimeError(f"no sound drawing of case {recipe.id} in {_MOST_ATTEMPTS} attempts; this is a bug in phigate")


def _ct(values: Values, mrn: str) -> list[Instance]:
    subject = Subject.admit(values, mrn, "latin_1")
    later, earlier = subject.study("CT abdomen"), subject.study("CT abdomen")
    planning, follow_up = slices.ct_series(earlier, 3, signed=True), slices.ct_series(later, 2, signed=False)
    images = [instance.dataset for instance in planning]
    return [
        *planning,
        _dose_screen(earlier),
        derived.structure_set(earlier, images),
        derived.segmentation(earlier, images[:2]),
        *follow_up,
        reports.structured_report(later, follow_up[0].dataset, images[0]),
    ]


def _mr(values: Values, mrn: str) -> list[Instance]:
    subject = Subject.admit(values, mrn, "cyrillic")
    later, earlier = subject.study("CT thorax"), subject.study("MR brain")
    series = slices.mr_series(earlier, 3)
    markup = derived.presentation_state(earlier, [instance.dataset for instance in series])
    return [*series, markup, slices.enhanced_ct(later, 3)]


def _ultrasound(values: Values, mrn: str) -> list[Instance]:
    subject = Subject.admit(values, mrn, "utf_8")
    later, earlier = subject.study("US abdomen"), subject.study("US kidneys")
    stranger = Subject.admit(values, stranger_record_number(values.rng), "utf_8").study("XR knee")
    return [
        ultrasound.planar_frame(earlier),
        ultrasound.clip(later, colour=False),
        radiographs.knee_radiograph(stranger, burned=False),
    ]


def _radiographs(values: Values, mrn: str) -> list[Instance]:
    subject = Subject.admit(values, mrn, "japanese", age=values.rng.randrange(94, 103))
    later, earlier = subject.study("XR chest"), subject.study("XR knee")
    chest = radiographs.chest_radiograph(later)
    return [radiographs.knee_radiograph(earlier, burned=False), chest, reports.pdf_report(later, chest.dataset)]


def _crowded_screens(values: Values, mrn: str) -> list[Instance]:
    """Pictures with as much on them as a hospital's have: spectral Doppler, a mammogram and a scanned form."""
    subject, rng = Subject.admit(values, mrn, "utf_8"), values.rng
    later, earlier = subject.study("Mammography"), subject.study("US abdomen")
    doppler = draw_screen("US", rng, earlier.patient, _SPECTRAL_DOPPLER)
    scanned = later.series("DOC", derived.WORKSTATION, "Form scanned by", BodyPartExamined="CHEST")
    form = draw_screen("DOC", rng, later.patient, rng.randrange(VARIANTS["DOC"])).canvas
    return [
        ultrasound.ultrasound(earlier, [doppler.canvas], doppler.regions),
        radiographs.mammogram(later, draw_screen("MG", rng, later.patient).canvas),
        Instance(radiographs.secondary_capture(scanned, form, ConversionType="SD"), [form]),
    ]


def _blank_headers(values: Values, mrn: str) -> list[Instance]:
    """The headers were emptied at the scanner, and deny that the pixels identify anyone."""
    subject = Subject.admit(values, mrn, "latin_1")
    instances = [
        radiographs.knee_radiograph(subject.study("XR knee"), burned=True),
        ultrasound.clip(subject.study("US abdomen"), colour=True),
    ]
    for dataset in (instance.dataset for instance in instances):
        for element in list(dataset):
            if element.keyword in _REQUIRED_THOUGH_EMPTY:
                element.value = ""
            elif rule_for(element.tag) and element.VR != "UI":
                del dataset[element.tag]
        del dataset.file_meta.SourceApplicationEntityTitle
        dataset.BurnedInAnnotation = "NO"
    return instances


def _dose_screen(study: Study) -> Instance:
    rng, patient = study.values.rng, study.patient
    canvas = Console(Phrases(patient, rng, patient.name.on_screen(rng))).dose_report().canvas
    if canvas.is_crowded():
        raise DoesNotFit
    series = study.series("CT", slices.CT, "Dose report", BodyPartExamined="ABDOMEN")
    return Instance(radiographs.secondary_capture(series, canvas), [canvas])


def _names(instances: Sequence[Instance]) -> list[str]:
    counts: Counter[str] = Counter()
    names = []
    for modality in (instance.dataset.Modality.lower() for instance in instances):
        counts[modality] += 1
        names.append(f"{modality}-{counts[modality]}.dcm")
    return names


# Each case, with its language where its character set decides that.
_CASES: Sequence[tuple[Callable[[Values, str], list[Instance]], str | None]] = (
    (_ct, "fr"),
    (_ultrasound, "es"),
    (catalogue.current_attributes, None),
    (_mr, "en"),
    (_radiographs, "en"),
    (_blank_headers, None),
    (catalogue.other_attributes, None),
    (_crowded_screens, None),
)
