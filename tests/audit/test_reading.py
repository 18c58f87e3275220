"""What counts as an identifier in a picture, how the rest is grouped and decided on, and what the screen lets by."""

import re
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support.series import ct_slice, windowed

from phigate.audit.decisions import read_decisions
from phigate.audit.groups import group_of
from phigate.audit.ink import Drawn
from phigate.audit.known_text import FoundText, KnownText
from phigate.audit.labelled_names import labelled_names
from phigate.audit.picture_text import SortedText, sort_text
from phigate.audit.pictures import PictureText, _with_kept
from phigate.audit.proper_names import name_words
from phigate.audit.strokes import around_strokes
from phigate.audit.windows import Window
from phigate.corpus.file_key import HeaderValue
from phigate.corpus.lettering import Pen, letter
from phigate.formats.contents import Contents, Plane
from phigate.formats.read import read_contents
from phigate.model.answers import AssetKey, Identifier
from phigate.model.errors import VisionGateError
from phigate.model.findings import Finding
from phigate.model.geometry import overlaps
from phigate.runtimes.reader import RecognisedLine
from phigate.text_finder import Scan, TextLine, Word
from phigate.text_finder.reading import StripReading
from phigate.text_finder.screen import may_hold_text, places_like_text

HEADER = {"name": "Kaufmann^Long", "mrn": "6774825273", "birth_date": "19430722", "institution": "Brannock Infirmary"}
KNOWN = KnownText(HeaderValue(kind, text, "metadata") for kind, text in HEADER.items())
ID = "t0123456789abcdef"


def line_of(text):
    starts = np.cumsum([0, *(len(word) + 1 for word in text.split())]).tolist()
    return TextLine(
        tuple(Word(w, (7 * at, 0, 7 * (at + len(w)), 10)) for w, at in zip(text.split(), starts, strict=False))
    )


def kinds_in(text, stand_ins=()):
    found = sort_text(Scan([line_of(text)]), KNOWN, None, stand_ins)
    return {item.kind for item in found.known}, {item.kind for _, items in found.by_form for item in items}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *(("KAUFMANNLONG", "name"), ("KAUFRNANN", "name"), ("FMANN", "name"), ("KAUFMANN, L.", "name")),
        *(("ID:677482S273", "mrn"), ("825273", "mrn"), ("22 JUL 43", "birth_date"), ("DOB:07.22.1943", "birth_date")),
        *(("BRANNOCK INFIRM", "institution"), ("1943-0772", "birth_date"), ("82 Jui 1943", "birth_date")),
        *(("22-JL-1948", "birth_date"), ("22J|1943", "birth_date"), ("07122/1943", "birth_date")),
    ],
)
def test_a_known_value_is_found_though_misread_or_cut(text, kind):
    assert kinds_in(text)[0] == {kind}


@pytest.mark.parametrize(
    ("name", "read", "other"),
    [
        ("Buckley^Vincent", "BUCKIFYVDICINT", "BACKSCATTERINT"),
        ("Cohen^Paul", "PALCCHENI", "PULSE GEN"),
        ("Ζαφείριος^Αραμπατζής", "ZAΦEIPIOΣ", "ΔT"),
        ("Ζαφείριος^Αραματζή", "APAMATZH", "APICAL"),
        ("Ли^Марина", "MAPNHA", "MAP"),
    ],
)
def test_a_name_is_found_run_together_or_read_as_latin_letters(name, read, other):
    known = KnownText([HeaderValue("name", name, "metadata")])
    assert [len(known.find(line_of(text))) for text in (read, other)] == [1, 0]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *(("Patient: Hope Grant", "name"), ("CH Montclair", "institution"), ("Lic:123-456-789", "other")),
        *(("03/09/2012", "date"), ("48291736", "other"), ("S12-21058", "other")),
        *(("Laura Jensen", "name"), ("vu avec Dr Berger", "name"), ("Centre hospitalier Valmont", "institution")),
        *(
            ("CONSTANT^MÉLODIE", "name"),
            ("VILJANEN Veijo", "name"),
            ("FLOOD, DIAMOND", "name"),
            ("P. Kolesnik", "name"),
        ),
        *(("Name: Zzyrkwa", "name"), ("EPMOAAOE", "name"), ("Holy Cross Infirmary", "institution")),
        *(("Clínica del Mar", "institution"), ("46 Church Avenue", "address"), ("5/16/20", "date")),
        *(("ROMAINPIERRE", "name"), ("vuavecDr Savage", "name"), ("St. Brigid's Health", "institution")),
        *(("ROCHE, PIERRE", "name"), ("LakeviewHospital", "institution"), ("CH du Parc", "institution")),
        *(("02,07.2021", "date"), ("8EG1-TE5-MK58", "plan_number"), ("14009 Córdoba", "address")),
        *(("DOB: 03/09/1952", "birth_date"), ("AGE 93", "age"), ("93Y", "age")),
        *(("MN 55807", "address"), ("229NMeadow Ave", "address")),
        *(("Bienvenida Solé Luque", "name"), ("ABE Satomi", "name")),
        *(("CROSS^LEMON", "name"), ("al 919 05 61 07.", "phone"), ("189ruedes Peupliers", "address")),
    ],
)
def test_an_identifiers_form_is_found_unless_the_tool_made_it_up(text, kind):
    assert kinds_in(text) == (set(), {kind})
    assert kinds_in("48291736", {"48291736"}) == (set(), set())


