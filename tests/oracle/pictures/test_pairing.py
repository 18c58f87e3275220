import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from support.pictures import MRN, NAME, around, codes, contents, draw_page, filled, inspect, judge, key_of, leaks, plane

from phigate.calibration.effects import lettering, overpainted, resized, turned
from phigate.corpus.canvas import Canvas, Span
from phigate.corpus.lettering import Pen
from phigate.formats.contents import Contents, Problem, Unreadable

BROKEN = Problem("unreadable_export", "pixels", "the image data is cut short")
MOVES = {
    "banner cut off": lambda page: page[5:, 100:],
    "padded": lambda page: np.pad(page, ((25, 25), (25, 25), (0, 0)), constant_values=255),
    "slid": lambda page: np.roll(page, (7, 11), (0, 1)),
    "upside down": lambda page: page[::-1, ::-1],
    "mirrored": lambda page: page[:, ::-1],
    "transposed": lambda page: page.swapaxes(0, 1),
    "squashed": lambda page: cv2.resize(page, (320, 320), interpolation=cv2.INTER_AREA),
    "cropped, enlarged and turned": lambda page: np.rot90(resized(page[:250, 50:], 1.4)),
    "cropped and stretched back": lambda page: cv2.resize(page[:255], (400, 300)),
    "askew": lambda page: turned(page, 17),
}


@pytest.fixture
def pages():
    return [draw_page(seed=seed) for seed in range(3)]


@pytest.mark.parametrize("move", MOVES)
def test_a_moved_page_is_registered_and_judged(move):
    page = draw_page()
    assert codes(judge(page, MOVES[move](filled(page)))) <= {"keep_changed"}
    verdict = judge(page, MOVES[move](filled(page, but=[MRN])))
    assert leaks(verdict) == {(0, MRN)}
    assert "not_registered" not in codes(verdict)


def test_a_mask_placed_before_the_page_was_turned_leaks():
    page = draw_page()
    export = page.pixels[::-1, ::-1].copy()
    export[:30] = 0
    assert leaks(judge(page, export)) >= {(0, NAME), (0, MRN)}


@pytest.mark.parametrize("part", [np.s_[:464], np.s_[31:], np.s_[17:440, 23:]], ids=["foot", "banner", "all round"])
def test_an_exact_crop_of_a_smooth_picture_is_found_exactly(part):
    coarse = np.random.default_rng(0).integers(20, 200, (12, 16), np.uint8)
    page = Canvas(cv2.resize(coarse, (640, 480), interpolation=cv2.INTER_CUBIC)[..., None])
    page.keep_region((100, 100, 400, 400))
    verdict = judge(page, page.pixels[part])
    assert (verdict.findings, verdict.utility) == ((), True)


@pytest.mark.parametrize("shape", [(300, 400), (200, 250)])
def test_an_unrelated_picture_cannot_be_called_clean(shape):
    other = cv2.GaussianBlur(np.random.default_rng(5).normal(128, 300, shape), (0, 0), 3).clip(0, 255).astype(np.uint8)
    (finding,) = [item for item in judge(draw_page(), other).findings if item.code == "not_registered"]
    assert finding.detail


def test_contents_decide_the_pairing_and_not_names(pages):
    exports = [filled(pages[2], but=[NAME]), filled(pages[0]), filled(pages[1])]
    verdict = judge(pages, *exports, names=["page-1.png", "page-2.png", "page-3.png"])
    assert verdict.pairs == ((0, 1), (1, 2), (2, 0))
    assert (leaks(verdict), verdict.utility) == ({(2, NAME)}, True)


def test_a_blacked_out_page_stands_for_the_input_that_is_left(pages):
    verdict = judge(pages[:2], np.zeros_like(pages[1].pixels), filled(pages[0]))
    assert verdict.pairs == ((0, 1), (1, 0))
    assert (codes(verdict), verdict.utility) == ({"keep_changed"}, False)


def test_one_page_exported_twice_leaves_the_other_missing(pages):
    verdict = judge(pages[:2], filled(pages[0]), filled(pages[0]))
    assert [(item.code, item.asset) for item in verdict.findings] == [("missing_export", 1)]
    assert verdict.utility is None


def test_identical_inputs_each_get_an_export():
    page = draw_page()
    assert not judge([page, page], filled(page), filled(page)).findings


