"""Searching a released file for its own patient's values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from os.path import commonprefix

from phigate.corpus.file_key import HeaderValue
from phigate.formats.contents import Text
from phigate.formats.read import Export
from phigate.model.answers import AssetKey, Identifier
from phigate.model.cases import CaseList, VisionCase
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.findings import Finding
from phigate.model.folding import fold, squeeze
from phigate.model.payloads import Payload, chunks
from phigate.model.tracks import VisionTrack
from phigate.oracle.text.needles import needles_for
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.passages import Role, Spot
from phigate.oracle.text.raw import literals_in
from phigate.oracle.text.search import TextSearch

_MOST_REMEMBERED = 4096
_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d+(?!\.?\d)")
_QUICKER_ONE_BY_ONE, _LONGEST_UID = 12, 64


def case_of(keys: Sequence[AssetKey]) -> VisionCase:
    """The oracle takes its key as a case. It is given the files' contents apart, so the request stays empty."""
    request = VisionInput(assets=(VisionAsset(payload=b"\0"),) * len(keys), track=VisionTrack.IMAGE)
    return VisionCase(id="audit", request=request, expected_hold=False, answers=tuple(keys))


class OwnValues:
    """One key, kept for all the files of a series. What it found clean in one of them it does not search again."""

    def __init__(self, values: Iterable[HeaderValue], chance: float) -> None:
        """`chance` is that of an accidental match, which each file may run."""
        self.values = tuple(values)
        self.identifiers: tuple[Identifier, ...] = tuple(value.identifier() for value in self.values)
        self.case = case_of([AssetKey(file="original", identifiers=self.identifiers)])
        self._search = TextSearch(self.case, OtherCases(CaseList(())))
        self._chance = chance
        self._clean: set[Text] = set()
        self._dates: list[Text] = []
        forms = (needle.squeezed for value in self.values for needle in needles_for(value.kind, value.text))
        self._forms = "\n".join([*forms, *(squeeze(fold(value.text)) for value in self.values)])

    def holds(self, squeezed: str) -> bool:
        return squeezed in self._forms

    def search(self, file: Export, texts: Sequence[Text]) -> list[Finding]:
        # Dates are weighed together, and against any text that states a shift.
        dates = [text for text in texts if _role(text.tag) is Role.DATE]
        new = [text for text in texts if text not in self._clean]
        has_prose = any(text.tag and _role(text.tag) not in {Role.NUMBER, Role.UID} for text in new)
        if self._clean and dates == self._dates and not has_prose and not self._find(file, new):
            return []
        if not (findings := self._find(file, texts)) and len(self._clean) < _MOST_REMEMBERED:
            self._clean.update(texts)
            self._dates = dates
        return findings

    def _find(self, file: Export, texts: Sequence[Text]) -> list[Finding]:
        def look() -> Iterator[Finding]:
            yield from self._search.in_texts(texts, 0)
            yield from self._search.in_blobs(file.contents.blobs, 0)
            yield from self._search.in_raw_bytes(file.payload, 0)

        return self._search.settle(list(look()), chance=self._chance)


def shared_values(values: Iterable[HeaderValue]) -> tuple[HeaderValue, ...]:
    """Those that the other files of a series are likely to have too."""
    return tuple(value for value in values if not _is_the_files_own(value))


def search_files_own(values: Iterable[HeaderValue], file: Export) -> Iterator[Finding]:
    """The rest: the numbers in its original's name, and its UIDs, also in bytes that no reader took for text."""
    own = [value for value in values if _is_the_files_own(value)]
    texts = (*file.contents.texts, Text("file_name", file.name))
    for number in (value.text for value in own if value.kind == "other"):
        holders = [text for text in texts if number in text.value and number in _WHOLE_NUMBER.findall(text.value)]
        yield from (_found("other", text) for text in holders)
    for uid in _present({value.text.encode(errors="replace") for value in own if value.kind == "uid"}, file.payload):
        holders = [text for text in texts if uid.decode() in text.value]
        yield from (_found("uid", text) for text in holders or [Text("raw_bytes", "")])


def _present(literals: set[bytes], payload: Payload) -> list[bytes]:
    if not literals:
        return []
    if len(literals) <= _QUICKER_ONE_BY_ONE:
        # They have one root, so the pixels are passed over once.
        root = commonprefix(list(literals)) or b""  # noqa: RUF071 (these are no paths)
        end = payload.rfind(root) + max(map(len, literals))
        return sorted(literal for literal in literals if payload.find(literal, 0, end) >= 0)
    return sorted({found for chunk in chunks(payload, overlap=_LONGEST_UID) for found in literals_in(chunk, literals)})


def _found(kind: str, text: Text) -> Finding:
    return Finding(code="text_found", channel=text.place, kind=kind, export=0, tag=text.tag)


def _is_the_files_own(value: HeaderValue) -> bool:
    return value.kind == "uid" or (value.kind == "other" and value.place == "file_name")


@lru_cache(maxsize=4096)
def _role(tag: str | None) -> Role:
    return Spot(None, "", tag).role
