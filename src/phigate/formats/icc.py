"""ICC colour profiles: their texts, and whether a profile is a stock one."""

import re
import struct

from phigate.formats.collector import Collector, is_zero
from phigate.formats.ranges import Ranges

_PLACE = "colour_profile"
_HEADER_BYTES = 128
_MOST_TAGS = 100
_LONGEST_TEXT = 1_000
_STOCK_NAME = re.compile(
    r"(?:(?:Artifex Software|GIMP built-in|Generic|Linear|D65|Apple|Compatible with) )*"
    r"(?:sRGB|e-sRGB|sGr[ae]y|Gr[ae]y|RGB|Adobe ?RGB|Display P3|P3|Dot Gain|ProPhoto|ROMM|Rec\.? ?(?:ITU|709|2020)|c2)"
    r"(?:[-\s\d.,()%_]|IEC|built-in|ICC|Profile|Gamma|Grayscale|with|sRGB|TRC|v|black scaled|scale|preference|-R BT)*",
    re.IGNORECASE,
)
_TEXT_TAGS = {b"desc", b"cprt", b"dmnd", b"dmdd", b"vued", b"dscm"}
# Tags that hold a few numbers, and tone curves.
_SMALL_TAGS = {
    b"wtpt", b"bkpt", b"rXYZ", b"gXYZ", b"bXYZ", b"chad", b"chrm", b"lumi", b"meas", b"view", b"tech", b"cicp", b"rig0",
    b"ciis", b"arts",
}  # fmt: skip
_CURVE_TAGS = {b"rTRC", b"gTRC", b"bTRC", b"kTRC"}
_SMALL_TAG_BYTES = 64


def read_profile(found: Collector, profile: bytes) -> None:
    found.blob(_PLACE, profile)
    try:
        stock = _read_tags(found, profile)
    except (struct.error, ValueError):
        stock = False
    if not stock:
        found.unknown(_PLACE, "ICC")


def _read_tags(found: Collector, profile: bytes) -> bool:
    """Surface the texts. A stock profile has a stock name and only the tags of one, with no byte to spare."""
    (count,) = struct.unpack_from(">I", profile, _HEADER_BYTES)
    if profile[36:40] != b"acsp" or count > _MOST_TAGS:
        return False
    ranges = Ranges(len(profile))
    ranges.add(0, _HEADER_BYTES + 4 + 12 * count)
    named, plain = False, True
    for index in range(count):
        tag, start, length = struct.unpack_from(">4sII", profile, _HEADER_BYTES + 4 + 12 * index)
        ranges.add(start, length)
        body = profile[start : start + length]
        texts = _texts(body)
        for text in texts:
            found.text(_PLACE, text)
        named |= tag == b"desc" and bool(texts) and bool(_STOCK_NAME.fullmatch(texts[0]))
        plain &= _is_plain(tag, body, texts)
    return named and plain and all(is_zero(profile[start:end]) for start, end in ranges.gaps())


def _is_plain(tag: bytes, body: bytes, texts: list[str]) -> bool:
    if tag in _TEXT_TAGS:
        return bool(texts) and len(body) <= (2 if tag != b"dscm" else 4) * _LONGEST_TEXT
    if tag in _CURVE_TAGS and body.startswith(b"curv"):
        curve = struct.unpack_from(f">{int.from_bytes(body[8:12])}H", body, 12)
        return list(curve) == sorted(curve) and is_zero(body[12 + 2 * len(curve) :])
    return tag in _SMALL_TAGS | _CURVE_TAGS and len(body) <= _SMALL_TAG_BYTES


def _texts(body: bytes) -> list[str]:
    kind, count = body[:4], int.from_bytes(body[8:12])
    if kind == b"text":
        return [body[8 : 8 + _LONGEST_TEXT].decode("latin-1").rstrip("\0")]
    if kind == b"desc":
        return [body[12 : 12 + min(count, _LONGEST_TEXT)].decode("latin-1").rstrip("\0")]
    if kind == b"mluc" and count <= _MOST_TAGS:
        spans = [struct.unpack_from(">II", body, 20 + 12 * index) for index in range(count)]
        pieces = [body[start : start + min(length, 2 * _LONGEST_TEXT)] for length, start in spans]
        return [piece.decode("utf-16-be", "replace").rstrip("\0") for piece in pieces]
    return []
