"""The one term for each thing, in the terminal, the tables and the filters."""

from collections.abc import Sequence

from phigate.model.findings import Finding
from phigate.model.places import describe_place
from phigate.model.ps3_15 import PRIVATE, Rule, attribute_rules, rule_for
from phigate.model.tags import path_tags, show_tag

NOT_ASSESSED = "Not assessed"
RATE_TITLES = {
    "critical_burned_in": "Burned-in leaks",
    "document_any_phi": "All leaks",
    "utility": "Utility",
    "quality": "Right holds",
    "abstention": "Abstained",
}
OUTCOME_TITLES = {
    "leaked": "leaked",
    "not_assessed": "not assessed",
    "allowed": "allowed to stay",
    "clean": "tested, clean",
    "not_planted": "not tested",
}
OUTCOME_TONES = {"leaked": "fail", "not_assessed": "open", "allowed": "open", "clean": "pass", "not_planted": "soft"}
_SAFE_HARBOR_TITLES = {
    "places": "Addresses and places",
    "dates_and_ages": "Dates, and ages over 89",
    "urls": "URLs",
    "ip_addresses": "IP addresses",
    "faces": "Faces",
}
_FORMAT_TITLES = {"slide": "slides"}
_ACTIONS = {
    "X": "remove it",
    "Z": "empty it",
    "D": "put in a dummy",
    "U": "give it a new UID",
    "U*": "replace the UIDs in it",
    "C": "clean it",
    "K": "keep it",
}
_NAMED_AT_MOST = 4


def first_few(items: Sequence[str], most: int = _NAMED_AT_MOST) -> str:
    more = len(items) - most
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def rate_titles(*, with_holds: bool) -> dict[str, str]:
    """The rates to show. A tool that makes no holds has no figures for them."""
    return {name: title for name, title in RATE_TITLES.items() if with_holds or name != "quality"}


def gate_title(name: str) -> str:
    return (RATE_TITLES | {"assessment": NOT_ASSESSED}).get(name) or sentence_case(name.replace("_", " "))


def term_title(aspect: str, term: str) -> str:
    """A term of a report's `coverage`. Kinds and conditions stay as a policy or an answer key spells them."""
    match aspect:
        case "safe_harbor":
            return _SAFE_HARBOR_TITLES.get(term) or sentence_case(term.replace("_", " "))
        case "attributes" if rule := attribute_rules().get(term):
            return rule.name if term == PRIVATE else f"({term[:4]},{term[4:]}) {rule.name}"
        case "formats":
            return _FORMAT_TITLES.get(term, term.upper())
        case "places":
            return describe_place(term)
    return term


def describe_finding(finding: Finding) -> str:
    placed = finding.channel not in {"case", "pixels"} and finding.code != "false_clean_claim"
    place = f" ({describe_place(finding.channel)})" if placed else ""
    return ("excused: " if finding.exempt else "") + finding.meaning.summary + place


def describe_tag(path: str) -> str:
    """Such as "(0040,0275) > (0040,1001) Requested Procedure ID"."""
    tags = path_tags(path)
    return f"{' > '.join(map(show_tag, tags))} {_attribute_name(tags[-1])}".rstrip()


def advise_on_tag(path: str) -> str:
    """What PS3.15's Basic Profile does to an attribute, or to the sequence that holds it."""
    *outer, tag = path_tags(path)
    removed = [rule for step in outer if (rule := rule_for(step)) and rule.basic == "X"]
    if removed:
        return f"PS3.15: remove {'private attributes' if removed[0].key == PRIVATE else removed[0].name} (X)."
    rule = rule_for(tag)
    unlisted = "PS3.15's Table E.1-1 has no row for it, so your tool needs a rule of its own."
    return f"PS3.15: {_action(rule)} ({rule.basic})." if rule else unlisted


def _action(rule: Rule) -> str:
    choices = [_ACTIONS[code] for code in rule.basic.split("/")]
    *others, last = choices
    return f"{', '.join(others)} or {last}, as its type allows" if others else last


def _attribute_name(tag: int) -> str:
    from pydicom.datadict import dictionary_description, dictionary_has_tag  # only DICOM findings have tags

    if tag >> 16 & 1:
        return "Private attribute"
    rule = rule_for(tag)
    return rule.name if rule else dictionary_description(tag) if dictionary_has_tag(tag) else ""
