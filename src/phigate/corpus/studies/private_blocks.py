"""Private attributes, as vendors lay them out."""

from pydicom.dataset import Dataset

from phigate.corpus.dicom_file import item
from phigate.corpus.studies.hierarchy import Study


def add_private_blocks(dataset: Dataset, study: Study) -> None:
    """Text, a binary record and a sequence, in a second block of a group whose first holds nothing private."""
    patient = study.patient
    dataset.private_block(0x0031, "PHIGATE SETTINGS", create=True).add_new(0x01, "DS", "1.375")
    block = dataset.private_block(0x0031, "PHIGATE WORKLIST", create=True)
    block.add_new(0x01, "LO", patient.accession)
    block.add_new(0x02, "DA", study.date)
    block.add_new(0x03, "OB", b"SV10\4\3\2\1" + patient.mrn.encode().ljust(24, b"\0"))
    entry = item(OperatorsName=patient.clinician.dicom)
    entry.private_block(0x0033, "PHIGATE ORDER", create=True).add_new(0x01, "SH", dataset.StudyID)
    block.add_new(0x04, "SQ", [entry])


def add_private_to_item(entry: Dataset, study: Study) -> None:
    """Put a private attribute in an item of a standard sequence that the Basic Profile keeps."""
    entry.private_block(0x0033, "PHIGATE ORDER", create=True).add_new(0x02, "LO", study.patient.mrn)
