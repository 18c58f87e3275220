import numpy as np
import pytest

from phigate.formats.contents import Contents, Plane, Problem, Unreadable
from phigate.formats.read import read_contents
from phigate.redactor import Inspection, apply_coverage

PIXELS = np.arange(1, 201, dtype=np.uint8).reshape(10, 20, 1)
FIRST, SECOND = Inspection(frame=0), Inspection(frame=1)
ICON = Inspection(place="icon", discard=True)


def plane(pixels=PIXELS, place="pixels", frame=0, value_range=(0, 255)):
    return Plane(place, frame, (20, 10), value_range, lambda: pixels)


CLIP = Contents("dicom", (plane(), plane(frame=1), plane(place="icon")))


def cover(contents, inspections, rescan=lambda pixels, inspection: False):
    return apply_coverage(contents, inspections, rescan=rescan)


def decoded(page):
    return read_contents(page).planes[0].pixels()


def test_only_the_masks_change_and_the_icon_is_left_out():
    masked = Inspection(frame=1, detections=((2, 2, 8, 4),), masks=((1, 1, 5, 5), (5, 2, 9, 4)))
    first, second = map(decoded, cover(CLIP, [FIRST, masked, ICON]).pages)
    expected = PIXELS.copy()
    expected[1:5, 1:5] = expected[2:4, 5:9] = 0
    assert np.array_equal(first, PIXELS)
    assert np.array_equal(second, expected)


@pytest.mark.parametrize(
    ("inspections", "reason"),
    [
        ([FIRST, ICON], "picture_not_inspected"),
        ([FIRST, SECOND], "picture_not_inspected"),
        ([FIRST, SECOND, ICON, Inspection(frame=2)], "inspection_mismatch"),
        ([FIRST, SECOND, SECOND, ICON], "inspection_mismatch"),
        ([FIRST, Inspection(frame=1, detections=((2, 2, 8, 4),), masks=((2, 2, 7, 4),)), ICON], "detection_not_masked"),
        ([FIRST, Inspection(frame=1, masks=((2, 2, 21, 4),)), ICON], "box_outside_picture"),
    ],
)
def test_one_fault_withholds_every_page(inspections, reason):
    coverage = cover(CLIP, inspections)
    assert (coverage.pages, coverage.reasons) == ((), (reason,))


def test_a_residue_in_the_last_frame_withholds_the_first():
    coverage = cover(CLIP, [FIRST, SECOND, ICON], rescan=lambda pixels, inspection: inspection.frame == 1)
    assert (coverage.pages, coverage.reasons) == ((), ("residual_identifier",))


def test_pixels_that_fail_to_decode_are_withheld():
    def fail():
        raise Unreadable(Problem("unreadable_export", "pixels", "truncated"))

    broken = Contents("dicom", (Plane("pixels", 0, (20, 10), (0, 255), fail),))
    assert cover(broken, [FIRST]).reasons == ("unreadable_input",)


@pytest.mark.parametrize(
    ("dtype", "value_range"), [("uint16", (0, 4095)), ("int16", (-32768, 32767)), ("float32", (0, 200))]
)
def test_deep_levels_stay_distinct_and_in_order(dtype, value_range):
    (page,) = cover(Contents("dicom", (plane(PIXELS.astype(dtype), value_range=value_range),)), [FIRST]).pages
    assert (np.diff(decoded(page).ravel().astype(int)) > 0).all()


def test_alpha_is_not_exported():
    (page,) = cover(Contents("png", (plane(np.dstack([PIXELS, PIXELS[::-1]])),)), [FIRST]).pages
    assert np.array_equal(decoded(page), PIXELS)
