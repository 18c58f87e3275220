"""A report's coverage in words: what was tested and clean, what leaked, and what was not tested."""

from collections.abc import Mapping
from typing import NamedTuple

from phigate.model.kinds import SAFE_HARBOR
from phigate.openphi_vision.coverage import Aspect, AspectCoverage
from phigate.views.terms import OUTCOME_TITLES, OUTCOME_TONES, term_title

_ASPECT_TITLES: dict[Aspect, str] = {
    "attributes": "PS3.15 attributes",
    "formats": "File types",
    "places": "Hiding places",
    "conditions": "Conditions",
    "kinds": "Kinds of identifier",
}
_CLASSES_NAMED = 4


class TermGroup(NamedTuple):
    """The terms of one aspect that had one outcome."""

    outcome: str
    tone: str
    terms: list[str]


class CoverageView(NamedTuple):
    coverage: Mapping[Aspect, AspectCoverage]

    @property
    def safe_harbor(self) -> list[tuple[str, TermGroup]]:
        """Each of the 18 identifiers, in the rule's order."""
        groups = {term: group for group in self._groups("safe_harbor") for term in group.terms}
        listed = []
        for name, kinds in SAFE_HARBOR.items():
            group = groups[term_title("safe_harbor", name)]
            # Dates may be clean while no age was planted.
            in_part = group.tone == "pass" and not set(kinds).isdisjoint(self.coverage["kinds"].not_planted)
            listed.append(
                (term_title("safe_harbor", name), group._replace(outcome="clean, in part") if in_part else group)
            )
        return listed

    @property
    def aspects(self) -> dict[str, list[TermGroup]]:
        return {title: self._groups(aspect) for aspect, title in _ASPECT_TITLES.items()}

    @property
    def left_out(self) -> str:
        """One sentence for the verdict."""
        missing = {aspect: part.not_planted for aspect, part in self.coverage.items()}
        classes = [_lower(term_title("safe_harbor", name)) for name in missing["safe_harbor"]]
        formats = [term_title("formats", name) for name in missing["formats"]]
        many = f"{len(classes)} of Safe Harbor's 18 identifiers, faces and biometrics among them"
        parts = [many if len(classes) > _CLASSES_NAMED else ", ".join(classes), ", ".join([*formats, "video"])]
        for aspect in ("attributes", "places", "conditions"):
            if count := len(missing[aspect]):
                total = count + len(self.coverage[aspect].planted)
                parts.append(f"{count} of {total} {_lower(_ASPECT_TITLES[aspect])}")
        return f"Not tested: {'; '.join(parts)}."

    def _groups(self, aspect: Aspect) -> list[TermGroup]:
        groups = []
        for outcome, title in OUTCOME_TITLES.items():
            terms = [term_title(aspect, term) for term in getattr(self.coverage[aspect], outcome)]
            terms += ["video"] * ((aspect, outcome) == ("formats", "not_planted"))
            groups.append(TermGroup(title, OUTCOME_TONES[outcome], terms))
        return groups


def _lower(title: str) -> str:
    return title if title[1].isupper() else title.lower()
