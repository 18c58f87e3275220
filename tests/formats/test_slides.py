import io
import tracemalloc

import numpy as np
import pytest
import tifffile
from support.format_files import NAME, SECRET, blob_places, codes, picture, picture_places, slide, text_places, tiff

from phigate.formats.contents import Level
from phigate.formats.read import asset_kind, read_contents
from phigate.formats.tiles import plan_tiles
from phigate.model.errors import VisionGateError
from phigate.model.payloads import MappedFile

LABEL = picture(3, (30, 30, 3))
LEVELS = [Level(1000, 700, 256, 256), Level(250, 175, 256, 256)]


def test_samples_match_openslide(samples):
    openslide = pytest.importorskip("openslide")
    for path in sorted((samples / "slides").iterdir()):
        contents = read_contents(path.read_bytes())
        assert not contents.problems
        with openslide.OpenSlide(path) as theirs:
            assert tuple(level[:2] for level in contents.pyramid.levels) == theirs.level_dimensions
            assert contents.properties["vendor"] == theirs.properties["openslide.vendor"]
            assert contents.properties.get("magnification") == theirs.properties.get("openslide.objective-power")
            side_pictures = {plane.place for plane in contents.planes if plane.level is None and not plane.shown}
            assert side_pictures == set(theirs.associated_images)
            for name, image in theirs.associated_images.items():
                assert picture_places(contents, np.asarray(image.convert("RGB"))) == {name}
            width, height = theirs.dimensions
            left, top = width * 2 // 3, height * 2 // 3
            region = theirs.read_region((left, top), 0, (width - left, height - top)).convert("RGB")
            assert np.array_equal(contents.pyramid.read(0, (left, top, width, height)), region)


@pytest.mark.parametrize("bigtiff", [False, True])
def test_a_slide_has_a_pyramid_and_named_pictures(bigtiff):
    data = slide("zlib", bigtiff=bigtiff)
    contents = read_contents(data)
    assert asset_kind(data) == "slide"
    assert not contents.problems
    assert contents.pyramid.levels == (Level(128, 96, 32, 32), Level(64, 48, 32, 32))
    assert np.array_equal(contents.pyramid.read(0, (20, 30, 100, 90)), picture(1, (96, 128, 3))[30:90, 20:100])
    assert contents.pyramid.stored_tile(0, 1, 0) != contents.pyramid.stored_tile(0, 0, 1)
    assert [plane.place for plane in contents.planes] == ["thumbnail", "macro", "label"]
    assert contents.properties == {"vendor": "aperio", "magnification": "20", "mpp": "0.499"}


def test_descriptions_are_read_in_every_directory_and_not_needed_for_roles():
    stream = io.BytesIO(slide())
    with tifffile.TiffFile(stream) as file:
        for index, page in enumerate(file.pages):
            page.tags["ImageDescription"].overwrite(f"Aperio {NAME}{index}")
    contents = read_contents(stream.getvalue())
    assert all(text_places(contents, f"{NAME}{index}") == {"description"} for index in range(5))
    assert [plane.place for plane in contents.planes] == ["thumbnail", "macro", "label"]
    assert not contents.problems


def unlink_label(data, *, erase_pixels=False, erase_directory=False):
    edited = bytearray(data)
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        before, label, form = file.pages[-2], file.pages[-1], file.tiff
        pointer = before.offset + form.tagnosize + len(before.tags) * form.tagsize
        edited[pointer : pointer + form.offsetsize] = bytes(form.offsetsize)
        if erase_pixels:
            edited[label.dataoffsets[0] : label.dataoffsets[0] + label.databytecounts[0]] = bytes(
                label.databytecounts[0]
            )
        if erase_directory:
            edited[label.offset : label.dataoffsets[0]] = bytes(label.dataoffsets[0] - label.offset)
    return bytes(edited)


@pytest.mark.parametrize("layout", [{}, {"bigtiff": True}, {"byteorder": ">"}, {"bigtiff": True, "byteorder": ">"}])
def test_an_unlinked_label_is_recovered_unless_it_was_erased(layout):
    leaky = read_contents(unlink_label(slide(**layout)))
    assert picture_places(leaky, LABEL) == {"unlinked_bytes"}
    assert codes(leaky) == {"unexplained_bytes"}
    clean = read_contents(unlink_label(slide(**layout), erase_pixels=True))
    assert [plane.place for plane in clean.planes] == ["thumbnail", "macro"]
    assert not clean.problems


def test_pixels_without_their_directory_are_unexplained():
    assert codes(read_contents(unlink_label(slide(), erase_directory=True))) == {"unexplained_bytes"}


def test_bytes_after_the_end():
    assert blob_places(read_contents(slide() + SECRET)) == {"trailing_bytes"}


def test_a_large_slide_is_read_in_bounded_memory(tmp_path):
    path = tmp_path / "large.tiff"
    tiles = (np.full((512, 512, 3), index % 256, np.uint8) for index in range(144))
    path.write_bytes(tiff((tiles, {"shape": (6144, 6144, 3), "dtype": np.uint8, "tile": (512, 512)})))
    tracemalloc.start()
    contents = read_contents(MappedFile(path))
    batches = plan_tiles(contents.pyramid.levels, tile_size=512, memory_budget_bytes=4 * 2**20).batches()
    firsts = [contents.pyramid.read(tile.level, tile.box)[0, 0, 0] for batch in batches for tile in batch]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert firsts == list(range(144))
    assert peak < path.stat().st_size / 10


def tiles_of(plan):
    return [tile for batch in plan.batches() for tile in batch]


@pytest.mark.parametrize("overlap", [0, 32, 250])
def test_a_plan_covers_every_level_in_batches_within_budget(overlap):
    plan = plan_tiles(LEVELS, tile_size=300, overlap=overlap, memory_budget_bytes=2**20)
    covered = [np.zeros((level.height, level.width), int) for level in LEVELS]
    for batch in plan.batches():
        assert 3 * (len(batch) * 300 * 300 + 256 * 256) <= 2**20
        for level, (left, top, right, bottom), _ in batch:
            covered[level][top:bottom, left:right] += 1
    assert all(counts.min() == 1 for counts in covered)
    assert (covered[0].max() > 1) == bool(overlap)
    assert len(tiles_of(plan)) == plan.tile_count


def test_only_sure_background_is_left_out():
    plan = plan_tiles(LEVELS, level=0, tile_size=(250, 700), tissue_mask=[[0, 0.2, np.nan, 1]])
    assert [(tile.box[0], tile.reason) for tile in tiles_of(plan)] == [
        (250, "uncertain"),
        (500, "uncertain"),
        (750, "tissue"),
    ]


@pytest.mark.parametrize(
    ("options", "refusal"),
    [({"memory_budget_bytes": 1000}, "over_memory_budget"), ({"maximum_tiles": 1}, "over_tile_budget")],
)
def test_a_plan_over_budget_is_refused(options, refusal):
    plan = plan_tiles(LEVELS, **options)
    assert plan.refusals == (refusal,)
    with pytest.raises(VisionGateError, match=refusal):
        plan.batches()


@pytest.mark.parametrize("options", [{"overlap": 1024}, {"level": 2}, {"tissue_mask": [[2]]}, {"tile_size": 0}])
def test_bad_plans_name_the_option(options):
    with pytest.raises(VisionGateError, match=next(iter(options))):
        plan_tiles(LEVELS, **options)
