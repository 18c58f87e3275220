"""From a file's bytes to its `Contents`, whatever the format and the files inside it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import PurePosixPath
from typing import NamedTuple

from phigate.formats import limits
from phigate.formats.archives.members import Room
from phigate.formats.collector import Budget, Collector
from phigate.formats.contents import Blob, Contents, Format, Problem
from phigate.formats.embedded import SHORTEST_RUN, ZLIB_STARTS, decoded_runs, inner_file_starts
from phigate.formats.quiet import quietly
from phigate.formats.signatures import container_of
from phigate.model.exchange import AssetKind
from phigate.model.litter import is_litter
from phigate.model.payloads import MappedFile, Payload

# Each format's module and function, imported when it is met, and the kind of input that it makes.
_READERS: dict[Format, tuple[str, str, AssetKind]] = {
    "png": ("png_reader", "read_png", "raster"),
    "jpeg": ("jpeg.reader", "read_jpeg", "raster"),
    "jpeg_2000": ("jpeg.reader", "read_jpeg", "raster"),
    "tiff": ("tiff.reader", "read_tiff", "raster"),
    "webp": ("webp", "read_webp", "raster"),
    "bmp": ("bmp", "read_bmp", "raster"),
    "slide": ("tiff.reader", "read_tiff", "slide"),
    "dicom": ("dicom.reader", "read_dicom", "dicom"),
    "dicomdir": ("dicom.reader", "read_dicom", "other"),
    "pdf": ("pdf.reader", "read_pdf", "pdf"),
    "nifti": ("nifti", "read_nifti", "other"),
    "numpy": ("npy", "read_npy", "other"),
    "text": ("text", "read_text", "other"),
    "unknown": ("stray", "read_stray", "other"),
}
_DICOMDIR_CLASS = b"1.2.840.10008.1.3.10"
_FILE_META_WITHIN = 512
_MALFORMED, _INNER_MALFORMED = "the file is truncated or malformed", "a file inside the file is malformed"


class Export(NamedTuple):
    """An exported file, or a member of an exported archive."""

    name: str
    payload: Payload
    contents: Contents
    # The index of the exported file that it is, or is in.
    file: int = 0


def sniff(payload: Payload) -> Format:
    container = container_of(payload)
    if container == "tiff":
        from phigate.formats.tiff.directories import is_slide

        return "slide" if is_slide(payload) else "tiff"
    return "dicomdir" if container == "dicom" and _DICOMDIR_CLASS in payload[:_FILE_META_WITHIN] else container


def asset_kind(payload: Payload) -> AssetKind:
    file_format = sniff(payload)
    return "other" if file_format == "archive" else _READERS[file_format][2]


def read_contents(payload: Payload) -> Contents:
    """Every picture, string and leftover byte of a file. What can't be read is in `problems`; nothing is raised."""
    with quietly():
        return _read(payload, Budget(), depth=0).contents()


def unpack_exports(payloads: Sequence[Payload], names: Sequence[str] = ()) -> list[Export]:
    """The files in their order, and then the members of those that are archives."""
    files, members = [], []
    for index, payload in enumerate(payloads):
        *inside, file = (each._replace(file=index) for each in unpack(names[index] if names else "", payload))
        files.append(file)
        members += inside
    return files + members


def read_inputs(payloads: Iterable[Payload], exports: Sequence[Export]) -> list[Contents]:
    """A tool often copies what it can't handle. Such an input has been read already, as an export."""
    read = [file for file in exports if isinstance(file.payload, bytes) and file.contents.format != "archive"]
    copies = ((payload, [file.contents for file in read if file.payload == payload]) for payload in payloads)
    return [replace(same[0]) if same else read_contents(payload) for payload, same in copies]


def import_readers(formats: Container[str]) -> None:
    """Load these formats' libraries before a pool forks, so that its processes don't each do so."""
    for name, (module, _, _) in _READERS.items():
        if name in formats:
            import_module(f"phigate.formats.{module}")


def unpack(name: str, payload: Payload) -> Iterator[Export]:
    """Each member of an archive, read as a file of its own, and last the file itself without them."""
    return _unpack(name, payload, Room.for_file(payload), depth=0)


def _unpack(name: str, payload: Payload, room: Room, depth: int) -> Iterator[Export]:
    if container_of(payload) != "archive":
        yield Export(name, payload, read_contents(payload))
        return
    from phigate.formats.archives.reader import members

    found = Collector("archive", Budget())
    with found.attempt("archive", _MALFORMED):
        limits.require_within(depth + 1, limits.MAX_NESTING, "files inside one another", "archive")
        for member in members(found, payload, room):
            inner_name = f"{name}/{member.name or PurePosixPath(name).stem}".strip("/")
            for export in _unpack(inner_name, member.payload, room, depth + 1):
                problems = _unless_litter(export.contents.problems, export.name, export.payload)
                yield export._replace(contents=replace(export.contents, problems=problems))
    with quietly(), found.attempt("raw_bytes", _INNER_MALFORMED):
        _read_inner_files(found, payload, depth=0)
    yield Export(name, payload, found.contents())


