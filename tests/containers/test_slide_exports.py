"""Each hiding place and each kind of damage in a slide export."""

import io
import re
import struct

import imagecodecs
import pytest
import tifffile
from support.container_exports import SLIDE, assert_clean, assert_leaks_only, codes, judge, mask, suite_case
from support.tiff_redactor import copy_level, edit_slide_in_place, encoded, redact_slide, stored_tiles

from phigate.formats.read import read_contents
from phigate.formats.tiff.slides import TiledPyramid

SVS, TILED_TIFF, WITH_UNLINKED_LABEL = range(3)
BOTH = pytest.mark.parametrize("index", [SVS, TILED_TIFF])


def assert_damage(case, files, code):
    assessment = judge(case, files)
    assert code in codes(assessment)
    assert assessment.utility is False


@BOTH
@pytest.mark.parametrize("drop", [(), ("label",), ("label", "macro", "thumbnail")])
def test_masking_or_removing_the_side_pictures_is_clean(index, drop):
    case = suite_case(SLIDE, index)
    assert_clean(judge(case, redact_slide(case, drop=drop)))


@BOTH
@pytest.mark.parametrize(
    "leave",
    [
        *("label", "macro", "thumbnail"),
        *(f"description {of}" for of in ("first_level", "later_level", "of_label", "of_macro", "of_thumbnail")),
    ],
)
def test_one_place_left_is_the_one_reported(index, leave):
    case = suite_case(SLIDE, index)
    assert_leaks_only(case, judge(case, redact_slide(case, leave)), leave)


def test_a_telling_path_is_reported():
    case = suite_case(SLIDE, TILED_TIFF)
    assert_leaks_only(case, judge(case, redact_slide(case, "file_name")), "file_name")


def test_an_unlinked_label_leaks_until_its_bytes_are_wiped():
    case = suite_case(SLIDE, WITH_UNLINKED_LABEL)
    assert_leaks_only(case, judge(case, edit_slide_in_place(case, wipe_unlinked=False)), "unlinked_bytes")
    assert_clean(judge(case, edit_slide_in_place(case, wipe_unlinked=True)))


def test_copied_tiles_are_not_decoded(monkeypatch):
    case = suite_case(SLIDE, SVS)
    files = redact_slide(case)
    read, boxes = TiledPyramid.read, []
    monkeypatch.setattr(TiledPyramid, "read", lambda *arguments: boxes.append(arguments[2]) or read(*arguments))
    assert_clean(judge(case, files))
    # A reader may try the first tile, to see whether the file is what it says.
    assert all(box[:2] == (0, 0) for box in boxes)


def test_tiles_stored_again_without_loss_are_no_damage():
    def as_deflate(writer, page, description):
        writer.write(page.asarray(), tile=(256, 256), compression="zlib", description=description, metadata=None)

    case = suite_case(SLIDE, SVS)
    assert_clean(judge(case, redact_slide(case, write_level=as_deflate)))


@BOTH
@pytest.mark.parametrize("width", [1280, 320])
def test_one_changed_tile_on_any_level_is_damage(index, width):
    def change_last_tile(writer, page, description):
        tiles = list(stored_tiles(page))
        if page.imagewidth == width:
            pixels = imagecodecs.jpeg8_decode(tiles[-1])
            pixels[:8, :8] = 0
            tiles[-1] = imagecodecs.jpeg8_encode(pixels, level=95, subsampling="444")
        copy_level(writer, page, description, tiles)

    case = suite_case(SLIDE, index)
    assert_damage(case, redact_slide(case, write_level=change_last_tile), "tissue_changed")


def test_a_tile_that_cannot_be_decoded_fails_the_assessment():
    def spoil_a_tile(writer, page, description):
        first, *rest = stored_tiles(page)
        copy_level(writer, page, description, [first[:40], *rest])

    case = suite_case(SLIDE, SVS)
    assert "unreadable_export" in codes(judge(case, redact_slide(case, write_level=spoil_a_tile)))


