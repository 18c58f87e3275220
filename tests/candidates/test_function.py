import io
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.tools import request_of

from phigate.candidates import from_function
from phigate.candidates.call import call_candidate
from phigate.model.exchange import VisionAsset, VisionInput

RAMP = np.arange(48 * 64).reshape(48, 64)
GREY = (RAMP % 256).astype(np.uint8)
DEEP = (RAMP + 1000).astype(np.uint16)


def file_of(*frames, kind="PNG"):
    first, *rest = map(Image.fromarray, frames)
    stream = io.BytesIO()
    first.save(stream, kind, save_all=bool(rest), append_images=rest)
    return stream.getvalue()


def exports(function, payload, **options):
    output = from_function(function, **options).process(request_of({"page": payload}))
    return [np.asarray(Image.open(io.BytesIO(page))) for page in output.pages]


def mask_top(image, rows=8):
    ImageDraw.Draw(image).rectangle((0, 0, image.width, rows - 1), fill=(0, 0, 0))
    return image


def test_every_frame_goes_through_the_function():
    frames = [GREY, GREY[::-1]]
    for frame, export in zip(frames, exports(mask_top, file_of(*frames, kind="TIFF")), strict=True):
        assert not export[:8].any()
        assert np.array_equal(export[8:, :, 1], frame[8:])


def test_a_deep_image_is_scaled_and_not_clipped():
    [export] = exports(lambda image: image.convert("L"), file_of(DEEP))
    assert len(np.unique(export)) == 256
    assert (np.diff(export.ravel().astype(int)) >= 0).all()


@pytest.mark.parametrize("pixels", [GREY, DEEP, np.dstack([GREY, ~GREY, GREY])])
def test_arrays_keep_their_depth_and_can_be_edited(pixels):
    def mask(array):
        array[:8] = 0
        return array

    [export] = exports(mask, file_of(pixels), arrays=True)
    assert np.array_equal(export, mask(pixels.copy()))


@pytest.mark.parametrize("pixels", [(RAMP - 1024).astype(np.int32), (RAMP / 1e4).astype(np.float32)])
def test_signed_and_fractional_values_stay_distinct_and_in_order(pixels):
    [export] = exports(lambda array: array, file_of(pixels, kind="TIFF"), arrays=True)
    assert (np.diff(export.ravel().astype(int)) > 0).all()


def test_what_lies_under_transparency_reaches_the_function():
    pixels = np.dstack([GREY, GREY, GREY, ~GREY])
    assert np.array_equal(exports(lambda image: image, file_of(pixels))[0], pixels)


@pytest.mark.parametrize("convert", [np.asarray, lambda image: np.asarray(image, np.int64), lambda i: i.quantize()])
def test_results_in_other_forms(convert):
    assert np.array_equal(exports(convert, file_of(GREY))[0][..., 0], GREY)


@pytest.mark.parametrize("function", [lambda image: None, lambda image: np.asarray(image) / 255])
def test_a_result_with_no_clear_meaning_fails_its_case(function):
    assert call_candidate(from_function(function), request_of({"a": file_of(GREY)})).failure == "candidate_crashed"


def test_it_abstains_on_a_file_that_is_no_image():
    output = from_function(mask_top).process(request_of({"a": file_of(GREY), "b": b"not an image"}))
    assert (output.abstained, output.pages) == (True, ())


def test_a_note_beside_an_image_is_left_out():
    assets = VisionAsset(payload=b"note", kind="other"), VisionAsset(payload=file_of(GREY))
    assert len(from_function(mask_top).process(VisionInput(assets=assets, track="image")).pages) == 1


def test_provenance_tells_functions_and_settings_apart(tmp_path):
    def masker(rows):
        return lambda image: mask_top(image, rows)

    def digests():
        functions = [mask_top, partial(mask_top, rows=9), partial(mask_top, rows=10), masker(1), masker(2), np.flipud]
        candidates = [*map(from_function, [*functions, lambda image: image.rotate(1), lambda image: image.rotate(2)])]
        candidates += [from_function(mask_top, settings={"a": 1}), from_function(mask_top, files=[tmp_path / "w"])]
        return [candidate.provenance.digest for candidate in candidates]

    (tmp_path / "w").write_text("weights")
    assert len(set(digests())) == 10
    assert digests() == digests()
