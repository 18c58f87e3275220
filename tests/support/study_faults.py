"""Small parts of the study cases, and ways to put a fault into their exports."""

from pydicom import config
from support.study_exporter import CT, MR, ULTRASOUND, export_study, judge_study, shifted, study_case

SLICE, SERIES = (CT, "ct-5"), (CT, "ct-5", "ct-6", "sr-1")
TWO_STUDIES, OUTLINED = (MR, "mr-1", "mr-3", "pr-1", "ct-1"), (CT, "ct-1", "ct-2", "rtstruct-1", "seg-1")
ENHANCED, CLIP, TWO_PATIENTS = (MR, "ct-1"), (ULTRASOUND, "us-2"), (ULTRASOUND, "us-2", "cr-1")


def findings_with(files, fault, **rules):
    case = study_case(*files)
    datasets = export_study(case)
    fault(datasets)
    return judge_study(case, datasets, **rules)


def everywhere(keyword, value):
    """Set an attribute at any depth, to a value or by a function of the old one. None removes it."""

    def change(dataset, element):
        if element.keyword == keyword and value is None:
            del dataset[element.tag]
        elif element.keyword == keyword:
            element.validation_mode = config.IGNORE
            element.value = value(element.value) if callable(value) else value

    return lambda datasets: [part.walk(change) for data in datasets.values() for part in (data.file_meta, data)]


def only(name, fault):
    return lambda datasets: fault({name: datasets[name]})


def both(*faults):
    return lambda datasets: [fault(datasets) for fault in faults]


def dates_moved(days):
    def move(_, element):
        if element.VR in {"DA", "DT"} and element.value and element.keyword != "PatientBirthDate":
            element.value = shifted(str(element.value), days) if isinstance(days, int) else days(str(element.value))

    return lambda datasets: [dataset.walk(move) for dataset in datasets.values()]
