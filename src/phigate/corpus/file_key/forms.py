"""The identifiers inside free text, known by their form or by the word before them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from phigate.corpus.file_key.names import full_names_in, is_lone_name, is_working_word
from phigate.corpus.file_key.values import HeaderValue

_START, _END = r"(?<![^\W_])(?<!\d[.,/-])", r"(?![^\W_]|[.,/-]\d)"
_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_MONTH_NAME = r"(?i:jan|f[eé][bv]|mar|a[pvb]r|ma[yi]|ju[nl]|jui|aug|ao[uû]|ago|sep|oct|nov|d[eéi]c|ene)[^\W\d_]{0,7}\.?"
_DATE = (
    rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])|{_YEAR}[-/.:]{_MONTH}[-/.:]{_DAY}"
    rf"|{_DAY}[-/.]{_DAY}[-/.]{_YEAR}|{_DAY}/{_DAY}/\d\d"
    rf"|{_DAY}(?:st|nd|rd|th|er)?(?:[ -]| de )?{_MONTH_NAME}(?:[ -]|, | de )?{_YEAR}"
    rf"|{_MONTH_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}"
)
_PHONE = r"\+\d{1,3}[ .-]?(?:\(?\d{1,4}\)?[ .-]?){2,5}\d\d|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}|0\d(?:[ .]\d\d){4}"
_CODE = r"(?=[A-Za-z/-]*\d)[A-Za-z\d]+(?:[/-][A-Za-z\d]+|(?<=\d) \d{2,}(?![\w/.-]))*"
_NAME_WORD = r"[A-ZÀ-ÞĀ-ЯЁ][^\W\d_]+(?:['’-][^\W\d_]+)*"
_NAME = rf"(?:[A-Z]\.? )*{_NAME_WORD}(?:(?:[ ^]|, )(?:[A-Z]\.? )?{_NAME_WORD}(?![\w:]| ?:)){{0,2}}"
_NUMBER_SIGN = r"(?: ?(?i:no|nr|number|n°|id|#))?[.:#= ]{1,3}"
_AGE = r"(?:0?9[1-9]|1[01]\d)"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_STREET = r"Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Boulevard|Blvd|Court|Way|Terrace|Close"
_NAMESPACE = r"(?:w3\.org|purl\.org|nema\.org|ns\.adobe|schema)"
_INSTITUTION = r"Hospital|Clinic|Infirmary|Memorial|Health|Medical Cent(?:er|re)"
_SETTING = r"KVP?|MAS?|M[MLS]|T[REI]|FOV|[BDTX]"
_RELATIVE = r"wife|husband|spouse|partner|mother|father|daughter|son|sister|brother|guardian|carer"


def _labelled(labels: str) -> str:
    return rf"(?i:{labels}){_NUMBER_SIGN}({_CODE})"


# In this order: what an earlier form takes, a later one does not see. The value is the group, if there is one.
_FORMS = [
    (kind, re.compile(f"{_START}(?:{form}){_END}"))
    for kind, form in (
        ("email", r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"),
        ("url", rf"(?:https?://|(?<!/)www\.)(?!\S*{_NAMESPACE})(?=\S*[\d?~])[\w.-]+(?::\d+)?/[^\s<>\"]*[\w/]"),
        ("uid", r"(?!1\.2\.840\.10008\.)[12](?:\.\d+){5,}|2\.25\.\d{12,}"),
        ("ip_address", rf"(?:10|[12]\d\d)(?:\.{_OCTET}){{3}}"),
        ("birth_date", rf"(?i:dob|d\.o\.b|born(?: on)?|birth ?date|date of birth|née? le)[.: ]{{1,3}}({_DATE})"),
        ("date", rf"({_DATE})(?:T?\d{{4,6}}(?:\.\d+)?)?"),
        ("national_id", r"\d{3}-\d\d-\d{4}"),
        ("fax", rf"(?i:fax){_NUMBER_SIGN}({_PHONE})"),
        ("phone", rf"(?i:tel|phone|call|mobile){_NUMBER_SIGN}(\(?\d[\d ().-]{{5,16}}\d)|{_PHONE}"),
        ("mrn", _labelled("mrn|pid|patient id|hospital no|record")),
        ("accession", _labelled("acc|accession|order|specimen")),
        ("national_id", _labelled("ssn|nhs|passport")),
        ("plan_number", _labelled("member|policy|insurance")),
        ("account_number", _labelled("acct|account")),
        ("licence_number", _labelled("licen[cs]e|certificate")),
        ("vehicle_id", _labelled("vin|vehicle")),
        ("device_id", _labelled("s/n|serial")),
        ("age", rf"{_AGE} ?-?(?i:y/?o|y|yrs?|years?|ans|años)|(?i:aged?)[: ]{{1,2}}{_AGE}"),
        ("address", rf"\d{{1,5}} (?:[NSEW]\.? )?(?:{_NAME_WORD} ){{1,3}}(?:{_STREET})"),
        ("institution", rf"(?:{_NAME_WORD} ){{1,3}}(?:{_INSTITUTION})"),
        ("clinician", rf"(?:Dr[ae]?|DR|dr|Prof|Doctor|Docteur)(?:[ _]|\. ?)({_NAME})"),
        ("name", rf"(?:Mrs?|Ms|Miss|Mme|Mlle|Sra?)\.? ({_NAME})"),
        ("name", rf"(?i:(?:patient|name|nom|nombre|paciente) ?[:=] ?|(?:{_RELATIVE})[:,]? )({_NAME})"),
        ("name", r"[^\W\d_]{2,}\^[^\W\d_]{2,}(?:\^[^\W\d_]*)*"),
        # Procedure codes and b-values have up to five digits.
        ("other", r"(?:[A-Za-z]{1,6}-?)?0*[1-9]\d{5,}(?<!0000)[A-Za-z]?"),
        ("other", rf"(?!(?:\d|{_SETTING})+\b)(?=(?:[A-Z]*\d){{6}})[A-Z\d]{{8,24}}(?<!0000)"),
    )
]
_FEWEST_DIGITS = 4
# More than this make a table of offsets or settings.
_MOST_BARE_NUMBERS = 6
_NAME_PARTS = re.compile(r"[ ^,]+")
_LONGEST_REMEMBERED = 256
_WIDE_RUN = re.compile(rb"(?:[ -~]\0){7,}")
_PRINTABLE_RUN = re.compile(rb"(?:[ -~]|[\xc2-\xdf][\x80-\xbf]){7,}")


def values_inside(text: str, place: str, tag: str | None = None) -> list[HeaderValue]:
    find = _remembered if len(text) <= _LONGEST_REMEMBERED else _find
    return [HeaderValue(kind, found, place, tag) for kind, found in find(text)]


def values_hidden(data: bytes, place: str, tag: str | None = None) -> list[HeaderValue]:
    """In a field that is not meant for clinical words, so that two names' worth of other words are a name."""
    narrow = _WIDE_RUN.sub(lambda run: b"\0" + run[0][::2] + b"\0", data)
    texts = [run.decode(errors="replace").strip() for run in _PRINTABLE_RUN.findall(narrow)]
    names = [HeaderValue("name", text, place, tag) for text in texts if is_lone_name(text)]
    return names + [value for text in texts for value in values_inside(text, place, tag)]


