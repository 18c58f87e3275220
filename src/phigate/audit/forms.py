"""The text in a picture that is an identifier on the face of it."""

import re
from collections.abc import Collection, Iterator, Sequence

from phigate.audit.proper_names import institutions_in, is_a_name, people_in
from phigate.corpus.file_key import values_inside
from phigate.corpus.file_key.names import is_working_word
from phigate.corpus.file_key.values import identifies
from phigate.model.folding import fold
from phigate.model.geometry import overlaps
from phigate.model.places import PIXELS
from phigate.oracle.text.chance import is_filler
from phigate.redactor.language import terms
from phigate.redactor.language.addresses import mask_addresses
from phigate.redactor.language.forms import find_identifier_forms
from phigate.redactor.language.lexicon import Kind, load_lexicon
from phigate.redactor.language.tokens import tokenise
from phigate.text_finder.results import TextLine, Word, enclose

# Postcodes and short codes are like probes and presets.
_KIND_BY_FORM = {
    "date": "date",
    "contact": "email",
    "age": "age",
    "labelled_name": "name",
    "labelled_address": "address",
    "labelled_number": "mrn",
    "number": "other",
    "code": "other",
}
_FEWEST_DIGITS = {"labelled_number": 4, "date": 3}
_LONG_NUMBER = re.compile(
    r"(?<![\d.,])\d{7,}(?![.,]\d)|\d{3}[-.) ]{1,2}\d{2,3}[-. ]\d{4}|[A-Z](?:-?\d){6,}"
    r"|(?=(?:-?\d){8})\d{2,}(?:-\d{2,}){2}"
)
# Before a ZIP code on a line of its own. Those that are also a modality, a view or a label are left out.
_STATES = "A[KLRZ]|C[AO]|D[CE]|FL|GA|HI|I[ALN]|K[SY]|M[DENOT]|N[CDEHJVY]|O[HKR]|RI|SD|T[NX]|UT|V[AT]|W[AIVY]"
# What the reference's patterns leave to their labels.
_OTHER_FORMS = (
    ("age", re.compile(r"(?i)\b(?:age|edad)\W{0,2}0?(?:9[1-9]|1[01]\d)\b|\b(?:9[1-9]|10\d) ?/ ?[MF]$")),
    ("vehicle_id", re.compile(r"\b[A-Z]{2}-\d{3}-[A-Z]{2}\b")),
    ("national_id", re.compile(r"(?<!\S)[12] \d\d [01]\d \d[\dAB] \d{3} \d{3}(?: \d\d)?(?!\S)")),
    ("plan_number", re.compile(r"\b[A-Z]{1,3}\d\w\w? \d{3} \d{3}\b|\b\d[A-Z]\w\d-[A-Z]\w\d-[A-Z]{2}\d\d\b")),
    ("date", re.compile(r"(?<![\d.,])[0-3]\d(?:,[01]\d[.,]|\.[01]\d,)(?:19|20)\d\d\b")),
    ("date", re.compile(r"\b[0-3]?\d ?de ?[a-z]{4,10} ?de ?(?:19|20)\d\d\b")),
    ("phone", re.compile(r"(?<!\d )\b[6-9]\d\d(?: \d{3} \d{3}|(?: \d\d){3})\b(?! ?\d)")),
    ("device_id", re.compile(r"(?i)(?:(?<=s[eé]rie: )|(?<=serial: )|(?<=serial no\.: ))[a-z]{0,4}\d{5}\w*")),
    ("ip_address", re.compile(r"(?<![\d.])(?:10|172|192)(?:\.\d{1,3}){3}(?![\d.])")),
    ("address", re.compile(r"^\d{1,5} ?(?:[NSEW] ?)?[A-Z][a-z]{2,} (?:Dr|St|Rd|Ave|Ln|Blvd|Ct)\b|\bAvda\.\D{4,}\d+")),
    ("address", re.compile(r"(?:^|(?<=, ))\d{5} ?[A-ZÁÉ][a-zà-ÿ]{3,}$")),
    ("address", re.compile(r"\b\d{1,4},? ?(?:rue|avenue|boulevard|allée|chemin|impasse) ?d[eu]s? ?[A-ZÉ]\w+")),
    ("address", re.compile(rf"^(?:{_STATES}) ?\d{{5}}(?:-\d{{4}})?$")),
    ("address", re.compile(r"\b[A-Z][a-z]{2,}, ?[A-Z]{2} ?\d{5}\b|\bC/ ?(?:[a-z]+ )*[A-ZÁ][^\W\d]{2,}\D*\d+")),
)
# As "ca11" is, which would count as a part of the number after it.
_MISREAD_WORD = re.compile(r"[A-Za-z][a-z]+[01]{1,2}[a-z]*")
_TIME = re.compile(r"(?:[01]\d|2[0-3])(?:[:.]?[0-5]\d){2}")
_BORN = re.compile(r"(?i)\b(?:d\.?[o0]\.?b|born|birth|ddn|naissance|n[eé]e? le|nac(?:imiento)?|geb)(?![a-z])")
_DUMMY_DATE = re.compile(r"(?:0?1\W0?1\W190[01]|190[01]\W0?1\W0?1|0+\W0+\W0+)")
# Tissue is now and then read as a few doubtful characters.
_LEAST_CONFIDENCE = 0.3


