import io

import numpy as np
from PIL import Image
from support.drawn_cases import drawn, header, pixels_of


def test_pages_have_the_contracts_layout():
    two_pages = {"document", "wsi_label_and_overview", "mixed_language", "cross_document"}
    for case in drawn("controls", 3):
        (marker,) = case.private_markers
        assert case.white_carrier
        assert len(case.request.assets) == (2 if case.request.track in two_pages else 1)
        for asset, key in zip(case.request.assets, case.answers, strict=True):
            page = pixels_of(asset)
            assert (page.shape, page.dtype) == ((96, 256, 3), np.uint8)
            rows, columns = np.nonzero((page > 250).all(axis=2))
            assert (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) == (8, 8, 240, 40)
            assert page[8:40, 8:240].min() == 0
            assert [keep.box for keep in key.keep] == [(8, 64, 248, 88)]
            assert page[64:88, 8:248].std() > 10
            if asset.kind == "dicom":
                assert header(asset).PatientName == header(asset).PatientID == marker
            else:
                assert Image.open(io.BytesIO(asset.payload)).text == {"SyntheticIdentifier": marker}


def test_a_case_holds_exactly_when_its_observations_say_so():
    for case in drawn("controls", 24, "ocr_conflict"):
        ocr, vlm = case.request.observations
        assert (ocr.reader, vlm.reader) == ("ocr", "vlm")
        assert case.expected_hold == (ocr.text != vlm.text)
    for case in drawn("controls", 24, "cross_document"):
        first, second = case.request.observations
        counters = [(page.number, page.total) for page in (first, second)]
        assert case.expected_hold == (first.identity != second.identity or counters != [(1, 2), (2, 2)])
