import struct

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.fileset import FileSet
from pydicom.pixels import apply_color_lut, pack_bits
from support.format_files import (
    NAME,
    SECRET,
    blob_places,
    codes,
    dataset,
    dicom,
    document,
    encapsulated,
    item,
    pdf_bytes,
    picture,
    picture_places,
    pillow,
    show,
    text_places,
    unknown_names,
    with_segment,
)

from phigate.formats.png import encode_png
from phigate.formats.read import asset_kind, read_contents, sniff

GREY, HIDDEN = picture(0, (24, 32)), picture(1, (24, 32))
SYNTAXES = [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian]


def read(data):
    return read_contents(dicom(data))


@pytest.mark.filterwarnings("ignore")
def test_samples_match_pydicom(samples):
    files = [
        *samples.glob("dicom/*.dcm"),
        *samples.glob("labelled/*.dcm"),
        *samples.glob("real-exports/exports/*/*.dcm"),
    ]
    assert len(files) > 30
    for path in files:
        contents, data = read_contents(path.read_bytes()), pydicom.dcmread(path)
        is_lossy = data.file_meta.TransferSyntaxUID == uid.JPEGBaseline8Bit
        # Correct decoders of lossy JPEG differ by a level. pydicom's own choice depends on what is installed.
        expected = pydicom.pixels.pixel_array(data, decoding_plugin="pillow" if is_lossy else "")
        if data.PhotometricInterpretation == "PALETTE COLOR":
            expected = apply_color_lut(expected, data)
        elif data.PhotometricInterpretation == "MONOCHROME1":
            expected = 2**data.BitsStored - 1 - expected
        ours = np.stack([plane.pixels() for plane in contents.planes if plane.place == "pixels"])
        assert np.array_equal(ours, expected.reshape(ours.shape)), path.name
        assert codes(contents) <= {"unknown_metadata"}, path.name
        assert {plane.place for plane in contents.planes} <= {"pixels", "palette", "overlay"}, path.name


def nested(depth):
    inner = item(PatientName=NAME)
    for _ in range(depth - 1):
        inner = item(ContentSequence=[inner])
    return [inner]


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize(
    ("attributes", "place"),
    [
        ({"PatientName": NAME + "^Ada"}, "metadata"),
        ({"ImageComments": NAME}, "free_text"),
        ({"StudyDescription": NAME}, "free_text"),
        ({"ContentSequence": nested(4)}, "sequence"),
    ],
)
def test_standard_attributes_are_known_and_searched(syntax, attributes, place):
    contents = read(dataset(syntax=syntax, **attributes))
    assert text_places(contents) == {place}
    assert not contents.problems


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_private_attributes_and_sequences(syntax):
    data = dataset(syntax=syntax)
    block = data.private_block(0x0009, "VENDOR", create=True)
    block.add_new(1, "SQ", nested(2))
    block.add_new(2, "OB", encode_png(HIDDEN))
    block.add_new(3, "LO", "")
    contents = read(data)
    assert text_places(contents) == {"private_attribute"}
    assert picture_places(contents, HIDDEN) == {"private_attribute"}
    assert unknown_names(contents) == {"(0009,1001)", "(0009,1002)"}


def test_file_meta_preamble_and_uids():
    data = dataset()
    data.file_meta.SourceApplicationEntityTitle = NAME
    data.preamble = SECRET.ljust(128, b"\0")
    contents = read(data)
    assert text_places(contents) == {"file_meta", "preamble"}
    assert unknown_names(contents) == {"preamble"}
    assert {text.value for text in contents.texts if text.place == "uid"} >= {"2.25.1234567"}
    assert not text_places(contents, "1.2.840.10008")


@pytest.mark.parametrize(
    ("charset", "name"),
    [("ISO_IR 100", "Muñoz"), ("ISO_IR 192", "Muñoz"), ("ISO_IR 144", "Иванов"), (["", "ISO 2022 IR 87"], "山田")],
)
def test_character_sets(charset, name):
    contents = read(dataset(SpecificCharacterSet=charset, ContentSequence=[item(PatientName=name)]))
    assert text_places(contents, name) == {"sequence"}


