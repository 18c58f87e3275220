"""A corpus folder: writing one from any corpus, and reading one as a corpus."""

import json
import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import TypeVar

from phigate.corpus.ink_file import encode_inks, with_inks
from phigate.corpus.key_file import KEY_NAME, KEY_SCHEMA, CaseKey, KeyHeader, RequestFile, case_place
from phigate.corpus.key_index import KeyIndex, index_key
from phigate.corpus.known_kinds import with_known_kinds
from phigate.model.cases import CaseEntry, Corpus, VisionCase
from phigate.model.digests import digest_file, digest_json
from phigate.model.errors import VisionGateError
from phigate.model.exchange import AssetKind, VisionAsset, VisionInput
from phigate.model.file_formats import InputFormat
from phigate.model.folders import create_folder
from phigate.model.litter import has_litter_name
from phigate.model.payloads import Payload, read_payload, write_payload
from phigate.model.record import require
from phigate.model.tracks import VisionTrack
from phigate.model.user_files import read_json
from phigate.pool import Progress, map_in_order

T = TypeVar("T")


class FolderCorpus:
    """The cases in a corpus folder, written by phigate or by hand. Opening it checks the key and lists the inputs."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        require(self.path.is_dir(), "the corpus folder does not exist; make one with `phigate corpus`")
        require(
            (self.path / KEY_NAME).is_file(),
            f"the corpus folder has no {KEY_NAME}: it is not a corpus, or writing it was cut short; make it again",
        )
        self._key_digest = _readable(digest_file, self.path / KEY_NAME, f"the answer key ({KEY_NAME})")
        self._check_inputs()

    @property
    def entries(self) -> Sequence[CaseEntry]:
        return self._index.entries

    @property
    def tracks(self) -> tuple[VisionTrack, ...]:
        return self._index.tracks

    @property
    def synthetic(self) -> bool:
        return self._index.header.synthetic

    @property
    def suite(self) -> str | None:
        return self._index.header.suite

    @property
    def seed(self) -> int | None:
        return self._index.header.seed

    @property
    def cases_per_track(self) -> int | None:
        if stated := self._index.header.cases_per_track:
            return stated
        counts = set(Counter(entry.track for entry in self.entries).values())
        return counts.pop() if len(counts) == 1 and self.suite != "full" else None

    @property
    def formats(self) -> tuple[InputFormat, ...] | None:
        """Set if only the cases of some formats were written."""
        return self._index.header.formats

    @property
    def skipped_files(self) -> int:
        return self._index.header.skipped_files

    @property
    def fingerprint(self) -> str:
        """A digest of the key and of every input, request and ink file, as they are now."""
        key = _readable(digest_file, self.path / KEY_NAME, f"the answer key ({KEY_NAME})")
        return digest_json([key, *map(self._digest_files, range(len(self.entries)))])

    def case(self, index: int) -> VisionCase:
        key, place = self._index[index], case_place(index)
        assets = []
        for number, item in enumerate(key.assets):
            role = f"{place}.assets[{number}]: its file"
            payload = _readable(read_payload, self.path / "inputs" / key.id / item.file, role)
            require(len(payload), f"{role} is empty")
            kind = key.asset_kinds[number] if key.asset_kinds else _sniff_kind(payload)
            assets.append(VisionAsset(payload=payload, kind=kind, name=item.file))
        request = _read_request(_request_path(self.path, key.id), f"the request file of cases[{index}]")
        written = VisionCase(
            id=key.id,
            request=VisionInput(
                assets=tuple(assets),
                track=key.track,
                languages=key.languages or request.languages or ("en",),
                observations=request.observations,
            ),
            expected_hold=key.expected_hold,
            private_markers=self.entries[index].markers,
            answers=with_inks(key.assets, assets, _ink_path(self.path, key.id), role=f"the ink file of cases[{index}]"),
            white_carrier=key.white_carrier,
        )
        return with_known_kinds(written)

    @property
    def _index(self) -> KeyIndex:
        # Looked up and not held, so that the corpus pickles as its path.
        return index_key(self.path / KEY_NAME, self._key_digest)

    def _digest_files(self, index: int) -> str:
        name = self.entries[index].id
        inputs = [self.path / "inputs" / name / file for file in self._index.files[index]]
        paths = [*inputs, _request_path(self.path, name), _ink_path(self.path, name)]
        role = f"{case_place(index)}: one of its files"
        return digest_json([_readable(digest_file, path, role) if path.exists() else None for path in paths])

    def _check_inputs(self) -> None:
        inputs = (self.path / "inputs").resolve()
        for number, (entry, files) in enumerate(zip(self.entries, self._index.files, strict=True)):
            _check_case_folder(inputs, entry.id, files, case_place(number))
        listed = {_spelling(entry.id) for entry in self.entries}
        present = (path.name for path in inputs.iterdir() if not has_litter_name(path.name))
        unlisted = [name for name in present if _spelling(name) not in listed]
        require(
            not unlisted,
            f"inputs/ holds {len(unlisted)} folder(s) or file(s) that no case in {KEY_NAME} has as its id, "
            "and that would go unjudged; add them to the key or move them out",
        )


def write_corpus(
    corpus: Corpus, path: str | Path, *, jobs: int = 1, progress: Progress = lambda done, total: None
) -> None:
    """Write a new corpus folder, calling `progress` after each case. The key gets its name last of all."""
    folder = Path(path).absolute()
    ids = {entry.id.casefold() for entry in corpus.entries}
    require(len(ids) == len(corpus.entries), "cases: two share an id, so they can't both have a folder")
    header = KeyHeader.from_json(
        {"schema": KEY_SCHEMA, "tracks": corpus.tracks, "synthetic": corpus.synthetic}
        | {name: getattr(corpus, name, None) for name in ("suite", "seed", "cases_per_track", "formats")}
        | {"skipped_files": getattr(corpus, "skipped_files", 0)}
    )
    create_folder(folder, private=not corpus.synthetic, role="the corpus folder")
    unfinished = folder / f"{KEY_NAME}.partial"
    with unfinished.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
        stream.write(json.dumps(header.to_json()).removesuffix("}") + ', "cases": [')
        for number, line in enumerate(map_in_order(_write_case, (corpus, folder), len(ids), jobs, warm_up=True)):
            stream.write(("," if number else "") + "\n" + line)
            progress(number + 1, len(ids))
        stream.write("\n]}\n")
    unfinished.rename(folder / KEY_NAME)


def _write_case(destination: tuple[Corpus, Path], index: int) -> str:
    """Write a case's files, and give its line of the key."""
    corpus, folder = destination
    case = corpus.case(index)
    request = case.request
    for asset, key in zip(request.assets, case.answers, strict=True):
        write_payload(folder / "inputs" / case.id / key.file, asset.payload)
    shown = RequestFile(track=request.track, languages=request.languages, observations=request.observations)
    write_payload(_request_path(folder, case.id), json.dumps(shown.to_json(), ensure_ascii=False).encode())
    if inks := encode_inks(case):
        write_payload(_ink_path(folder, case.id), inks)
    entry = CaseKey(
        id=case.id,
        track=request.track,
        languages=request.languages,
        expected_hold=case.expected_hold,
        assets=case.answers,
        private_markers=case.private_markers,
        asset_kinds=tuple(asset.kind for asset in request.assets),
        white_carrier=case.white_carrier,
        formats=corpus.entries[index].formats or None,
    )
    return json.dumps(entry.to_json(exclude_none=True), ensure_ascii=False)


