"""Pairing exports with their originals by content."""

import cv2
import numpy as np
import pytest
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import BasicTextSRStorage, ExplicitVRLittleEndian
from support.series import anonymised, ct_dataset, ct_slice, encoded_dataset, uid, windowed
from support.tiff_redactor import encoded

from phigate.formats.read import read_contents
from phigate.oracle.matching import by_content_index
from phigate.oracle.matching.by_content import ContentMatcher, describe, write_index

SLICES = [(patient, number) for patient in range(3) for number in range(12)]


def matcher_of(folder, payloads):
    with write_index(folder / "index") as index:
        for number, payload in enumerate(payloads):
            index.add(number, describe(read_contents(payload), f"{number}.dcm"))
    return ContentMatcher(folder / "index", lambda number: read_contents(payloads[number]))


@pytest.fixture(scope="module")
def series():
    return [encoded_dataset(ct_dataset(*place)) for place in SLICES]


def masked(pixels):
    pixels = pixels.copy()
    pixels[30:55, 10:90] = 0
    return pixels


CONVERSIONS = {
    "masked": lambda stored: encoded(masked(stored), "PNG"),
    "windowed": lambda stored: encoded(masked(windowed(stored)), "PNG"),
    "full range": lambda stored: encoded(windowed(stored, 0, 2100), "PNG"),
    "negative": lambda stored: encoded(255 - windowed(stored), "PNG"),
    "cropped": lambda stored: encoded(windowed(stored)[21:, 7:-9], "PNG"),
    "padded": lambda stored: encoded(np.pad(windowed(stored), ((9, 30), (17, 0))), "PNG"),
    "turned": lambda stored: encoded(np.ascontiguousarray(stored.T[::-1]), "PNG"),
    "resized": lambda stored: encoded(cv2.resize(windowed(stored), (224, 224)), "PNG"),
    "lossy": lambda stored: encoded(windowed(stored), "JPEG", quality=85),
}


@pytest.mark.parametrize("conversion", CONVERSIONS)
def test_each_slice_is_told_from_its_neighbours(series, tmp_path, conversion):
    matcher = matcher_of(tmp_path, series)
    exports = [read_contents(CONVERSIONS[conversion](ct_slice(*place))) for place in SLICES[::3]]
    assert [matcher.match(export, "x.png").originals for export in exports] == [(n,) for n in range(0, len(SLICES), 3)]


@pytest.mark.parametrize("conversion", ["windowed", "cropped"])
def test_a_large_index_needs_no_pass_over_all_thumbnails(series, tmp_path, monkeypatch, conversion):
    monkeypatch.setattr(by_content_index, "_ALL_THUMBNAILS_UP_TO", 0)
    export = read_contents(CONVERSIONS[conversion](ct_slice(1, 5)))
    assert matcher_of(tmp_path, series).match(export).originals == (17,)


def test_a_lossy_copy_is_told_from_the_same_picture_with_other_text_or_size(tmp_path):
    pictures = [windowed(ct_slice(0, 0, 256)) for _ in range(6)]
    for number, picture in enumerate(pictures):
        cv2.putText(picture, "4829173", (80, 70 + 22 * number), cv2.FONT_HERSHEY_PLAIN, 1, 255)
    preview = cv2.resize(pictures[0], (128, 128), interpolation=cv2.INTER_AREA)
    matcher = matcher_of(tmp_path, [encoded(picture, "PNG") for picture in (*pictures, preview)])
    for number, picture in enumerate(pictures):
        assert matcher.match(read_contents(encoded(picture, "JPEG", quality=70)))[:2] == ((number,), ())


def padded(stored):
    """As many scanners store it: far below air, outside the field of view."""
    rows, columns = np.mgrid[-1 : 1 : len(stored) * 1j, -1 : 1 : len(stored) * 1j]
    return np.where(np.hypot(rows, columns) > 1, 0, stored + 2000).astype(np.uint16)


@pytest.mark.parametrize("thumbnails_in_memory", [0, 4096])
def test_a_resized_view_is_found_in_a_long_run_of_thin_padded_slices(tmp_path, monkeypatch, thumbnails_in_memory):
    monkeypatch.setattr(by_content_index, "_ALL_THUMBNAILS_UP_TO", thumbnails_in_memory)
    slices = [padded(ct_slice(patient, number)) for patient in range(2) for number in range(70)]
    matcher = matcher_of(tmp_path, [encoded(stored, "PNG") for stored in slices])
    views = [cv2.resize(windowed(stored, 2864, 3264), (112, 112)) for stored in slices[::9]]
    found = [matcher.match(read_contents(encoded(view, "PNG"))).originals for view in views]
    assert found == [(number,) for number in range(0, len(slices), 9)]


