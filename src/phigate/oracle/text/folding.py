"""Text reduced to what a person would still recognise: no case, accents or separators."""

import re
import unicodedata

# Stands between separate strings, so that no match runs from one into the next.
BARRIER = "\0"

_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS_WITHOUT_A_DECOMPOSITION = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ı": "i"}
_SEPARATORS = re.compile(r"[^\w\0]+|_")
_WORD = re.compile(r"[^\W_]+")


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    folded = bare.casefold()
    for letter, plain in _LETTERS_WITHOUT_A_DECOMPOSITION.items():
        folded = folded.replace(letter, plain)
    return folded


def words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def squeeze(folded: str) -> str:
    return _SEPARATORS.sub("", folded)
