"""Undoing a PDF stream's filters, within the limits."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import pikepdf
from pikepdf import settings

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.deflate import inflate_exactly

# Filters that give pixels, which are left for a picture's decoder.
_PICTURE_FILTERS = {"/DCTDecode", "/DCT", "/JPXDecode", "/CCITTFaxDecode", "/CCF", "/JBIG2Decode"}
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
    if filters[0] == pikepdf.Name.FlateDecode:
        inflated = (pixel_bytes and inflate_exactly(data, pixel_bytes)) or _inflate(found, place, data, most)
        if not (parameters and parameters[0]):
            data, filters, parameters = inflated, filters[1:], parameters[1:]
    if filters:
        with pikepdf.new() as scratch, bounded_filters(most):
            copy = scratch.make_stream(data, Filter=pikepdf.Array([pikepdf.Name(str(name)) for name in filters]))
            if parameters:
                copy.DecodeParms = pikepdf.Object.parse(b"[%s]" % b" ".join(map(_written, parameters)))
            data = copy.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    found.budget.spend_inflated(max(len(data) - pixel_bytes, 0), place)
    return data


def _inflate(found: Collector, place: str, data: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, most)
    if len(inflated) == most:
        raise limits.over_limit("decompressed bytes", limits.MAX_INFLATED_METADATA_BYTES, place)
    found.unexplained("unlinked_bytes", inflater.unused_data.strip(b"\0\r\n "), "data after a compressed stream")
    return inflated


def _written(parameters: pikepdf.Object | None) -> bytes:
    return parameters.unparse(resolved=True) if isinstance(parameters, pikepdf.Dictionary) else b"null"
