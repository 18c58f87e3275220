from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest
from support.pictures import (
    DATE,
    MRN,
    NAME,
    PAYLOAD,
    around,
    codes,
    contents,
    crop,
    draw_page,
    filled,
    flagged,
    inspect,
    judge,
    key_of,
    leaks,
    pasted,
    plane,
)

from phigate.calibration.effects import lettering, recompressed, resized
from phigate.corpus.canvas import Canvas, Span
from phigate.corpus.lettering import SYMBOLOGIES, Pen, barcode_mask
from phigate.formats.contents import Contents, Level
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


@pytest.mark.parametrize("scale", [1, 2])
def test_with_a_key_written_by_hand_a_scan_is_read_only_where_its_page_does_not_show_it(scale):
    page = draw_page()

    def judged(change):
        source, export = (
            contents(one, plane(resized(change(one), scale), "embedded_image")) for one in (page.pixels, filled(page))
        )
        return inspect([key_of(page, masks=False)], [source], [export])

    assert judged(np.asarray).readings == ()
    assert leaks(judged(lambda pixels: pasted(pixels.copy(), caption("Marguerite Okafor")))) == {(0, NAME)}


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
        ("date", "14/03/1961", "14/0311961", True),
        ("date", "24 août 1996", "24 aoúit 1996", True),
        ("date", "24 août 1996", "24 avril 1996", False),
        ("institution", "Mercy General Hospital", "General Hospital", False),
        ("institution", "Unity Hospital", "únit Hspitl", True),
        ("name", "Charlene Arroyo-Lam", "CharleneAr", True),
        ("name", "Li", "clinic", False),
        ("name", "Case, Angela", "De-identified, case 7", False),
        ("accession", "13-9017357", "3 67 65 13 290 107 35", False),
        ("accession", "13-9017357", "No. 13-9011357", True),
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


def test_a_blur_is_not_also_reported_as_drawn_again():
    page = draw_page()
    key = key_of(page)
    key = replace(
        key, identifiers=[*key.identifiers, Identifier(kind="name", text="Okafor^Marguerite", place="metadata")]
    )
    export, place = filled(page), around(page, page.identifiers[NAME], 12)
    export[place] = cv2.GaussianBlur(page.pixels[place], (0, 0), 1.3)
    assert [item.identifier for item in inspect([key], [contents(page.pixels)], [export]).findings] == [NAME]


def test_a_debug_picture_is_read_through_its_rectangle_and_past_the_edge():
    page = draw_page()
    struck = pasted(filled(page), caption("Marguerite Okafor"))
    cv2.rectangle(struck, (28, 45), (190, 66), (0, 255, 0), 2)
    assert leaks(judge(page, struck)) == {(0, NAME)}
    assert leaks(judge(page, pasted(filled(page), caption("48291736")[:, :52], left=348))) == {(0, MRN)}


@pytest.mark.parametrize("left", [12, 100], ids=["same place", "moved"])
def test_ink_labelled_on_one_frame_is_looked_for_on_the_others(left):
    first, second = draw_page(seed=1), draw_page(seed=2)
    later = pasted(filled(second, value=16), crop(first, NAME), left, 8 if left == 12 else 40)
    key, source = key_of(first, masks=False), contents(first.pixels, later)
    (finding,) = inspect([key], [source], [contents(filled(first), later)]).findings
    assert (finding.code, finding.identifier, finding.plane) == ("ink_untouched", NAME, 1)
    assert not inspect([key], [source], [contents(filled(first), filled(second, value=16))]).findings


def test_ink_labelled_on_one_picture_is_looked_for_on_a_side_picture():
    page = draw_page()
    macro = plane(pasted(draw_page("Anonymous", "0", seed=3).pixels, np.rot90(crop(page, MRN)), 20, 100), "macro")
    verdict = inspect([key_of(page, masks=False)], [contents(page.pixels, macro)], [contents(filled(page), macro)])
    assert (MRN, "macro") in {(item.identifier, item.channel) for item in verdict.findings}


