"""What is read from one original: its key, whose it is, and what it can be paired by."""

import re
from math import prod
from pathlib import Path
from typing import NamedTuple

from phigate.audit.in_step import Steps
from phigate.audit.listing import is_empty_folder
from phigate.corpus.file_key import HeaderValue, distinct, header_values, path_values, values_hidden, values_inside
from phigate.corpus.user_images import Unusable, read_file
from phigate.formats.contents import Contents
from phigate.formats.read import Export, unpack
from phigate.model.litter import is_litter
from phigate.model.places import PIXELS
from phigate.oracle.matching.by_content import Signature, describe

# An original's number is its file's, times this, plus its position if it is in an archive.
MEMBERS = 2**20
_PATIENT_ID, _ISSUER, _STUDY, _SERIES = 0x00100020, 0x00100021, 0x0020000D, 0x0020000E
_MODALITY, _BODY_PART, _REGION, _CODE_MEANING = 0x00080060, 0x00180015, 0x00082218, 0x00080104
_CLASS, _BURNED_IN = 0x00080016, 0x00280301
_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7."
_DESCRIPTIONS = (0x00081030, 0x0008103E, 0x00181030)
# Where a file has prose, as against settings in which any form turns up.
_PROSE = {
    *("page_text", "hidden_text", "beyond_crop", "under_box", "annotation", "form_field", "attachment", "outline"),
    *("earlier_revision", "text_file", "metadata"),
}
# Prose that no reader sees, in which a line with only a name on it is somebody's.
_OUT_OF_SIGHT = {"hidden_text", "beyond_crop", "under_box"}
_IDS = {"mrn", "accession", "national_id", "birth_date", "other"}
# Where a file has nothing, or only a writer's name, unless something was put there.
_HIDING_PLACES = {"vendor_tag", "private_chunk", "jpeg_comment", "preamble", "trailing_bytes", "unlinked_bytes"}
_LONGEST_PROSE = 2**20
# More than this is a picture or a table, in which any form turns up by chance.
_LONGEST_HIDDEN_BYTES = 4096
_LONGEST_KEPT_HEADER = 8192
_LARGEST_SLICE_PIXELS = 2**20
_VOLUMES = {"CT", "MR", "PT"}
_HEAD = re.compile(
    r"head|brain|skull|face|facial|sinus|orbit|neuro|cran|cerebr|kopf|sch.del|t.te\b|cabeza|jaw|maxill|mandib|dental"
    r"|neck|pituitar|\biac\b|temporal bone|whole ?body|mp.?rage",
    re.IGNORECASE,
)


class OriginalFile(NamedTuple):
    """It holds private values."""

    number: int
    name: str
    # Why it could not be read, in our own words.
    problem: str | None
    # The same for all the files of one patient, as far as their headers say.
    patient: str = ""
    values: tuple[HeaderValue, ...] = ()
    # The series, if it is a scan from which a face may be rebuilt.
    head_scan: str | None = None
    signature: Signature | None = None
    # For a whole DICOM file with no picture but its frames: how many those are.
    plain_frames: int | None = None
    # And its header's public part, if that is short, so that the file need not be opened again.
    header: bytes | None = None


def read_originals(root: Path, file: int, name: str) -> Steps[OriginalFile]:
    """The file, or each member if it is an archive. An empty folder and a file manager's litter give nothing."""
    try:
        payload = read_file(root / name)
    except Unusable as error:
        if not is_empty_folder(root / name):
            yield OriginalFile(file * MEMBERS, name, str(error))
        return
    yield None
    try:
        for position, part in enumerate(unpack(name, payload)):
            yield from _read_part(part, file * MEMBERS + position, is_the_file=part.payload is payload)
    except Exception as error:  # a fault of ours, whose text may quote the file
        yield OriginalFile(file * MEMBERS + MEMBERS - 1, name, f"cannot be read ({type(error).__name__})")


