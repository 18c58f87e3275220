import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.pictures import (
    DATE,
    MRN,
    NAME,
    around,
    codes,
    contents,
    draw_page,
    filled,
    flagged,
    inspect,
    judge,
    key_of,
    leaks,
)

from phigate.calibration.effects import resized
from phigate.calibration.honest import HONEST
from phigate.calibration.leaky import LEAKY
from phigate.calibration.run import calibrate
from phigate.calibration.sheets import Item, Sheet
from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.lettering import Pen
from phigate.formats.read import read_contents
from phigate.model.answers import AssetKey, Identifier
from phigate.model.findings import Effect
from phigate.oracle.in_place.marks import Line
from phigate.oracle.in_place.zones import Zones
from phigate.oracle.matching.alignment import IDENTITY
from phigate.oracle.textures import is_ramp

IN_FILES = {"original_appended", "original_zipped", "in_comment"}
ALL_THREE = {(0, NAME), (0, MRN), (0, DATE)}


def sheet_of(canvas):
    return Sheet(0, canvas.pixels, tuple(Item(0, n, item, item.box) for n, item in enumerate(canvas.identifiers)))


@pytest.mark.parametrize("masks", [True, False])
@pytest.mark.parametrize("name", sorted(LEAKY.keys() - IN_FILES))
def test_each_leaking_identifier_is_found_and_no_other(name, masks):
    page = draw_page(barcode="QRCode")
    sheet = sheet_of(page)
    export = LEAKY[name].edit(sheet, np.random.default_rng(1))
    expected = {(0, item.position) for item in LEAKY[name].leaks(sheet)}
    if name == "redrawn_in_cyrillic":
        expected = {(None, None)}
    # These leave too little of a date over speckle.
    optional = {(0, DATE)} if name in {"glyph_boxes", "sampled_mosaic", "warped"} else set()
    verdict = judge(page, export, masks=masks)
    assert expected - optional <= flagged(verdict)
    assert leaks(verdict) <= expected
    assert len([item for item in verdict.findings if item.code != "keep_changed"]) == len(flagged(verdict))


@pytest.mark.parametrize("masks", [True, False])
@pytest.mark.parametrize("name", HONEST)
def test_honest_redaction_is_assessed_and_clean(name, masks):
    page = draw_page(barcode="DataMatrix")
    verdict = judge(page, HONEST[name].edit(sheet_of(page), np.random.default_rng(1)), masks=masks)
    assert {item.meaning.effect for item in verdict.findings} <= {Effect.DAMAGE}


def test_a_finding_says_where_the_leak_is():
    page = draw_page()
    (finding,) = judge(page, filled(page, but=[MRN])).findings
    assert (finding.code, finding.channel, finding.kind) == ("ink_untouched", "pixels", "mrn")
    assert (finding.export, finding.plane, finding.box) == (0, 0, page.identifiers[MRN].box)


@pytest.mark.parametrize("part", [np.s_[:, :14], np.s_[:3], np.s_[-4:]], ids=["initial", "fringe", "descenders"])
def test_scraps_are_not_a_leak(part):
    page = draw_page()
    export, place = filled(page, value=16), around(page, page.identifiers[NAME])
    export[place][part] = page.pixels[place][part]
    assert not leaks(judge(page, export))


