"""The work of a pool's processes before any case is judged: laying out the inputs, and telling whose a file is."""

import os
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from phigate.candidates.case_folder import distinct_names
from phigate.candidates.exports import storable_name
from phigate.candidates.listing import unused_name
from phigate.formats.contents import Contents
from phigate.formats.read import read_contents, unpack
from phigate.model.litter import is_litter
from phigate.model.payloads import chunks, read_payload, write_payload
from phigate.openphi_vision.job import CaseJob
from phigate.oracle.assess import problem_findings
from phigate.oracle.matching.by_content import ContentMatcher, Matched, Signature, describe
from phigate.oracle.text.decoding import strings_in
from phigate.oracle.text.passages import Passage, Spot
from phigate.pool import judging_seconds, time_limit

# A manifest or an index may speak of many cases, whichever it is most like.
_ABOUT_MANY = {"text", "unknown", "dicomdir"}
# An input's number in the index is its case's index times this, plus its own.
INPUTS_PER_CASE = 2**20
_MOST_BYTES_TIMED = 2**32
_OVERLAP_BYTES = 4096


class Identified(NamedTuple):
    """What a file is, as far as sorting it goes."""

    # The numbers of the inputs that it was made from, and of those that would do as well as the first.
    originals: tuple[int, ...] = ()
    twins: tuple[int, ...] = ()
    # The indexes of the cases whose unique values it holds.
    mentions: frozenset[int] = frozenset()
    about_many: bool = False
    is_archive: bool = False
    has_pictures: bool = False
    # If no case finds its values there, nothing else in it can fail a run.
    can_be_cleared: bool = False
    size: int = 0

    @property
    def cases(self) -> set[int]:
        return {number // INPUTS_PER_CASE for number in self.originals}


@dataclass(frozen=True)
class Inputs:
    """A copy of the inputs, which no tool is given, and the index of their contents."""

    folder: Path

    @property
    def index(self) -> Path:
        return self.folder / "index.sqlite"

    def case_folder(self, index: int) -> Path:
        return self.folder / str(index) / "files"

    def lay_out(self, job: CaseJob, index: int) -> None:
        assets = job.judge.corpus.case(index).request.assets
        names = distinct_names([asset.name for asset in assets])
        for name, asset in zip(names, assets, strict=True):
            write_payload(self.case_folder(index) / name, asset.payload)
        self._names_file(index).write_bytes(b"\0".join(map(os.fsencode, names)))

    def describe(self, job: CaseJob, index: int) -> list[tuple[int, Signature]]:
        """Each of a case's files under its number. They are laid out first if need be."""
        if not self._names_file(index).exists():
            self.lay_out(job, index)
        numbered = enumerate(self._names(index), index * INPUTS_PER_CASE)
        return [(number, describe(self.load(number), name)) for number, name in numbered]

    def load(self, number: int) -> Contents:
        index, position = divmod(number, INPUTS_PER_CASE)
        return read_contents(read_payload(self.case_folder(index) / self._names(index)[position]))

    def identify(self, job: CaseJob, file: tuple[str, Path]) -> Identified:
        name, path = file
        try:
            mode = path.lstat().st_mode
            if not stat.S_ISREG(mode):  # a link is never followed
                return Identified(about_many=True, can_be_cleared=stat.S_ISDIR(mode))
            payload = read_payload(path)
        except OSError:
            return Identified()
        with time_limit(judging_seconds(job.timeout_s, 1, min(len(payload), _MOST_BYTES_TIMED))):
            contents, litter = read_contents(payload), is_litter(name, payload)
            about_many = litter or (contents.format in _ABOUT_MANY and not contents.planes)
            matched = Matched() if about_many or not self.index.exists() else _matcher(self).match(contents, name)
            return Identified(
                matched.originals,
                matched.twins,
                mentions=frozenset() if matched.originals else _mentions(job, contents, name),
                about_many=about_many,
                is_archive=contents.format == "archive",
                has_pictures=bool(contents.planes),
                can_be_cleared=litter or (about_many and not any(problem_findings([contents], job.judge.policy))),
                size=len(payload),
            )

    def unpack(self, job: CaseJob, file: tuple[str, Path]) -> dict[str, Path] | None:
        """Write out an archive's members, and its own text as one more. None if it holds anything else."""
        payload, files = read_payload(file[1]), dict[str, Path]()
        with time_limit(judging_seconds(job.timeout_s, 1, min(len(payload), _MOST_BYTES_TIMED))):
            for member in unpack(file[0], payload):
                name, data = member.name, member.payload
                if member.contents.format == "archive":
                    if member.contents.planes or any(problem_findings([member.contents], job.judge.policy)):
                        return None
                    name, data = f"{name}/archive.txt", _as_text_file(_texts(member.contents))
                name = storable_name(name)
                # Each in a folder of its own, since members may have one name.
                path = Path(tempfile.mkdtemp(dir=self.folder), name := unused_name(name, files))
                write_payload(path, data)
                files[name] = path
        return files

    def _names(self, index: int) -> list[str]:
        return os.fsdecode(self._names_file(index).read_bytes()).split("\0")

    def _names_file(self, index: int) -> Path:
        return self.folder / str(index) / "names"


@lru_cache(1)
def _matcher(inputs: Inputs) -> ContentMatcher:
    return ContentMatcher(inputs.index, inputs.load)


def _texts(contents: Contents) -> Iterator[str]:
    yield from (text.value for text in contents.texts)
    for blob in contents.blobs:
        yield from (strings_in(chunk, wide="") for chunk in chunks(blob.data, overlap=_OVERLAP_BYTES))


def _as_text_file(texts: Iterable[str]) -> bytes:
    """Long names are also read as base64, which gives control characters that no text file has."""
    return re.sub(r"[\0-\x1f\x7f-\x9f]+", "\n", "\n".join(texts)).encode(errors="replace")


def _mentions(job: CaseJob, contents: Contents, name: str) -> frozenset[int]:
    passages = [Passage(text, Spot(None, "stray_file")) for text in dict.fromkeys([name, *_texts(contents)])]
    others = job.judge.others
    return frozenset(others.owner_index(marker) for _, marker in others.markers_in(passages))
