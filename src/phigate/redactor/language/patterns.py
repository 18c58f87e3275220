"""Identifiers that their form gives away: dates, long numbers, codes, postcodes and e-mail addresses."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from phigate.model.folding import fold_each
from phigate.redactor.language import terms
from phigate.redactor.language.tokens import Token


def _any_of(words: frozenset[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=lambda word: (-len(word), word))) + ")"


_MONTH = rf"(?:(?<![a-z])|(?<=[\d ]de)){_any_of(terms.MONTHS)}(?:(?![a-z])|(?=del? ?\d))\.?"
_MISREAD_MONTH = rf"{_any_of(frozenset(month[:2] for month in terms.MONTHS) - {'de', 'di', 'en'})}[a-z]{{0,7}}\.?"
_DAY = r"(?<!\d)(?<!\d\.)(?:[0-3] ?|\b[ol])?[\dl](?:st|nd|rd|th|er|o|°)?"
_YEAR = r"(?:[12](?: ?\d){3}|'?\d\d(?![\d:]))"
_BETWEEN = r"(?:[ ,;./-]{0,3}|,? ?(?:de|del|of) ?)"
_UNIT = rf"(?:%|°|/\s?[a-z]|{_any_of(terms.UNITS)}(?![a-z]))"
# A single letter after a long number is a check letter more often than a unit.
_LONG_UNIT = rf"(?:%|/\s?[a-z]|{_any_of(frozenset(unit for unit in terms.UNITS if len(unit) > 1))}(?![a-z])|u/)"
_START, _END = r"(?<![\w./-])(?<!\d,)", r"(?![\w/-]|[.,]\d)"
_AMOUNT = r"(?:0|[1-9]\d{0,2})(?:[.,]\d{1,3})?"

# A narrow digit such as 1 is sometimes read with a space beside it.
_TWO_DIGITS, _FULL_YEAR = r"\d(?:\s?\d)?", r"[12](?:\s?\d){3}"
_DATE = re.compile(
    rf"""(?<!\d)(?<!\d\.)(?:{_TWO_DIGITS}\s?([-/.])\s?{_TWO_DIGITS}\s?\1\s?(?:{_FULL_YEAR}|\d\d)
        |{_FULL_YEAR}\s?([-/._])\s?{_TWO_DIGITS}\s?\2\s?{_TWO_DIGITS})(?!\s?{_LONG_UNIT})
    |{_START}\w\w?/\w{{0,2}}/(?:\d\d|[12]\d{{2,3}}){_END}(?!\s?{_LONG_UNIT})
    |{_START}\d\d?[.,]?/[.,]?\d\d?[.,]?/[.,]?(?:19|20)\d\d{_END}
    |{_START}(?:0\d|1[0-2])/[0-3]\d(?!00)\d\d{_END}(?!\s?{_LONG_UNIT})
    |(?:(?<![\d.])[12]\d{{0,2}}\s|(?<!\S))[-/][01]\d[-/][0-3]\d{_END}
    |{_START}(?:19|20)\d\d-(?:0\d|1[0-2]){_END}
    |{_START}\d\d?\s?-\s?[a-z]\s?\S\s?\S\s?-\s?(?:\d\d){{1,2}}{_END}
    |{_START}(?!\d+0/\d+00)\d{{1,4}}[/-](?:19|20)\d\d{_END}""",
    re.VERBOSE,
)
_WRITTEN_DATE = re.compile(
    rf"{_DAY}{_BETWEEN}(?:{_MONTH}(?:{_BETWEEN}{_YEAR})?|{_MISREAD_MONTH}{_BETWEEN}(?:19|20)\d\d)"
    rf"|{_MONTH}{_BETWEEN}(?:{_DAY}{_BETWEEN}(?:\d{{4}}|{_YEAR})|{_FULL_YEAR}|{_DAY}(?!\d| ?{_UNIT}))"
    rf"|(?<![\w.,])(?:19|20)\d\d[ ./-]{_MONTH}[ ./-]{_DAY}(?!\d)"
    # Whatever was made of the month.
    rf"|(?<![\w.,])(?:(?:[a-z]{{2,4}}\.? )?[0-3]?\d(?:, ?|\. )|[0-3]?\d (?!{_UNIT}|to|and|in|of)[a-z]\w{{2,8}}\.? )"
    rf"(?:[17]9|20)\d\d(?![\w.,]\d| ?{_LONG_UNIT})"
)
_CONTACT = re.compile(
    r"[\w.]+@\w\S*|\bwww\.|https?:|\w\.(?:com|org|net|edu|gov|uk|fr|es)\b|\b\d{1,3}(?: ?\. ?\d{1,3}){3}\b"
    r"|(?<!\S)\+\d\d(?: \d{1,4}){2,}(?!\S)"
)
_POSTCODE = re.compile(rf"\b(?:[a-z]{{1,2}}\d[a-z\d]? [\do](?!{_UNIT})[abd-hjlnp-uw-z]{{2}}|[a-z]\d[a-z] ?\d[a-z]\d)\b")
_PLATE = re.compile(rf"\b(?:[a-z]{{2}}\d\d [a-z]{{3}}|\d{{4}} (?!{_UNIT})[b-df-hj-np-tv-z]{{3}})\b")
_GREAT_AGE = re.compile(r"\b(?:0?9\d|1[01]\d)[ -]?(?:y|yo|yrs?|years?|ans|anos)\b|(?<=\bage: )(?:9\d|1[01]\d)\b")
_FORMS = (
    ("date", _DATE),
    ("date", _WRITTEN_DATE),
    ("contact", _CONTACT),
    ("postcode", _POSTCODE),
    ("age", _GREAT_AGE),
    ("code", _PLATE),
)

_MEASUREMENT = re.compile(
    rf"""{_START}(?:
        (?:{_AMOUNT}\s?[-–]\s?{_AMOUNT} | [1-9]\d*00\s?[-–]\s?[1-9]\d*00  # a range
        | -?(?:0|[1-9]\d{{0,3}})[.,]\d{{1,3}}                             # a decimal
        | [1-9]\d{{0,3}}/-?[1-9]\d{{0,3}}                                 # a ratio
        | \d{{1,4}}(?:\s?[x×]\s?\d{{1,4}})+                               # a matrix
        | \d\d?(?::\d\d){{1,2}}                                           # a time
        | \d{{1,3}}(?:[.,]\d+)?{_UNIT}
        ){_END}
        | (?:[\d.,]+[x×/-])*(?:\d{{1,4}}(?:[.,]\d+)? | \d{{1,3}}[ ,.]?000 | [1-9]\d{{4,5}})\s?{_LONG_UNIT}
    )""",
    re.VERBOSE,
)
_DIGIT_GROUPS = re.compile(r"\+?\(?\d+(?:(?:[ ./-]|\) ?| ?\(| - )\d+)*")
_CODE = re.compile(r"[a-z\d]+(?:[-_/][a-z\d]+)*")
# As in TR3737TE102, where the spaces were too narrow to be read.
_SETTINGS = re.compile(r"(?:[a-z]{2,3})?[1-9]\d{0,3}(?:[a-z]{2,3}[1-9]\d{0,2}){1,2}")
_MEASURED = re.compile(rf"[<>=:(]*(?:\d+[.,]\d{{1,3}}{_END}|\d+(?:[.,/]\d+)? ?{_LONG_UNIT}|\d+ ?g\b)")
_AGE = re.compile(r"\(?\d+ ?(?:years?|yrs?|ans|anos)\b")


def mask_patterns(tokens: Sequence[Token]) -> None:
    for _, matched in match_patterns(tokens):
        for token in matched:
            token.masked = True


def match_patterns(tokens: Sequence[Token]) -> Iterator[tuple[str, list[Token]]]:
    """Each form that is found, by its name, and the tokens that have it."""
    text = _mend_look_alikes(fold_each(" ".join(token.text for token in tokens)))
    ends = list(accumulate(len(token.text) + 1 for token in tokens))
    for form, match in _identifying_matches(text):
        places = zip(tokens, ends, strict=True)
        yield form, [token for token, end in places if match.start() < end - 1 < match.end() + len(token.text)]


def starts_with_measurement(tokens: Sequence[Token]) -> bool:
    text = fold_each(" ".join(token.text for token in tokens[:3]))
    return bool(_MEASURED.match(text)) and not _AGE.match(text)


def starts_with_postcode(tokens: Sequence[Token]) -> bool:
    text = fold_each(" ".join(token.text for token in tokens[:2]))
    return bool(_POSTCODE.match(text) or re.match(r"(?:\S*,)?\d{5}(?:-\d{4})?(?![\w-])", text))


def _mend_look_alikes(text: str) -> str:
    """O and 0, l and 1, and S and 5 are alike in many typefaces: take each as its neighbours suggest."""
    text = re.sub(r"(?<=\d)[~—](?=\d{4})|(?<=\d{3}):(?=\d{4})", "-", text)
    text = re.sub(r"0(?=ct|v\b|vem|viem)|(?<=[a-z]{2})0(?=[a-z]{2})", "o", text)
    text = re.sub(r"(?:(?<=\bju)|(?<=\bjui)|(?<=\ba[bpv]ri))1", "l", text)
    text = re.sub(r"(?<=\d\d[ .-])[sb](?=\d+[ .-]\d\d)|(?<=\d\d)[sb](?=\d\d)", "5", text)
    text = re.sub(r"(?<=\d\d \d\d )oo\W?(?= \d\d)", lambda run: "0" * len(run[0]), text)
    return re.sub(
        r"(?:(?<=\d)|(?<=\d[/.-]))[ol]+(?=[/. -]?\d)", lambda run: run[0].replace("o", "0").replace("l", "1"), text
    )


def _identifying_matches(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for form, pattern in _FORMS:
        yield from ((form, match) for match in pattern.finditer(text))
    rest = _MEASUREMENT.sub(lambda match: match[0] if _runs_backward(match[0]) else "~" * len(match[0]), text)
    yield from (("number", match) for match in _DIGIT_GROUPS.finditer(rest) if _is_long_number(match[0]))
    yield from (("code", match) for match in _CODE.finditer(rest) if _is_code(match[0]))
    # Nine digits are a telephone or national number, even if a part of them looks like a range.
    groups = (
        match for match in _DIGIT_GROUPS.finditer(text) if not re.search(r"(?<![\d.])\d+\.\d+(?![\d.])", match[0])
    )
    yield from (
        ("number", match)
        for match in groups
        if len(re.findall(r"\d", match[0])) >= 9 and re.match(r"[+0]|\(\d+\)", match[0])
    )


def _runs_backward(text: str) -> bool:
    """A range goes from low to high."""
    ends = re.fullmatch(r"(\d+)-(\d+)", text)
    return bool(ends and int(ends[1]) > int(ends[2]))


def _is_long_number(text: str) -> bool:
    groups = re.findall(r"\d+", text)
    digits = sum(map(len, groups))
    # A date, with or without one of its signs, or groups with a leading zero, which no quantity has.
    is_no_quantity = len(groups) == 3 or re.fullmatch(r"\d{4}-\d\d|\d\d-\d{4}|(?:.*\D)?0(?!00)\d\d.*", text)
    return max(map(len, groups)) >= 5 or digits >= 7 or (digits == 6 and bool(is_no_quantity))


def _is_code(text: str) -> bool:
    """Letters and digits in a mixture that is too long for a probe, a preset or a setting."""
    numbers, letters = re.findall(r"\d+", text), re.findall(r"[a-z]+", text)
    technical = all(run in terms.UNITS or run in terms.ABBREVIATIONS for run in letters)
    if not numbers or not letters or (technical and (len(numbers) == 1 or _SETTINGS.fullmatch(text))):
        return False
    digits = sum(map(len, numbers))
    scrambled = len(text) >= 7 and 3 <= digits < len(text) - 1 and len(numbers) + len(letters) >= 3 and not technical
    serial = max(map(len, numbers)) >= 4 and len(text) >= 6
    return scrambled or serial or digits >= (5 if "-" in text else 7)
