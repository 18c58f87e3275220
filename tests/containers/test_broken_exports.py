"""A truncated export of any format is an assessment failure with a cause."""

import pytest
from support.container_exports import DICOM, DOCUMENT, IMAGE, SLIDE, judge, suite_case
from support.dicom_redactor import redact_dicom
from support.pdf_redactor import redact_pdf
from support.tiff_redactor import redact_jpeg, redact_slide

from phigate.model.findings import Effect

REDACTORS = {DICOM: redact_dicom, DOCUMENT: redact_pdf, IMAGE: redact_jpeg, SLIDE: redact_slide}


@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.7, 0.99])
@pytest.mark.parametrize("track", REDACTORS)
def test_a_truncated_export_fails_with_a_cause(track, share):
    case = suite_case(track, 0)
    ((name, payload),) = REDACTORS[track](case).items()
    findings = judge(case, {name: payload[: int(share * len(payload))]}).findings
    causes = [finding for finding in findings if finding.meaning.effect is Effect.UNASSESSED]
    assert any(finding.detail if share else finding.code == "missing_export" for finding in causes)


@pytest.mark.parametrize("track", [DICOM, IMAGE, SLIDE])
def test_a_leak_before_the_cut_stays_a_leak(track):
    case = suite_case(track, 0)
    payload = case.request.assets[0].payload
    assert any(finding.leaks for finding in judge(case, {"out": payload[: len(payload) // 2]}).findings)