def _find(text: str) -> tuple[tuple[str, str], ...]:
    found = []
    for kind, form in _FORMS:

        def take(match: re.Match[str], kind: str = kind) -> str:
            value = match[match.lastindex or 0]
            if kind in {"name", "clinician"}:
                value = _name_alone(value, guessed=not match.lastindex)
            elif kind == "institution":
                value = "" if all(map(is_working_word, value.split()[:-1])) else value
            elif match.lastindex and sum(map(str.isdigit, value)) < _FEWEST_DIGITS:
                value = ""
            if value:
                found.append((kind, value))
            return "\n" if value else match[0]

        text = form.sub(take, text)
    if sum(kind == "other" for kind, _ in found) > _MOST_BARE_NUMBERS:
        found = [(kind, value) for kind, value in found if kind != "other"]
    return (*found, *(("name", name) for name in full_names_in(text)))


_remembered = lru_cache(maxsize=4096)(_find)


def _name_alone(text: str, *, guessed: bool) -> str:
    """Without the clinical words that follow it. Siemens writes protocols as names: "Head^Routine"."""
    parts = _NAME_PARTS.split(text)
    if guessed:
        return text if any(full_names_in(text.title())) else ""
    return " ".join(_leading(parts))


def _leading(parts: list[str]) -> Iterator[str]:
    for part in parts:
        if len(part.rstrip(".")) > 1:
            if is_working_word(part):
                return
            yield part
