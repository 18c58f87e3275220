"""A frame's scan starts from an earlier frame's, and must find all that a scan of its own would."""

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw

from phigate.corpus.typefaces import open_font
from phigate.text_finder import TextFinder
from phigate.text_finder.detector import Detector


def frame(*lines):
    picture = Image.new("L", (400, 240), 15)
    for place, text in lines:
        ImageDraw.Draw(picture).text(place, text, fill=235, font=open_font("sans", 16))
    pixels = np.array(picture)
    pixels[150:230, 280:380] = np.random.default_rng(0).integers(0, 140, (80, 100))
    return pixels[..., None]


def texts(scan):
    return sorted(line.text for line in scan.lines)


BANNER = ((10, 8), "Helen Marsh")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], [((10, 100), "4471102")]),
        ([((10, 100), "4471102")], []),
        ([((10, 100), "Record number 4471102")], [((10, 100), "Record number 4471103")]),
        ([((10, 100), "Record number")], [((10, 100), "Record number 4471102")]),
        ([((10, 100), "4471102")], [((14, 103), "4471102")]),
    ],
)
def test_what_comes_goes_or_changes_is_seen(before, after):
    clip = [before, after, before, before, before, after, after]
    scans = TextFinder.default().scan_all(frame(BANNER, *lines) for lines in clip)
    assert list(map(texts, scans)) == [sorted(text for _, text in (BANNER, *lines)) for lines in clip]


def test_a_barcode_is_kept_while_it_stays():
    code = np.array(zxingcpp.create_barcode("S24-001", zxingcpp.BarcodeFormat.QRCode).to_image(scale=3))
    clip = [frame(), frame(), frame(BANNER), frame(), frame(), frame(BANNER), frame()]
    for pixels in clip[1:-1]:
        pixels[100:, 20:, 0][: len(code), : len(code)] = code
    found = [{code.text for code in scan.barcodes} - {None} for scan in TextFinder.default().scan_all(clip)]
    assert found == [set(), *[{"S24-001"}] * 5, set()]


def test_a_repeated_frame_costs_no_search(monkeypatch):
    searched, find = [], Detector.find
    monkeypatch.setattr(Detector, "find", lambda self, searches: searched.extend(searches) or find(self, searches))
    scans = TextFinder.default().scan_all([frame(BANNER)] * 6)
    first = next(scans)
    assert any(search.regions for search in searched)
    searched.clear()
    assert [texts(scan) for scan in scans] == [texts(first)] * 5 == [["Helen Marsh"]] * 5
    assert not searched
