"""TIFF's stacks, small pyramids and old-style JPEG."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image
from support.edited_pictures import COLOUR, STACK, planes
from support.format_files import (
    NAME,
    codes,
    picture,
    picture_places,
    pillow,
    text_places,
    tiff,
    unknown_names,
)

from phigate.formats.read import read_contents


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"truncate": True},
        {"bigtiff": True, "compression": "zlib"},
        {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", "unit": "um", "spacing": 0.5}},
        {"imagej": True, "truncate": True, "metadata": {"Labels": list("abcde"), "Ranges": (0, 9)}},
        {"ome": True, "metadata": {"axes": "TYX", "PhysicalSizeX": 0.5}},
    ],
)
def test_stacks(options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, STACK, **options)
    contents = read_contents(stream.getvalue())
    assert np.array_equal([plane.pixels()[..., 0] for plane in planes(contents, "pixels")], STACK)
    assert not contents.problems


def test_a_stacks_notes_are_searched():
    for options, names in [
        ({"imagej": True, "metadata": {"Info": NAME}}, set()),
        ({"ome": True, "metadata": {"Name": NAME}}, set()),
        ({"ome": True, "metadata": {"Description": NAME}}, {"TIFF:ImageDescription"}),
    ]:
        stream = io.BytesIO()
        tifffile.imwrite(stream, STACK, **options)
        contents = read_contents(stream.getvalue())
        assert text_places(contents)
        assert unknown_names(contents) == names


def test_a_small_pyramid_is_a_page_with_its_levels():
    page = picture(0, (64, 96, 3))
    contents = read_contents(tiff(*[(page[::n, ::n], {"tile": (16, 16)}) for n in (1, 2)]))
    assert [(plane.place, plane.level) for plane in contents.planes] == [("pixels", 0), ("thumbnail", 1)]
    assert (contents.format, len(contents.pyramid.levels), contents.problems) == ("tiff", 2, ())


@pytest.mark.parametrize("form", ["whole stream", "header and strips", "tables and strips"])
def test_old_style_jpeg(form):
    jpeg = pillow(COLOUR, "JPEG", restart_marker_rows=0 if form == "whole stream" else 1)
    segments, at = {}, 2
    while jpeg[at + 1] != 0xDA:
        segments.setdefault(jpeg[at + 1], []).append(8 + at + 5)
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    scan = at + 14
    ends = [jpeg.find(bytes([0xFF, 0xD0 + n]), scan) for n in range(2)] if form != "whole stream" else []
    starts, ends = [scan, *(end + 2 for end in ends)], [*ends, len(jpeg) - 2]
    tags = {256: [48], 257: [40], 258: [8] * 3, 259: [6], 262: [6], 277: [3], 278: [16 if len(ends) > 1 else 40]}
    tags |= {273: [8 + start for start in starts], 279: [end - start for start, end in zip(starts, ends, strict=True)]}
    (luma, chroma), (dc, ac, chroma_dc, chroma_ac) = segments[0xDB], segments[0xC4]
    if form == "tables and strips":
        tags |= {519: [luma, chroma, chroma], 520: [dc, chroma_dc, chroma_dc], 521: [ac, chroma_ac, chroma_ac]}
    else:
        tags |= {513: [8], 514: [len(jpeg) if form == "whole stream" else scan]}
    values, entries = b"", b""
    for code, numbers in sorted(tags.items()):
        packed = struct.pack(f"<{len(numbers)}I", *numbers)
        entries += struct.pack("<HHII", code, 4, len(numbers), 8 + len(jpeg + values) if numbers[1:] else numbers[0])
        values += packed if numbers[1:] else b""
    data = b"II*\0" + struct.pack("<I", 8 + len(jpeg + values)) + jpeg + values + bytes([len(tags), 0]) + entries
    contents = read_contents(data + bytes(4))
    assert picture_places(contents, Image.open(io.BytesIO(jpeg))) == {"pixels"}
    # In the last form the rest of the stream's header, which no tag points to, is left in the file.
    assert codes(contents) == ({"unexplained_bytes"} if form == "tables and strips" else set())
