"""The values of a DICOM header that point to a person, a place, a device or a day.

PS3.15's Table E.1-1 says which attributes may. Some are identifiers as a whole. Descriptions, report text and private
attributes are mostly clinical or technical, so only the identifiers inside them count. Times of day, sex and weight
are in the table too, but many patients share their values.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from pydicom.datadict import keyword_for_tag

from phigate.corpus.file_key.forms import values_hidden, values_inside
from phigate.corpus.file_key.names import is_listed_name, is_lone_name, is_working_word, possible_names_in
from phigate.corpus.file_key.values import HeaderValue, identifies
from phigate.formats.dicom.header import Attribute, Header
from phigate.model.ps3_15 import Rule, content_item_rules, rule_for

# Matched against the whole of an attribute's or a report item's name without its spaces, in this order.
_KINDS = {
    "mrn": r"(Other)?PatientIDs?|MedicalRecordLocator|(ClinicalTrial)?Subject(Reading)?ID",
    "plan_number": r"InsurancePlanIdentification",
    "accession": r".*AccessionNumber|.*OrderNumber.*|(Placer|Filler)Number|BarcodeValue|LabelText"
    r"|(Study|Admission|ServiceEpisode|Results|Interpretation|ContainerComponent)ID"
    r"|(Requested|Scheduled|Performed)Procedure(Step)?ID|.*(Container|Specimen|Slide)Identifier",
    "phone": r".*(Telephone|Phone)Number.*|.*TelecomInformation",
    "address": r".*Address(Trial)?|RegionOfResidence|.*InstitutionResidence|GPS(Dest)?L(at|ong)itude",
    "institution": r"InstitutionName|IssuerOf.*|.*IDIssuer|.*Organization(Name)?|CurrentPatientLocation"
    r"|SourceOfPreviousValues"
    r"|(ScheduledStudy|ScheduledProcedureStep|Performed|RequestedProcedure|OrderEnterer)Location"
    r"|ClinicalTrial(Site|Sponsor|CoordinatingCenter|ProtocolEthicsCommittee)(Name|ID|ApprovalNumber)",
    "device_id": r".*StationName|.*AETitle|.*AE|.*SerialNumber|.*Device(Alternate)?Identifier|TreatmentMachineName"
    r"|(Plate|Generator|Cassette|Gantry|Detector|.*Device|XRaySource|XRayDetector|Network)ID|Originator"
    r"|Device(Observer|Subject)Name",
    "name": r"CameraOwnerName|TopicAuthor|NameToUse|.*LoginName",
}
# Written about the patient, so a sentence in one is his own even with no identifier's form in it.
_PERSONAL_NOTES = {"PatientComments", "IdentifyingComments", "VisitComments"}
_TEXT_VRS = {"AE", "LO", "LT", "SH", "ST", "UC", "UR", "UT"}
_BINARY_VRS = {"OB", "OW", "UN"}
_NOTHING_INSIDE = {"AS", "CS", "DS", "IS", "TM"}
# These name a standard, a code list or a piece of software, and are the same in everyone's files.
_NOT_AN_INSTANCE = re.compile(r"Class|Syntax|CodingScheme|Context|MappingResource|Creator|Template|Palette")
_SHORTEST_OWN_UID = 36
_MOST_WORDS_IN_AN_ID = 3
_LIKE_SETTINGS = {"other", "uid", "ip_address", "url", "date"}
_PEOPLE = {"name", "clinician"}
_DEPARTMENT = "00081040"
_STANDARD_UID_ROOT = "1.2.840.10008."
_EQUIPMENT = re.compile(
    "Manufacturer(ModelName)?|SoftwareVersions|TransducerData|ProcessingFunction|CodingSchemeDesignator"
)
_CONCEPT_NAME, _CODE, _SCHEME, _TEXT_VALUE = 0x0040A043, 0x00080100, 0x00080102, 0x0040A160
_CODE_MEANING, _INSTITUTION_CODE = 0x00080104, 0x00080082
_CODE_ITSELF = {_CODE, _SCHEME, 0x00080103, 0x00080119, 0x00080120}
_OLDEST_IN_SAFE_HARBOR = 90  # which stands for "90 or older"
_WORD = re.compile(r"[^\W_]+")
_IN_WORDS = re.compile(r"\D+ \D+")
_CODE_LIKE = re.compile(r"(?=(?:\D*\d){3})(?=.*[A-Za-z])\S{6,}")
# A maker's longer blocks are tables of settings. Whoever keeps one fails the assessment for that.
_LONGEST_BINARY_BYTES = 1024

# How an attribute is read, if it is not as one of the kinds.
_INSIDE, _CODE_OR_INSIDE, _NOTE, _PRIVATE, _REPORT, _TECHNICAL, _KEPT = (f"<{number}>" for number in range(7))
_Found = tuple[tuple[HeaderValue, ...], tuple[HeaderValue, ...]]
_remembered: dict[tuple[object, ...], _Found] = {}


def dicom_values(header: Header) -> Iterator[HeaderValue]:
    """Values at the top level come first, so that one found twice is keyed where users would look for it."""
    whole: list[HeaderValue] = []
    guessed: list[HeaderValue] = []
    technical, kept = [], []
    for attribute in header.every(_reading):
        reading = _reading(attribute.tag, attribute.vr)
        if reading is _KEPT and attribute.within.tags and attribute.vr in _TEXT_VRS:
            reading = _nested_reading(attribute.within.tags, attribute.tag)
        if reading is _TECHNICAL:
            technical.append(attribute.raw)
        elif reading is _KEPT:
            kept.append(attribute)
        elif reading:
            found = _recall(attribute, reading)
            whole += found[0]
            guessed += found[1]
    everyones = b"\n".join(technical).decode("latin-1").casefold()
    for value in sorted(whole, key=lambda value: value.place in {"sequence", "report_item", "file_meta"}):
        yield from _apart_from(everyones, value)
    if guessed:
        # A maker's private copy of a setting or of a version is no identifier, whatever its form.
        settings = b"\n".join(attribute.raw for attribute in kept).decode("latin-1").casefold() + everyones
        for value in guessed:
            if value.kind not in _LIKE_SETTINGS or value.text.casefold() not in settings:
                yield from _apart_from(everyones, value) if value.kind in _PEOPLE else (value,)


@lru_cache(maxsize=8192)
def _reading(tag: int, vr: str) -> str | None:
    if tag >> 16 & 1:
        return _PRIVATE if tag & 0xFFFF >= 0x1000 and vr in _TEXT_VRS | {"PN", "DA", "DT", "UI", "UN", "OB"} else None
    rule = rule_for(tag)
    keyword = keyword_for_tag(tag) or (rule.name.title().replace(" ", "") if rule else "")
    if vr == "PN":
        return "name" if re.search("Patient|ResponsiblePerson", keyword) else "clinician"
    if vr in {"DA", "DT"}:
        return None if _NOT_AN_INSTANCE.search(keyword) else "birth_date" if "Birth" in keyword else "date"
    if vr == "UI":
        return _KEPT if not rule else _CODE_OR_INSIDE if _NOT_AN_INSTANCE.search(keyword) else "uid"
    if vr == "AS":
        return "age"
    if (vr == "CS" and not (rule and _kind_named(keyword))) or _EQUIPMENT.fullmatch(keyword):
        return _TECHNICAL
    return _REPORT if tag == _TEXT_VALUE else _text_reading(rule, keyword, vr)


def _text_reading(rule: Rule | None, keyword: str, vr: str) -> str | None:
    if keyword in {"CurveData", "Signature"}:
        return _PRIVATE
    if rule is None:
        return _INSIDE if vr in {"AE", "LT", "UR", "UT"} else _KEPT if vr in _TEXT_VRS | _NOTHING_INSIDE else None
    if (kind := _kind_named(keyword)) and vr in {*_TEXT_VRS, "CS", "DS"}:
        return kind
    if vr not in _TEXT_VRS:
        return _PRIVATE if vr in {"OB", "UN"} and keyword != "EncapsulatedDocument" else None
    return _NOTE if keyword in _PERSONAL_NOTES else _INSIDE if "clean_descriptors" in rule.options else _CODE_OR_INSIDE


@lru_cache(maxsize=1024)
def _nested_reading(sequences: tuple[int, ...], tag: int) -> str:
    """The table has no row for a code's meaning, but may have one for the sequence that it is in."""
    if tag in _CODE_ITSELF or not any(map(rule_for, sequences)):
        return _KEPT
    return "institution" if sequences[-1] == _INSTITUTION_CODE and tag == _CODE_MEANING else _INSIDE


