"""A file in no format that can be assessed. It never passes, but whatever can be got out of it is searched."""

import bz2
import io
import lzma
import zipfile
import zlib
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from phigate.formats import limits
from phigate.formats.arrays import without_idle_alpha
from phigate.formats.collector import Collector
from phigate.formats.contents import Problem, Unreadable
from phigate.model.payloads import Payload

_PLACE = "stray_file"
_LONGEST_TEXT_BYTES = 16 * 2**20
_OTHER_PICTURES = ("BMP", "GIF", "WEBP", "JPEG2000", "PPM")
_PICTURE_STARTS = (b"BM", b"GIF8", b"RIFF", b"\0\0\0\x0cjP", b"\xff\x4f\xff\x51", b"P5", b"P6")
_XZ_MEMORY_BYTES = 2**28
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def read_stray(found: Collector, payload: Payload) -> None:
    found.problem(Problem("stray_file", _PLACE, "not PNG, JPEG, TIFF, DICOM or PDF" if len(payload) else "empty"))
    try:
        opened = _open(found, payload)
    except Unreadable:
        found.blob(_PLACE, payload)
        raise
    except Exception:  # it only began like an archive or a picture
        opened = False
    if opened:
        return
    found.blob(_PLACE, payload)
    if len(payload) <= _LONGEST_TEXT_BYTES:
        _read_text(found, payload[:])


def _open(found: Collector, payload: Payload) -> bool:
    head = payload[:16]
    most = found.budget.inflatable_bytes + 1
    if head.startswith(b"PK\x03\x04"):
        _read_zip(found, payload)
    elif head.startswith(_PICTURE_STARTS):
        _read_picture(found, payload)
        return False  # Pillow doesn't account for the bytes
    elif head.startswith((b"\x1f\x8b", b"\x78", b"BZh", b"\xfd7zXZ")):
        streams: dict[bytes, Any] = {
            b"B": bz2.BZ2Decompressor,
            b"\xfd": partial(lzma.LZMADecompressor, memlimit=_XZ_MEMORY_BYTES),
        }
        stream = streams.get(head[:1], lambda: zlib.decompressobj(_GZIP_OR_ZLIB))()
        _add_member(found, stream.decompress(payload, most))
        found.blob("trailing_bytes", stream.unused_data)
        if head.startswith(b"\x1f\x8b\x08\x08"):  # with the original's name
            found.string(_PLACE, payload[10:1034].partition(b"\0")[0])
    else:
        return False
    return True


def _add_member(found: Collector, data: bytes) -> None:
    found.budget.spend_inflated(len(data), _PLACE)
    found.inner_file(_PLACE, data)


def _read_zip(found: Collector, payload: Payload) -> None:
    with zipfile.ZipFile(io.BytesIO(payload)) as archive:
        found.string(_PLACE, archive.comment)
        limits.require_within(len(archive.infolist()), limits.MAX_NESTED_FILES, "files inside one file", _PLACE)
        for member in archive.infolist():
            found.text(_PLACE, member.filename)
            with archive.open(member) as stream:
                _add_member(found, stream.read(found.budget.inflatable_bytes + 1))


def _read_picture(found: Collector, payload: Payload) -> None:
    from PIL import Image, ImageSequence

    with Image.open(io.BytesIO(payload), formats=_OTHER_PICTURES) as image:
        for frame in ImageSequence.Iterator(image):
            limits.require_picture_within(frame.size, _PLACE)
            found.budget.spend_decoded(4 * frame.width * frame.height, _PLACE)
            # Converting deep grey would clip it to white.
            pixels = np.asarray(frame if frame.mode.startswith(("I", "F", "L")) else frame.convert("RGBA"))
            found.plane(_PLACE, without_idle_alpha(np.atleast_3d(pixels)))


def _read_text(found: Collector, data: bytes) -> None:
    """Short words are looked for only in texts, so a log or a sidecar file must be one."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        with suppress(UnicodeDecodeError):
            found.text(_PLACE, data.decode("utf-16"))
    elif b"\0" not in data:
        # Terminal colours and the like would make it a blob.
        found.string(_PLACE, data.translate(bytes(32 if byte < 32 and byte != 10 else byte for byte in range(256))))
