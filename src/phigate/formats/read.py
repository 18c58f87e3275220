"""From a file's bytes to its `Contents`, whatever the format and the files inside it."""

from phigate.formats import limits
from phigate.formats.collector import Budget, Collector
from phigate.formats.contents import Blob, Contents, Format
from phigate.formats.embedded import decoded_runs, inner_file_starts
from phigate.formats.quiet import quietly
from phigate.formats.signatures import container_of
from phigate.model.exchange import AssetKind
from phigate.model.payloads import Payload

_KINDS: dict[Format, AssetKind] = {
    "png": "raster",
    "jpeg": "raster",
    "tiff": "raster",
    "slide": "slide",
    "dicom": "dicom",
    "dicomdir": "other",
    "pdf": "pdf",
    "unknown": "other",
}
_DICOMDIR_CLASS = b"1.2.840.10008.1.3.10"
_FILE_META_WITHIN = 512


def sniff(payload: Payload) -> Format:
    container = container_of(payload)
    if container == "tiff":
        from phigate.formats.tiff.directories import is_slide

        return "slide" if is_slide(payload) else "tiff"
    return "dicomdir" if container == "dicom" and _DICOMDIR_CLASS in payload[:_FILE_META_WITHIN] else container


def asset_kind(payload: Payload) -> AssetKind:
    return _KINDS[sniff(payload)]


def read_contents(payload: Payload) -> Contents:
    """Every picture, string and leftover byte of a file. What can't be read is in `problems`; nothing is raised."""
    with quietly():
        return _read(payload, Budget(), depth=0).contents()


def _read(payload: Payload, budget: Budget, depth: int) -> Collector:
    found = Collector(sniff(payload), budget)
    with found.attempt("raw_bytes", "the file is truncated or malformed"):
        _walk(found, payload)
    with found.attempt("raw_bytes", "a file inside the file is malformed"):
        _read_inner_files(found, payload, depth)
    return found


def _walk(found: Collector, payload: Payload) -> None:
    # Imported here so that a job pays only for the formats that it meets.
    match found.format:
        case "png":
            from phigate.formats.png_reader import read_png as read
        case "jpeg":
            from phigate.formats.jpeg import read_jpeg as read
        case "tiff" | "slide":
            from phigate.formats.tiff.reader import read_tiff as read
        case "dicom" | "dicomdir":
            from phigate.formats.dicom.reader import read_dicom as read
        case "pdf":
            from phigate.formats.pdf.reader import read_pdf as read
        case "unknown":
            from phigate.formats.stray import read_stray as read
    read(found, payload)


def _read_inner_files(found: Collector, payload: Payload, depth: int) -> None:
    for text in found.texts:
        found.blobs += [Blob(text.place, data) for data in decoded_runs(text.value)]
    # A hidden file's reader can't know where the file ends: what trails it is searched by the file around it.
    suspects = [blob for blob in found.blobs if not depth or blob.place != "trailing_bytes"]
    declared_files, found.inner_files = found.inner_files, []
    for declared in declared_files:
        inner = _read_inner(found, declared, depth)
        found.adopt(inner, declared.place)
        suspects += [Blob(declared.place, blob.data) for blob in inner.blobs if blob.place == "trailing_bytes"]
    for blob in suspects:
        with found.attempt(blob.place, "a file inside the file is malformed"):
            _carve(found, blob, depth, skip_first=blob.data is payload)


def _carve(found: Collector, blob: Blob, depth: int, *, skip_first: bool) -> None:
    """Read the files that begin anywhere in a blob."""
    read_up_to = int(skip_first)
    for start, data in inner_file_starts(blob.data):
        if start < read_up_to:
            continue
        inner = _read_inner(found, Blob(blob.place, data()), depth)
        trailing = [part for part in inner.blobs if part.place == "trailing_bytes"]
        inner.blobs = [part for part in inner.blobs if part.place != "trailing_bytes"]
        # A signature can occur by chance, so a file that isn't one is no problem.
        inner.problems = {problem: None for problem in inner.problems if problem.code == "over_limit"}
        found.adopt(inner, blob.place)
        if inner.planes and inner.format in {"png", "jpeg", "dicom"} and blob.data[start : start + 4] == data()[:4]:
            read_up_to = len(blob.data) - (len(trailing[-1].data) if trailing else 0)


def _read_inner(found: Collector, file: Blob, depth: int) -> Collector:
    found.budget.nested_files += 1
    limits.require_within(depth + 1, limits.MAX_NESTING, "files inside one another", file.place)
    limits.require_within(found.budget.nested_files, limits.MAX_NESTED_FILES, "files inside one file", file.place)
    found.budget.spend_decoded(len(file.data), file.place)
    return _read(file.data, found.budget, depth + 1)
