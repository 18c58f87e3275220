"""Matching what was read in a picture with a patient's known values, though it is misread or partly masked."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from difflib import SequenceMatcher, get_close_matches
from itertools import accumulate, pairwise, permutations
from typing import NamedTuple

from phigate.corpus.file_key import HeaderValue
from phigate.model.folding import fold, squeeze, words
from phigate.model.geometry import Box
from phigate.oracle.text.dates import date_spellings, dates_in, readings
from phigate.oracle.text.needles import name_parts
from phigate.oracle.text.vocabulary import is_ordinary_word, technical_words
from phigate.text_finder import TextLine, Word

_LOOK_ALIKES = str.maketrans("oqil|sbz", "00111582")
_AS_LATIN = str.maketrans(
    "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩАБВГДЕЖЗИІКЛМНОПРСТУФХЦЧШЩЫЬЭЮЯ",
    "ABTAEZHOIKAMNEONPETYOXYOABBTAEX3NIKNMHONPCTYOXU4WWBB3OR",
)
_PEOPLE, _DATES = {"name", "clinician"}, {"date", "birth_date"}
_WORDS_IN_A_DATE = 5
_LABEL = re.compile(r"[^\W\d]{1,12}[.]?[:#=]|(?i:dob|id|mrn|acc|tel|fax|no)\.?(?=[+\d])|Dr[ae]?\.")
_TIME = re.compile(r"\d\d?(?::\d\d){1,2}\s?(?i:[ap]m)?")
# Shorter names must be whole words, spelled right.
_SHORTEST_MISREAD_NAME, _SHORTEST_CUT_NAME = 5, 4
_SHORTEST_PART_OF_A_NUMBER = 5
_FEWEST_DIGITS_READ = 6
_DECIMAL = re.compile(r"\d[.,:]\d")
_SHORTEST_PART_OF_A_PHRASE = 12
_LEAST_SHARE_READ = 0.8
_SHORTEST_FULL_NAME, _LEAST_OF_A_FULL_NAME = 8, 0.75
_LONG_NAME, _LEAST_OF_A_LONG_NAME = 12, 2 / 3
_LETTERS = re.compile(r"[^\W\d_]+")


class FoundText(NamedTuple):
    """An identifier in a picture."""

    kind: str
    text: str
    box: Box
    # Our own words for how it was recognised.
    how: str


def part_of(word: Word, start: int, end: int) -> Box:
    """The box of some of a word's characters. Their widths are not known, so a cut edge is drawn in a little."""
    left, top, right, bottom = word.box
    length = len(word.text)
    if not (word.text[:start].strip("([{<'\"") or word.text[end:].strip(".,;:)]}>'\"")):
        return word.box
    first, last = (start + 0.7 if start else 0) / length, (end - 0.7 if end < length else length) / length
    if right - left < bottom - top and length > 2:  # standing text may run either way
        return word.box
    low = left + int(first * (right - left))
    return low, top, max(left + int(last * (right - left)), low + 1), bottom


def without_label(kind: str, found: Iterable[Word], how: str) -> Iterator[FoundText]:
    """A tool may rightly leave the "DOB:" of "DOB:04/12/1931"."""
    for word in found:
        start = label.end() if (label := _LABEL.match(word.text)) else 0
        if word.text[start:].strip() and not _TIME.fullmatch(word.text):
            yield FoundText(kind, word.text[start:], part_of(word, start, len(word.text)), how)


