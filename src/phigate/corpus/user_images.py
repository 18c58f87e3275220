"""The files in a folder of the user's own images."""

import io
import unicodedata
from pathlib import Path
from typing import NamedTuple

from phigate.formats.contents import Contents, Format
from phigate.formats.read import read_contents
from phigate.model.errors import VisionGateError
from phigate.model.litter import is_litter_file
from phigate.model.payloads import Payload, read_payload
from phigate.model.record import require
from phigate.model.tracks import VisionTrack

TRACK_OF_FORMAT: dict[Format, VisionTrack] = {
    "png": VisionTrack.IMAGE,
    "jpeg": VisionTrack.IMAGE,
    "tiff": VisionTrack.IMAGE,
    "dicom": VisionTrack.DICOM,
    "pdf": VisionTrack.DOCUMENT,
    "slide": VisionTrack.WSI,
}


class Skipped(NamedTuple):
    """A file that was left out. Its path may be private: show it on the terminal, and never in a report."""

    path: Path
    reason: str


class Unusable(VisionGateError):
    """Why a file can't be used. The text follows the file's name, as in "is too small"."""


def list_files(folder: Path, *, role: str) -> list[Path]:
    """Every file under a folder but hidden ones and litter, in an order that is the same on every system."""
    require(folder.is_dir(), f"{role} does not exist or is not a folder")
    found = [path for path in folder.rglob("*") if not (path.is_dir() or is_litter_file(path))]
    shown = [path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    return sorted(shown, key=lambda path: unicodedata.normalize("NFC", path.as_posix()))


def read_file(path: Path) -> Payload:
    cause = "it is not an ordinary file"
    try:
        if path.is_file():
            return read_payload(path)
    except OSError as error:
        cause = str(error.strerror)
    raise Unusable(f"cannot be read ({cause})")


def as_file(payload: Payload) -> io.BytesIO | Path:
    """What a library can open, without copying a mapped file into memory."""
    return io.BytesIO(payload) if isinstance(payload, bytes) else payload.path


def read_image(payload: Payload) -> Contents:
    contents = read_contents(payload)
    if contents.format not in TRACK_OF_FORMAT:
        raise Unusable("is not a DICOM image, PNG, JPEG, TIFF, PDF or slide")
    for problem in contents.problems:
        if problem.code in {"unreadable_export", "over_limit"}:
            raise Unusable(f"cannot be read ({problem.detail})")
    if not contents.planes and contents.pyramid is None:
        raise Unusable("holds no picture")
    return contents
