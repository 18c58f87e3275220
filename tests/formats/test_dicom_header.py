"""The attribute tree, and the tag paths on what the DICOM reader finds."""

import io

import pydicom
import pytest
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from phigate.formats.dicom.dictionary import standard_vr
from phigate.formats.dicom.reader import read_header
from phigate.formats.read import read_contents
from phigate.model.ps3_15 import attribute_rules

SYNTAXES = [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian]


def report(syntax):
    request, dataset = Dataset(), Dataset()
    request.RequestedProcedureID = "RP-4471"
    request.RequestedProcedureDescription = "Иванов"
    dataset.SpecificCharacterSet = "ISO_IR 144"
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.BasicTextSRStorage, "2.25.77"
    dataset.OtherPatientIDs = ["A1", "B2"]
    dataset.add_new(0x00100012, "LT", "Vanya")
    dataset.PregnancyStatus = 4
    dataset.RequestAttributesSequence = [Dataset(), request]
    dataset.private_block(0x0029, "ACME 1", create=True).add_new(0x01, "LO", "ward nine")
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    stream = io.BytesIO()
    pydicom.dcmwrite(stream, dataset, enforce_file_format=True)
    return stream.getvalue()


@pytest.mark.parametrize("syntax", [*SYNTAXES, uid.DeflatedExplicitVRLittleEndian])
def test_the_tree_gives_values_by_path(syntax):
    header = read_header(report(syntax))
    assert [item.text for item in header.at((0x00400275, 0x00321060))] == ["Иванов"]
    assert [item.text for item in header.at((0x00020003,))] == ["2.25.77"]
    assert header.get(0x00101000).values == ["A1", "B2"]
    assert header.get(0x001021C0).numbers == (4,)
    assert header.get(0x00291001).creator == header.get(0x00290010).creator == "ACME 1"
    assert "00400275/00401001" in {attribute.path for attribute in header.every()}


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_texts_and_problems_name_their_attribute(syntax):
    contents = read_contents(report(syntax))
    tags = {text.value: text.tag for text in contents.texts}
    assert (tags["RP-4471"], tags["Vanya"], tags["ward nine"]) == ("00400275/00401001", "00100012", "00291001")
    assert [(problem.code, problem.tag) for problem in contents.problems] == [("unknown_metadata", "00291001")]


def test_a_file_that_is_cut_short_gives_the_attributes_before_the_cut():
    payload = report(uid.ExplicitVRLittleEndian)
    assert read_header(payload[: payload.index(b"Vanya")]).text(0x00080018) == "2.25.77"
    assert not list(read_header(b"").every())


def test_every_row_of_the_profile_is_a_known_attribute():
    assert all(
        standard_vr(int(key, 16)) for key in attribute_rules() if key.isalnum() and "x" not in key and key != "PRIVATE"
    )
