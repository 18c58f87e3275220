"""The reference's DICOM and slide exports, judged by the oracle and by independent readers."""

import shutil
import subprocess
from datetime import date
from io import BytesIO

import pydicom
import pytest

from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.studies.cases import make_case
from phigate.formats.read import read_contents
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionInput
from phigate.model.tracks import VisionTrack
from phigate.oracle.assess import assess
from phigate.redactor.dicom.pseudonyms import Pseudonyms
from phigate.redactor.language.descriptions import DescriptionCleaner
from phigate.redactor.reference import ReferenceRedactor


@pytest.fixture(scope="module")
def redactor():
    return ReferenceRedactor()


def study(index):
    return make_case(CaseRecipe(suite="studies", seed=0, track=VisionTrack.DICOM, index=index))


def counted(case, output):
    return [(item.code, item.tag) for item in assess(case, output).findings if not item.exempt]


@pytest.mark.parametrize("index", [0, 4])
def test_a_study_comes_back_clean_whole_and_valid(redactor, index, tmp_path):
    case = study(index)
    output = redactor.process(case.request)
    assert not counted(case, output)
    if not shutil.which("dciodvfy"):
        pytest.skip("needs dicom3tools")
    paths = [tmp_path / f"{number}.dcm" for number in range(len(output.pages))]
    for path, page in zip(paths, output.pages, strict=True):
        path.write_bytes(page)
    for command in (*(["dciodvfy", path] for path in paths), ["dcentvfy", *paths]):
        said = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stderr
        assert not [line for line in said.splitlines() if line.startswith("Error")]


def test_every_attribute_of_the_table_is_dealt_with(redactor):
    case = study(2)
    assert not counted(case, redactor.process(case.request))


def test_a_secret_keeps_pseudonyms_the_same_from_call_to_call(redactor):
    assets = [asset for asset in study(0).request.assets if asset.kind == "dicom"][:2]

    def patients(tool):
        outputs = (tool.process(VisionInput(assets=(asset,), track=VisionTrack.DICOM)) for asset in assets)
        return [pydicom.dcmread(BytesIO(output.pages[0])).PatientID for output in outputs]

    assert patients(redactor) == patients(redactor)
    assert len(set(patients(redactor))) == 2
    assert len(set(patients(ReferenceRedactor(secret=bytes(range(16)))))) == 1
    with pytest.raises(VisionGateError, match="secret"):
        ReferenceRedactor(secret=b"short")


def test_dates_keep_their_intervals_and_their_precision():
    shift = Pseudonyms(bytes(32)).shifted
    first, second = (date.fromisoformat(shift(day, "A")) for day in ("20200228", "2020.03.01"))
    assert (second - first).days == 2
    assert (date(2020, 2, 28) - first).days >= 400
    assert shift("20200228101500.25+0100", "A") == f"{first:%Y%m%d}101500.25"
    assert (len(shift("2020", "A")), shift("20201345", "A"), shift("Smith", "A")) == (4, "", "")


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("CT CHEST ABDOMEN W CONTRAST", "CT CHEST ABDOMEN W CONTRAST"),
        ("T2_TSE_SAG 3mm", "T2_TSE_SAG 3mm"),
        ("Chest PA for Jane Doe 3/4/2021", "Chest PA for"),
        ("For Corona", ""),
        ("94 year old with fall, a1234567", "old with fall,"),
    ],
)
def test_a_description_keeps_only_what_is_known_to_be_safe(text, cleaned):
    assert DescriptionCleaner(["DOE^JANE", "A1234567"]).clean(text) == cleaned


@pytest.mark.parametrize("index", range(3))
def test_a_slide_keeps_its_tiles_and_nothing_else(redactor, index):
    case = GeneratedCorpus(suite="containers", tracks=(VisionTrack.WSI,), cases_per_track=3).case(index)
    output = redactor.process(case.request)
    assert not counted(case, output)
    source, export = read_contents(case.request.assets[0].payload), read_contents(output.pages[0])
    assert export.pyramid.levels == source.pyramid.levels
    assert not {"label", "macro"} & {plane.place for plane in export.planes}
