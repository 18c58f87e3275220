"""Damage generated files at random and read them: `python -m support.format_fuzz KIND SEED ROUNDS`.

It runs as a process of its own, so that its memory can be capped and whatever a C library prints is seen.
"""

import gzip
import io
import random
import re
import sys
import time
import zipfile
import zlib
from contextlib import suppress

import imagecodecs
import nibabel
import numpy as np
import pikepdf
from PIL import Image, ImageCms
from pydicom import uid
from support import format_files as files

from phigate.formats.contents import Unreadable
from phigate.formats.png import checksum
from phigate.formats.read import read_contents

MEMORY_BYTES = 3 * 2**30
SLOWEST_S = 10
COLOUR, GREY = files.picture(0, (16, 16, 3)), files.picture(0, (16, 16))


def exif():
    block = Image.Exif()
    block.update({274: 6, 305: "tool 1.0", 34665: {36867: "2020:01:02 03:04:05"}})
    return block


def pngs():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    yield files.pillow(COLOUR, "PNG", exif=exif(), icc_profile=profile, dpi=(300, 300))
    yield files.pillow(Image.fromarray(COLOUR).quantize(4), "PNG", transparency=1)
    yield files.pillow(COLOUR, "PNG", save_all=True, append_images=[Image.fromarray(GREY)])


def jpegs():
    yield files.pillow(COLOUR, "JPEG", exif=exif())
    yield files.pillow(GREY, "JPEG", progressive=True)


def tiffs():
    yield files.pillow(COLOUR, "TIFF", exif=exif().tobytes())
    yield files.pillow(Image.fromarray(COLOUR).quantize(4), "TIFF", compression="tiff_lzw")
    yield files.tiff((GREY, {"subifds": 1, "compression": "zlib"}), (GREY, {}), (COLOUR, {}), bigtiff=True)
    yield files.pillow(GREY > 127, "TIFF", compression="group4")
    yield files.slide()


def dicoms():
    sequence = [files.item(ContentSequence=[files.item(TextValue="Normal")])]
    for syntax in (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian):
        yield files.dicom(files.dataset(GREY.astype(np.uint16), syntax, stored=12, ContentSequence=sequence))
    for syntax in (uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless):
        data = files.dataset(files.picture(0, (2, 32, 32), top=4))
        data.compress(syntax, generate_instance_uid=False)
        yield files.dicom(data)
    streams = {
        uid.JPEGBaseline8Bit: files.pillow(GREY, "JPEG"),
        uid.JPEGLosslessSV1: imagecodecs.jpeg8_encode(GREY, lossless=True),
    }
    for syntax, stream in streams.items():
        yield files.dicom(files.encapsulated(files.dataset(GREY), syntax, [stream]))


def pdfs():
    pdf = files.document(files.show("Normal") + b"/A Do 0 0 99 99 re f")
    pdf.pages[0].Resources.XObject.A = files.pdf_image(pdf, GREY)
    pdf.docinfo["/Title"] = "Report"
    yield files.pdf_bytes(pdf, compress_streams=False)
    yield files.pdf_bytes(pdf, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    yield files.pdf_bytes(pdf, linearize=True)


def releases():
    array, archive = io.BytesIO(), io.BytesIO()
    np.save(array, COLOUR)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("a.npy", array.getvalue())
    volume = nibabel.Nifti1Image(COLOUR, np.eye(4)).to_bytes()
    yield from (array.getvalue(), archive.getvalue(), volume, gzip.compress(volume, mtime=0))
    yield from (files.pillow(COLOUR, name) for name in ("BMP", "WEBP", "JPEG2000"))


ORIGINALS = {"png": pngs, "jpeg": jpegs, "tiff": tiffs, "dicom": dicoms, "pdf": pdfs, "release": releases}


def damaged(rng, data):
    """Change some bytes, most often where the structure is: near the start, or where a number is small."""
    edited = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.randrange(min(len(edited), rng.choice([700, len(edited)])))
        width = rng.choice([1, 1, 2, 4])
        edited[at : at + width] = rng.choice([bytes(width), b"\xff" * width, rng.randbytes(width), b"9" * width, b""])
    return bytes(edited[: rng.choice([None, None, None, rng.randrange(len(edited))])])


def planted(rng, data):
    """Insert a marker. In a PNG it joins a chunk, whose length is put right."""
    at = rng.randrange(len(data) + 1)
    edited = bytearray(data[:at] + files.SECRET + data[at:])
    for start, length in png_chunks(data):
        if start + 8 <= at <= start + 8 + length:
            edited[start : start + 4] = (length + len(files.SECRET)).to_bytes(4)
    return bytes(edited)


def png_chunks(data):
    start = 8
    while data[1:4] == b"PNG" and start + 12 + (length := int.from_bytes(data[start : start + 4])) <= len(data):
        yield start, length
        start += 12 + length


def with_right_checksums(data):
    """So that damage to a PNG gets past its first guard."""
    edited = bytearray(data)
    for start, length in png_chunks(data):
        end = start + 8 + length
        edited[end : end + 4] = checksum(data[start + 4 : start + 8], data[start + 8 : end]).to_bytes(4)
    return bytes(edited)


def examine(data):
    """The problems and the pixels, decoding all that was left for later."""
    started = time.process_time()
    contents = read_contents(data)
    problems, pictures = list(contents.problems), []
    try:
        pictures += [zlib.crc32(plane.pixels()) for plane in contents.planes]
        for index, level in enumerate(contents.pyramid.levels if contents.pyramid else ()):
            box = 0, 0, min(level.width, 256), min(level.height, 256)
            pictures.append(zlib.crc32(np.ascontiguousarray(contents.pyramid.read(index, box))))
    except Unreadable as error:
        problems.append(error.problem)
    assert time.process_time() - started < SLOWEST_S
    assert not any(re.search("Quill|feather", problem.detail) and len(problem.detail) > 4 for problem in problems)
    return contents, problems, pictures


def fuzz(kind, seed, rounds):
    originals = [(data, examine(data)[2]) for data in ORIGINALS[kind]()]
    for number in range(rounds):
        rng = random.Random(f"{seed} {number}")
        data, pictures = rng.choice(originals)
        try:
            examine(with_right_checksums(damaged(rng, data)))
            contents, problems, now = examine(with_right_checksums(planted(rng, data)))
            # A marker that became pixels is the pixel tests' to find.
            assert problems or files.text_places(contents) or files.blob_places(contents) or now != pictures
        except Exception as error:
            error.add_note(f"round {number}")
            raise


if __name__ == "__main__":
    with suppress(ImportError, ValueError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    fuzz(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
