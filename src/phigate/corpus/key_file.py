"""The JSON files of a corpus folder: the answer key, and each case's request."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

import ijson
from pydantic import BeforeValidator, Field

from phigate.model.answers import AssetKey
from phigate.model.cases import CaseId
from phigate.model.errors import VisionGateError
from phigate.model.exchange import AssetKind
from phigate.model.file_formats import InputFormat
from phigate.model.observations import Observation
from phigate.model.record import Count, Flag, PositiveCount, Record, Term, require
from phigate.model.tracks import VisionTrack
from phigate.model.user_files import read_json

KEY_NAME = "answers.json"
KEY_SCHEMA = "phigate.answers.v1"
_ROLE = f"the answer key ({KEY_NAME})"

Track = Annotated[VisionTrack, BeforeValidator(lambda name: name.strip().lower() if isinstance(name, str) else name)]


class CaseKey(Record):
    id: CaseId
    track: Track
    languages: tuple[Term, ...] = ()
    expected_hold: Flag = False
    assets: tuple[AssetKey, ...]
    # Left out, they are the case's long ID-like identifiers that no other case holds.
    private_markers: tuple[Annotated[str, Field(min_length=1)], ...] | None = Field(default=None, repr=False)
    # One for each asset. Left out, they are found from the files' bytes.
    asset_kinds: tuple[AssetKind, ...] = ()
    white_carrier: Flag = False
    # As `--formats` names them. Left out, they are found from the files' bytes.
    formats: tuple[Term, ...] | None = None

    def __post_init__(self) -> None:
        require(self.assets, "assets: must list at least one file")
        require(len({asset.file for asset in self.assets}) == len(self.assets), "assets: a file is listed twice")
        require(len(self.asset_kinds) in (0, len(self.assets)), "asset_kinds: give none, or one for each asset")


class KeyHeader(Record):
    """All of the key but its cases."""

    schema_: Literal["phigate.answers.v1"] = Field(alias="schema")
    # The tracks that a policy requires by default. Left out, they are those that the cases have.
    tracks: tuple[Track, ...] = ()
    suite: Term | None = None
    seed: int | None = None
    # None if the tracks have different numbers of cases.
    cases_per_track: PositiveCount | None = None
    # Set if only the cases of these formats were written.
    formats: tuple[InputFormat, ...] | None = None
    # How many of the user's files could not be used.
    skipped_files: Count = 0
    # True only if phigate drew every pixel and value.
    synthetic: Flag = False


class AnswerKey(KeyHeader):
    """The whole of `answers.json`. It is read and written a case at a time, so that its size doesn't matter."""

    cases: tuple[CaseKey, ...] = Field(min_length=1)


class RequestFile(Record):
    """`requests/<case>.json`: what a candidate may know of a case beside its files."""

    track: Track | None = None
    languages: tuple[Term, ...] = ()
    observations: tuple[Observation, ...] = ()


def read_header(path: Path) -> KeyHeader:
    names = {field.name.rstrip("_") for field in fields(KeyHeader)}
    found = dict.fromkeys(names) | {name: value for name, value in _read(path, _top_level) if name in names}
    version = re.fullmatch(r"phigate\.answers\.v(\d{1,6})", str(found["schema"]))
    require(not version or int(version[1]) <= 1, f"{_ROLE} is in a newer format than {KEY_SCHEMA}; upgrade phigate")
    return KeyHeader.from_json({name: value for name, value in found.items() if value is not None}, source=_ROLE)


def read_cases(path: Path) -> Iterator[CaseKey]:
    for number, value in enumerate(_read(path, lambda stream: ijson.items(stream, "cases.item"))):
        yield CaseKey.from_json(value, source=case_place(number))


def case_place(number: int) -> str:
    """Where a case is, for an error. Not by its id, which a user may have taken from a file name."""
    return f"{_ROLE}, cases[{number}]"


def _top_level(stream: BinaryIO) -> Iterator[tuple[str, Any]]:
    """The key's own fields, in one pass that does not hold its cases."""
    events = (event for event in ijson.parse(stream) if not event[0].startswith("cases."))
    yield from ijson.kvitems(events, "")


def _read(path: Path, parse: Callable[[BinaryIO], Iterator[Any]]) -> Iterator[Any]:
    try:
        with path.open("rb") as stream:
            if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                stream.seek(0)
            yield from parse(stream)
            return
    except (OSError, ValueError, ijson.JSONError):
        pass
    # The streaming parser's errors quote the file and give no line, so the ordinary parser names the cause.
    read_json(path, role=_ROLE)
    raise VisionGateError(f"{_ROLE} is not valid JSON (it holds NaN, Infinity or a broken \\u escape)")
