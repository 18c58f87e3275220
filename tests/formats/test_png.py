import base64
import gzip
import io
import struct
import zipfile
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from support.format_files import (
    SECRET,
    blob_places,
    codes,
    dataset,
    dicom,
    picture,
    picture_places,
    pillow,
    text_places,
    tiff,
    unknown_names,
    with_chunk,
)

from phigate.formats.png import assemble_png, encode_png
from phigate.formats.read import read_contents
from phigate.model.errors import VisionGateError

PAGE, HIDDEN = picture(0), picture(1)
PLAIN = encode_png(PAGE)
HEADER = PLAIN[16:29]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def lines(pixels):
    return b"".join(b"\0" + row.tobytes() for row in pixels)


def as_rgba(pixels):
    colours = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]]
    opaque = np.full_like(pixels[..., 0], np.iinfo(pixels.dtype).max)
    return np.dstack([colours, pixels[..., -1] if pixels.shape[2] in {2, 4} else opaque])


def test_pngsuite_matches_opencv_at_full_depth(samples):
    files = sorted((samples / "pngsuite").glob("*.png"))
    assert len(files) > 150
    for path in files:
        contents = read_contents(path.read_bytes())
        ours = as_rgba(next(plane for plane in contents.planes if plane.place == "pixels").pixels())
        stored = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        theirs = as_rgba(stored)[..., [2, 1, 0, 3]]
        # OpenCV ignores a grey image's transparent level.
        channels = 3 if stored.shape[2] == 1 else 4
        assert np.array_equal(ours[..., :channels], theirs[..., :channels]), path.name
        has_free_text = path.name.startswith(("ct", "exif")) and path.name != "ct0n0g04.png"
        assert codes(contents) == ({"unknown_metadata"} if has_free_text else set()), path.name


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(5, 7), (1, 1, 1), (9, 300, 2), (9, 300, 3), (5, 7, 4)])
def test_what_is_written_is_read_back(shape, dtype):
    pixels = picture(2, shape, dtype)[::-1]
    data = encode_png(pixels, text={"Software": "café"})
    contents = read_contents(data)
    assert picture_places(contents, pixels) == {"pixels"}
    assert not contents.problems
    assert Image.open(io.BytesIO(data)).text == {"Software": "café"}


def test_floats_are_not_written():
    with pytest.raises(VisionGateError, match="uint8 or uint16"):
        encode_png(np.zeros((2, 2), np.float32))


def test_colour_under_transparency_is_kept_and_idle_alpha_is_dropped():
    clear, opaque = (np.dstack([PAGE, np.full(PAGE.shape[:2], alpha, np.uint8)]) for alpha in (0, 255))
    assert picture_places(read_contents(pillow(clear, "PNG")), clear) == {"pixels"}
    assert picture_places(read_contents(pillow(opaque, "PNG")), PAGE) == {"pixels"}