def _kind_named(name: str) -> str | None:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name)), None)


def _recall(attribute: Attribute, reading: str) -> _Found:
    """The files of a series repeat nearly all their values."""
    start, end = attribute.element.span
    if reading is _REPORT or (end - start > _LONGEST_BINARY_BYTES and attribute.vr not in _BINARY_VRS):
        return _read(attribute, reading)
    within, end = attribute.within, min(end, start + _LONGEST_BINARY_BYTES)
    key = attribute.tag, attribute.vr, within.data[start:end], within.tags, within.character_set
    if key not in _remembered:
        if len(_remembered) > 8192:
            _remembered.clear()
        _remembered[key] = _read(attribute, reading)
    return _remembered[key]


def _read(attribute: Attribute, reading: str) -> _Found:
    """The values that the attribute is for, and those that were guessed from their form."""
    place, path, vr = _place(attribute), attribute.path, attribute.vr
    if reading is _REPORT:
        reading = _report_reading(attribute)
    elif reading is _PRIVATE and vr in _BINARY_VRS:
        start, end = attribute.element.span
        return (), tuple(
            values_hidden(attribute.within.data[start : min(end, start + _LONGEST_BINARY_BYTES)], place, path)
        )
    texts = [text for text in attribute.values if not text.startswith(_STANDARD_UID_ROOT)]
    if reading == "accession":
        reading = _label_reading(attribute.text)
    if not reading.startswith("<"):
        whole = tuple(HeaderValue(reading, part, place, path) for text in texts for part in _parts(reading, vr, text))
        inside = values_inside(attribute.text, place, path) if reading in {"phone", "address"} else []
        return whole, tuple(inside)
    if vr == "UI" and reading is not _PRIVATE:
        return (), tuple(HeaderValue("uid", text, place, path) for text in texts if len(text) >= _SHORTEST_OWN_UID)
    guessed = [value for text in texts for value in values_inside(text, place, path)]
    if vr == "PN":
        guessed += [HeaderValue("name", part, place, path) for text in texts for part in _parts("name", vr, text)]
    elif reading is _PRIVATE:
        guessed += [HeaderValue("name", text, place, path) for text in texts if is_lone_name(text)]
    elif path == _DEPARTMENT:
        guessed += [HeaderValue("institution", text, place, path) for text in texts if _is_named_after_someone(text)]
    elif not guessed and reading in {_CODE_OR_INSIDE, _NOTE}:
        is_own = _CODE_LIKE.fullmatch if reading is _CODE_OR_INSIDE else lambda text: len(text.split()) > 2
        names = possible_names_in(attribute.text) if reading is _NOTE else ()  # the rest may be clinical
        guessed = [HeaderValue("other", text, place, path) for text in names or filter(is_own, texts)]
    return (), tuple(guessed)


