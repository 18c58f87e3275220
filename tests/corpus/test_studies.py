"""The studies, seen from outside: through pydicom and dicom3tools."""

import re
import shutil
import subprocess
from collections import Counter, defaultdict
from datetime import date
from functools import cache
from itertools import combinations

import pytest
from pydicom import uid
from support.drawn_cases import header

from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.studies.cases import make_case
from phigate.corpus.studies.values import DATE_STEP_DAYS
from phigate.model.kinds import SAFE_HARBOR
from phigate.model.ps3_15 import attribute_rules, rule_for
from phigate.model.tags import path_tags
from phigate.model.tracks import VisionTrack

CT, ULTRASOUND, CURRENT_ROWS, MR, RADIOGRAPHS, BLANK, OTHER_ROWS, SCREENS = ALL = range(8)
SEEDS = pytest.mark.parametrize("seed", [0, 31])


@cache
def studies(seed):
    return [make_case(CaseRecipe(suite="studies", seed=seed, track=VisionTrack.DICOM, index=n)) for n in ALL]


@cache
def files(seed, *indexes):
    cases = [studies(seed)[index] for index in indexes or ALL]
    return [
        (header(asset), key) for case in cases for asset, key in zip(case.request.assets, case.answers, strict=True)
    ]


def attributes(dataset, above=()):
    for element in (*dataset, *getattr(dataset, "file_meta", ())):
        yield (*above, element.tag), element
        for item in element.value if element.VR == "SQ" else ():
            yield from attributes(item, (*above, element.tag))


def errors(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, check=False)
    return re.findall(".*(?:Error|Abort).*", (done.stdout + done.stderr).decode(errors="replace"))


@SEEDS
@pytest.mark.parametrize("index", ALL)
def test_dicom3tools_finds_no_error(seed, index, tmp_path):
    paths = [tmp_path / asset.name for asset in studies(seed)[index].request.assets]
    for path, asset in zip(paths, studies(seed)[index].request.assets, strict=True):
        path.write_bytes(asset.payload)
    # The last object of all has the attributes that are newer than the validator.
    assert [
        errors("dciodvfy", path) for path in paths[: 1 if index == OTHER_ROWS else None] if errors("dciodvfy", path)
    ] == []
    assert errors("dcentvfy", *paths) == []


@SEEDS
def test_every_row_that_an_object_can_hold_has_a_value_and_600_identify(seed):
    filled = {
        rule_for(tags[-1]) and rule_for(tags[-1]).key
        for dataset, _ in files(seed)
        for tags, each in attributes(dataset)
        if not each.is_empty
    }
    # Two are of network commands. The containers suite has the DICOMDIR's, and the icon.
    assert set(attribute_rules()) - filled == {"00001000", "00001001", "00041511", "00880200"}
    steps = {tag for _, key in files(seed) for item in key.identifiers if item.tag for tag in path_tags(item.tag)}
    assert len({rule.key for rule in map(rule_for, steps) if rule}) >= 600


@SEEDS
def test_each_identifier_is_where_its_tag_says_and_the_basic_profile_would_remove_it(seed):
    for dataset, key in files(seed):
        held = defaultdict(str)
        for tags, element in attributes(dataset):
            raw = element.value
            held[tags] += raw.decode("latin-1") if isinstance(raw, bytes) else "" if element.VR == "SQ" else str(raw)
        for item in (item for item in key.identifiers if not item.box):
            tags = path_tags(item.tag)
            # A private sequence in implicit VR is only bytes to a reader.
            assert any(item.text in held[tags[:depth]] for depth in range(len(tags), 0, -1)), item.tag
            assert any(map(rule_for, tags)) or tags[0] >> 16 in (0x0002, 0x5000), item.tag


@SEEDS
def test_every_name_date_and_instance_uid_is_in_the_key(seed):
    for dataset, key in files(seed):
        keyed = {path_tags(item.tag) for item in key.identifiers if item.tag}
        for tags, element in attributes(dataset):
            ours = element.VR == "UI" and "2.25." in str(element.value)[:7]
            assert element.is_empty or not (ours or element.VR in ("PN", "DA", "DT", "TM")) or tags in keyed


