"""Reading WebP: a walk over every chunk."""

from collections.abc import Iterator

import imagecodecs

from phigate.formats.collector import Collector
from phigate.formats.icc import read_profile
from phigate.formats.pillow_frames import add_pillow_frames
from phigate.formats.tiff.exif import read_exif
from phigate.formats.xmp import read_xml
from phigate.model.payloads import Payload

_HEADER_BYTES, _FRAME_HEADER_BYTES = 12, 16
_PICTURES = {b"VP8 ", b"VP8L"}
_NUMERIC_CHUNKS = {b"VP8X": 10, b"ANIM": 6}
# What an encoder flushes after the last bits that a decoder needs.
_MOST_SPARE_BYTES = 8


def read_webp(found: Collector, payload: Payload) -> None:
    end = 8 + int.from_bytes(payload[4:8], "little")
    found.slack("trailing_bytes", payload[end:], "data after the end of the WebP")
    orientation, seen = 1, set()
    pictures = []
    for kind, body in _chunks(found, payload[_HEADER_BYTES:end]):
        role = b"picture" if kind in _PICTURES else kind
        is_first = role not in seen
        seen.add(role)
        if kind == b"ANMF":
            found.unknown("animation_frame", "WEBP:ANIM")
            pictures += [chunk for chunk in _chunks(found, body[_FRAME_HEADER_BYTES:]) if chunk[0] in _PICTURES]
        elif kind in _PICTURES and is_first:
            pictures.append((kind, body))
        elif kind == b"EXIF" and is_first:
            orientation = read_exif(found, body)
        elif kind == b"ICCP":
            read_profile(found, body)
        elif kind == b"XMP ":
            read_xml(found, "xmp", body)
            found.unknown("xmp", "XMP")
        elif not (is_first and (kind == b"ALPH" or len(body) == _NUMERIC_CHUNKS.get(kind))):
            found.string("private_chunk", body)
            found.unknown("private_chunk", "WEBP:chunk")
    add_pillow_frames(found, payload[:end], "WEBP", "pixels", "animation_frame", orientation)
    for kind, body in pictures:
        if _is_whole(kind, body.rstrip(b"\0")[:-_MOST_SPARE_BYTES]):
            found.unexplained("coded_data", body, "data past the picture's last row")


def _chunks(found: Collector, data: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 0
    while position < len(data):
        end = position + 8 + int.from_bytes(data[position + 4 : position + 8], "little")
        if end > len(data):
            found.broken("trailing_bytes", "the WebP is cut short")
            found.blob("trailing_bytes", data[position:])
            return
        yield data[position : position + 4], data[position + 8 : end]
        position = end + end % 2


def _is_whole(kind: bytes, body: bytes) -> bool:
    """Whether libwebp, which refuses a picture whose data runs out, takes this one."""
    chunk = b"WEBP" + kind + len(body).to_bytes(4, "little") + body + bytes(len(body) % 2)
    try:
        imagecodecs.webp_decode(b"RIFF" + len(chunk).to_bytes(4, "little") + chunk)
    except (imagecodecs.WebpError, ValueError):
        return False
    return True
