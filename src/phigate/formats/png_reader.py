"""Reading PNG: a walk over every chunk."""

import re
import struct
from collections.abc import Iterator

import numpy as np

from phigate.formats import limits
from phigate.formats.arrays import oriented
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.icc import read_profile
from phigate.formats.known import SHORT_TEXT_BYTES, is_stock_words, is_time
from phigate.formats.png import SIGNATURE, checksum
from phigate.formats.png_pixels import PALETTE, ColourChunks, PngHeader, displayed, read_palette, read_samples
from phigate.formats.tiff.exif import read_exif
from phigate.formats.xmp import read_xml
from phigate.model.payloads import Payload

# Known chunks that hold a few numbers, with their length. The last three are ImageMagick's.
_NUMERIC_CHUNKS = {
    b"gAMA": 4, b"cHRM": 32, b"sRGB": 1, b"cICP": 4, b"mDCV": 24, b"cLLI": 8, b"pHYs": 9, b"oFFs": 9, b"sTER": 1,
    b"tIME": 7, b"vpAg": 9, b"caNv": 16, b"orNT": 1,
}  # fmt: skip
_TEXT_CHUNKS = {b"tEXt", b"zTXt", b"iTXt"}
_TIME_KEYWORDS = {b"Creation Time", b"date:create", b"date:modify", b"date:timestamp"}
# A keyword may itself be private, so only these are ever named in a problem.
_PUBLIC_KEYWORDS = _TIME_KEYWORDS | {
    b"Title", b"Author", b"Description", b"Copyright", b"Software", b"Disclaimer", b"Warning", b"Source", b"Comment",
    b"Collection", b"Version", b"XML:com.adobe.xmp", b"comment", b"Raw profile type exif", b"Raw profile type xmp",
}  # fmt: skip
_KEYWORD_PLACES = {b"XML:com.adobe.xmp": "xmp", b"Raw profile type xmp": "xmp", b"Raw profile type exif": "exif"}
_CHUNK_START = re.compile(rb"[\x00-\x7f]...[A-Za-z]{4}", re.DOTALL)
_SCALE = re.compile(rb"[\1\2][-+.eE\d]{1,24}\0[-+.eE\d]{1,24}")
_FRAME_CONTROL = struct.Struct(">5I6x")


def read_png(found: Collector, payload: Payload) -> None:
    chunks = _chunks(found, payload)
    kind, body = next(chunks, (b"", b""))
    try:
        walk = _ChunkWalk(found, PngHeader.parse(body if kind == b"IHDR" else b""))
    except Exception:
        found.blob("raw_bytes", payload[len(SIGNATURE) :])
        raise
    for kind, body in chunks:
        with found.attempt("metadata", "a chunk is malformed"):
            walk.take(kind, body)
    with found.attempt("pixels", "the image data is malformed"):
        walk.decode()


def _chunks(found: Collector, payload: Payload) -> Iterator[tuple[bytes, bytes]]:
    start = len(SIGNATURE)
    for _ in range(limits.MAX_PARTS):
        head = payload[start : start + 8]
        kind, end = head[4:], start + 8 + int.from_bytes(head[:4])
        if not _CHUNK_START.match(head) or end + 4 > len(payload):
            found.broken("trailing_bytes", "the PNG is cut short or its chunks are out of step")
            found.blob("trailing_bytes", payload[start:])
            return
        body = payload[start + 8 : end]
        if checksum(kind, body) != int.from_bytes(payload[end : end + 4]):
            found.broken("raw_bytes", "a chunk's checksum is wrong")
        start = end + 4
        if kind == b"IEND":
            found.unexplained("trailing_bytes", body, "data in the PNG's end chunk")
            found.unexplained("trailing_bytes", payload[start:], "data after the end of the PNG")
            return
        yield kind, body
    raise limits.over_limit("chunks", limits.MAX_PARTS)