@pytest.mark.parametrize(
    "text",
    [
        *("LONG AXIS", "MI 1.2 TIS 0.4", "W 677 L 482", "Name: ABDOMEN", "10:15:22", "C5-2 4.0MHz", "Patient ID:"),
        *(
            "Philips EPIQ",
            "4 CH PLAX",
            "Name: Head Routine",
            "LOGIQ E9",
            "Baker Cyst",
            "Name: ANONYMOUS",
            "Dist 12.4 mm",
            "Color Doppler",
            "512x512",
            "Hospital Course",
            "Cardiology Clinic Letter",
        ),
        *("ACUSON Sequoia", "NIERE LINKS", "A. Carotis", "L. Ovary", "Head^Routine", "MR Angio", "Hadlock, Shepard"),
        *(
            "Mallory Weiss Syndrome",
            "Historia Clínica",
            "Abdomen General",
            "3 Vessel View",
            "AGE 45",
            "Centro: Edad 031Y",
            "01/01/1900",
            "ID paciente Solic",
            "CT 55807",
            "MRN 0800000",
        ),
    ],
)
def test_a_scanners_own_words_are_neither(text):
    assert kinds_in(text) == (set(), set())


def test_a_misread_caret_joins_two_names_and_a_misread_label_is_none():
    assert kinds_in("GRENIER'JOHANN") == (set(), {"name"})
    assert kinds_in("Padiente Marcia") == kinds_in("Referred by: Accesson") == (set(), set())
    assert kinds_in("Referred by: Peterson") == (set(), {"name"})


def test_a_known_number_is_found_with_two_digits_misread_but_not_among_measurements():
    known = KnownText([HeaderValue("mrn", "28300620", "metadata")])
    texts = ("28300 029", "23300B20", "28.3 00.029", "28391 029")
    assert [bool(known.find(line_of(text))) for text in texts] == [True, True, False, False]


@pytest.mark.parametrize(("text", "leaks", "groups"), [("TAK", 0, 1), ("PEPPER", 1, 0)])
def test_a_few_untouched_letters_that_the_export_does_not_show_go_to_review(text, leaks, groups):
    box, pixels = (10, 10, 30, 20), np.zeros((40, 60, 1), np.uint8)
    found = PictureText(Contents("png", planes=(Plane("pixels", 0, (60, 40), (0, 255), lambda: pixels),)), [])
    drawn = Drawn([AssetKey(file="x", identifiers=(Identifier(kind="name", text=text, box=box),))])
    found.add_ink([Finding(code="ink_untouched", channel="pixels", asset=0, identifier=0, plane=0, box=box)], drawn)
    assert (len(found.findings), len(found.groups)) == (leaks, groups)