def _label_reading(text: str) -> str:
    """A label's text may be a sentence, or a name with a word beside it."""
    if len(text.split()) > _MOST_WORDS_IN_AN_ID:
        return _INSIDE
    return _NOTE if _IN_WORDS.fullmatch(text) and possible_names_in(text) else "accession"


def _is_named_after_someone(department: str) -> bool:
    """Every hospital has a "Radiology", and few a "Whitfield Pavilion"."""
    words = _WORD.findall(department)
    return len(words) > 1 and any(is_listed_name(word) and not is_working_word(word) for word in words)


def _report_reading(text_value: Attribute) -> str:
    """By Table E.3.4-1, which goes by the name of the report's item."""
    for name in text_value.within.items(_CONCEPT_NAME):
        if rule := content_item_rules().get((name.text(_CODE), name.text(_SCHEME), "TEXT")):
            kind = _kind_named("".join(word[0].upper() + word[1:] for word in _WORD.findall(rule.name)))
            return kind or (_INSIDE if "clean_descriptors" in rule.options else _CODE_OR_INSIDE)
    return _INSIDE


def _parts(kind: str, vr: str, text: str) -> list[str]:
    if vr == "PN":
        return [group.strip("^ ") for group in text.split("=")]
    if kind == "age":
        return [text] if text[-1:] == "Y" and text[:-1].isdecimal() and int(text[:-1]) > _OLDEST_IN_SAFE_HARBOR else []
    if vr in {"DA", "DT"}:
        day = text if "." in text[:8] else text[:8]  # the old standard wrote 1997.04.24
        return [day] if len(day) >= 8 else []
    return [text]


def _place(attribute: Attribute) -> str:
    outer = attribute.within.tags
    if any(tag >> 16 & 1 for tag in attribute.tags):
        return "private_attribute"
    if outer:
        return "report_item" if _CONCEPT_NAME in attribute.within else "sequence"
    if attribute.tag >> 16 == 2:
        return "file_meta"
    is_prose = attribute.vr in {"LT", "ST", "UT"} or re.search("Description|Comment", keyword_for_tag(attribute.tag))
    return "uid" if attribute.vr == "UI" else "free_text" if is_prose else "metadata"


@lru_cache(maxsize=1024)
def _apart_from(technical: str, value: HeaderValue) -> tuple[HeaderValue, ...]:
    """Leave out what every tool rightly keeps elsewhere: the "CT" of a phantom's name, a maker given as the site."""
    if not identifies(value.kind, value.text):
        return ()  # what is left of "Test^S R" would be initials
    if value.kind in _PEOPLE:
        words = set(_WORD.findall(technical))
        # Two rare words of a name are no coincidence: someone typed it there.
        if sum(not is_working_word(word) for word in words.intersection(_WORD.findall(value.text.casefold()))) > 1:
            return (value,)
        text = _WORD.sub(lambda word: "" if word[0].casefold() in words else word[0], value.text)
        return (value._replace(text=text.strip("^ ")),)
    if value.kind in {"mrn", "uid", "date", "birth_date"}:
        return (value,)
    squeezed = "".join(_WORD.findall(value.text.casefold()))
    return () if any(squeezed in "".join(_WORD.findall(line)) for line in technical.split("\n")) else (value,)