class _ChunkWalk:
    def __init__(self, found: Collector, header: PngHeader) -> None:
        self.found = found
        self.header = header
        self.image_data: list[bytes] = []
        self.frames: list[tuple[bytes, list[bytes]]] = []
        self.colours = ColourChunks(b"", b"")
        self.orientation = 1
        self.seen: set[bytes] = set()

    def take(self, kind: bytes, body: bytes) -> None:
        if kind == b"IDAT":
            self.image_data.append(body)
        elif kind in _TEXT_CHUNKS:
            self._take_text(kind, body)
        elif kind == b"fcTL" and len(body) == _FRAME_CONTROL.size:
            self.found.unknown("animation_frame", "acTL")
            self.frames.append((body, []))
        elif kind == b"fdAT" and self.frames:
            self.frames[-1][1].append(body[4:])
        elif not (self._is_first(kind) and self._take_single(kind, body)):
            self.found.unknown("private_chunk", kind.decode())
            self.found.string("private_chunk", body)

    def _is_first(self, name: bytes) -> bool:
        first = name not in self.seen
        self.seen.add(name)
        return first

    def _take_single(self, kind: bytes, body: bytes) -> bool:
        """Read a chunk that may appear once. False if it is not known, or not of the size that it should be."""
        if kind == b"eXIf":
            self.orientation = read_exif(self.found, body)
        elif kind == b"iCCP":
            name, _, rest = body.partition(b"\0")
            self.found.string("colour_profile", name)
            read_profile(self.found, self.found.inflate("colour_profile", rest[1:]))
        elif len(body) not in self._lengths(kind, body):
            return False
        elif kind == b"PLTE":
            self.colours = self.colours._replace(palette=body)
        elif kind == b"tRNS":
            self.colours = self.colours._replace(transparency=body)
        elif kind == b"tIME":
            self.found.text("metadata", "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*struct.unpack(">H5B", body)))
        elif len(body) > 4:
            self.found.blob("metadata", body)
        return True

    def _lengths(self, kind: bytes, body: bytes) -> range | tuple[int, ...]:
        entries = len(self.colours.palette) // 3
        colours = 3 if self.header.colour_type & 2 else 1
        indexed = self.header.colour_type == PALETTE
        name_end = body.find(b"\0", 0, 80) + 2
        lengths: dict[bytes, range | tuple[int, ...]] = {
            b"PLTE": range(3, 769, 3),
            b"tRNS": range(entries + 1) if indexed else (2 * colours,),
            b"bKGD": (1 if indexed else 2 * colours,),
            b"sBIT": (3 if indexed else self.header.channels,),
            b"hIST": (2 * entries,),
            b"acTL": (8,),
            b"sCAL": (len(body),) if _SCALE.fullmatch(body) else (),
            # A suggested palette: a name, then up to 256 entries of 6 or 10 bytes.
            b"sPLT": range(name_end, name_end + 2561, 2) if name_end > 2 else (),
        }
        return (_NUMERIC_CHUNKS[kind],) if kind in _NUMERIC_CHUNKS else lengths.get(kind, ())

    def _take_text(self, kind: bytes, body: bytes) -> None:
        keyword, _, value = body.partition(b"\0")
        place = _KEYWORD_PLACES.get(keyword, "metadata")
        name = f"tEXt:{keyword.decode()}" if keyword in _PUBLIC_KEYWORDS else "tEXt"
        if keyword not in _PUBLIC_KEYWORDS:
            self.found.string(place, keyword)
        try:
            value = self._text_value(place, kind, value)
        except Exception:
            self.found.blob(place, body)
            raise
        if keyword == b"XML:com.adobe.xmp":
            read_xml(self.found, place, value)
        else:
            self.found.string(place, value)
        plain = len(body) <= 2 * SHORT_TEXT_BYTES and len(value) <= SHORT_TEXT_BYTES
        known = keyword == b"Software" or (keyword in _TIME_KEYWORDS and is_time(value))
        known |= keyword in {b"Title", b"Version"} and is_stock_words(value)
        if not (plain and known and self._is_first(b"text " + keyword)):
            self.found.unknown(place, name)

    def _text_value(self, place: str, kind: bytes, rest: bytes) -> bytes:
        if kind == b"tEXt":
            return rest
        if kind == b"zTXt":
            return self.found.inflate(place, rest[1:])
        language, translated_keyword, value = rest[2:].split(b"\0", 2)
        self.found.string(place, language)
        self.found.string(place, translated_keyword)
        return self.found.inflate(place, value) if rest[0] else value

    def decode(self) -> None:
        found, header = self.found, self.header
        if header.colour_type != PALETTE:
            found.blob("palette", self.colours.palette)
        canvas = self._decode_picture("pixels", header, self.image_data)
        found.plane("pixels", oriented(canvas, self.orientation))
        for control, pieces in self.frames:
            if pieces:
                _, width, height, left, top = _FRAME_CONTROL.unpack(control)
                patch = self._decode_picture("animation_frame", header._replace(width=width, height=height), pieces)
                found.budget.spend_decoded(canvas.nbytes, "animation_frame")
                canvas = _pasted(canvas, patch, left, top)
                found.plane("animation_frame", oriented(canvas, self.orientation))

    def _decode_picture(self, place: str, header: PngHeader, pieces: list[bytes]) -> Pixels:
        samples = read_samples(self.found, place, header, b"".join(pieces), self.colours)
        if header.colour_type == PALETTE and read_palette(self.found, samples, self.colours):
            self.found.plane("palette", oriented(samples, self.orientation))
        return displayed(header, samples, self.colours)


def _pasted(canvas: Pixels, patch: Pixels, left: int, top: int) -> Pixels:
    """A frame where it is shown. It is not blended, since that would hide what lies under its transparency."""
    if top + patch.shape[0] > canvas.shape[0] or left + patch.shape[1] > canvas.shape[1]:
        return patch
    frame = np.full((*canvas.shape[:2], max(canvas.shape[2], patch.shape[2])), np.iinfo(canvas.dtype).max, canvas.dtype)
    frame[..., : canvas.shape[2]] = canvas
    frame[top : top + patch.shape[0], left : left + patch.shape[1], : patch.shape[2]] = patch
    return frame
