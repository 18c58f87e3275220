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


def letters_and_digits(text: str) -> str:
    return "".join(words(text))


def fold_each(text: str) -> str:
    """Like `fold`, but one character for each, so that a position in the result is one in the text."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFKD", sign)[0].lower()[0] for sign in text)


def in_ascii(text: str) -> str:
    """Without accents or anything else outside ASCII. The letter case is kept."""
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