def test_a_lost_level_is_damage():
    def only_the_first(writer, page, description):
        if page.index == 0:
            copy_level(writer, page, description)

    case = suite_case(SLIDE, SVS)
    assert_damage(case, redact_slide(case, write_level=only_the_first), "tissue_changed")


@pytest.mark.parametrize("field", [r"\|AppMag[^|]*", r"\|MPP[^|]*", "Aperio"])
def test_lost_magnification_or_pixel_size_is_damage(field):
    def forget(writer, page, description):
        copy_level(writer, page, re.sub(field, "", description))

    case = suite_case(SLIDE, SVS)
    assert_damage(case, redact_slide(case, write_level=forget), "property_lost")


def test_a_plain_tiffs_lost_resolution_is_damage():
    def forget(writer, page, description):
        copy_level(writer, page, description, resolution=None, resolutionunit=None)

    case = suite_case(SLIDE, TILED_TIFF)
    assert_damage(case, redact_slide(case, write_level=forget), "property_lost")


def untiled(writer, page, description):
    writer.write(page.asarray(), description=description, metadata=None)


def test_a_slide_saved_in_strips_is_broken():
    case = suite_case(SLIDE, SVS)
    assert_damage(case, redact_slide(case, write_level=untiled), "slide_broken")


def test_openslide_agrees_on_what_opens(tmp_path):
    openslide = pytest.importorskip("openslide")
    case = suite_case(SLIDE, SVS)
    for name, write_level in (("sound.svs", copy_level), ("strips.svs", untiled)):
        (tmp_path / name).write_bytes(redact_slide(case, write_level=write_level)["out.svs"])
    assert openslide.OpenSlide.detect_format(tmp_path / "sound.svs") == "aperio"
    assert openslide.OpenSlide.detect_format(tmp_path / "strips.svs") is None


def test_previews_in_place_of_the_slide_are_damage():
    case = suite_case(SLIDE, SVS)
    previews = {
        f"{plane.place}.png": encoded(mask(plane.pixels().copy(), case.answers[0], plane.place), "PNG")
        for plane in read_contents(case.request.assets[0].payload).planes
    }
    assert_damage(case, previews, "slide_broken")


def test_a_masked_preview_beside_the_slide_is_clean():
    case = suite_case(SLIDE, SVS)
    label = next(plane for plane in read_contents(case.request.assets[0].payload).planes if plane.place == "label")
    preview = encoded(mask(label.pixels().copy(), case.answers[0], "label"), "PNG")
    assert_clean(judge(case, redact_slide(case) | {"label.png": preview}))


def test_the_label_saved_beside_the_slide_leaks():
    case = suite_case(SLIDE, SVS)
    label = next(plane for plane in read_contents(case.request.assets[0].payload).planes if plane.place == "label")
    assessment = judge(case, redact_slide(case, drop=["label"]) | {"label.png": encoded(label.pixels(), "PNG")})
    leaked = {finding.identifier for finding in assessment.findings if finding.leaks}
    assert leaked == {index for index, item in enumerate(case.answers[0].identifiers) if item.place == "label"}


def test_a_second_slide_with_the_label_for_its_tissue_is_never_clean():
    case = suite_case(SLIDE, SVS)
    label = next(plane for plane in read_contents(case.request.assets[0].payload).planes if plane.place == "label")
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        for step in (1, 2):
            writer.write(label.pixels()[::step, ::step], tile=(64, 64), subfiletype=step - 1, metadata=None)
    assert "ink_untouched" in codes(judge(case, redact_slide(case) | {"other.tiff": stream.getvalue()}))


def test_the_same_tiles_under_another_colour_model_are_damage():
    case = suite_case(SLIDE, SVS)
    payload = redact_slide(case)["out.svs"]
    ycbcr, rgb = (struct.pack("<HHIH", 262, 3, 1, model) for model in (6, 2))
    assert ycbcr in payload
    assert_damage(case, {"out.svs": payload.replace(ycbcr, rgb)}, "tissue_changed")
