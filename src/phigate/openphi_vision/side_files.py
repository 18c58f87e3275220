"""Searching the files that are no exports: litter, what a tool left behind, and what belongs to no case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from phigate.model.cases import VisionCase
from phigate.model.exchange import SideFile, VisionOutput
from phigate.model.findings import Finding
from phigate.oracle.assess import assess
from phigate.oracle.rules import OracleRules
from phigate.oracle.text.other_cases import OtherCases

_DETAILS = {
    "litter": "in a file that Finder or Explorer wrote",
    "left_behind": None,
    "unpaired": "in a file that belongs to no case",
}


def side_findings(
    case: VisionCase, files: Sequence[SideFile], rules: OracleRules, others: OtherCases
) -> Iterator[Finding]:
    """Only a leak counts: such a file need be in no known format, and is no part of the case's utility."""
    for origin, detail in _DETAILS.items():
        group = [file for file in files if file.origin == origin]
        # Every case searches the unpaired files for its own values.
        leaks = leaks_by_file(case, group, rules, None if origin == "unpaired" else others)
        for leak in chain.from_iterable(leaks):
            code = "left_behind" if origin == "left_behind" else leak.code
            yield replace(leak, code=code, export=None, plane=None, box=None, detail=detail)
        # A run stores only those that leak, so this is an export that was put among them.
        if origin == "left_behind" and not all(leaks):
            yield Finding(code="stray_file", channel="case", detail="in a folder named left-behind")


def leaks_by_file(
    case: VisionCase, files: Sequence[SideFile], rules: OracleRules, others: OtherCases | None
) -> list[list[Finding]]:
    """Each is assessed alone, so that none is taken for a copy of another."""
    outputs = (VisionOutput(pages=(file.payload,), other_names=(file.name,)) for file in files)
    assessments = (assess(case, output, rules=rules, others=others) for output in outputs)
    return [[finding for finding in each.findings if finding.leaks] for each in assessments]
