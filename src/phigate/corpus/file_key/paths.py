"""The identifiers in a file's path: dates, long numbers and people's names."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from phigate.corpus.file_key.names import is_listed_name, is_working_word
from phigate.corpus.file_key.values import HeaderValue, distinct

_PLACE = "file_name"
_DATE = r"(?:19|20)\d\d[-_.]?(?:0[1-9]|1[0-2])[-_.]?(?:0[1-9]|[12]\d|3[01])|\d\d[-.]\d\d[-.](?:19|20)\d\d"
# Leading zeros are a counter's padding.
_NUMBERS = re.compile(rf"(?P<uid>[12](?:\.\d+){{4,}})|(?<!\d)(?P<date>{_DATE})(?!\d)|(?P<other>[1-9]\d{{5,}})")
_COUNTER = re.compile(r"\d{1,2}000\d{1,4}")
_RANDOM_NAME = re.compile(r"(?i)(?=[\d-]*[a-f])[\da-f]{8}(?:-?[\da-f]{4}){2,}[\da-f]*")
_WORD = re.compile(r"[^\W\d_]+")
# "DupontJean" is two words, and the letters of "1a2bc3" are none.
_NAME_WORD = re.compile(r"(?<![^\W_])[^\W\d_]+(?![^\W\d_])(?!\d+[^\W\d_])")
_JOINT = re.compile(r"(?<=[a-zß-ÿ]{2})(?=[A-ZÀ-Þ][a-zß-ÿ]{2})")
_SHORTEST_LONE_NAME = 4


def path_values(name: str, known: Iterable[str] = ()) -> list[HeaderValue]:
    """A word of the `known` texts counts wherever it stands in the path, since it may be one part of a name."""
    path = PurePosixPath(name)
    stem = name if path.suffix[1:].isdigit() else name.removesuffix(path.suffix)
    words = {word.casefold() for text in known for word in _WORD.findall(text)}
    shared = [HeaderValue("other", word, _PLACE) for word in _WORD.findall(stem) if word.casefold() in words]
    return distinct([*(value for step in stem.split("/") for value in _in_step(step)), *shared])


@lru_cache(maxsize=256)
def _in_step(step: str) -> tuple[HeaderValue, ...]:
    matches = (match for match in _NUMBERS.finditer(_RANDOM_NAME.sub(" ", step)) if not _is_a_counter(match))
    numbers = (HeaderValue(str(match.lastgroup), match[0], _PLACE) for match in matches)
    return *numbers, *(HeaderValue("name", name, _PLACE) for name in _names(step))


def _is_a_counter(match: re.Match[str]) -> bool:
    return match.lastgroup == "other" and bool(_COUNTER.fullmatch(match[0]))


def _names(step: str) -> Iterator[str]:
    words = _NAME_WORD.findall(_JOINT.sub(" ", step))
    rare = [word for word in words if len(word) > 2 and not is_working_word(word)]
    if not rare:
        return
    listed = [word for word in rare if is_listed_name(word)]
    if len(rare) == 1:
        is_name = bool(listed) and len(rare[0]) >= _SHORTEST_LONE_NAME and (len(words) == 1 or rare[0].istitle())
    else:
        is_name = len(rare) <= 4 and (len(listed) > 1 or (bool(listed) and all(word[0].isupper() for word in rare)))
        # No list has every name, but folders of other things are seldom two rare words with capitals.
        is_name |= len(rare) == len(words) == 2 and all(word.istitle() for word in rare)
    if is_name:
        yield " ".join(rare)
