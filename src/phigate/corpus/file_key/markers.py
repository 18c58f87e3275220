"""The values that point to one patient wherever they turn up, so that every export is searched for them."""

import re
from collections.abc import Iterator

from phigate.corpus.file_key.values import identifies

_ID_KINDS = {"mrn", "accession", "national_id", "plan_number", "account_number", "licence_number", "barcode", "other"}
_SHORTEST_ID, _FEWEST_DIGITS, _SHORTEST_NAME = 6, 3, 8
# A redactor numbers its pseudonyms in the same way, and may give one patient the number that another had.
_PSEUDONYM = re.compile(r"(?:anon\D*|deid\D*|sub(?:ject|j)?|case|study|patient|pseudo\D*)\d+|0*\d{1,5}")
_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|[0-3]\d[0-3]\d(19|20)\d\d")
_WORD = re.compile(r"[^\W_]+")
_TITLES = {"dr", "mr", "mrs", "ms", "miss", "mme", "jr", "sr", "prof"}


def markers_of(kind: str, text: str) -> Iterator[str]:
    """A UID or an ID as it is, and a patient's full name with the family name first and last."""
    if kind == "uid":
        yield text
    elif kind == "name":
        words = [word for word in _WORD.findall(text) if len(word) > 1 and word.casefold() not in _TITLES]
        # A middle name is often left out.
        for parts in (words, words[:2]) if "^" in text else (words,):
            if len(parts) > 1 and len("".join(parts)) >= _SHORTEST_NAME and identifies(kind, " ".join(parts)):
                yield from (" ".join(parts[turn:] + parts[:turn]) for turn in range(len(parts)))
    elif kind in _ID_KINDS:
        plain = "".join(_WORD.findall(text.casefold()))
        telling = len(plain) >= _SHORTEST_ID and sum(map(str.isdigit, plain)) >= _FEWEST_DIGITS
        if telling and not (_PSEUDONYM.fullmatch(plain) or _DATE.fullmatch(plain)):
            yield text
