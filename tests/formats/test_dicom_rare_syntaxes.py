"""DICOM's one-bit frames, and uncompressed frames that are encapsulated."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from pydicom import uid
from support.edited_pictures import STACK, packed
from support.format_files import (
    SECRET,
    codes,
    dataset,
    dicom,
    encapsulated,
    picture,
)

from phigate.formats.read import read_contents


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


BITS = picture(4, (3, 21, 27)) > 127


def rle(data):
    return struct.pack("<16I", 1, 64, *[0] * 14) + bytes(imagecodecs.packbits_encode(data))


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.ExplicitVRLittleEndian, None),
        ("1.2.840.10008.1.2.1.98", packed),
        ("1.2.840.10008.1.2.8.1", lambda bits: raw_deflate(packed(bits))),
        (uid.RLELossless, lambda bits: rle(packed(bits))),
        (
            uid.JPEG2000Lossless,
            lambda bits: bytes(imagecodecs.jpeg2k_encode(bits.view("u1"), level=0, codecformat="j2k")),
        ),
    ],
)
def test_one_bit_frames(syntax, encode):
    data = dataset(BITS.view("u1"), BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=packed(BITS))
    stored = dicom(encapsulated(data, uid.RLELossless, list(map(encode, BITS))) if encode else data)
    contents = read_contents(with_syntax(stored, syntax) if encode else stored)
    assert np.array_equal([plane.pixels()[..., 0] for plane in contents.planes], BITS * 255)
    assert not contents.problems


def with_syntax(data, syntax):
    """pydicom writes only the syntaxes that it knows."""
    old, new = (struct.pack("<H", len(value) + len(value) % 2) + value + bytes(len(value) % 2)
                for value in (uid.RLELossless.encode(), syntax.encode()))  # fmt: skip
    length = struct.pack("<I", struct.unpack_from("<I", data, 140)[0] + len(new) - len(old))
    return (data[:140] + length + data[144:]).replace(old, new, 1)


def test_encapsulated_uncompressed_frames():
    def read(extra):
        data = encapsulated(dataset(STACK), uid.RLELossless, [frame.tobytes() + extra for frame in STACK])
        return read_contents(with_syntax(dicom(data), "1.2.840.10008.1.2.1.98"))

    assert np.array_equal([plane.pixels()[..., 0] for plane in read(b"").planes], STACK)
    assert (codes(read(b"")), codes(read(SECRET))) == (set(), {"unexplained_bytes"})
