"""One case for each labelled image, under a neutral id."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from phigate.corpus.file_key import header_values, markers_of, path_values
from phigate.corpus.labelled.boxes import place_labels
from phigate.corpus.labelled.rows import Label, read_labels, row_error
from phigate.corpus.user_images import TRACK_OF_FORMAT, Skipped, Unusable, list_files, read_file, read_image
from phigate.formats.contents import Format, Unreadable
from phigate.formats.read import asset_kind
from phigate.model.answers import AssetKey, Identifier
from phigate.model.cases import CaseEntry, VisionCase
from phigate.model.digests import digest_bytes, digest_json
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.kinds import OTHER
from phigate.model.tracks import VisionTrack


class _Image(NamedTuple):
    format: Format
    digest: str
    key: AssetKey


class LabelledCorpus:
    """The user's images, keyed by their labels and by their own headers.

    Every row is checked against its image here, so that a mistake stops a run before it starts. Files with no row are
    left out and listed in `skipped`: that nobody labelled an image does not show that it is clean.
    """

    synthetic = False

    def __init__(self, images: Path, labels: Path) -> None:
        self._folder = images.absolute()
        files = list_files(self._folder, role="the images folder")
        labels_of = _match_files(read_labels(labels), files, self._folder)
        self.skipped = [
            Skipped(path, "has no row in the labels file")
            for path in files
            if path not in labels_of and path.resolve() != labels.resolve()
        ]
        self.skipped_files = len(self.skipped)
        self._images = [self._read(path, labels_of[path]) for path in files if path in labels_of]
        counts: Counter[VisionTrack] = Counter()
        self.entries: list[CaseEntry] = []
        for image in self._images:
            counts[track := TRACK_OF_FORMAT[image.format]] += 1
            self.entries.append(CaseEntry(f"{track}-{counts[track]:04}", track, _markers(image.key), (image.format,)))
        self.tracks = tuple(track for track in VisionTrack if counts[track])

    @property
    def fingerprint(self) -> str:
        return digest_json([[image.digest, image.key.to_json()] for image in self._images])

    def case(self, index: int) -> VisionCase:
        image, entry = self._images[index], self.entries[index]
        payload = read_file(self._folder / image.key.file)
        asset = VisionAsset(payload=payload, kind=asset_kind(payload), name=image.key.file)
        if asset.digest != image.digest:
            raise VisionGateError(f"the image of case {entry.id} changed while in use; start again")
        request = VisionInput(assets=(asset,), track=entry.track)
        return VisionCase(
            id=entry.id, request=request, expected_hold=False, private_markers=entry.markers, answers=(image.key,)
        )

    def _read(self, path: Path, labels: Sequence[Label]) -> _Image:
        name = path.relative_to(self._folder).as_posix()
        try:
            payload = read_file(path)
            contents = read_image(payload)
            identifiers, keeps = place_labels(labels, contents)
            in_path = path_values(name, [item.text for item in identifiers])
            identifiers += [value.identifier() for value in header_values(payload, contents) + in_path]
        except Unusable as error:
            cause = str(error)
        except Unreadable as error:
            cause = f"cannot be read ({error.problem.detail})"
        else:
            key = AssetKey(file=name, identifiers=tuple(identifiers), keep=tuple(keeps))
            return _Image(contents.format, digest_bytes(payload), key)
        raise row_error(labels[0].line, f"its file {cause}")


def _markers(key: AssetKey) -> tuple[str, ...]:
    """A patient with several files has his markers in each of their keys, so none of them accuses another."""
    found = (marker for item in key.identifiers for marker in markers_of(_likely_kind(item), item.text))
    return tuple(dict.fromkeys(found))


def _likely_kind(item: Identifier) -> str:
    """A label of a few words, with no kind, is most often a name."""
    is_words = 2 <= len(words := item.text.replace("^", " ").split()) <= 4 and not any(map(str.isdigit, "".join(words)))
    return "name" if item.box and item.kind == OTHER and is_words else item.kind


def _match_files(labels: Sequence[Label], files: Sequence[Path], folder: Path) -> dict[Path, list[Label]]:
    exact = set(files)
    alike: dict[str, list[Path]] = defaultdict(list)
    for path in files:
        alike[_as_typed(path)].append(path)
    labels_of: dict[Path, list[Label]] = defaultdict(list)
    for label in labels:
        path = folder / label.file
        matches = [path] if path in exact else alike[_as_typed(folder / label.file.replace("\\", "/"))]
        if len(matches) != 1:
            count = "more than one file" if matches else "no file"
            raise row_error(label.line, f"{count} in the images folder has this name; give its path inside that folder")
        labels_of[matches[0]].append(label)
    return labels_of


def _as_typed(path: Path) -> str:
    """Windows and macOS ignore case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()