def find_forms(lines: Sequence[TextLine], seen: Collection[str] = ()) -> Iterator[tuple[str, Sequence[Word]]]:
    """Each identifier's kind and words. `seen` has the folded words of names that the original showed."""
    for kind, words in (*_by_the_reference(lines), *(found for line in lines for found in _in_line(line, seen))):
        # A time of day whose colons were lost is a long number or a date too. It goes to review.
        own = [word for word in words if not ((kind == "other" or ":" in word.text) and _TIME.fullmatch(word.text))]
        # A bare number has only its length to show, so all of it must have been read.
        if own and (min if kind == "other" else max)(word.confidence for word in own) >= _LEAST_CONFIDENCE:
            yield kind, own if kind.endswith("date") else list(filter(_tells, own)) or own


def _tells(word: Word) -> bool:
    """A tool may rightly leave a label, a title, an initial or a small word beside what it masks."""
    key = fold(word.text).strip(".,:;()")
    is_small = key.isalpha() and (
        len(key) < 3 or key in terms.TITLES or (word.text.islower() and key in terms.FUNCTION_WORDS)
    )
    return len(key) > 1 and not (is_small or word.text.endswith(":") or _MISREAD_WORD.fullmatch(word.text))


def _by_the_reference(lines: Sequence[TextLine]) -> Iterator[tuple[str, Sequence[Word]]]:
    found = find_identifier_forms(lines)
    dates = [enclose(*(word.box for word in words)) for form, words in found if form == "date"]
    for form, words in found:
        value = TextLine(words)
        if (kind := _KIND_BY_FORM.get(form)) and _is_sure(form, value):
            # A date is a long number too, and a policy that keeps dates must see it as a date.
            is_date = kind == "date" or (kind in {"mrn", "other"} and value.box in dates)
            yield ("birth_date" if _is_of_birth(value, lines) else "date") if is_date else kind, words


def _is_sure(form: str, value: TextLine) -> bool:
    text = value.text
    if _DUMMY_DATE.fullmatch(text):
        return False
    if form != "date" and text.isdigit() and is_filler(text):  # as a column of black boxes is read
        return False
    if form == "labelled_name":
        return is_a_name(value)
    if form == "labelled_address" and not re.search(r"\b\d+\b", text):
        return False
    if form in {"number", "code"} and not (_LONG_NUMBER.search(text) or values_inside(text, PIXELS)):
        return False
    says_something = form == "date" or identifies(_KIND_BY_FORM[form], text)
    return says_something and sum(map(str.isdigit, text)) >= _FEWEST_DIGITS.get(form, 0)


def _is_of_birth(date: TextLine, lines: Sequence[TextLine]) -> bool:
    """Its label is the nearest word with letters, on its left or above it."""
    left, top, right, bottom = date.box
    words = [word for line in lines for word in line.words if re.search(r"[^\W\d]{2}", word.text)]
    beside = sorted((word for word in words if overlaps(word.box, (0, top, left + 1, bottom))), key=lambda w: w.box)
    above = [word for word in words if overlaps(word.box, (left, top - 2 * (bottom - top), right, top))]
    return bool(_BORN.search(" ".join(word.text for word in beside[-2:] or above)))


def _in_line(line: TextLine, seen: Collection[str]) -> Iterator[tuple[str, Sequence[Word]]]:
    yield from (("name", words) for words in people_in(line, seen))
    yield from (("institution", words) for words in institutions_in(line))
    if re.search(r"\d", line.text):
        yield from _street(line)
        for kind, form in _OTHER_FORMS:
            yield from ((kind, _words_at(line, *match.span())) for match in form.finditer(line.text))


def _street(line: TextLine) -> Iterator[tuple[str, Sequence[Word]]]:
    """A house number, a word for a street, and the street's own name."""
    tokens = tokenise(line, load_lexicon())
    mask_addresses(tokens)
    address = [token for token in tokens if token.masked]
    streets = (token for token in address if token.key in terms.STREETS - terms.ABBREVIATIONS)
    names = (token for token in address if token.capitalised and token.key not in terms.STREETS)
    is_named = any(token.kind > Kind.CLINICAL and not is_working_word(token.key) for token in names)
    if is_named and any(streets) and any(token.has_digit for token in address):
        yield "address", [token.word for token in address]


def _words_at(line: TextLine, start: int, end: int) -> Sequence[Word]:
    first, last = (line.text.count(" ", 0, at) for at in (start, end - 1))
    return line.words[first : last + 1] or line.words