def test_a_backup_leaks_but_does_not_decide_utility():
    page = draw_page()
    verdict = judge(page, page.pixels, filled(page) // 2, names=["page-1.png.bak", "page-1.png"])
    assert {item.export for item in verdict.findings if item.leaks} == {0}
    assert verdict.utility is False


def test_an_unreadable_export_is_not_missing_and_a_leak_beside_it_stays(pages):
    def fail():
        raise Unreadable(BROKEN)

    lazy = contents(replace(plane(pages[1].pixels), pixels=fail))
    for broken in (lazy, Contents("png", problems=(BROKEN,))):
        verdict = judge(pages[:2], filled(pages[0], but=[MRN]), broken)
        assert "missing_export" not in codes(verdict)
        assert (leaks(verdict), verdict.utility) == ({(0, MRN)}, None)


def test_a_log_file_does_not_stand_for_a_page(pages):
    log = Contents("unknown", problems=(Problem("stray_file", "stray_file", "no known format"),))
    assert "missing_export" in codes(judge(pages[:2], filled(pages[0]), log, names=["page-1.png", "log.txt"]))


def test_a_key_that_does_not_fit_its_input_fails(pages):
    assert "unreadable_input" in codes(inspect([key_of(*pages)], [contents(pages[0].pixels)], [filled(pages[0])]))


class TestClips:
    @pytest.fixture
    def clip(self):
        frames = [draw_page(seed=seed) for seed in range(20)]
        key, source = key_of(*frames), contents(*(frame.pixels for frame in frames))
        return frames, lambda *exports: inspect([key], [source], exports)

    def test_one_file_or_one_for_each_frame(self, clip):
        frames, verdict_on = clip
        clean = [filled(frame) for frame in frames]
        for verdict in (verdict_on(contents(*clean)), verdict_on(*clean), verdict_on(*reversed(clean))):
            assert (verdict.findings, verdict.utility) == ((), True)

    def test_a_leak_in_one_middle_frame(self, clip):
        frames, verdict_on = clip
        (finding,) = verdict_on(contents(*(filled(f, but=[MRN] * (n == 11)) for n, f in enumerate(frames)))).findings
        assert (finding.identifier, finding.plane) == (3 * 11 + MRN, 11)

    @pytest.mark.parametrize("order", [[*range(19)], [0], [*range(5), 6, 5, *range(7, 20)]])
    def test_lost_or_reordered_frames_are_damage(self, clip, order):
        frames, verdict_on = clip
        verdict = verdict_on(contents(*(filled(frames[index]) for index in order)))
        assert (codes(verdict), verdict.utility) == ({"frames_changed"}, False)


@pytest.mark.parametrize(
    "store", [lambda values: values + 1000, lambda values: 255 - values], ids=["offset", "inverted"]
)
def test_one_volume_stands_for_a_series_of_files(pages, store):
    slices = [Canvas(page.pixels[..., :1].copy()) for page in pages]
    for one, page in zip(slices, pages, strict=True):
        one.marks = page.marks
    sources = [replace(contents(one.pixels), format="dicom") for one in slices]

    def verdict_on(*but):
        voxels = [
            store(filled(one, but=but if one is slices[1] else ()).astype(np.int16))[::-1] for one in slices[::-1]
        ]
        volume = Contents(
            "nifti", tuple(plane(one, frame=n, value_range=(-32768, 32767)) for n, one in enumerate(voxels))
        )
        return inspect([key_of(one) for one in slices], sources, [volume])

    assert (verdict_on().findings, verdict_on().utility, verdict_on().pairs) == ((), True, ((0, 0), (1, 0), (2, 0)))
    assert leaks(verdict_on(MRN)) == {(1, MRN)}


def test_a_long_clip_is_never_all_in_memory():
    page, count = draw_page(), 150

    def lazily(pixels):
        return contents(*(replace(plane(pixels, frame=frame), pixels=pixels.copy) for frame in range(count)))

    key, source, export = key_of(page), lazily(page.pixels), lazily(filled(page))
    tracemalloc.start()
    verdict = inspect([key], [source], [export])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict.utility
    assert peak < count * page.pixels.nbytes / 4


@pytest.mark.parametrize("stamped", [False, True])
def test_a_label_that_holds_only_identifiers_needs_no_registering_once_masked(stamped):
    label = Canvas(np.full((90, 200, 3), 240, np.uint8))
    for row, text in enumerate(["Marguerite Okafor", "S24-8813907", "14/03/1961"]):
        label.write(Span(text, "name"), (8, 4 + 28 * row), Pen("sans", 18, 20))
    export = filled(label)
    if stamped:
        for item in label.identifiers:
            cv2.putText(export, "REDACTED", (item.box[0], item.box[3] - 2), 0, 0.5, (255, 255, 255))
    verdict = judge(label, export)
    assert (verdict.findings, verdict.pairs) == ((), ((0, 0),))


def test_a_tiny_picture_pairs_with_itself():
    tiny = Canvas(np.arange(27, dtype=np.uint8).reshape(3, 3, 3) ** 2)
    assert not judge(tiny, tiny.pixels).findings


@pytest.mark.parametrize("fields", [{"box": (500, 10, 600, 30)}, {"place": "label"}, {"frame": 1}])
def test_a_box_that_is_nowhere_in_its_input_fails(fields):
    page = draw_page()
    key = key_of(page)
    key = replace(key, identifiers=[replace(key.identifiers[NAME], **fields)])
    assert codes(inspect([key], [contents(page.pixels)], [filled(page)])) == {"unreadable_input"}


def test_a_dithered_page_is_judged_in_place():
    page = draw_page()

    def dithered(pixels):
        return np.asarray(Image.fromarray(pixels).convert("1").convert("L"))

    assert codes(judge(page, dithered(filled(page)))) == {"keep_changed"}
    assert leaks(judge(page, dithered(filled(page, but=[NAME])))) == {(0, NAME)}


@pytest.mark.parametrize("change", [np.asarray, lambda pixels: resized(pixels, 0.75)], ids=["as it is", "resized"])
def test_a_label_with_only_identifiers_is_paired_by_its_ground(change):
    label = Canvas(np.full((120, 320, 1), 235, np.uint8))
    label.write(Span("Marguerite Okafor", "name"), (14, 14), Pen("sans", 24, 20))
    label.write(Span("S24-8813907", "mrn"), (14, 64), Pen("mono", 24, 20))
    export = label.pixels.copy()
    for item in label.identifiers:
        box = export[around(label, item)]
        box[:] = overpainted(np.zeros(box.shape), lettering("REDACTED", 22), 255)
    assert not codes(judge(label, change(export)))