def test_a_resized_copy_is_told_from_the_same_picture_at_other_sizes(tmp_path):
    pictures = [cv2.resize(windowed(ct_slice(0, 0)), (side, side)) for side in (260, 330, 410, 500)]
    corners = [(len(picture) // 3, len(picture) * (3 + number) // 9) for number, picture in enumerate(pictures)]
    for picture, corner in zip(pictures, corners, strict=True):
        cv2.putText(picture, "4829173", corner, cv2.FONT_HERSHEY_PLAIN, 0.8, 255)
    matcher = matcher_of(tmp_path, [encoded(picture, "PNG") for picture in pictures])
    for number, (picture, (left, bottom)) in enumerate(zip(pictures, corners, strict=True)):
        picture[bottom - 12 : bottom + 3, left - 2 : left + 70] = 0
        assert matcher.match(read_contents(encoded(cv2.resize(picture, (512, 512)), "PNG")))[:2] == ((number,), ())


def test_a_turned_preview_does_not_take_the_place_of_an_upright_original(tmp_path):
    other, right = (windowed(ct_slice(patient, 0, 256)) for patient in range(2))
    preview = np.rot90(cv2.resize(right, (200, 200), interpolation=cv2.INTER_AREA), -1)
    matcher = matcher_of(tmp_path, [encoded(np.ascontiguousarray(one), "PNG") for one in (other, right, preview)])
    exports = [encoded(np.ascontiguousarray(one), "JPEG", quality=90) for one in (np.rot90(other), right)]
    assert [matcher.match(read_contents(export)).originals for export in exports] == [(0,), (1,)]


def test_a_stack_has_several_originals_and_a_stranger_none(series, tmp_path):
    matcher = matcher_of(tmp_path, series)
    stack = ct_dataset(9, 0, np.stack([ct_slice(1, number) for number in (4, 5, 6)]))
    assert matcher.match(read_contents(encoded_dataset(stack))) == ((16, 17, 18), (), True, 0)
    stranger = ct_dataset(0, 3, np.random.default_rng(1).integers(0, 4000, (128, 128), np.uint16))
    assert matcher.match(read_contents(encoded_dataset(stranger))).originals == ()


def test_attributes_choose_among_equal_pictures_and_find_a_blacked_out_one(tmp_path):
    originals = [ct_dataset(0, number, ct_slice(0, 0)) for number in range(40)]
    matcher = matcher_of(tmp_path, list(map(encoded_dataset, originals)))
    for pixels in (None, masked(ct_slice(0, 0)), ct_slice(0, 0) * 0):
        found = matcher.match(read_contents(encoded_dataset(anonymised(originals[37], pixels))))
        assert (found.originals, found.twins) == ((37,), ())
    assert matcher.match(read_contents(encoded(ct_slice(0, 0), "PNG"))).twins


def test_objects_with_no_picture_pair_by_their_values(tmp_path):
    def report(number):
        data = Dataset()
        data.file_meta = FileMetaDataset()
        data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        data.SOPClassUID, data.SOPInstanceUID, data.Modality = BasicTextSRStorage, uid(number), "SR"
        data.PatientID, data.ValueType, data.TextValue = f"HX{number}", "TEXT", f"A nodule of {number + 3} mm"
        return data

    matcher = matcher_of(tmp_path, [encoded_dataset(report(number)) for number in range(5)])
    assert matcher.match(read_contents(encoded_dataset(anonymised(report(3)))))[:3] == ((3,), (), False)


def test_a_report_whose_items_are_all_dummies_pairs_by_what_no_tool_changes(tmp_path):
    def report(number, word):
        data = Dataset()
        data.file_meta = FileMetaDataset()
        data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        data.update({"SOPClassUID": BasicTextSRStorage, "Modality": "SR", "Manufacturer": "Acme"})
        data.SOPInstanceUID = uid(number, len(word))
        data.update({"SeriesNumber": 1, "InstanceNumber": number, "ValueType": "CONTAINER"})
        data.update({"CompletionFlag": "COMPLETE", "VerificationFlag": "VERIFIED"})
        data.ContentSequence = [Dataset() for _ in range(30)]
        for position, item in enumerate(data.ContentSequence):
            item.TextValue = f"{word} {position}"
        return encoded_dataset(data)

    matcher = matcher_of(tmp_path, [report(number, "Nodule") for number in range(3)])
    assert matcher.match(read_contents(report(1, "Dummy"))).originals == (1,)