def _check_case_folder(inputs: Path, name: str, files: Sequence[str], place: str) -> None:
    folder = inputs / name
    require(folder.is_dir(), f"{place}: inputs/ has no folder named as its id")
    for number, file in enumerate(files):
        path, role = folder / file, f"{place}.assets[{number}]: its file"
        require(os.path.isfile(path), f"{role} is not in the case's folder under inputs/")  # noqa: PTH113 (never raises)
        require(path.resolve().is_relative_to(inputs), f"{role} is a link that leads out of inputs/; copy it in")
    listed = set(map(_spelling, files))
    present = (path for path in folder.rglob("*") if not path.is_dir() and not has_litter_name(path.name))
    unlisted = sum(_spelling(path.relative_to(folder).as_posix()) not in listed for path in present)
    require(
        not unlisted,
        f"{place}: its folder under inputs/ holds {unlisted} file(s) that its assets don't list; list or remove them",
    )


def _spelling(name: str) -> PurePosixPath:
    # macOS opens a name in either Unicode form, and may list it in the other.
    return PurePosixPath(unicodedata.normalize("NFC", name))


def _request_path(folder: Path, name: str) -> Path:
    return folder / "requests" / f"{name}.json"


def _ink_path(folder: Path, name: str) -> Path:
    return folder / "inks" / f"{name}.json"


def _read_request(path: Path, role: str) -> RequestFile:
    return RequestFile.from_json(read_json(path, role=role), source=role) if path.exists() else RequestFile()


def _sniff_kind(payload: Payload) -> AssetKind:
    from phigate.formats.read import asset_kind

    return asset_kind(payload)


def _readable(read: Callable[[Path], T], path: Path, role: str) -> T:
    try:
        return read(path)
    except OSError as error:
        cause = error.strerror
    raise VisionGateError(f"{role} cannot be read ({cause})")