def test_text_is_found_under_a_wrong_character_set():
    data = dicom(dataset(SpecificCharacterSet="ISO_IR 192", PatientName="Muñoz"))
    assert text_places(read_contents(data.replace(b"ISO_IR 192", b"ISO_IR 100")), "Muñoz") == {"metadata"}


def test_a_repeated_tag_does_not_hide_the_first():
    data = dicom(dataset(PatientID=NAME))
    contents = read_contents(data.replace(SECRET, SECRET + b"\x10\0\x20\0LO\4\0none"))
    assert text_places(contents) == {"metadata"}
    assert unknown_names(contents) == {"(0010,0020) repeated"}


def test_encrypted_originals_are_unknown():
    contents = read(dataset(EncryptedAttributesSequence=[item(EncryptedContent=bytes(range(100)))]))
    assert unknown_names(contents) == {"(0400,0500)"}


def test_icon_overlay_and_document():
    icon = dataset(HIDDEN)
    ink = picture(2, (24, 32), top=2)
    data = dataset(IconImageSequence=[icon.group_dataset(0x28)], EncapsulatedDocument=pdf_bytes(document(show(NAME))))
    data.IconImageSequence[0].add_new("PixelData", "OB", icon.PixelData)
    for number, vr, value in [(0x10, "US", 24), (0x11, "US", 32), (0x3000, "OW", pack_bits(ink))]:
        data.add_new(0x60020000 + number, vr, value)
    contents = read(data)
    assert picture_places(contents, HIDDEN) == {"icon"}
    assert picture_places(contents, ink * 255) == {"overlay"}
    assert text_places(contents) == {"attachment"}
    assert not contents.problems


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.RLELossless, uid.JPEGLSLossless])
def test_unused_high_bits_are_a_plane_for_each_frame(syntax):
    values, ink = picture(0, (3, 24, 32), np.uint16, 4096), np.zeros((3, 24, 32), np.uint16)
    ink[1] = picture(1, (24, 32), top=2)
    data = dataset(values | ink << 12)
    if syntax.is_compressed:
        data.compress(syntax)
    data.BitsStored, data.HighBit = 12, 11
    contents = read(data)
    assert picture_places(contents, values[1]) == {"pixels"}
    assert np.array_equal([plane.pixels()[..., 0] for plane in contents.planes if plane.place == "high_bits"], ink)


@pytest.mark.parametrize("mask", [-1, 0x0FFF])
def test_a_sign_is_not_hidden_ink(mask):
    values = picture(0, (24, 32), np.int16, 4096) - 2048
    contents = read(dataset(values, stored=12, PixelData=(values & mask).tobytes()))
    assert [plane.place for plane in contents.planes] == ["pixels"]
    assert picture_places(contents, values) == {"pixels"}
    assert contents.planes[0].value_range == (-2048, 2047)


STREAMS = {
    uid.JPEGBaseline8Bit: lambda: with_segment(pillow(GREY, "JPEG"), 0xFE, SECRET),
    uid.JPEGLosslessSV1: lambda: with_segment(imagecodecs.jpeg8_encode(GREY, lossless=True), 0xFE, SECRET),
    uid.JPEGLSLossless: lambda: with_segment(dataset_stream(uid.JPEGLSLossless), 0xFE, SECRET),
    uid.JPEG2000Lossless: lambda: pillow(GREY, "JPEG2000", no_jp2=True, comment=SECRET),
}


def dataset_stream(syntax):
    data = dataset(GREY)
    data.compress(syntax)
    return next(pydicom.encaps.generate_frames(data.PixelData, number_of_frames=1))


@pytest.mark.parametrize("syntax", STREAMS)
def test_comments_inside_compressed_frames(syntax):
    contents = read(encapsulated(dataset(GREY), syntax, [STREAMS[syntax]()], fragments_per_frame=3))
    assert text_places(contents) == {"jpeg_comment"}
    assert unknown_names(contents) == {"JPEG:COM"}
    assert contents.planes[0].pixels().shape == (24, 32, 1)


