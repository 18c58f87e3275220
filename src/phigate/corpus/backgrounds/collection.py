"""The usable images in a folder, and which track each one serves."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from phigate.corpus.backgrounds.cases import BackgroundCase
from phigate.corpus.backgrounds.existing_text import shows_text
from phigate.corpus.backgrounds.pictures import main_planes, tissue_patch
from phigate.corpus.backgrounds.planting import SMALLEST_SIZE
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.user_images import Skipped, Unusable, list_files, read_file, read_image
from phigate.formats.contents import Contents, Format, Unreadable
from phigate.model.cases import VisionCase
from phigate.model.digests import digest_bytes, digest_json, digest_source
from phigate.model.errors import VisionGateError
from phigate.model.payloads import Payload
from phigate.model.provenance import runtime_manifest
from phigate.model.tracks import VisionTrack

_FORMATS_OF_TRACK: dict[VisionTrack, set[Format]] = {
    VisionTrack.IMAGE: {"png", "jpeg", "tiff", "dicom"},
    VisionTrack.DICOM: {"dicom"},
    VisionTrack.WSI: {"slide"},
}


class _Background(NamedTuple):
    digest: str
    format: Format
    path: Path
    stamp: tuple[int, int]


@dataclass(frozen=True)
class Backgrounds:
    # In order of their digests, so that a corpus does not depend on what the files are called.
    files: tuple[_Background, ...] = field(repr=False)
    skipped_files: int = 0

    @classmethod
    def scan(cls, folder: Path) -> tuple["Backgrounds", list[Skipped]]:
        """Try every file under a folder. With none usable there are no `tracks`, and `GeneratedCorpus` refuses it."""
        usable, skipped = [], []
        for path in list_files(folder, role="the backgrounds folder"):
            try:
                usable.append(_try_file(path.absolute()))
            except Unusable as error:
                skipped.append(Skipped(path, str(error)))
            except Unreadable as error:
                skipped.append(Skipped(path, f"cannot be read ({error.problem.detail})"))
        return cls(tuple(sorted(usable)), len(skipped)), skipped

    @property
    def fingerprint(self) -> str:
        # What is covered depends on what the text finder sees.
        finder = digest_source("text_finder"), runtime_manifest(("onnxruntime", "rapidocr"))
        return digest_json([[file.digest for file in self.files], *finder])

    @property
    def tracks(self) -> tuple[VisionTrack, ...]:
        formats = {file.format for file in self.files}
        return tuple(track for track, served_by in _FORMATS_OF_TRACK.items() if formats & served_by)

    def make_case(self, recipe: CaseRecipe) -> VisionCase:
        choices = [file for file in self.files if file.format in _FORMATS_OF_TRACK[recipe.track]]
        # The parts of `full` share one deck, or each would begin with the same few files.
        suite, index = recipe.taken_by or (recipe.suite, recipe.index)
        background = replace(recipe, suite=suite, index=index).deal(choices, "background")
        try:
            payload = read_file(background.path)
            if _stamp(background.path) == background.stamp:
                return BackgroundCase(recipe).draw(payload, read_image(payload))
            cause = "changed while in use"
        except Unusable as error:
            cause = str(error)
        except Unreadable as error:
            cause = f"cannot be read ({error.problem.detail})"
        raise VisionGateError(f"the background of case {recipe.id} {cause}")


def _try_file(path: Path) -> _Background:
    payload = read_file(path)
    contents = read_image(payload)
    planes = main_planes(contents)
    if contents.format == "pdf":
        raise Unusable("is a PDF; save its pages as images")
    if not planes and contents.pyramid is None:
        raise Unusable("holds no picture")
    width, height = contents.pyramid.levels[0][:2] if contents.pyramid else planes[0].size
    if width < SMALLEST_SIZE[0] or height < SMALLEST_SIZE[1]:
        raise Unusable(f"is too small (text needs {SMALLEST_SIZE[0]}×{SMALLEST_SIZE[1]} pixels)")
    if contents.pyramid:
        tissue_patch(contents.pyramid, Random(0))
    elif contents.format == "dicom":
        _try_dicom(payload, contents)
    else:
        planes[0].pixels()
    return _Background(digest_bytes(payload), contents.format, path, _stamp(path))


def _stamp(path: Path) -> tuple[int, int]:
    """Enough to notice an edit, where hashing a slide again for every case would take seconds."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _try_dicom(payload: Payload, contents: Contents) -> None:
    from phigate.corpus.backgrounds.dicom import DicomGround, frames_to_use

    planes = main_planes(contents)
    try:
        ground = DicomGround.read(payload, planes)
        ground.try_encoding()
    except (Unusable, Unreadable):
        raise
    except Exception as error:  # each codec has its own errors, and their text can quote the header
        cause = type(error).__name__
    else:
        declared = ground.technical.get("BurnedInAnnotation") == "YES"
        if declared and not any(shows_text(plane.pixels()) for plane in frames_to_use(planes)):
            raise Unusable(
                "says that it has identifying text burned in (BurnedInAnnotation), and none was found to cover"
            )
        return
    raise Unusable(f"has pixels that cannot be written again in their own encoding ({cause})")
