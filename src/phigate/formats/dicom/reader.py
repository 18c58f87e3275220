"""Reading DICOM: the preamble, the file meta group and the data set, with no byte left over."""

import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from operator import ne

from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, ExplicitVRBigEndian, ImplicitVRLittleEndian

from phigate.formats.collector import Budget, Collector, is_zero
from phigate.formats.contents import Unreadable
from phigate.formats.dicom.attributes import Attributes
from phigate.formats.dicom.dictionary import standard_vr
from phigate.formats.dicom.elements import PIXEL_TAGS, Element, Encoding, Walk, looks_explicit
from phigate.formats.dicom.header import DataSet, Header
from phigate.formats.signatures import DICOM_PREFIX_AT, TIFF_SIGNATURES
from phigate.model.payloads import Payload

_MEDIA_CLASS, _TRANSFER_SYNTAX, _SOP_CLASS = 0x00020002, 0x00020010, 0x00080016
_CLAIMS = {"claims_clean_pixels": (0x00280301, "NO"), "claims_clean": (0x00120062, "YES")}
_METHOD_CODES, _CODE, _CLEAN_PIXELS_OPTION = 0x00120064, 0x00080100, "113101"
_uid = lru_cache(64)(UID)


def read_dicom(found: Collector, payload: Payload) -> None:
    header = found.header = _parse(found, payload)
    syntax = _uid(_string(header.meta, _TRANSFER_SYNTAX))
    Attributes(found, Walk(payload, 0), _uid("")).read(header.meta)
    is_image = "Image Storage" in _uid(_string(header.meta, _MEDIA_CLASS) or _string(header, _SOP_CLASS)).name
    if not header.elements or (is_image and not _has_pixels(header.elements)):
        found.broken("pixels", "the DICOM ends before its pixel data")
    Attributes(found, Walk(header.data, 0), syntax).read(header)
    for claim, (tag, value) in _CLAIMS.items():
        setattr(found, claim, _string(header, tag).upper() == value)
    methods = (_string(item, _CODE) for item in header.items(_METHOD_CODES))
    found.claims_clean_pixels |= _CLEAN_PIXELS_OPTION in methods


def read_header(payload: Payload) -> Header:
    """Only the attribute tree, as far as it can be read. No value is decoded, and what is wrong goes unsaid."""
    found = Collector("dicom", Budget())
    try:
        return _parse(found, payload)
    except Unreadable:
        return Header(payload, (), DataSet(payload, ()))


def public_part(header: Header) -> bytes:
    """A file that is not deflated, less its pixel data and top-level private attributes, for `read_header`."""
    kept = [not element[0] & 0x10000 and element[0] not in PIXEL_TAGS for element in header.elements]
    firsts = compress(zip(header.elements, kept, strict=True), map(ne, kept, [True, *kept]))
    starts = [(0, True), *((_head_of(element, header.data), is_kept) for element, is_kept in firsts)]
    ends = [*(start for start, _ in starts[1:]), len(header.data)]
    return b"".join(header.data[start:end] for (start, is_kept), end in zip(starts, ends, strict=True) if is_kept)


def _head_of(element: Element, data: Payload) -> int:
    """Where its tag is: eight bytes before its value, or twelve."""
    start, halves = element.span.start - 8, divmod(element.tag, 0x10000)
    return start if data[start : start + 4] in {struct.pack(order, *halves) for order in ("<HH", ">HH")} else start - 4


def _parse(found: Collector, payload: Payload) -> Header:
    walk = Walk(payload, _read_preamble(found, payload))
    meta_elements: list[Element] = []
    with found.attempt("file_meta", "the file meta group is malformed"):
        walk.file_meta(meta_elements)
    meta = DataSet(payload, meta_elements)
    syntax = _string(meta, _TRANSFER_SYNTAX)
    if syntax == DeflatedExplicitVRLittleEndian:
        walk = _inflated(found, walk)
    elements: list[Element] = []
    _walk_dataset(found, walk, elements, _encoding(found, walk, syntax))
    return Header(walk.data, elements, meta)


def _read_preamble(found: Collector, payload: Payload) -> int:
    if payload[DICOM_PREFIX_AT : DICOM_PREFIX_AT + 4] != b"DICM":
        return 4 if payload[:4] == b"DICM" else 0
    preamble = payload[:DICOM_PREFIX_AT]
    # A file that is also a TIFF has that format's eight-byte header here.
    if not is_zero(preamble[8:] if preamble.startswith(TIFF_SIGNATURES) else preamble):
        found.unknown("preamble", "preamble")
        found.string("preamble", preamble.strip(b"\0"))
    return DICOM_PREFIX_AT + 4


def _inflated(found: Collector, walk: Walk) -> Walk:
    stream = zlib.decompressobj(-zlib.MAX_WBITS)
    pieces, rest = [], walk.data[walk.position :]
    try:
        while not stream.eof and (piece := stream.decompress(rest, 2**24)):
            found.budget.spend_decoded(len(piece), "pixels")
            pieces.append(piece)
            rest = stream.unconsumed_tail
    except zlib.error:
        found.broken("file_meta", "the transfer syntax doesn't match the bytes")
        return walk
    data = b"".join(pieces)
    if not stream.eof:
        found.broken("raw_bytes", "the DICOM is cut short")
    # Some writers leave gzip's checksum and length behind.
    trailer = zlib.crc32(data).to_bytes(4, "little") + len(data).to_bytes(4, "little")
    _read_trailing(found, stream.unused_data.removeprefix(trailer))
    return Walk(data, 0)


def _encoding(found: Collector, walk: Walk, syntax: str) -> Encoding:
    """The encoding that the bytes are in, whatever the file says."""
    group = walk.data[walk.position : walk.position + 2]
    little = int.from_bytes(group, "little") <= int.from_bytes(group, "big")
    actual = Encoding(not looks_explicit(walk.data, walk.position), little)
    if syntax and group and actual != Encoding(syntax == ImplicitVRLittleEndian, syntax != ExplicitVRBigEndian):
        found.broken("file_meta", "the transfer syntax doesn't match the bytes")
    return actual


def _walk_dataset(found: Collector, walk: Walk, elements: list[Element], encoding: Encoding) -> None:
    try:
        walk.dataset(elements, encoding)
    except Unreadable as error:
        rest = walk.data[walk.position :]
        tag = int.from_bytes(rest[1::-1] + rest[3:1:-1] if encoding.little else rest[:4])
        past_pixels = _has_pixels(elements)
        if error.problem.code != "over_limit" and (is_zero(rest) or (past_pixels and not standard_vr(tag))):
            _read_trailing(found, rest)
        else:
            found.problem(error.problem)
            found.blob("trailing_bytes", rest)


def _has_pixels(elements: Sequence[Element]) -> bool:
    return any(element.tag in PIXEL_TAGS for element in reversed(elements))


def _read_trailing(found: Collector, rest: bytes) -> None:
    if rest != b"\0":  # which pads a deflated file to an even length
        found.unexplained("trailing_bytes", rest, "data after the DICOM's last attribute")


def _string(dataset: DataSet, tag: int) -> str:
    """A short ASCII value, whatever VR it was given."""
    attribute = dataset.get(tag)
    return attribute.raw[:256].decode("latin-1").strip("\0 ") if attribute else ""