def _read_part(part: Export, number: int, *, is_the_file: bool) -> Steps[OriginalFile]:
    contents, problem = part.contents, _problem(part.contents)
    if is_litter(part.name, part.payload) or (contents.format == "archive" and not problem):
        return
    is_small = is_the_file and is_one_slice(contents)
    if is_small:
        yield None
    try:
        values = tuple(_key_of(part))
    except Unusable as error:
        values, problem = tuple(path_values(part.name)), str(error)
    patient = _patient(contents, values) or f"file {number}"
    is_plain = contents.format == "dicom" and is_the_file and not problem
    frames = len(contents.planes) if is_plain and all(plane.place == PIXELS for plane in contents.planes) else None
    head_scan, header = _head_scan(contents), _short_header(part) if frames else None
    if is_small:
        yield None
    yield OriginalFile(
        number, part.name, problem, patient, values, head_scan, describe(contents, part.name), frames, header
    )


def _short_header(file: Export) -> bytes | None:
    from phigate.formats.dicom.reader import public_part

    header = file.contents.header
    public = public_part(header) if header and header.data is file.payload else b""
    return public if 0 < len(public) <= _LONGEST_KEPT_HEADER else None


def _key_of(file: Export) -> list[HeaderValue]:
    """The identifiers in a file's header, prose and path. Raises `Unusable` if the header can't be read."""
    values = header_values(file.payload, file.contents)
    for text in file.contents.texts:
        # A DICOM attribute is the header's business, unless it holds a document.
        if text.place in _PROSE and (text.tag is None or text.place == "attachment"):
            values += values_inside(text.value[:_LONGEST_PROSE], text.place, text.tag)
        elif text.place == "colour_profile":
            # The people, dates and sites that a profile names are its makers'.
            values += (value for value in values_inside(text.value, text.place) if value.kind in _IDS)
        if text.place in _HIDING_PLACES or text.place in _OUT_OF_SIGHT:
            values += values_hidden(text.value[:_LONGEST_PROSE].encode(errors="replace"), text.place)
    for blob in file.contents.blobs:
        if blob.place in _HIDING_PLACES and len(blob.data) <= _LONGEST_HIDDEN_BYTES:
            values += values_hidden(blob.data[:], blob.place)
    return distinct(values + path_values(file.name))


def _problem(contents: Contents) -> str | None:
    if contents.format == "unknown":
        return "is in no known format"
    unread = (problem for problem in contents.problems if problem.code in {"unreadable_export", "over_limit"})
    return next((f"cannot be read ({problem.detail})" for problem in unread), None)


def _patient(contents: Contents, values: tuple[HeaderValue, ...]) -> str:
    if contents.format not in {"text", "dicomdir"}:  # which may list many patients
        issuer = contents.header.text(_ISSUER) if contents.header else ""
        for kind in ("mrn", "name"):
            for value in values:
                if value.kind == kind and value.place not in {"sequence", "report_item", "private_attribute"}:
                    return f"{value.text} {issuer}".casefold()
    return contents.header.text(_STUDY) if contents.header else ""


def is_slice(contents: Contents) -> bool:
    """Only in these does the screen know text from anatomy. A secondary capture of a CT may be a scanned film."""
    if (header := contents.header) is None:
        return contents.format == "nifti"
    is_captured = f"{header.text(_CLASS)}.".startswith(_SECONDARY_CAPTURE) or header.text(_BURNED_IN) == "YES"
    return header.text(_MODALITY) in {*_VOLUMES, "NM"} and not is_captured


def is_one_slice(contents: Contents) -> bool:
    """Several such files may be held in memory at once."""
    return contents.format == "dicom" and sum(prod(plane.size) for plane in contents.planes) <= _LARGEST_SLICE_PIXELS


def _head_scan(contents: Contents) -> str | None:
    header = contents.header
    if header is None or header.text(_MODALITY) not in _VOLUMES:
        return None
    regions = [item.text(_CODE_MEANING) for item in header.items(_REGION)]
    words = " ".join([header.text(_BODY_PART), *regions, *map(header.text, _DESCRIPTIONS)])
    return header.text(_SERIES) if _HEAD.search(words) else None