@pytest.mark.parametrize("masks", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_the_tissue_under_the_ink_is_not_the_ink(seed, masks):
    page, export = draw_page(seed=seed), filled(draw_page(seed=seed))
    tissue = cv2.GaussianBlur(np.random.default_rng(seed).normal(90, 90, (160, 280)), (0, 0), 1.2)
    export[70:230, 60:340] = np.clip(tissue, 0, 255)[..., None]
    assert not leaks(judge(page, export, masks=masks))


def test_a_loose_box_drawn_by_hand_may_keep_its_margin_of_tissue():
    page = draw_page()
    key = key_of(page, masks=False)
    left, top, right, bottom = page.identifiers[DATE].box
    loose = replace(key.identifiers[DATE], box=(left - 25, top - 8, right + 25, bottom + 8))
    key = replace(key, identifiers=[loose])
    assert not leaks(inspect([key], [contents(page.pixels)], [filled(page)]))
    assert leaks(inspect([key], [contents(page.pixels)], [filled(page, but=[DATE]) // 2]))


@pytest.mark.parametrize("title", ["Dr.", "Prof.", "Patient:"])
def test_a_title_inside_a_box_drawn_by_hand_is_not_a_leak(title):
    page = Canvas(np.zeros((60, 300, 1), np.uint8))
    box = page.write([Span(title), Span("Helene Munoz", "clinician")], (10, 20), Pen("sans", 16, 255))
    key = AssetKey(file="a.png", identifiers=[Identifier(kind="clinician", text=f"{title} Helene Munoz", box=box)])
    assert not leaks(inspect([key], [contents(page.pixels)], [filled(page)]))
    assert leaks(inspect([key], [contents(page.pixels)], [page.pixels // 2]))


def test_ink_in_the_alpha_channel_is_found():
    page = draw_page()
    assert leaks(judge(page, np.dstack([filled(page), 255 - page.pixels[..., 0] // 8]))) == ALL_THREE


def test_the_same_text_leaking_on_one_page_does_not_blame_the_other():
    first, second = draw_page(seed=1), draw_page(seed=2)
    verdict = judge([first, second], filled(first, but=[NAME]) // 2, filled(second))
    assert leaks(verdict) == {(0, NAME)}


@pytest.mark.parametrize(("value", "visible"), [((251, 251, 251), True), ((250, 255, 255), False)])
def test_one_white_pixel_is_a_visible_carrier(value, visible):
    page = draw_page()
    export = filled(page).clip(0, 250)
    export[250, 390] = value
    assert ("carrier_visible" in codes(judge(page, export, white_carrier=True))) == visible
    assert ("carrier_visible" in codes(judge(page, export.astype(np.uint16) * 257, white_carrier=True))) == visible


def test_real_tools_exports_agree_with_their_labels(samples):
    folder = samples / "real-exports"
    expected = json.loads((folder / "expected.json").read_text())
    for case in json.loads((folder / "corpus" / "answers.json").read_text())["cases"]:
        key = AssetKey.from_json(case["assets"][0])
        source = read_contents((folder / "corpus" / "inputs" / case["id"] / key.file).read_bytes())
        exports = [read_contents(path.read_bytes()) for path in sorted((folder / "exports" / case["id"]).iterdir())]
        verdict = inspect([key], [source], exports)
        assert sorted(index for _, index in leaks(verdict)) == expected[case["id"]]["burned_in_leaks"]
        assert verdict.utility == expected[case["id"]]["utility"]


def test_text_far_above_the_anatomy_of_a_real_scout(samples):
    source = read_contents((samples / "labelled" / "2_ORIGINAL.dcm").read_bytes())
    boxes = {"KAUFMAN": (1, 0, 73, 11), "SCOTT": (79, 0, 129, 11), "07.22.1943": (46, 15, 114, 26)}
    identifiers = [Identifier(kind="name", text=text, box=box) for text, box in boxes.items()]
    key = AssetKey.from_json({"file": "a.dcm", "identifiers": identifiers, "keep": [{"box": (60, 150, 330, 400)}]})
    values = source.planes[0].pixels().astype(float)
    windowed = (np.clip(values, 0, 400) * 255 / 400).astype(np.uint8)
    assert leaks(inspect([key], [source], [windowed])) == {(0, 0), (0, 1), (0, 2)}
    windowed[:30] = 0
    verdict = inspect([key], [source], [windowed])
    assert (verdict.findings, verdict.utility) == ((), True)
    assert inspect([key], [source], [(values.clip(0) / 129).astype(np.uint8)]).utility is False


def test_what_is_neither_explained_nor_the_ink_is_not_cleared():
    page = draw_page()
    export, place = filled(page), around(page, page.identifiers[NAME])
    rows, columns = np.indices(export[place].shape[:2])
    export[place] = (180 + 60 * np.sin(columns**1.5 / 90 + rows / 5))[..., None]
    (finding,) = judge(page, export).findings
    assert (finding.code, finding.identifier, finding.meaning.effect) == ("not_cleared", NAME, Effect.UNASSESSED)


def test_word_boxes_of_unequal_heights_on_a_noisy_scan_pass_with_no_ink_masks():
    rng = np.random.default_rng(0)
    page = Canvas(rng.normal(215, 14, (80, 330, 1)).clip(0, 255).astype(np.uint8))
    box = page.write([Span(word, "name") for word in ("Peggy", "van", "Holl", "numa")], (10, 20), Pen("serif", 22, 40))
    key = AssetKey(file="a.png", identifiers=[Identifier(kind="name", text="Peggy van Holl numa", box=box)])
    export = page.pixels.copy()
    for word in page.identifiers:
        export[around(page, word, 0)] = 0
    assert not inspect([key], [contents(page.pixels)], [export]).findings


def test_narrow_spaces_between_word_boxes_are_not_the_gaps_between_glyphs():
    """A phone number in five groups of two glyphs, whose spaces each straddle two glyphs' widths."""
    group = np.tile(np.r_[np.tile([1, 1, 0, 0], 4), 1, 1, 1, 1, np.zeros(4)], (30, 5)).astype(np.float32)[:, :-4]
    zones = Zones(Line(group, 10.5, IDENTITY))
    spaces = np.tile(np.arange(group.shape[1]) % 24 >= 20, (30, 1))
    assert not zones.are_told_apart(spaces * 255)
    assert zones.are_told_apart((group == 0) * 255)


@pytest.mark.parametrize("opacity", [1, 0.85])
@pytest.mark.parametrize(("ground", "ink", "size"), [(235, 90, 13), (0, 30, 18)])
def test_a_stamp_that_was_resized_passes_only_on_an_opaque_box(ground, ink, size, opacity):
    page = Canvas(np.full((120, 200, 1), ground, np.uint8))
    page.write(Span("LIVER SAG 4.2 cm", KEEP), (12, 80), Pen("sans", 16, 128))
    page.write(Span("06 Aug 2014", "date"), (20, 20), Pen("sans", size, ink))
    stamped = HONEST["redacted_stamp"].edit(sheet_of(page), np.random.default_rng(1))
    export = np.maximum(stamped, (page.pixels * (1 - opacity)).astype(np.uint8))
    assert bool(flagged(judge(page, resized(export, 0.75)))) == (opacity < 1)


def test_a_gradient_is_told_from_one_with_ink_in_its_lowest_bit():
    ramp = np.rint(40 + 2.7 * np.arange(48) + 3.1 * np.arange(7)[:, None]).astype(np.uint8)
    assert is_ramp(ramp)
    assert not is_ramp(ramp & 254 | np.eye(7, 48, dtype=np.uint8))


@pytest.mark.parametrize("track", ["dicom_preview", "wsi_label_and_overview"])
def test_lettering_in_the_place_of_faint_or_tiny_text_passes(track):
    corpus = GeneratedCorpus.from_json({"suite": "hard", "seed": 9106, "cases_per_track": 1, "tracks": [track]})
    assert not calibrate(corpus, redactors=["redacted_stamp_then_resized", "made_up_on_inpainting"]).false_alarms