def test_ordinary_words_are_a_name_if_the_original_showed_them_as_one():
    scan = Scan([line_of("CANYON BALL")])
    assert not sort_text(scan, KNOWN).by_form
    assert sort_text(scan, KNOWN, seen=name_words("Canyon Ball", sure=False)).by_form
    assert not name_words("Philips Abdomen General", sure=False)


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        (["Patient: WORTH M"], ["WORTH"]),
        (["Nom du patient: ROSE", "CONSTANT", "ID patient:"], ["ROSE", "CONSTANT"]),
        (["Referred by", "River Oak"], ["River", "Oak"]),
        (["Attending: ????????"], ["????????"]),
        (["Ref: Miracle Black"], ["Miracle", "Black"]),
        *(([text], []) for text in ("Patient: Supine", "Protocol name: Rose", "Name: ANONYMOUS", "Patient ID: X")),
        (["Name", "Date of birth"], []),
        (["?????????", "MRN: 4829173"], ["?????????"]),
        (["FLOOD, WINTER", "ID 4829173"], ["FLOOD,", "WINTER"]),
        *(([above, "MRN: 4829173"], []) for above in ("Discharge Summary", "ABDOMEN, PELVIS")),
        (["ΣATAAΣXPIETIAN", "ID 4829173"], ["ΣATAAΣXPIETIAN"]),
        (["Presc", "É. Grégoire", "Antécédents"], ["Grégoire"]),
        (["Attendng: Ala Kright"], ["Ala", "Kright"]),
        *(([text], []) for text in ("Patient Age: Winter", "Patient Size: Tall", "Patient Race: White")),
        (["Patient Bith Date: 1967-10-09"], []),
        (["Firmado por Dr. Santiago Pizarro el 10-10-2013"], ["Santiago", "Pizarro"]),
    ],
)
def test_in_an_original_what_follows_a_persons_label_is_a_name(rows, names):
    lines = []
    for row, text in enumerate(rows):
        boxes = ((8 * word.start(), 12 * row, 8 * word.end(), 12 * row + 10) for word in re.finditer(r"\S+", text))
        words = zip(text.split(), boxes, strict=True)
        lines.append(TextLine(tuple(Word(word, box, float("?" not in word)) for word, box in words)))
    assert [word.text for words in labelled_names(lines) for word in words] == names


def test_ink_that_runs_on_unread_from_a_persons_label_is_a_name():
    def names(right):
        line = TextLine((Word("Referred", (0, 0, 50, 10)), Word("by:.", (55, 0, right, 10), 0)))
        return [word.box for words in labelled_names([line]) for word in words]

    assert (names(170), names(90)) == ([(85, 0, 170, 10)], [])


@pytest.mark.parametrize(("read", "leaks"), [("Patient:", 0), ("Paten", 1)])
def test_a_word_that_reads_as_a_label_once_its_value_is_masked_is_no_name(read, leaks):
    line = line_of(read)
    kept = SortedText(by_form=[(line, [FoundText("name", "Paten", line.box, "")])])
    assert len(_with_kept(SortedText(rest=[line]), kept, [line]).by_form) == leaks


@pytest.mark.parametrize(("text", "doubtful", "confidence"), [("vu par Dr Kow", 3, 0.7), ("37 20 404868", 0, 0.2)])
def test_a_short_name_or_a_bare_number_that_was_poorly_read_goes_to_review(text, doubtful, confidence):
    words = list(line_of(text).words)
    assert sort_text(Scan([TextLine(tuple(words))]), KNOWN).by_form
    words[doubtful] = replace(words[doubtful], confidence=confidence)
    found = sort_text(Scan([TextLine(tuple(words))]), KNOWN)
    assert found.rest
    assert not found.by_form


def test_a_serial_numbers_label_is_no_part_of_it():
    by_form = sort_text(Scan([line_of("N° de série: 73553 9WX8")]), KNOWN).by_form
    assert [item.text for _, items in by_form for item in items] == ["73553"]


def test_a_reading_of_spaces_alone_is_not_legible():
    strip = SimpleNamespace(extent=(0, 0, 9, 9), outruns=lambda *_: False)
    assert [StripReading(strip, RecognisedLine(text, (1.0,), (4.0,))).legible for text in "A "] == [True, False]


@pytest.mark.parametrize("text", ["23 Jul 1943", "Jul 1943", "22 Jun 1943", "22 Jul 1944", "22 L 1048"])
def test_another_day_or_a_month_alone_is_no_misread_known_date(text):
    assert not kinds_in(text)[0]


@pytest.mark.parametrize("text", ["1512/23 105833", "201501-05 1522:49", "3/15/13 1259:26"])
def test_a_time_that_lost_its_colons_goes_to_review(text):
    assert sort_text(Scan([line_of(text)]), KNOWN).rest[0].words[-1].text == text.split()[-1]


def test_a_title_or_a_misread_word_is_not_part_of_the_identifier_after_it():
    for text, found in (
        ("adressé M. Roger Perez", {"Roger", "Perez"}),
        ("ca11 4829173", {"4829173"}),
        ("Né(e) 1e: 4829173", {"4829173"}),
    ):
        by_form = sort_text(Scan([line_of(text)]), KNOWN).by_form
        assert {item.text for _, items in by_form for item in items} == found


def test_a_doubtful_reading_of_a_window_is_dropped_only_where_it_is_the_originals_anatomy():
    before = ct_slice(1, 1, 256)
    before[60:70, 100:160:3] = 2000
    after = cv2.imdecode(cv2.imencode(".jpg", windowed(before))[1], 0)
    after[150:160, 100:160:3] = 255
    anatomy, kept, added = (TextLine((Word("wmpey", (100, top, 160, top + 10), 0.2),)) for top in (110, 60, 150))
    window = Window(before[..., None], after[..., None])
    assert not window.is_blank()
    assert list(window.without_anatomy(Scan([anatomy, kept, added])).lines) == [kept, added]