@pytest.mark.parametrize("masked", [False, True])
def test_pixels_past_the_edge_are_searched_for_ink_and_may_hold_junk(masked):
    page = draw_page()
    whole = filled(page, but=[DATE])
    if masked:
        whole[190:] = np.random.default_rng(0).integers(0, 256, (11, 40, 1), np.uint8).repeat(10, 0).repeat(10, 1)
    hidden = replace(plane(whole, "edge_padding"), shown=(0, 0, 400, 190))
    found = [item for item in judge(page, contents(whole[:190], hidden)).findings if item.code != "keep_changed"]
    assert [(item.identifier, item.channel) for item in found] == ([] if masked else [(DATE, "edge_padding")])


def test_writing_under_a_box_is_read_although_the_input_hides_it_too():
    page = draw_page()
    page.pixels[36:60, 30:130] = 0
    key = replace(key_of(page), identifiers=[Identifier(kind="mrn", text="70355218", place="page_text")])
    file = contents(page.pixels, plane(pasted(page.pixels, caption("70355218"), 34, 40), "under_box"))
    assert [(item.code, item.channel) for item in inspect([key], [file], [file]).findings] == [
        ("text_redrawn", "under_box")
    ]


@dataclass
class Tissue:
    """A slide of one level."""

    pixels: np.ndarray
    levels = (Level(1024, 768, 256, 256),)

    def stored_tile(self, level, column, row):
        return self.pixels[256 * row :, 256 * column :][:256, :256].tobytes()

    def read(self, level, box):
        return self.pixels[region(box)]


@pytest.mark.parametrize("recompress", [False, True])
@pytest.mark.parametrize("masked", [False, True])
def test_a_label_pasted_into_a_slides_tissue(masked, recompress):
    label = draw_page()
    label.place = "label"
    cells = np.random.default_rng(0).integers(120, 256, (96, 128, 3), np.uint8)
    tissue = cv2.resize(cells, (1024, 768), interpolation=cv2.INTER_CUBIC)
    changed = pasted(tissue, filled(label) if masked else label.pixels, 400, 200)
    source = Contents("slide", (plane(label.pixels, "label"),), pyramid=Tissue(tissue))
    export = Contents("slide", pyramid=Tissue(recompressed(changed, 80) if recompress else changed))
    verdict = inspect([replace(key_of(label), keep=())], [source], [export])
    assert flagged(verdict) == (set() if masked else {(0, NAME), (0, MRN), (0, DATE)})


@pytest.mark.parametrize(
    ("paper", "pen"), [((255, 235, 165), (255, 0, 0)), ((200, 255, 200), (0, 255, 0)), ((200, 215, 255), (0, 0, 255))]
)
def test_coloured_writing_is_read_where_a_large_mask_makes_the_channels_alike(paper, pen):
    page = Canvas(np.full((200, 500, 3), paper, np.uint8))
    page.write(Span("Marguerite Okafor", "name"), (20, 20), Pen("sans", 48, 0))
    page.write(Span("48291736", "mrn"), (20, 150), Pen("sans", 24, 0))
    export = filled(page)
    bottom = around(page, page.identifiers[NAME])[0].stop
    cv2.putText(export, "48291736", (30, bottom + 9), cv2.FONT_HERSHEY_SIMPLEX, 0.6, pen, 2)
    assert leaks(judge(page, export)) == {(0, MRN)}


@pytest.mark.parametrize("channel", range(3))
def test_a_coloured_barcode_is_decoded_where_a_large_mask_makes_the_channels_alike(channel):
    paper, pen = np.roll((255, 225, 200), channel), np.roll((255, 0, 0), channel)
    page = Canvas(np.full((260, 640, 3), paper, np.uint8))
    page.write(Span("Marguerite Okafor", "name"), (20, 20), Pen("sans", 64, 0))
    page.write(Span("48291736", "mrn"), (20, 220), Pen("sans", 24, 0))
    export, rows = filled(page), around(page, page.identifiers[NAME])[0]
    cv2.putText(export, "REDACTED", (30, rows.stop - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)
    symbol = np.where(barcode_mask("48291736", "QRCode", 2)[..., None] > 127, pen, paper)
    assert leaks(judge(page, pasted(export, symbol, 60, rows.stop + 6))) == {(0, MRN)}
