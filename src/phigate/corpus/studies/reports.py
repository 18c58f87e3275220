"""A study's report, as a structured report and as an encapsulated PDF."""

import io
from dataclasses import replace
from typing import Any

import pikepdf
from pydicom import uid
from pydicom.dataset import Dataset

from phigate.corpus.canvas import Span
from phigate.corpus.dicom_file import code, item
from phigate.corpus.studies.derived import WORKSTATION
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Study, reference
from phigate.corpus.suites.containers.pdf_pages import PdfPage, add_font, rendered_pages

_DOCUMENT = "00420011"


def structured_report(study: Study, image: Dataset, prior: Dataset) -> Instance:
    """It cites an image of its own study, and one of the patient's earlier study."""
    values, patient = study.values, study.patient
    reader, moment = values.person(), study.date + values.time()
    size = item(NumericValue="14", MeasurementUnitsCodeSequence=[code("mm", "mm", "UCUM")])
    findings = [
        _entry("TEXT", code("121071", "Finding"), TextValue=f"{patient.name.full} has a stable hepatic cyst."),
        _entry("NUM", code("81827009", "Diameter", "SCT"), MeasuredValueSequence=[size]),
        _entry("IMAGE", code("121112", "Source of Measurement"), ReferencedSOPSequence=[reference(image)]),
        _entry("IMAGE", code("121079", "Baseline"), ReferencedSOPSequence=[reference(prior)]),
        _entry("DATE", code("111060", "Study Date"), Date=prior.StudyDate),
        _entry("TEXT", code("121106", "Comment"), TextValue=f"Result faxed to {values.fresh('fax')}."),
    ]
    dataset = study.series("SR", WORKSTATION, "Report by", ReferencedPerformedProcedureStepSequence=[]).instance(
        uid.ComprehensiveSRStorage,
        ContentDate=study.date,
        ContentTime=values.time(),
        CompletionFlag="COMPLETE",
        VerificationFlag="VERIFIED",
        VerifyingObserverSequence=[
            item(
                VerifyingObserverName=reader.dicom,
                VerifyingOrganization=patient.institution,
                VerificationDateTime=moment,
                VerifyingObserverIdentificationCodeSequence=[],
            )
        ],
        PerformedProcedureCodeSequence=[],
        CurrentRequestedProcedureEvidenceSequence=[_evidence(image)],
        PertinentOtherEvidenceSequence=[_evidence(prior)],
        ValueType="CONTAINER",
        ConceptNameCodeSequence=[code("18748-4", "Diagnostic imaging study", "LN")],
        ContinuityOfContent="SEPARATE",
        ContentSequence=[
            _entry("PNAME", code("121008", "Person Observer Name"), "HAS OBS CONTEXT", PersonName=reader.dicom),
            _entry("UIDREF", code("121012", "Device Observer UID"), "HAS OBS CONTEXT", UID=values.uid()),
            _entry("CONTAINER", code("121070", "Findings"), ContinuityOfContent="SEPARATE", ContentSequence=findings),
        ],
    )
    return Instance(dataset)


def pdf_report(study: Study, image: Dataset) -> Instance:
    """Its text is compressed, so no search of the file's bytes finds it."""
    values = study.values
    lines = {
        "Patient:": Span(study.patient.name.full, "name"),
        "Health plan:": Span(values.fresh("plan_number"), "plan_number"),
        "Contact:": Span(values.fresh("email"), "email"),
    }
    pdf = pikepdf.new()
    page = PdfPage(pdf, add_font(pdf))
    for number, (label, span) in enumerate(lines.items()):
        page.write(label, 40, 550 - 24 * number)
        page.show(span, 150, 550 - 24 * number)
    page.write("No consolidation or effusion.", 40, 440)
    page.end_stream()
    stream = io.BytesIO()
    pdf.save(stream, deterministic_id=True)
    document = stream.getvalue()
    dataset = study.series("DOC", WORKSTATION, "Report by").instance(
        uid.EncapsulatedPDFStorage,
        ConversionType="WSD",
        ContentDate=study.date,
        ContentTime=values.time(),
        AcquisitionDateTime=study.date + values.time(),
        BurnedInAnnotation="YES",
        DocumentTitle="Radiology report",
        ConceptNameCodeSequence=[],
        SourceInstanceSequence=[reference(image)],
        MIMETypeOfEncapsulatedDocument="application/pdf",
        EncapsulatedDocumentLength=len(document),
        EncapsulatedDocument=document + bytes(len(document) % 2),
    )
    shown = rendered_pages(document, [page])[0].identifiers
    return Instance(dataset, others=[replace(each, place="attachment", tag=_DOCUMENT) for each in shown])


def _entry(value_type: str, concept: Dataset, relationship: str = "CONTAINS", **value: Any) -> Dataset:
    return item(RelationshipType=relationship, ValueType=value_type, ConceptNameCodeSequence=[concept], **value)


def _evidence(image: Dataset) -> Dataset:
    series = item(SeriesInstanceUID=image.SeriesInstanceUID, ReferencedSOPSequence=[reference(image)])
    return item(StudyInstanceUID=image.StudyInstanceUID, ReferencedSeriesSequence=[series])
