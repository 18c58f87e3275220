"""Searching the files that are no exports: litter, what a tool left behind, and what belongs to no case."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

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
_JSON_RECORD = re.compile(rb"\{[^{}]*\}")
_LINE = re.compile(rb"[^\r\n]+")
# A word that could name a file, a case or a UID. A date can't.
_KEY = re.compile(rb"(?<![\w.-])(?![\d.-]{,10}(?![\w.-]))(?=[\w.-]*\d)[\w.-]{6,}(?<!\.)")
_STANDARD_UIDS = b"1.2.840.10008."
_HEADER_BYTES = 2**16


def side_findings(
    case: VisionCase,
    side_files: Sequence[SideFile],
    rules: OracleRules,
    others: OtherCases,
    output: VisionOutput | None = None,
) -> Iterator[Finding]:
    """Only a leak counts: such a file need be in no known format, and is no part of the case's utility."""
    for origin, detail in _DETAILS.items():
        if not (files := [file for file in side_files if file.origin == origin]):
            continue
        leaks = (
            _unpaired_leaks(case, files, output or VisionOutput(), rules)
            if origin == "unpaired"
            else _leaks(case, files, rules, others)
        )
        for leak in leaks:
            code = "left_behind" if origin == "left_behind" else leak.code
            yield replace(leak, code=code, export=None, plane=None, box=None, detail=detail)
        # A run stores only those that leak, so these are exports that were put in their place.
        if origin == "left_behind" and not leaks:
            yield Finding(code="stray_file", channel="case", detail="in a folder named left-behind")


def leaking(
    case: VisionCase, files: Sequence[SideFile], rules: OracleRules, others: OtherCases | None
) -> Iterator[SideFile]:
    """Those of the files that hold an identifier, found by halving: most runs have none, and take one look."""
    if not files or not _leaks(case, files, rules, others):
        return
    middle, found = len(files) // 2, False
    for half in (files[:middle], files[middle:]) if middle else ():
        for file in leaking(case, half, rules, others):
            found = True
            yield file
    if not found:
        yield from files


def _leaks(case: VisionCase, files: Sequence[SideFile], rules: OracleRules, others: OtherCases | None) -> list[Finding]:
    output = VisionOutput(pages=tuple(file.payload for file in files), other_names=tuple(file.name for file in files))
    return [finding for finding in assess(case, output, rules=rules, others=others).findings if finding.leaks]


def _unpaired_leaks(
    case: VisionCase, files: Sequence[SideFile], output: VisionOutput, rules: OracleRules
) -> list[Finding]:
    """Every case searches these files for its own values.

    Among a manifest's many shifted dates, one is often another patient's true date by chance. So dates do not count
    in the rows that are plainly about other exports.
    """
    leaks = _leaks(case, files, rules, None)
    if not any(leak.kind == "date" for leak in leaks):
        return leaks
    ours = b"\0".join([case.id.encode(), *(name.encode(errors="replace") for name in output.names)])
    ours += b"".join(page[:_HEADER_BYTES] for page in output.pages)
    narrowed = [replace(file, payload=_without_others_rows(file.payload[:], ours)) for file in files]
    dates = [leak for leak in _leaks(case, narrowed, rules, None) if leak.kind == "date"]
    return [leak for leak in leaks if leak.kind != "date"] + dates


def _without_others_rows(data: bytes, ours: bytes) -> bytes:
    """Drop the lines or JSON objects that have keys, if none of these is ours and another row's is."""
    if b"\0" in data:
        return data
    row = _JSON_RECORD if data.lstrip()[:1] in (b"[", b"{") else _LINE
    keys = {text: set(_KEY.findall(text)) for text in row.findall(data)}
    # A class UID, say, is in many cases' rows and tells nothing.
    uses = Counter(key for found in keys.values() for key in found)
    telling = {key for key, count in uses.items() if count <= len(keys) / 2 and not key.startswith(_STANDARD_UIDS)}
    own = {key for key in telling if key in ours}
    others = {text for text, found in keys.items() if own and found & telling and not found & own}
    return row.sub(lambda match: b"" if match[0] in others else match[0], data)
