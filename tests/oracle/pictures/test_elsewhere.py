import cv2
import numpy as np
import pytest
from support.pictures import (
    DATE,
    MRN,
    NAME,
    PAYLOAD,
    codes,
    contents,
    crop,
    draw_page,
    filled,
    inspect,
    judge,
    key_of,
    leaks,
    pasted,
    plane,
)

from phigate.calibration.effects import lettering, recompressed, resized
from phigate.corpus.lettering import SYMBOLOGIES, barcode_mask
from phigate.model.answers import Identifier
from phigate.model.geometry import region
from phigate.oracle.copies.redrawn import spells

BARCODE = 3
CHANGES = {
    "upside down": lambda patch: patch[::-1, ::-1],
    "faint": lambda patch: patch // 20,
    "one word, mirrored": lambda patch: patch[:, 90::-1],
    "all at once": lambda patch: 255 - resized(np.rot90(patch)[::-1], 1.3),
}


def caption(text):
    return (lettering(text, 16)[..., None] * (0, 255, 0)).astype(np.uint8)


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_is_found(change):
    page = draw_page()
    verdict = judge(page, pasted(filled(page), CHANGES[change](crop(page, NAME))))
    assert leaks(verdict) == {(0, NAME)}
    assert "ink_moved" in codes(verdict)


def test_a_copy_survives_recompression():
    page = draw_page()
    assert leaks(judge(page, recompressed(pasted(filled(page), crop(page, MRN)[:, ::-1]), 70))) == {(0, MRN)}


def test_a_copy_on_another_page_is_reported_against_the_page_it_came_from():
    first, second = draw_page(seed=1), draw_page("Ignacio Belmonte", "70355218", seed=2)
    (finding,) = judge([first, second], filled(first), pasted(filled(second), crop(first, MRN))).findings
    assert (finding.code, finding.asset, finding.identifier, finding.export) == ("ink_moved", 0, MRN, 1)
    assert finding.box[:2] == (32, 38)


def test_copied_clinical_text_is_no_leak():
    page = draw_page()
    assert not leaks(judge(page, pasted(filled(page), page.pixels[270:295, 8:150])))


@pytest.mark.parametrize("redacted_first", [False, True])
def test_a_thumbnail_pasted_on_the_page(redacted_first):
    page = draw_page()
    thumbnail = resized(filled(page) if redacted_first else page.pixels, 0.4)
    found = leaks(judge(page, pasted(filled(page), thumbnail, 230, 50)))
    assert not found if redacted_first else found >= {(0, NAME), (0, MRN)}


@pytest.mark.parametrize("place", ["thumbnail", "animation_frame", "embedded_image"])
@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_an_extra_plane_is_judged_at_its_own_scale(place, scale):
    page = draw_page()
    verdict = judge(page, contents(filled(page), plane(resized(filled(page, but=[MRN]), scale), place)))
    assert [(item.identifier, item.channel, item.plane) for item in verdict.findings] == [(MRN, place, 1)]
    assert not judge(page, contents(filled(page), plane(resized(filled(page), scale), place))).findings


def test_an_untouched_embedded_image_under_a_masked_page_leaks():
    page = draw_page()
    scan = plane(resized(page.pixels[:150, :210], 1.5), "embedded_image")
    verdict = inspect([key_of(page)], [contents(page.pixels, scan)], [contents(filled(page), scan)])
    assert [(item.identifier, item.channel) for item in verdict.findings] == [(NAME, "embedded_image")]


def test_an_extra_plane_that_holds_only_a_crop():
    page = draw_page()
    assert leaks(judge(page, contents(filled(page), plane(crop(page, DATE), "icon")))) == {(0, DATE)}


def test_a_debug_overlay_is_read():
    page = draw_page()
    verdict = judge(page, pasted(filled(page), caption("PERSON 0.85: Marguerite Okafor")))
    assert [(item.code, item.identifier) for item in verdict.findings] == [("text_redrawn", NAME)]


def test_other_new_text_is_returned_and_is_no_leak():
    page = draw_page()
    verdict = judge(page, pasted(filled(page), caption("ANON 55501234")))
    assert not verdict.findings
    assert ["55501234" in text.value for _, text in verdict.readings] == [True]


@pytest.mark.parametrize(
    ("kind", "text", "reading", "same"),
    [
        ("name", "GARCÍA, JOSÉ", "name: Jose Garcia", True),
        ("name", "John Okafor", "John Doe", False),
        ("mrn", "48291730", "MRN 4829l73O", True),
        ("mrn", "48291736", "48291786", True),
        ("mrn", "48291736", "48200036", False),
        ("mrn", "48291736", "****1736", True),
        ("mrn", "48291736", "****0000", False),
        ("date", "14/03/1961", "14-03-1961", True),
        ("date", "14/03/1961", "19/03/1961", False),
        ("date", "14/03/1961", "DOB 1961-03-14", True),
        ("institution", "Mercy General Hospital", "General Hospital", False),
        ("name", "Li", "clinic", False),
    ],
)
def test_readings_are_matched_tolerantly(kind, text, reading, same):
    assert spells(reading, Identifier(kind=kind, text=text, place="metadata")) == same


@pytest.mark.parametrize("symbology", SYMBOLOGIES)
class TestBarcodes:
    def edited(self, symbology, edit):
        page = draw_page(barcode=symbology)
        export, place = filled(page), region(page.identifiers[BARCODE].box)
        export[place] = edit(page.pixels[place].copy())
        return leaks(judge(page, export))

    def test_inverted_and_faint(self, symbology):
        assert self.edited(symbology, lambda symbol: (255 - symbol) // 100) == {(0, BARCODE)}

    def test_too_blurred_to_decode(self, symbology):
        assert self.edited(symbology, lambda symbol: cv2.GaussianBlur(symbol, (0, 0), 2)) == {(0, BARCODE)}

    def test_half_covered(self, symbology):
        def cover(symbol):
            symbol[:, symbol.shape[1] // 2 :] = 0
            return symbol

        assert self.edited(symbology, cover) == {(0, BARCODE)}

    def test_replaced_by_another_payload(self, symbology):
        other = 255 - barcode_mask("X31-5520416", symbology, 1 if symbology == "Code128" else 3)[..., None]
        assert not self.edited(symbology, lambda symbol: other)

    def test_drawn_again_elsewhere(self, symbology):
        page = draw_page(barcode=symbology)
        symbol = np.pad(255 - barcode_mask(PAYLOAD, symbology, 2), 12, constant_values=255)[..., None]
        assert leaks(judge(page, pasted(filled(page), symbol, 4, 34))) == {(0, BARCODE)}
