"""A DICOMDIR for one image. pydicom's FileSet stages files on disk and draws its own UIDs, so it can't be used."""

import io

import pydicom
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from phigate.corpus.dicom_file import encode_dataset, item, make_uid
from phigate.corpus.suites.containers.secrets import Secrets

IMAGE_PATH = "IMAGES/IM000001"


def make_dicomdir(image: Dataset, secrets: Secrets) -> bytes:
    """Its patient differs from the image's, as after a correction. It has to repeat the image's UIDs."""
    records = _records(image, secrets)
    directory = item(FileSetID="", FileSetConsistencyFlag=0, DirectoryRecordSequence=records)
    directory.file_meta = FileMetaDataset()
    directory.file_meta.MediaStorageSOPClassUID = uid.MediaStorageDirectoryStorage
    directory.file_meta.MediaStorageSOPInstanceUID = uid.UID(secrets.hide("dicomdir", "uid", make_uid(secrets.rng)))
    directory.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    # Records point to each other by file offset, so the file is written once to learn where they fall.
    _link(directory, [0] * len(records))
    written = pydicom.dcmread(io.BytesIO(encode_dataset(directory)))
    _link(directory, [record.seq_item_tell for record in written.DirectoryRecordSequence])
    return encode_dataset(directory)


def _records(image: Dataset, secrets: Secrets) -> list[Dataset]:
    patient = item(DirectoryRecordType="PATIENT", SpecificCharacterSet="ISO_IR 192")
    patient.PatientName = secrets.hide("dicomdir", "name", secrets.name("{family}^{given}"))
    patient.PatientID = secrets.hide("dicomdir", "mrn", secrets.number())
    study = item(DirectoryRecordType="STUDY", StudyTime="0900", StudyID="1", StudyDescription="", AccessionNumber="")
    study.StudyDate = secrets.hide("dicomdir", "date", secrets.day(2001, 2012))
    study.StudyInstanceUID = image.StudyInstanceUID
    series = item(DirectoryRecordType="SERIES", Modality=image.Modality, SeriesNumber=1)
    series.SeriesInstanceUID = image.SeriesInstanceUID
    instance = item(DirectoryRecordType="IMAGE", InstanceNumber=1, ReferencedFileID=IMAGE_PATH.split("/"))
    instance.ReferencedSOPClassUIDInFile = image.SOPClassUID
    instance.ReferencedSOPInstanceUIDInFile = image.SOPInstanceUID
    instance.ReferencedTransferSyntaxUIDInFile = image.file_meta.TransferSyntaxUID
    for original in (image.StudyInstanceUID, image.SeriesInstanceUID, image.SOPInstanceUID):
        secrets.hide("dicomdir", "uid", original)
    return [patient, study, series, instance]


def _link(directory: Dataset, offsets: list[int]) -> None:
    directory.OffsetOfTheFirstDirectoryRecordOfTheRootDirectoryEntity = offsets[0]
    directory.OffsetOfTheLastDirectoryRecordOfTheRootDirectoryEntity = offsets[0]
    for record, below in zip(directory.DirectoryRecordSequence, [*offsets[1:], 0], strict=True):
        record.OffsetOfTheNextDirectoryRecord = 0
        record.RecordInUseFlag = 0xFFFF
        record.OffsetOfReferencedLowerLevelDirectoryEntity = below
