"""The DICOM files of one case, which share their pseudonyms and what is known of their patients."""

import hashlib
from collections.abc import Mapping, Sequence
from io import BytesIO

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from phigate.formats.contents import Contents, Pixels
from phigate.formats.quiet import decode_quietly, quietly
from phigate.formats.read import read_contents
from phigate.model.payloads import Payload, chunks
from phigate.redactor.coverage import Coverage, Inspection, Rescan, apply_coverage, cover_native
from phigate.redactor.dicom.header import HeaderCleaner
from phigate.redactor.dicom.originals import identifying_values, patients_of, read_header
from phigate.redactor.dicom.pixels import Masked, store_frames
from phigate.redactor.dicom.pseudonyms import Pseudonyms
from phigate.redactor.language.descriptions import DescriptionCleaner

_IMPLEMENTATION_UID = "2.25.150937268409154023987561120449871360527"
_POINTS_PER_PIXEL = 0.5


class DicomFiles:
    """`payloads` are by their place among the case's files. Raises `Unreadable`."""

    def __init__(self, payloads: Mapping[int, Payload], secret: bytes | None) -> None:
        self._headers = {index: read_header(payload) for index, payload in payloads.items()}
        self._pseudonyms = Pseudonyms(secret or _secret_from(list(payloads.values())))
        headers = list(self._headers.values())
        self._patients = dict(zip(payloads, decode_quietly(lambda: patients_of(headers), "metadata"), strict=True))
        with quietly():
            self.known_values = sorted({value for header in headers for value in identifying_values(header)})
        self._descriptions = DescriptionCleaner(self.known_values)

    def document(self, index: int) -> Contents | None:
        """The file that an encapsulated document holds."""
        header = self._headers[index]
        if "EncapsulatedDocument" not in header:
            return None
        return read_contents((header.EncapsulatedDocument or b"").removesuffix(b"\0"))

    def export(self, index: int, contents: Contents, inspections: Sequence[Inspection], rescan: Rescan) -> Coverage:
        """`contents` are those of the file, or of its document if it has one."""
        if "EncapsulatedDocument" not in self._headers[index]:
            return cover_native(contents, inspections, write=lambda frames: self._write(index, frames), rescan=rescan)
        document = apply_coverage(contents, inspections, rescan=rescan)
        if document.reasons:
            return document
        pages = [read_contents(page).planes[0].pixels() for page in document.pages]
        return Coverage(pages=(decode_quietly(lambda: self._write(index, (), _pdf_of(pages)), "metadata"),))

    def _write(self, index: int, frames: Masked, document: bytes | None = None) -> bytes:
        original = self._headers[index]
        header = HeaderCleaner(self._pseudonyms, self._descriptions, self._patients[index]).clean(original)
        header.file_meta = self._file_meta(header, original)
        if frames:
            store_frames(header, original, frames)
        if document:
            header.EncapsulatedDocument = document + bytes(len(document) % 2)
            header.EncapsulatedDocumentLength, header.MIMETypeOfEncapsulatedDocument = len(document), "application/pdf"
        stream = BytesIO()
        header.save_as(stream, enforce_file_format=True)
        return stream.getvalue()

    def _file_meta(self, header: Dataset, original: Dataset) -> FileMetaDataset:
        if not header.get("SOPClassUID"):
            header.SOPClassUID = original.file_meta.get("MediaStorageSOPClassUID") or uid.SecondaryCaptureImageStorage
        if not header.get("SOPInstanceUID"):
            header.SOPInstanceUID = self._pseudonyms.uid(str(original.file_meta.get("MediaStorageSOPInstanceUID")))
        meta = FileMetaDataset()
        meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        meta.ImplementationClassUID, meta.ImplementationVersionName = uid.UID(_IMPLEMENTATION_UID), "PHIGATE"
        return meta


def _secret_from(payloads: Sequence[Payload]) -> bytes:
    """Only someone who holds every byte of the originals can make it, and no report's digest leads to it."""
    parts = []
    for payload in payloads:
        digest = hashlib.sha256(b"phigate reference secret")
        for chunk in chunks(payload):
            digest.update(chunk)
        parts.append(digest.digest())
    return hashlib.sha256(b"".join(sorted(parts))).digest()


def _pdf_of(pages: Sequence[Pixels]) -> bytes:
    """A document of nothing but these pictures, without loss, at the size that they were rendered from."""
    import pikepdf

    document = pikepdf.new()
    for pixels in pages:
        rows, columns, channels = pixels.shape
        width, height = columns * _POINTS_PER_PIXEL, rows * _POINTS_PER_PIXEL
        space = pikepdf.Name.DeviceRGB if channels == 3 else pikepdf.Name.DeviceGray
        picture = document.make_stream(
            pixels.tobytes(),
            Subtype=pikepdf.Name.Image,
            Width=columns,
            Height=rows,
            ColorSpace=space,
            BitsPerComponent=8,
        )
        page = document.add_blank_page(page_size=(width, height))
        page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Page=picture))
        page.Contents = document.make_stream(f"{width} 0 0 {height} 0 0 cm /Page Do".encode())
    stream = BytesIO()
    document.save(stream, deterministic_id=True)
    return stream.getvalue()
