"""Undoing a PDF stream's filters, within the limits."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

import pikepdf
from pikepdf import settings

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.deflate import LZW_END_BYTES, inflate_exactly

# Filters that give pixels, which are left for a picture's decoder.
_PICTURE_FILTERS = {"/DCTDecode", "/DCT", "/JPXDecode", "/CCITTFaxDecode", "/CCF", "/JBIG2Decode"}
# Inline images have short names for the filters.
_FULL_NAMES = {
    "/Fl": "/FlateDecode", "/LZW": "/LZWDecode", "/RL": "/RunLengthDecode", "/A85": "/ASCII85Decode",
    "/AHx": "/ASCIIHexDecode",
}  # fmt: skip
_END_MARKS = {"/ASCII85Decode": b"~>", "/ASCIIHexDecode": b">"}
# Repeated bytes and literal runs, up to the end mark.
_RUNS = re.compile(rb"(?:[\x81-\xff].|%s)*+" % b"|".join(rb"\x%02x.{%d}" % (n, n + 1) for n in range(128)), re.DOTALL)
_SPACE = b"\0\t\n\f\r "
_AFTER_THE_END = "data after a compressed stream"
_MEMORY_LIMITS = ("flate_max_memory", "png_max_memory", "run_length_max_memory", "tiff_max_memory")


@contextmanager
def bounded_filters(most_bytes: int) -> Iterator[None]:
    """qpdf's limits belong to the process, so they are put back."""
    before = settings.get_qpdf_limits()
    settings.set_qpdf_limits(**dict.fromkeys(_MEMORY_LIMITS, most_bytes))  # type: ignore[arg-type]
    try:
        yield
    finally:
        settings.set_qpdf_limits(**{name: before[name] for name in _MEMORY_LIMITS})  # type: ignore[arg-type]


def as_list(value: object) -> list[pikepdf.Object]:
    """Many keys take one value or an array of them."""
    if isinstance(value, pikepdf.Array):
        return list(value)
    return [value] if isinstance(value, pikepdf.Object) else []


def picture_filter(stream: pikepdf.Object) -> str | None:
    last = [str(name) for name in as_list(stream.get("/Filter"))[-1:]]
    return last[0] if last and last[0] in _PICTURE_FILTERS else None


def unfiltered(found: Collector, place: str, stream: pikepdf.Object, pixel_bytes: int = 0) -> bytes:
    """A stream's bytes, with every filter undone but a picture's own. `pixel_bytes` of them are expected as pixels."""
    filters, parameters = as_list(stream.get("/Filter")), as_list(stream.get("/DecodeParms"))
    if picture_filter(stream):
        filters, parameters = filters[:-1], parameters[: len(filters) - 1]
    data = stream.read_raw_bytes()
    if not (filters and data):
        return data
    most = pixel_bytes + found.budget.inflatable_bytes + 1
    for name, keys in zip_longest(map(str, filters), parameters[: len(filters)]):
        data = _undone(found, place, _FULL_NAMES.get(name, name), keys, data, pixel_bytes, most)
    found.budget.spend_inflated(max(len(data) - pixel_bytes, 0), place)
    return data


def _undone(
    found: Collector, place: str, name: str, keys: pikepdf.Object | None, data: bytes, pixel_bytes: int, most: int
) -> bytes:
    """Undo one filter. Each has a mark for its end, after which no viewer looks."""
    if name == "/FlateDecode":
        inflated = (pixel_bytes and inflate_exactly(data, pixel_bytes)) or _inflate(found, place, data, most)
        return _by_qpdf(name, keys, data, most) if keys else inflated
    decoded = _by_qpdf(name, keys, data, most)
    content = data.rstrip(_SPACE)
    if name in _END_MARKS:
        rest = content.partition(_END_MARKS[name])[2]
    elif name == "/RunLengthDecode":
        rest = content[_RUNS.match(content).end() + 1 :]  # type: ignore[union-attr]
    elif name != "/LZWDecode":
        rest = b""
    else:
        plain = pikepdf.Dictionary(EarlyChange=keys.get("/EarlyChange", 1)) if keys else None
        whole = _by_qpdf(name, plain, data, most) if keys else decoded
        rest = content if whole and whole == _by_qpdf(name, plain, content[:-LZW_END_BYTES], most) else b""
    found.unexplained("coded_data", rest, _AFTER_THE_END)
    return decoded


def _by_qpdf(name: str, keys: pikepdf.Object | None, data: bytes, most: int) -> bytes:
    with pikepdf.new() as scratch, bounded_filters(most):
        copy = scratch.make_stream(data, Filter=pikepdf.Name(name))
        if isinstance(keys, pikepdf.Dictionary):
            copy.DecodeParms = pikepdf.Object.parse(keys.unparse(resolved=True))
        return copy.read_bytes(pikepdf.StreamDecodeLevel.specialized) if data else b""


def _inflate(found: Collector, place: str, data: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, most)
    if len(inflated) == most:
        raise limits.over_limit("decompressed bytes", limits.MAX_INFLATED_METADATA_BYTES, place)
    found.unexplained("unlinked_bytes", inflater.unused_data.strip(_SPACE), _AFTER_THE_END)
    return inflated