def test_a_box_that_takes_in_tissue_is_drawn_in_to_the_strokes():
    pixels = windowed(ct_slice(2, 0, 192)).astype(float)
    cover = letter("4829173", Pen("sans", 11, 255)).mask / 255
    (height, width), part = cover.shape, pixels[90:, 60:]
    part[:height, :width] += (255 - part[:height, :width]) * cover
    box = around_strokes(pixels.astype(np.uint8)[..., None], (45, 82, 75 + width, 104 + height))
    assert np.abs(np.subtract(box, (60, 90, 60 + width, 90 + height))).max() <= 3


def test_lines_are_grouped_by_wording_and_layout_but_not_across_long_numbers():
    pixels = np.zeros((20, 200, 1), np.uint8)
    plane = Plane("pixels", 0, (200, 20), (0, 255), lambda: pixels)

    def group(text, layout="a"):
        return group_of(line_of(text), plane, pixels, layout).id

    assert group("Gain 52 D 12.5cm") == group("GAIN 7 D 9cm") != group("Gain 52 D 12.5cm", "b")
    assert group("No.:12-34-567") != group("No.:12-34-568")
    assert group("10:15:22") == group("11:02:07") != group("11 02 07")
    assert group("Ref 48291") != group("Ref 77310")
    assert group("01 42 68 53 00") != group("01 42 68 53 11")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"decision,id\nyes,{ID}\n", "line 2: decision must be keep, pull or empty"),
        ("decision,id\nkeep,Marchetti\n", "line 2: id is not one that an audit gave"),
        (f"decision,id\nkeep,{ID}\npull,{ID}\n", "line 3: an earlier row has the same id"),
        ("file,verdict\n", "has no column for decision, id"),
    ],
)
def test_a_mistake_in_the_decisions_is_named_by_line(tmp_path, text, message):
    (tmp_path / "d.csv").write_text(text)
    with pytest.raises(VisionGateError, match=message):
        read_decisions(tmp_path / "d.csv")


@pytest.mark.parametrize("ink", [0, 2100, 1400])
@pytest.mark.parametrize("size_px", [7, 12, 30])
@pytest.mark.parametrize(("dtype", "gain"), [(np.uint16, 1), (np.int16, 3.3), (np.uint16, 30), (np.float32, 0.01)])
def test_the_screen_stops_at_a_word_and_not_at_a_slice(ink, size_px, dtype, gain):
    blank, mask = ct_slice(1, 1, 256).astype(float), letter("Li Na", Pen("sans", size_px, 255)).mask / 255
    assert not may_hold_text((gain * blank).astype(dtype)[..., None])
    for cover in (mask, mask.T):
        marked = blank.copy()
        part = marked[100 : 100 + cover.shape[0], 90 : 90 + cover.shape[1]]
        part += (ink - part) * cover
        places = places_like_text((gain * marked).astype(dtype)[..., None])
        assert any(overlaps(box, (90, 100, 90 + cover.shape[1], 100 + cover.shape[0])) for box in places)


def test_the_screen_passes_real_slices_and_stops_at_a_real_scout(samples):
    names = ("dicom/693_J2KR.dcm", "dicom/CT_small.dcm", "labelled/2_ORIGINAL.dcm")
    planes = (read_contents((samples / name).read_bytes()).planes[0] for name in names)
    assert [may_hold_text(plane.pixels()) for plane in planes] == [False, False, True]


@pytest.mark.parametrize("quarters", range(4))
def test_a_label_keeps_its_value_however_the_page_is_turned(quarters):
    def box_of(word, top):
        page = np.zeros((200, 300), np.uint8)
        page[top : top + 10, 20 + word.box[0] : 20 + word.box[2]] = 1
        left, top, width, height = cv2.boundingRect(np.ascontiguousarray(np.rot90(page, quarters)))
        return left, top, left + width, top + height

    rows = {20: "Admission Form", 60: "Patient", 74: "Hope Winter", 120: "Vital signs", 150: "Pulse 98 bpm"}
    lines = [
        TextLine(tuple(replace(word, box=box_of(word, top)) for word in line_of(text).words))
        for top, text in rows.items()
    ]
    ((line, found),) = sort_text(Scan(lines), KNOWN, unmasked=True).by_form
    assert line is lines[2]
    assert [(item.kind, item.box) for item in found] == [("name", word.box) for word in line.words]
