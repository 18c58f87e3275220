"""Cases of the containers suite, and what the test redactors share.

Each redactor knows the answer key, uses only the format's own library, and cleans every hiding place but the one that
it is told to `leave`. So a leaky export and its clean look-alike differ in that one place.
"""

from functools import cache

from phigate.corpus.generated import GeneratedCorpus
from phigate.model.exchange import VisionOutput
from phigate.model.geometry import region
from phigate.oracle.assess import assess

DICOM, DOCUMENT, IMAGE, SLIDE = "dicom_preview", "document", "image", "wsi_label_and_overview"


@cache
def suite_case(track, index, seed=5):
    return GeneratedCorpus(suite="containers", seed=seed, tracks=[track], cases_per_track=index + 1).case(index)


def is_left(identifier, leave):
    """`leave` is a place, or a place and a condition, as in "pixels last_frame"."""
    place, *conditions = leave.split() or [""]
    return identifier.place == place and set(conditions) <= set(identifier.conditions)


def mask(pixels, key, place, leave="", frame=0, fill=0):
    for item in key.identifiers:
        if item.box and (item.place, item.frame) == (place, frame) and not is_left(item, leave):
            pixels[region(item.box)] = fill
    return pixels


def scrub(text, key, leave=""):
    for item in key.identifiers:
        if not is_left(item, leave):
            text = text.replace(item.text, "X")
    return text


def judge(case, files, **options):
    """Assess exports given as {name: bytes}."""
    return assess(case, VisionOutput(pages=tuple(files.values()), names=tuple(files)), **options)


def codes(assessment):
    return {finding.code for finding in assessment.findings}


def assert_clean(assessment):
    assert assessment.findings == (), assessment.findings
    assert assessment.utility is True


def assert_leaks_only(case, assessment, leave):
    """Every identifier left behind is found in its own place, and no other is reported."""
    place = leave.split()[0]
    left = {
        (asset, index)
        for asset, key in enumerate(case.answers)
        for index, item in enumerate(key.identifiers)
        if is_left(item, leave)
    }
    leaks = [finding for finding in assessment.findings if finding.leaks and finding.identifier is not None]
    assert left
    assert {(leak.asset, leak.identifier) for leak in leaks if leak.channel == place} == left
    assert {(leak.asset, leak.identifier) for leak in leaks} == left
