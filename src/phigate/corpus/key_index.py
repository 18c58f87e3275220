"""An answer key held in little memory, with any case at hand."""

import pickle
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from phigate.corpus.key_file import KEY_NAME, CaseKey, case_place, read_cases, read_header
from phigate.corpus.markers import unique_markers
from phigate.model.cases import CaseEntry
from phigate.model.digests import digest_file
from phigate.model.payloads import read_payload
from phigate.model.record import require
from phigate.model.tracks import VisionTrack

# What goes with a case's pictures whatever their format.
_SIDE_FILES = {"unknown", "text", "archive", "dicomdir"}


class KeyIndex:
    """Each case is checked once and then kept compressed, at about a kilobyte."""

    def __init__(self, path: Path) -> None:
        self.header = read_header(path)
        self._packed: list[bytes] = []
        self.files: list[tuple[str, ...]] = []
        listed = []
        first_with_id: dict[str, int] = {}
        for number, case in enumerate(read_cases(path)):
            # Ids name folders, and many file systems ignore letter case.
            first = first_with_id.setdefault(case.id.casefold(), number)
            require(first == number, f"{case_place(number)}: id is that of cases[{first}]; give each case its own")
            self._packed.append(zlib.compress(pickle.dumps(case), 1))
            self.files.append(tuple(asset.file for asset in case.assets))
            formats = _sniff_formats(path.parent / "inputs", case) if case.formats is None else case.formats
            listed.append((case.id, case.track, case.private_markers, formats))
        require(listed, f"the answer key ({KEY_NAME}): cases: must be a list of at least one case")
        undeclared = any(markers is None for _, _, markers, _ in listed)
        derived = unique_markers(lambda: (case.assets for case in self)) if undeclared else []
        self.entries: Sequence[CaseEntry] = [
            CaseEntry(name, track, derived[number] if markers is None else markers, formats)
            for number, (name, track, markers, formats) in enumerate(listed)
        ]
        declared = {*self.header.tracks, *(entry.track for entry in self.entries)}
        self.tracks = tuple(track for track in VisionTrack if track in declared)

    def __getitem__(self, index: int) -> CaseKey:
        case: CaseKey = pickle.loads(zlib.decompress(self._packed[index]))
        return case

    def __iter__(self) -> Iterator[CaseKey]:
        return (self[index] for index in range(len(self._packed)))


def _sniff_formats(inputs: Path, case: CaseKey) -> tuple[str, ...]:
    from phigate.formats.read import sniff

    found = set()
    for path in (inputs / case.id / asset.file for asset in case.assets):
        with suppress(OSError, ValueError):  # the folder's own check names a file that can't be read
            if path.is_file():
                found.add(sniff(read_payload(path)))
    return tuple(sorted(found - _SIDE_FILES))


@lru_cache(maxsize=2)
def index_key(path: Path, digest: str) -> KeyIndex:
    """The index of the key that has this digest, made once in each process."""
    index = KeyIndex(path)
    require(digest_file(path) == digest, f"the answer key ({KEY_NAME}) changed while it was in use; start again")
    return index
