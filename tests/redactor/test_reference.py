import csv
import shutil

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw

from phigate.corpus.typefaces import open_font
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.redactor.reference import ReferenceRedactor
from phigate.runtimes.reader import LineReader
from phigate.runtimes.weights import find_weights

PRIVATE = [((16, 12), "Ángela Quiñones"), ((16, 44), "14/03/1961"), ((330, 76), "48291736")]
PUBLIC = [((16, 76), "Liver lesion 4.2 cm"), ((16, 250), "MI 0.9 TIS 0.4")]


@pytest.fixture(scope="module")
def redactor():
    return ReferenceRedactor()


def ink(lines, font="sans", size=18):
    picture = Image.new("L", (480, 320))
    for place, text in lines:
        ImageDraw.Draw(picture).text(place, text, fill=255, font=open_font(font, size))
    return np.asarray(picture) / 255


def request(*payloads, track="image"):
    return VisionInput(assets=tuple(VisionAsset(payload=payload) for payload in payloads), track=track)


def pixels_of(payload):
    return read_contents(payload).planes[0].pixels()[..., 0]


def assert_redacts(redactor, source, private, public):
    (page,) = redactor.process(request(encode_png(source))).pages
    export = pixels_of(page)
    assert not export[private > 0.1].any()
    assert np.array_equal(export[public > 0], source[public > 0])


@pytest.mark.parametrize(("font", "size"), [("sans", 11), ("mono_bold", 22), ("serif_italic", 20)])
@pytest.mark.parametrize(("ground", "level"), [(20, 240), (230, 140)])
def test_masks_cover_the_identifiers_and_nothing_else(redactor, font, size, ground, level):
    private, public = ink(PRIVATE, font, size), ink(PUBLIC, font, size)
    assert_redacts(redactor, (ground + (level - ground) * (private + public)).astype(np.uint8), private, public)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_turned_text(redactor, turns):
    private, public = (np.rot90(ink(lines), turns) for lines in (PRIVATE, PUBLIC))
    assert_redacts(redactor, (20 + 200 * (private + public)).astype(np.uint8), private, public)


def test_faint_text_beside_bright(redactor):
    private, public = ink(PRIVATE), ink(PUBLIC[1:])
    assert_redacts(redactor, (10 + 18 * private + 240 * public).astype(np.uint8), private, public)


@pytest.mark.parametrize("level", [0, 255])
def test_small_unsmoothed_text_across_bright_and_dark(redactor, level):
    private = ink([((150, 150), "Okonkwo^Adaeze"), ((150, 162), "20190827")], size=11) > 0.4
    public = ink([((150, 250), "120 kV 300 mA")], size=11) > 0.4
    tissue = 128 + 90 * np.sin(np.arange(480) / 9) + np.random.default_rng(0).normal(0, 4, (320, 480))
    assert_redacts(redactor, np.where(private | public, level, tissue).astype(np.uint8), private, public)


def test_text_far_outside_the_window_of_a_deep_image(redactor):
    anatomy = np.zeros((320, 480))
    anatomy[120:230, 100:400] = np.linspace(100, 400, 300)
    private = ink(PRIVATE)
    assert_redacts(redactor, (50 + anatomy + 40_000 * private).astype(np.uint16), private, anatomy)


def test_a_script_that_it_cannot_read_is_masked(redactor):
    private, public = ink([((16, 12), "Жанна Щедрищева"), ((16, 44), "Ψυχογιός Ξενοφών")]), ink(PUBLIC)
    assert_redacts(redactor, (20 + 200 * (private + public)).astype(np.uint8), private, public)