def _read(payload: Payload, budget: Budget, depth: int) -> Collector:
    found = Collector(sniff(payload), budget)
    members: list[Collector] = []
    with found.attempt("raw_bytes", _MALFORMED):
        if found.format == "archive":
            members.extend(_read_members(found, payload, depth))
        else:
            module, function, _ = _READERS[found.format]
            getattr(import_module(f"phigate.formats.{module}"), function)(found, payload)
    with found.attempt("raw_bytes", _INNER_MALFORMED):
        _read_inner_files(found, payload, depth)
    with found.attempt("archive", _MALFORMED):
        for member in members:
            _merge(found, member)
    return found


def _read_members(found: Collector, payload: Payload, depth: int) -> Iterator[Collector]:
    from phigate.formats.archives.reader import members

    for member in members(found, payload, Room(limits.MAX_DECODED_BYTES) if depth else Room.for_file(payload)):
        inner = _read_inner(found, Blob("archive", member.payload), depth)
        inner.problems = dict.fromkeys(_unless_litter(inner.problems, *member))
        yield inner


def _unless_litter(problems: Iterable[Problem], name: str, payload: Payload) -> tuple[Problem, ...]:
    """Finder puts files of its own into the archives that it makes."""
    return tuple(problem for problem in problems if problem.code != "stray_file" or not is_litter(name, payload))


def _merge(archive: Collector, member: Collector) -> None:
    """An archive hides nothing by itself, so what its members hold keeps its places."""
    archive.texts += member.texts
    archive.blobs += member.blobs
    archive.problems |= member.problems
    if member.format == "slide":
        archive.problem(Problem("unexplained_bytes", "archive", "a slide inside another file"))
    for plane in member.planes:
        archive.add_plane(plane)


def _read_inner_files(found: Collector, payload: Payload, depth: int) -> None:
    long_texts = [text for text in found.texts if len(text.value) >= SHORTEST_RUN]
    found.blobs += [Blob(text.place, data, text.tag) for text in long_texts for data in decoded_runs(text.value)]
    # A hidden file's reader can't know where the file ends: what trails it is searched by the file around it.
    suspects = [blob for blob in found.blobs if not depth or blob.place != "trailing_bytes"]
    declared_files, found.inner_files = found.inner_files, []
    for declared in declared_files:
        inner = _read_inner(found, declared, depth)
        found.adopt(inner, declared.place, declared.tag)
        suspects += [
            Blob(declared.place, blob.data, declared.tag) for blob in inner.blobs if blob.place == "trailing_bytes"
        ]
    wholly_read = set()
    for blob in suspects:
        with found.attempt(blob.place, _INNER_MALFORMED):
            if _carve(found, blob, depth, skip_first=blob.data is payload):
                wholly_read.add(id(blob))
    # Their texts and pictures were adopted, and searching compressed bytes for text is slow.
    found.blobs = [blob for blob in found.blobs if id(blob) not in wholly_read]


def _carve(found: Collector, blob: Blob, depth: int, *, skip_first: bool) -> bool:
    """Read the files that begin anywhere in a blob. True if it is one PNG or zlib stream, and nothing else."""
    read_up_to, is_one_file = int(skip_first), False
    for start, data in inner_file_starts(blob.data):
        if start < read_up_to:
            continue
        inner = _read_inner(found, Blob(blob.place, data()), depth)
        trailing = [part for part in inner.blobs if part.place == "trailing_bytes"]
        inner.blobs = [part for part in inner.blobs if part.place != "trailing_bytes"]
        if start == 0 and not trailing and blob.data[:4] == data()[:4]:
            is_png = inner.format == "png" and {problem.code for problem in inner.problems} <= {"unknown_metadata"}
            is_one_file = is_png or (blob.data[:2] in ZLIB_STARTS and bool(inner.planes))
        # A signature can occur by chance, so a file that isn't one is no problem.
        inner.problems = {problem: None for problem in inner.problems if problem.code == "over_limit"}
        found.adopt(inner, blob.place, blob.tag)
        if inner.planes and inner.format in {"png", "jpeg", "dicom"} and blob.data[start : start + 4] == data()[:4]:
            read_up_to = len(blob.data) - (len(trailing[-1].data) if trailing else 0)
    return is_one_file


def _read_inner(found: Collector, file: Blob, depth: int) -> Collector:
    found.budget.nested_files += 1
    limits.require_within(depth + 1, limits.MAX_NESTING, "files inside one another", file.place)
    limits.require_within(found.budget.nested_files, limits.MAX_NESTED_FILES, "files inside one file", file.place)
    if depth or not isinstance(file.data, MappedFile):
        found.budget.spend_decoded(len(file.data), file.place)
    return _read(file.data, found.budget, depth + 1)
