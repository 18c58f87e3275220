"""Searching a released file for its own patient's values."""

from collections.abc import Iterable, Iterator, Sequence

from phigate.corpus.file_key import Value
from phigate.formats.contents import Text
from phigate.formats.read import Export
from phigate.model.answers import AssetKey, Identifier
from phigate.model.cases import CaseList, VisionCase
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.findings import Finding
from phigate.model.tracks import VisionTrack
from phigate.oracle.text.folding import fold, squeeze
from phigate.oracle.text.needles import needles_for
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.passages import Role, Spot
from phigate.oracle.text.search import TextSearch

_MOST_REMEMBERED = 4096


def case_of(keys: Sequence[AssetKey]) -> VisionCase:
    """The oracle takes its key as a case. It is given the files' contents apart, so the request stays empty."""
    request = VisionInput(assets=(VisionAsset(payload=b"\0"),) * len(keys), track=VisionTrack.IMAGE)
    return VisionCase(id="audit", request=request, expected_hold=False, answers=tuple(keys))


class OwnValues:
    """One key, kept for all the files of a series. What it found clean in one of them it does not search again."""

    def __init__(self, values: Iterable[Value], chance: float) -> None:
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
        dates = [text for text in texts if _role(text) is Role.DATE]
        new = [text for text in texts if text not in self._clean]
        has_prose = any(text.tag and _role(text) not in {Role.NUMBER, Role.UID} for text in new)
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


def _role(text: Text) -> Role:
    return Spot(None, text.place, text.tag).role