class KnownText:
    def __init__(self, values: Iterable[HeaderValue], *, made_up: bool = False) -> None:
        """Names that are `made_up` are like no word, which saves loading the word lists."""
        self._is_a_word = (lambda _: False) if made_up else _is_a_word
        self._names: dict[str, str] = {}
        self._full_names: dict[str, str] = {}
        self._phrases: dict[str, str] = {}
        self._days: dict[date, str] = {}
        for kind, text, _, _ in sorted(values, key=lambda value: value.kind in {"birth_date", "name"}):
            if kind in _DATES:
                self._days |= dict.fromkeys(readings(text), kind)
            elif kind in _PEOPLE and (names := name_parts(kind, text)):
                self._names |= dict.fromkeys((*names, *as_latin(text)), kind)
                self._full_names |= dict.fromkeys(_run_together(names), kind)
            elif kind != "age":
                self._phrases[squeeze(fold(text))] = kind

    def find(self, line: TextLine) -> list[FoundText]:
        names = list(self._find_names(line)) or self._find_full_names(line)
        return [*names, *self._find_dates(line.words), *self._find_phrases(line)]

    def _find_full_names(self, line: TextLine) -> Iterator[FoundText]:
        """Two short names that are each misread, or run together, are still most of the two."""
        for run in (*zip(line.words), *pairwise(line.words)) if self._full_names else ():
            parts = [squeeze(fold(_LABEL.sub("", word.text, 1))) for word in run]
            read = "".join(parts).translate(_LOOK_ALIKES)
            for name, kind in self._full_names.items():
                is_near = abs(len(read) - len(name)) <= 2 and all(parts)
                least = _LEAST_OF_A_FULL_NAME if len(name) < _LONG_NAME else _LEAST_OF_A_LONG_NAME
                if is_near and SequenceMatcher(None, read, name).ratio() >= least:
                    if not any(part.isdigit() or self._is_a_word(part) for part in parts):
                        yield from without_label(kind, run, "a known name")
                    break

    def _find_names(self, line: TextLine) -> Iterator[FoundText]:
        on_line = self._names.keys() & words(line.text)
        for word in line.words:
            for letters in re.finditer(r"[^\W_]+", word.text):
                read = fold(letters[0])
                spellings = (read, *as_latin(letters[0]))
                for name, kind in self._names.items():
                    # "LONG AXIS" is not Mrs Long, unless her other name stands beside it.
                    is_plain = len(name) < 3 or name in technical_words()
                    is_beside = len(on_line) > 1 and name in on_line and name == read
                    if is_beside if is_plain else any(_is_name(one, name, self._is_a_word) for one in spellings):
                        yield FoundText(kind, letters[0], part_of(word, *letters.span()), "a known name")
                        break

    def _find_dates(self, line: Sequence[Word]) -> Iterator[FoundText]:
        if not (self._days and self._days_in(line)):
            yield from self._find_misread_dates(line)
            return
        taken: set[int] = set()
        for length in range(1, _WORDS_IN_A_DATE + 1):
            for start in range(len(line) - length + 1):
                span = range(start, start + length)
                if taken.isdisjoint(span) and (days := self._days_in(line[start : start + length])):
                    taken.update(span)
                    kind = min(self._days[day] for day in days)
                    yield from without_label(kind, line[start : start + length], "a known date")

    def _find_misread_dates(self, line: Sequence[Word]) -> Iterator[FoundText]:
        """One digit of eight is wrong, lost or added, in a word that is no other date. Or a month's name is misread."""
        for word in line:
            digits = "".join(filter(str.isdigit, word.text))
            if len(digits) in {7, 8, 9} and re.search(r"\d[-/]\d", word.text) and not dates_in(fold(word.text)):
                for day, kind in self._days.items():
                    spellings = [f"{day:{order}}" for order in ("%Y%m%d", "%d%m%Y", "%m%d%Y")]
                    if get_close_matches(digits, spellings, 1, 7 / 8):
                        yield from without_label(kind, [word], "a known date")
        for day, kind in self._days.items():
            for end in (end for end, word in enumerate(line, 1) if _differences(word.text[-4:], str(day.year)) < 2):
                runs = (line[start:end] for start in range(max(end - 3, 0), end))
                if run := next((run for run in runs if _misspells(TextLine(tuple(run)).text, day)), None):
                    yield from without_label(kind, run, "a known date")

    def _days_in(self, line: Sequence[Word]) -> set[date]:
        return dates_in(fold(" ".join(word.text for word in line))) & self._days.keys()

    def _find_phrases(self, line: TextLine) -> Iterator[FoundText]:
        places = [(word, at) for word in line.words for at, sign in enumerate(word.text) if sign.isalnum()]
        read = "".join(fold(word.text[at])[:1] or "?" for word, at in places)
        for phrase, kind in self._phrases.items():
            if span := _span_of(phrase, read, line.text):
                for word in dict.fromkeys(word for word, _ in places[span[0] : span[1]]):
                    inside = [at for own, at in places[span[0] : span[1]] if own is word]
                    text = word.text[inside[0] : inside[-1] + 1]
                    yield FoundText(kind, text, part_of(word, inside[0], inside[-1] + 1), "a known value")


def as_latin(name: str) -> list[str]:
    """Greek or Cyrillic capitals as the Latin ones that the reader takes some or all of them for."""
    bare = (sign for sign in unicodedata.normalize("NFD", name.upper()) if not unicodedata.combining(sign))
    parts = (part for part in _LETTERS.findall("".join(bare)) if not part.isascii())
    spelled = (part.translate(_AS_LATIN).lower() for part in parts)
    return [part for part in spelled if part.isascii() and len(part) >= _SHORTEST_MISREAD_NAME]