@pytest.mark.parametrize(
    ("kind", "body", "place", "name"),
    [
        (b"tEXt", b"Comment\0" + SECRET, "metadata", "tEXt:Comment"),
        (b"tEXt", SECRET + b"\0yes", "metadata", "tEXt"),
        (b"zTXt", b"Author\0\0" + zlib.compress(SECRET), "metadata", "tEXt:Author"),
        (b"iTXt", b"Title\0\1\0en\0\0" + zlib.compress(SECRET), "metadata", "tEXt:Title"),
        (b"iTXt", b"Title\0\0\0en\0" + SECRET + b"\0x", "metadata", "tEXt:Title"),
        (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0<rdf:li>" + SECRET + b"</rdf:li>", "xmp", "tEXt:XML:com.adobe.xmp"),
        (b"tEXt", b"Software\0" + SECRET * 20, "metadata", "tEXt:Software"),
        (b"tEXt", b"date:create\0" + SECRET, "metadata", "tEXt:date:create"),
        (b"prVt", SECRET, "private_chunk", "prVt"),
        (b"pHYs", SECRET, "private_chunk", "pHYs"),
        (b"iCCP", SECRET + b"\0\0" + zlib.compress(b"not a profile"), "colour_profile", "ICC"),
    ],
)
def test_unknown_chunks_are_named_and_searched(kind, body, place, name):
    contents = read_contents(with_chunk(PLAIN, kind, body))
    assert text_places(contents) == {place}
    assert unknown_names(contents) == {name}


def test_what_honest_writers_add_is_known_and_still_searched():
    data = pillow(PAGE, "PNG", dpi=(300, 300), icc_profile=SRGB)
    for body in (b"Software\0" + SECRET, b"date:create\0002026-01-02T03:04:05+00:00"):
        data = with_chunk(data, b"tEXt", body)
    contents = read_contents(data)
    assert not contents.problems
    assert text_places(contents) == {"metadata"}


def test_a_stock_profile_with_more_in_it_is_not_stock():
    contents = read_contents(pillow(PAGE, "PNG", icc_profile=SRGB + SECRET))
    assert unknown_names(contents) == {"ICC"}
    assert blob_places(contents) == {"colour_profile"}


def zipped(data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("page.png", data)
    return stream.getvalue()


HIDDEN_FILES = {
    "png": encode_png(HIDDEN),
    "tiff": tiff((HIDDEN, {})),
    "dicom": dicom(dataset(HIDDEN, photometric="RGB")),
    "bmp": pillow(HIDDEN, "BMP"),
    "webp": pillow(HIDDEN, "WEBP", lossless=True),
    "gzip": gzip.compress(pillow(HIDDEN, "BMP") + bytes(5000)),
    "zip": zipped(pillow(HIDDEN, "BMP") + bytes(5000)),
    "base64": base64.encodebytes(encode_png(HIDDEN)),
}


@pytest.mark.parametrize("inner", HIDDEN_FILES)
def test_pictures_after_the_end_are_read(inner):
    contents = read_contents(PLAIN + b"junk " + HIDDEN_FILES[inner])
    assert picture_places(contents, HIDDEN) == {"trailing_bytes"}
    assert codes(contents) == {"unexplained_bytes"}


def test_many_files_after_the_end_are_each_read_once():
    contents = read_contents(PLAIN + b"".join(encode_png(picture(seed)) for seed in range(1, 11)))
    assert [(plane.place, plane.frame) for plane in contents.planes[1:]] == [("trailing_bytes", n) for n in range(10)]


@pytest.mark.parametrize(
    "value", [b"data:image/png;base64," + base64.b64encode(encode_png(HIDDEN)), encode_png(HIDDEN).hex().encode()]
)
def test_pictures_spelled_as_text_are_read(value):
    contents = read_contents(with_chunk(PLAIN, b"zTXt", b"Comment\0\0" + zlib.compress(value)))
    assert picture_places(contents, HIDDEN) == {"metadata"}


def test_compressed_text_in_a_private_chunk_is_inflated():
    assert text_places(read_contents(with_chunk(PLAIN, b"prVt", zlib.compress(SECRET * 3)))) == {"private_chunk"}


def test_surplus_rows_are_a_picture():
    contents = read_contents(assemble_png(HEADER, zlib.compress(lines(PAGE) + lines(HIDDEN))))
    assert picture_places(contents, PAGE) == {"pixels"}
    assert picture_places(contents, HIDDEN) == {"surplus_rows"}
    assert codes(contents) == {"unexplained_bytes"}


def test_data_after_the_stream_is_found_even_if_it_ends_like_the_stream():
    stream = zlib.compress(lines(PAGE))
    contents = read_contents(assemble_png(HEADER, stream + SECRET + stream[-4:]))
    assert blob_places(contents) == {"surplus_rows"}
    assert codes(contents) == {"unexplained_bytes"}


def test_animation_frames_are_pictures():
    contents = read_contents(pillow(PAGE, "PNG", save_all=True, append_images=[Image.fromarray(HIDDEN)]))
    assert picture_places(contents, HIDDEN) == {"animation_frame"}
    assert unknown_names(contents) == {"acTL"}


def test_a_palette_can_hide_neither_ink_nor_bytes():
    indexes = picture(3, (8, 8), top=2)
    image = Image.fromarray(indexes).convert("P")
    image.putpalette(bytes(6) + SECRET)
    contents = read_contents(pillow(image, "PNG"))
    assert picture_places(contents, np.zeros((8, 8, 3))) == {"pixels"}
    assert picture_places(contents, indexes) == {"palette"}
    assert blob_places(contents) == {"palette"}


@pytest.mark.parametrize("data", [PLAIN[:-12], PLAIN[:200], PLAIN[:20], PLAIN[:100] + b"?" + PLAIN[101:]])
def test_damage_is_reported(data):
    assert "unreadable_export" in codes(read_contents(data))


def test_a_huge_header_is_refused_before_decoding():
    contents = read_contents(assemble_png(struct.pack(">II", 60_000, 60_000) + HEADER[8:], zlib.compress(b"")))
    assert codes(contents) == {"over_limit"}


def test_a_text_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("phigate.formats.limits.MAX_INFLATED_METADATA_BYTES", 1000)
    contents = read_contents(with_chunk(PLAIN, b"zTXt", b"Comment\0\0" + zlib.compress(b"a" * 2000)))
    assert codes(contents) == {"over_limit"}
    assert picture_places(contents, PAGE) == {"pixels"}


def test_files_nested_too_deep_are_refused():
    data = PLAIN
    for _ in range(6):
        data = with_chunk(PLAIN, b"prVt", zlib.compress(data + bytes(3000)))
    assert "over_limit" in codes(read_contents(data))


@pytest.mark.parametrize("data", [b"\1patient=" + SECRET, zlib.compress(b"\1" + SECRET * 9)])
def test_a_stray_file_never_passes_and_is_searched(data):
    contents = read_contents(data)
    assert contents.format == "unknown"
    assert text_places(contents) == {"stray_file"}
    assert codes(contents) == {"stray_file"}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_large_picture_with_mixed_filters(dtype):
    pixels = cv2.GaussianBlur(picture(0, (300, 400, 3), dtype), (0, 0), 2)
    pixels[100:250] = pixels[99]
    data = cv2.imencode(".png", pixels[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 3])[1].tobytes()
    assert picture_places(read_contents(data), pixels) == {"pixels"}


def test_a_heap_of_signatures_is_refused():
    assert "over_limit" in codes(read_contents(PLAIN + b"%PDF-1" * 100_000))