def test_surplus_frames_are_pictures():
    native = read(dataset(GREY, PixelData=GREY.tobytes() + HIDDEN.tobytes()))
    streams = [pillow(each, "JPEG2000", no_jp2=True) for each in (GREY, HIDDEN)]
    compressed = read(encapsulated(dataset(GREY), uid.JPEG2000Lossless, streams))
    for contents in (native, compressed):
        assert picture_places(contents, HIDDEN) == {"surplus_rows"}
        assert codes(contents) == {"unexplained_bytes"}


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_trailing_bytes(syntax):
    contents = read_contents(dicom(dataset(GREY, syntax)) + SECRET + encode_png(HIDDEN))
    assert blob_places(contents) == picture_places(contents, HIDDEN) == {"trailing_bytes"}
    assert picture_places(contents, GREY) == {"pixels"}
    assert codes(contents) == {"unexplained_bytes"}


@pytest.mark.parametrize("claimed", [uid.RLELossless, uid.ExplicitVRBigEndian])
def test_a_syntax_that_does_not_match_is_reported_and_the_pixels_still_read(claimed):
    contents = read_contents(dicom(dataset(GREY)).replace(uid.ExplicitVRLittleEndian.encode(), claimed.encode()))
    assert [problem.detail for problem in contents.problems] == ["the transfer syntax doesn't match the bytes"]
    assert picture_places(contents, GREY) == {"pixels"}


@pytest.mark.parametrize("syntax", SYNTAXES[:2])
def test_a_file_with_no_preamble_or_file_meta(syntax):
    data = dicom(dataset(GREY, syntax))
    (meta_length,) = struct.unpack_from("<I", data, 140)
    for start in (132, 144 + meta_length):
        contents = read_contents(data[start:])
        assert picture_places(contents, GREY) == {"pixels"}
        assert not contents.problems


def test_every_truncation_is_reported():
    data = dicom(dataset(GREY[:4, :4], ContentSequence=nested(2)))
    assert [end for end in range(1, len(data)) if not read_contents(data[:end]).problems] == []


def test_claims():
    plain = read(dataset(PixelSpacing=["0.50", "5e-1"]))
    assert (plain.claims_clean, plain.claims_clean_pixels) == (False, False)
    stamped = read(dataset(BurnedInAnnotation="NO", PatientIdentityRemoved="YES"))
    assert (stamped.claims_clean, stamped.claims_clean_pixels) == (True, True)


def test_dicomdir(tmp_path):
    files = FileSet()
    identity = {"PatientName": NAME, "PatientID": "1", "StudyID": "1", "SeriesNumber": 1, "InstanceNumber": 1}
    study = {"StudyDate": "20200101", "StudyTime": "1200", "StudyInstanceUID": "2.25.1", "SeriesInstanceUID": "2.25.2"}
    files.add(dataset(**identity, **study))
    files.write(tmp_path)
    data = (tmp_path / "DICOMDIR").read_bytes()
    assert (sniff(data), asset_kind(data)) == ("dicomdir", "other")
    assert text_places(read_contents(data)) == {"dicomdir"}
    assert not read_contents(data).problems


@pytest.mark.parametrize(
    "attributes", [{"Rows": 60_000, "Columns": 60_000}, {"NumberOfFrames": 10**6}, {"ContentSequence": nested(40)}]
)
def test_limits(attributes):
    assert "over_limit" in codes(read(dataset(**attributes)))


def test_an_overlay_embedded_in_the_pixels():
    ink = picture(1, (24, 32), top=2)
    data = dataset(picture(0, (24, 32), np.uint16, 4096) | ink.astype(np.uint16) << 14)
    data.BitsStored, data.HighBit = 12, 11
    data.add_new(0x60000102, "US", 14)
    assert picture_places(read(data), ink * 255) == {"overlay"}