def _run_together(names: Iterable[str]) -> list[str]:
    pairs = (one + other for one, other in permutations(list(names)[:3], 2))
    return [both.translate(_LOOK_ALIKES) for both in pairs if len(both) >= _SHORTEST_FULL_NAME]


def _is_name(read: str, name: str, is_a_word: Callable[[str], bool]) -> bool:
    if name in (read, *_LETTERS.findall(read)):
        return True
    ours, theirs = read.translate(_LOOK_ALIKES), name.translate(_LOOK_ALIKES)
    if len(name) < _SHORTEST_MISREAD_NAME or len(read) < _SHORTEST_CUT_NAME:
        return ours == theirs and len(name) >= _SHORTEST_CUT_NAME and not read.isdigit()
    # The reader drops the ^ between names, and a mask that is too short leaves one end.
    alike = theirs in ours or theirs.startswith(ours) or theirs.endswith(ours)
    alike = alike or (abs(len(ours) - len(theirs)) <= 2 and SequenceMatcher(None, ours, theirs).ratio() >= 0.79)
    return alike and not read.isdigit() and not is_a_word(read)


def _misspells(text: str, day: date) -> bool:
    """It is no date as it stands, and two signs at most part it from this one with the month's name."""
    read = squeeze(fold(text))
    spellings = (one for one in date_spellings(f"{day:%Y%m%d}", set()) if not one.isdigit())
    is_near = bool(_LETTERS.search(read)) and any(_differences(read, one) <= 2 for one in spellings)
    # A month and a year, which a tool may rightly leave, read as a date too: the year's first digits are its day.
    rest = text[:-4]
    is_another = any(str(other.day) in rest for other in dates_in(fold(text)))
    return is_near and any(map(str.isdigit, rest)) and not is_another


def _differences(read: str, written: str) -> int:
    """How many signs are wrong, lost or added."""
    steps = SequenceMatcher(None, read, written, False).get_opcodes()
    return sum(max(end - start, last - first) for step, start, end, first, last in steps if step != "equal")


def _is_a_word(read: str) -> bool:
    from phigate.redactor.language.lexicon import Kind, load_lexicon

    return read.isalpha() and is_ordinary_word(read) and load_lexicon().kind(read) <= Kind.NAME_OR_WORD


def _span_of_a_number(number: str, read: str, line: str) -> tuple[int, int] | None:
    """Whole words of the number's length, with at most a quarter of its digits misread."""
    ends = list(accumulate((sum(map(str.isalnum, word)) for word in line.split()), initial=0))
    for start, end in (*pairwise(ends), *zip(ends, ends[2:], strict=False)):
        if end - start == len(number) and not _DECIMAL.search(line):
            same = "".join(digit for digit, other in zip(number, read[start:end], strict=False) if digit == other)
            if len(same.lstrip("0")) >= max(_FEWEST_DIGITS_READ, 0.75 * len(number)):
                return start, end
    return None


def _span_of(phrase: str, read: str, line: str) -> tuple[int, int] | None:
    """Where the line has most of the phrase, or so long a part of it that chance would not give it."""
    if len(phrase) <= _SHORTEST_PART_OF_A_NUMBER:
        whole = phrase in words(line)
        return (read.find(phrase), read.find(phrase) + len(phrase)) if whole and phrase in read else None
    ours, theirs = read.translate(_LOOK_ALIKES), phrase.translate(_LOOK_ALIKES)
    if phrase.isdigit() and (span := _span_of_a_number(phrase, ours, line)):
        return span
    if not any(theirs[at : at + 3] in ours for at in range(len(theirs) - 2)):
        return None
    blocks = [block for block in SequenceMatcher(None, ours, theirs, False).get_matching_blocks() if block.size > 1]
    if not blocks:
        return None
    start, end = blocks[0].a, blocks[-1].a + blocks[-1].size
    if sum(block.size for block in blocks) >= _LEAST_SHARE_READ * max(len(phrase), end - start):
        return start, end
    at, there, size = max(blocks, key=lambda block: block.size)
    part = phrase[there : there + size]
    if sum(map(str.isdigit, part.strip("0"))) >= _SHORTEST_PART_OF_A_NUMBER:
        # Not digits that are strung together from the line's measurements.
        as_one = any(ours[at : at + size] in word.translate(_LOOK_ALIKES) for word in words(line))
        return (at, at + size) if as_one else None
    return (at, at + size) if size >= max(_SHORTEST_PART_OF_A_PHRASE, 0.6 * len(phrase)) else None
