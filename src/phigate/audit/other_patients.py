"""Searching text for every patient's IDs, UIDs and full name, by looking its words up in the index."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse

from phigate.audit.index import Marker, Originals
from phigate.formats.contents import Blob, Text
from phigate.model.folding import BARRIER, fold
from phigate.model.payloads import chunks
from phigate.oracle.text.decoding import hidden_in, strings_in, unescaped
from phigate.oracle.text.passages import Role, Spot

_UID = re.compile(r"(?<![\d.])[0-2](?:\.\d+){2,}")
_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d+(?![\d.-])")
_WORD = re.compile(r"[^\W_]+")
_PIECE = re.compile(r"\d+|[^\W\d_]+")
# A digest or a UUID spells any short number by chance.
_HEX = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){2,}[0-9a-f]*")
_MOST_WORDS, _SHORTEST, _LONGEST = 5, 6, 64
# Inside a longer word, or in bytes that only might be text.
_SHORTEST_UNSURE = 8
_SHORTEST_UID = 12
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 256, 2048
_PIECE_OF_TEXT, _OVERLAP = 2**16, 256


class OtherPatients:
    def __init__(self, originals: Originals) -> None:
        self._originals = originals
        # The files of a series repeat nearly all their values.
        self._clean: set[Text] = set()

    def in_texts(self, texts: Iterable[Text]) -> Iterator[tuple[Marker, Text]]:
        if len(self._clean) > _MOST_REMEMBERED:
            self._clean.clear()
        for text in filterfalse(self._clean.__contains__, texts):
            if not (markers := self._in_field(text.value, text.tag)) and len(text.value) <= _LONGEST_REMEMBERED:
                self._clean.add(text)
            yield from ((marker, text) for marker in markers)

    def _in_field(self, text: str, tag: str | None) -> tuple[Marker, ...]:
        role = Spot(None, "", tag).role
        # Some patient among many has any measurement, date or code as his number.
        if role in {Role.NUMBER, Role.DATE} and not re.search("[A-DF-Za-df-z]", text):
            return ()
        return self._in_text(text)

    def in_blob(self, blob: Blob) -> Iterator[Marker]:
        is_numbers = Spot(None, blob.place, blob.tag).role is Role.NUMBER
        for chunk in chunks(blob.data, overlap=_OVERLAP):
            found = self._in_text(strings_in(chunk, wide=""), _SHORTEST_UNSURE)
            yield from (marker for marker in found if not (is_numbers and marker.text.isdigit()))

    def _in_text(self, text: str, shortest: int = _SHORTEST) -> tuple[Marker, ...]:
        if _UID.fullmatch(text):
            return tuple(self._originals.markers_among(set(_uid_forms(text))))
        found: list[Marker] = []
        for start in range(0, len(text), _PIECE_OF_TEXT):
            piece = text[start : start + _PIECE_OF_TEXT + _OVERLAP]
            plain = (_candidates(view, shortest) for view in {piece, unescaped(piece)})
            hidden = (_candidates(view, _SHORTEST_UNSURE) for view in hidden_in(piece, wide=""))
            found += self._originals.markers_among(set(chain(*plain, *hidden)))
        return tuple(dict.fromkeys(found))


def _uid_forms(uid: str) -> Iterator[str]:
    """A tool may only have added a number to the end."""
    return (form for form in (uid, uid.rpartition(".")[0]) if len(form) >= _SHORTEST_UID)


def _candidates(text: str, shortest: int) -> Iterator[str]:
    """Each UID, and each run of a few words, as the index would hold it."""
    for uid in _UID.findall(text):
        yield from _uid_forms(uid)
    rest = _DECIMAL.sub(BARRIER, _UID.sub(lambda uid: BARRIER if len(uid[0]) > 16 else uid[0], fold(text)))
    for part in _HEX.sub(lambda word: word[0] if word[0].isdigit() else BARRIER, rest).split(BARRIER):
        words, pieces = _WORD.findall(part), _PIECE.findall(part)
        yield from _runs(words, shortest)
        if len(pieces) > len(words):
            yield from _runs(pieces, _SHORTEST_UNSURE)


def _runs(words: list[str], shortest: int) -> Iterator[str]:
    for start in range(len(words)):
        run = ""
        for count, word in enumerate(words[start : start + _MOST_WORDS]):
            run += word
            # Two short numbers side by side are seldom one ID.
            if (_SHORTEST_UNSURE + 1 if count and run.isdigit() else shortest) <= len(run) <= _LONGEST:
                yield run
