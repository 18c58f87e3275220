"""Assessing one case: the picture tests, the byte search and the container checks, over everything exported."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from phigate.formats.contents import Contents, Text
from phigate.formats.read import Export, read_inputs, unpack_exports
from phigate.model.cases import CaseList, VisionCase
from phigate.model.exchange import VisionOutput
from phigate.model.findings import Effect, Finding
from phigate.oracle.damage.containers import check_containers
from phigate.oracle.headers.check import check_headers
from phigate.oracle.headers.excuses import excuse
from phigate.oracle.headers.objects import may_be_withheld
from phigate.oracle.inspection import PictureVerdict, inspect_pictures
from phigate.oracle.pixel_digest import digest_pixels
from phigate.oracle.rules import OracleRules
from phigate.oracle.stages import stage
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.search import TextSearch


@dataclass(frozen=True)
class Assessment:
    findings: tuple[Finding, ...]
    # None when the pixels could not be read.
    utility: bool | None = None
    # For each input, the share of its pixels that were changed away from any identifier.
    changed_away: tuple[float | None, ...] = ()
    # One for each exported file.
    pixel_digests: tuple[str, ...] = ()


def assess(
    case: VisionCase, output: VisionOutput, *, rules: OracleRules | None = None, others: OtherCases | None = None
) -> Assessment:
    rules = rules or OracleRules()
    search = TextSearch(case, others or OtherCases(CaseList(())))
    files = unpack_exports(output.pages, output.names)
    exports, names = [file.contents for file in files], [file.name for file in files] if output.names else []
    findings = [Finding(code=output.failure, channel="case")] if output.failure else []
    with stage(findings):
        findings += _text_findings(search, files, output.other_names)
    findings += problem_findings(exports, rules)
    pictures = PictureVerdict()
    digests: tuple[str, ...] = ()
    sources: list[Contents] = []
    answered = bool(exports) or not output.failure
    with stage(findings):
        sources = read_inputs((asset.payload for asset in case.request.assets), files) if answered else []
        if exports:
            pictures = inspect_pictures(case, sources, exports, names, rules=rules)
            findings += pictures.findings
            findings += check_containers(case, sources, exports, pictures.pairs)
        elif answered and all(may_be_withheld(source, rules, case.request.track) for source in sources):
            pictures = PictureVerdict(utility=True)
        elif answered and not output.abstained:
            findings.append(Finding(code="missing_export", channel="case"))
    with stage(findings):
        for export, reading in pictures.readings:
            findings += search.of_other_cases(reading, export)
        findings[:] = search.settle(findings)
    with stage(findings):
        findings += check_headers(case, sources, exports, pictures.pairs, rules, tuple(findings))
    with stage(findings):
        findings[:] = [excuse(finding, case, exports, rules) for finding in findings]
    with stage(findings):
        digests = tuple(map(digest_pixels, exports))
    damaged = any(finding.counts_as(Effect.DAMAGE) for finding in findings)
    return Assessment(
        findings=settled(findings, exports),
        utility=False if damaged else pictures.utility,
        changed_away=pictures.changed_away,
        pixel_digests=digests,
    )


def _text_findings(search: TextSearch, files: Sequence[Export], other_names: Sequence[str]) -> Iterator[Finding]:
    for index, (name, payload, contents, _) in enumerate(files):
        yield from search.in_texts([*contents.texts, Text("file_name", name)], index)
        yield from search.in_blobs(contents.blobs, index)
        yield from search.in_raw_bytes(payload, index)
    yield from search.in_texts([Text("file_name", name) for name in other_names], None)


def problem_findings(exports: Sequence[Contents], rules: OracleRules) -> Iterator[Finding]:
    allowed = list(map(_metadata_key, rules.allowed_metadata))
    for index, contents in enumerate(exports):
        for problem in contents.problems:
            listed = any(fnmatchcase(_metadata_key(problem.detail), pattern) for pattern in allowed)
            if not (listed and problem.code == "unknown_metadata"):
                yield Finding(
                    code=problem.code, channel=problem.place, export=index, tag=problem.tag, detail=problem.detail[:200]
                )


def _metadata_key(name: str) -> str:
    """A tag is the same typed as (0009,10A1), 0009,10a1 or 000910A1."""
    return "".join(sign for sign in name if sign.isalnum() or sign == "*").lower()


def settled(findings: Iterable[Finding], exports: Sequence[Contents]) -> tuple[Finding, ...]:
    """Add the false claims, and give each finding once, in a fixed order."""
    marked = list(findings)
    claims = [
        Finding(code="false_clean_claim", channel="metadata", export=item.export)
        for item in marked
        if item.leaks and item.export is not None and _denies(exports[item.export], item)
    ]
    return tuple(sorted(dict.fromkeys(marked + claims), key=_order))


def _denies(contents: Contents, leak: Finding) -> bool:
    return contents.claims_clean or (contents.claims_clean_pixels and leak.meaning.effect is Effect.BURNED_IN)


def _order(finding: Finding) -> tuple[object, ...]:
    indexes = (finding.asset, finding.identifier, finding.keep, finding.export, finding.plane)
    return (
        list(Effect).index(finding.meaning.effect),
        *(-1 if index is None else index for index in indexes),
        *(finding.code, finding.channel, finding.source_case or "", finding.tag or "", finding.detail or ""),
        finding.box or (),
    )