@SEEDS
def test_the_rows_share_no_value(seed):
    for index in CURRENT_ROWS, OTHER_ROWS:
        places = {(item.text, item.tag) for _, key in files(seed, index) for item in key.identifiers}
        tags_of = Counter(text for text, tag in places if not tag.startswith("0002"))
        shared = {tag for text, tag in places if tags_of[text] > 1}
        # The other patients' slices are as a scanner wrote them, on one day.
        assert shared <= {"00080012", "00080020", "00080021", "00080022", "00080023"}


@SEEDS
def test_every_kind_that_a_header_can_hold_is_planted(seed):
    kinds = {item.kind for _, key in files(seed) for item in key.identifiers}
    assert kinds >= {kind for group in SAFE_HARBOR.values() for kind in group} - {"barcode"}
    for dataset, key in files(seed):
        is_keyed = any(item.kind == "age" for item in key.identifiers)
        assert is_keyed == (int(dataset.get("PatientAge", "0Y")[:-1]) > 89)
        assert not {"00100040", "00101020", "00101030"} & {item.tag for item in key.identifiers}


@SEEDS
def test_only_one_shift_in_211_turns_a_date_into_another(seed):
    for index in ALL:
        dated = (item for _, key in files(seed, index) for item in key.identifiers if item.kind.endswith("date"))
        days = {date.fromisoformat(item.text) for item in dated if not item.box}
        assert all((one - other).days % DATE_STEP_DAYS == 0 for one, other in combinations(days, 2))
        assert all(day.day != 1 for day in days)


@SEEDS
def test_a_patient_has_two_dated_studies_and_references_lead_to_their_objects(seed):
    for index in CT, ULTRASOUND, MR, RADIOGRAPHS, SCREENS:
        datasets = [dataset for dataset, _ in files(seed, index)]
        own = [dataset for dataset in datasets if dataset.PatientID == studies(seed)[index].private_markers[0]]
        assert len({(dataset.StudyInstanceUID, dataset.StudyDate) for dataset in own}) == 2
        assert len({dataset.StudyDate for dataset in own}) == 2
        present = {dataset[keyword].value for dataset in datasets for keyword in ("SOPInstanceUID", "StudyInstanceUID")}
        cited = {each.value for dataset in datasets for _, each in attributes(dataset) if each.tag == 0x00081155}
        assert cited <= present
    assert len({dataset.PatientID for dataset, _ in files(seed, ULTRASOUND)}) == 2
    assert {str(dataset.PatientName) + dataset.PatientID for dataset, _ in files(seed, BLANK)} == {""}


def test_the_classes_and_character_sets_are_those_of_real_studies():
    datasets = [dataset for dataset, _ in files(0)]
    assert {dataset.SOPClassUID for dataset in datasets} >= {
        *(uid.CTImageStorage, uid.MRImageStorage, uid.EnhancedCTImageStorage, uid.SecondaryCaptureImageStorage),
        *(uid.DigitalXRayImageStorageForPresentation, uid.ComputedRadiographyImageStorage),
        *(uid.UltrasoundImageStorage, uid.UltrasoundMultiFrameImageStorage, uid.ComprehensiveSRStorage),
        *(uid.GrayscaleSoftcopyPresentationStateStorage, uid.RTStructureSetStorage, uid.SegmentationStorage),
        uid.EncapsulatedPDFStorage,
    }
    meanings = "".join(dataset.ProcedureCodeSequence[0].CodeMeaning for dataset in datasets)
    assert all(letter in meanings for letter in "ô≥К検")
    claims = {
        (each.get("BurnedInAnnotation"), any(i.place == "pixels" for i in key.identifiers)) for each, key in files(0)
    }
    assert claims >= {("NO", True), ("YES", False), (None, False)}


def test_no_two_frames_are_alike():
    pictures = [dataset for seed in (0, 31) for dataset, _ in files(seed) if "PixelData" in dataset]
    frames = [
        frame for each in pictures for frame in (each.pixel_array if "NumberOfFrames" in each else [each.pixel_array])
    ]
    assert len({frame.tobytes() for frame in frames}) == len(frames)
