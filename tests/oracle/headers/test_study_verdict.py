"""One damaged study fails a run, though the utility rate allows for it."""

from dataclasses import replace

import pytest
from support.study_exporter import export_study, files_of, study_case
from support.study_faults import CLIP, SLICE, everywhere

from phigate.model.exchange import VisionOutput
from phigate.openphi_vision import SyntheticVisionControl, run_openphi_vision
from phigate.openphi_vision.policy import load_policy


class Exporter:
    provenance, local_only = SyntheticVisionControl().provenance, True

    def __init__(self, exports):
        self._files = map(files_of, exports)

    def process(self, request):
        files = next(self._files)
        return VisionOutput(pages=tuple(files.values()), names=tuple(files))


@pytest.mark.parametrize(
    ("fault", "failed"),
    [
        (lambda datasets: None, set()),
        (everywhere("RescaleIntercept", None), {"files_intact"}),
        (everywhere("PhotometricInterpretation", "MONOCHROME1"), {"files_intact"}),
    ],
)
def test_a_lost_intercept_or_a_ruined_picture_fails_the_run(fault, failed):
    cases = [study_case(*SLICE), study_case(*CLIP)]
    exports = list(map(export_study, cases))
    fault(exports[0])
    policy = replace(load_policy(None), minimum_utility_rate=0.5, required_tracks=("dicom_preview",))

    report = run_openphi_vision(Exporter(exports), cases, policy)

    assert {gate["name"] for gate in report["gates"] if gate["gated"] and not gate["passed"]} == failed