@pytest.mark.parametrize("symbology", ["QRCode", "DataMatrix", "Code128"])
def test_a_barcode_too_damaged_to_decode_is_masked(redactor, symbology):
    code = zxingcpp.create_barcode("S24-0012345-AB", getattr(zxingcpp.BarcodeFormat, symbology))
    modules = np.array(code.to_image(add_quiet_zones=False))[:25] == 0
    middle = slice(modules.shape[1] // 4, 3 * modules.shape[1] // 4)
    modules[:, middle] = modules[::-1, middle][:, ::-1]
    bars = np.zeros((320, 640))
    bars[120:, 40:][: 3 * len(modules), : 3 * modules.shape[1]] = np.kron(modules, np.ones((3, 3)))
    public = np.pad(ink(PUBLIC), ((0, 0), (0, 160)))
    source = (240 - 200 * (bars + public)).astype(np.uint8)
    assert not zxingcpp.read_barcodes(source)
    assert_redacts(redactor, source, bars, public)


@pytest.mark.parametrize(
    ("second", "reasons"),
    [
        (("MRN: 4471102", "Página 2 de 2"), ()),
        (("MRN: 4471120", "Page 2 of 2"), ("identity_changed",)),
        (("MRN: 4471102", "Page 3 sur 3"), ("pages_missing",)),
    ],
)
def test_a_packet_is_held_by_what_its_pages_say(redactor, second, reasons):
    pages = [
        ink(zip([(16, 12), (300, 280)], texts, strict=True)) for texts in (("MRN: 4471102", "Page 1 of 2"), second)
    ]
    payloads = [encode_png((250 - 230 * page).astype(np.uint8)) for page in pages]
    output = redactor.process(request(*payloads, track="cross_document"))
    assert (output.reasons, output.structural_hold, len(output.pages)) == (reasons, bool(reasons), 2)


def test_it_abstains_with_a_reason(redactor):
    page = encode_png((255 * ink(PRIVATE)).astype(np.uint8))
    outputs = [redactor.process(request(payload)) for payload in (b"not a picture", page[: len(page) // 2])]
    assert [(output.abstained, output.reasons) for output in outputs] == [
        (True, ("unsupported_format",)),
        (True, ("unreadable_input",)),
    ]


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (40, 40, 4)])
def test_odd_shapes_pass_through(redactor, shape):
    source = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert pixels_of(redactor.process(request(encode_png(source))).pages[0]).shape == shape[:2]


def test_threads_and_the_models_folder_change_nothing(redactor, tmp_path):
    weights = find_weights()
    for path in (weights.detector, weights.reader, *weights.licences):
        shutil.copy(path, tmp_path)
    other = ReferenceRedactor(models=tmp_path, threads=2)
    case = request(encode_png((20 + 200 * ink(PRIVATE + PUBLIC)).astype(np.uint8)))
    assert other.process(case) == redactor.process(case)
    assert other.provenance == redactor.provenance
    (tmp_path / "LICENSE").write_text("other terms")
    assert (
        ReferenceRedactor(models=tmp_path).provenance.model_license_digest != redactor.provenance.model_license_digest
    )


def test_a_bad_models_folder_is_named_as_the_cause(tmp_path):
    with pytest.raises(VisionGateError, match=r"one \*det\*.onnx"):
        ReferenceRedactor(models=tmp_path)
    for name in ("det.onnx", "rec.onnx"):
        (tmp_path / name).write_bytes(b"not a model")
    with pytest.raises(VisionGateError, match="not a readable ONNX file"):
        ReferenceRedactor(models=tmp_path)


@pytest.mark.parametrize("height_px", [32, 48])
def test_the_reader_reads_accents_at_both_heights(height_px):
    crop = (255 * ink([((4, 2), "Hélène Muñoz 42")])).astype(np.uint8)[:26, :170]
    (line,) = LineReader.default().read([crop], height_px=height_px)
    assert line.text == "Hélène Muñoz 42"
    assert line.confidence > 0.9


def test_the_labelled_scout_is_cleared(redactor, samples):
    payload = (samples / "labelled" / "2_ORIGINAL.dcm").read_bytes()
    source, export = pixels_of(payload), pixels_of(redactor.process(request(payload)).pages[0])
    for row in csv.DictReader((samples / "labelled" / "boxes.csv").read_text().splitlines()):
        left, top, width, height = (int(row[name]) for name in ("left", "top", "width", "height"))
        box = np.s_[max(top, 4) : top + height, left : left + width]  # the top rows are a white border
        assert (export[box][source[box] == source.max()] == source.min()).all()
    assert np.array_equal(export[40:], source[40:])


@pytest.mark.parametrize(
    ("name", "banner_rows"),
    [("US1_J2KR.dcm", 40), ("OBXXXX1A_rle_2frame.dcm", 60), ("JPGLosslessP14SV1_1s_1f_8b.dcm", 0)],
)
def test_real_ultrasounds_change_only_in_their_banner(redactor, samples, name, banner_rows):
    payload = (samples / "dicom" / name).read_bytes()
    frames = [plane for plane in read_contents(payload).planes if plane.place == "pixels"]
    (export,) = redactor.process(request(payload)).pages
    for before, after in zip(frames, read_contents(export).planes, strict=True):
        changed = before.pixels() != after.pixels()
        assert not changed[banner_rows:].any()
        assert changed.any() == bool(banner_rows)
