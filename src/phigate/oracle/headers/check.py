"""Every check of DICOM headers: of one export against its source, and of the exports together."""

from collections.abc import Collection, Iterator, Sequence

from phigate.formats.contents import Contents
from phigate.formats.dicom.header import Header
from phigate.model.cases import VisionCase
from phigate.model.findings import Effect, Finding
from phigate.oracle.damage.studies.character_sets import check_character_sets
from phigate.oracle.damage.studies.dates import check_dates
from phigate.oracle.damage.studies.links import check_hierarchy, check_references
from phigate.oracle.damage.studies.needed import check_needed
from phigate.oracle.damage.studies.summary import PairSummary, summarize
from phigate.oracle.damage.studies.validity import check_validity
from phigate.oracle.headers.kept import check_kept
from phigate.oracle.headers.objects import may_be_withheld, withheld_kind
from phigate.oracle.headers.pair import HeaderPair
from phigate.oracle.headers.pairing import pair_headers
from phigate.oracle.headers.profile import check_profile
from phigate.oracle.rules import OracleRules


def check_headers(
    case: VisionCase,
    sources: Sequence[Contents],
    exports: Sequence[Contents],
    pairs: Collection[tuple[int, int]],
    rules: OracleRules,
    found: Collection[Finding] = (),
) -> Iterator[Finding]:
    """`pairs` has the inputs and exports that their pictures matched. What is in `found` is not reported again."""
    before, after = _headers(sources), _headers(exports)
    doubtful = {item.asset for item in found if item.meaning.effect is Effect.DAMAGE and item.asset is not None}
    paired = pair_headers(before, after, pairs, doubtful)
    summaries = []
    for asset, index in paired:
        pair = HeaderPair(before[asset], after[index], asset, index)
        yield from check_kept(pair, case.answers[asset].identifiers, found)
        # An export that could not be read is a failure already, and says nothing about damage.
        if _unread(exports[index]) <= _unread(sources[asset]):
            yield from check_pair(pair, rules)
            summaries.append(summarize(pair))
    # Two exports of one source, such as a result and its backup, split nothing. The most renamed stands for the source.
    ranked = sorted(summaries, key=lambda summary: sum(old != new for _, old, new in summary.identities))
    chosen = {summary.asset: summary for summary in ranked}
    yield from check_together([summary for summary in summaries if chosen[summary.asset] is summary], rules)
    for spare in (summary for summary in summaries if chosen[summary.asset] is not summary):
        yield from check_dates([spare], rules)
    exported = {asset for asset, _ in paired} | {asset for asset, index in pairs if exports[index].planes}
    optional = [asset for asset, source in enumerate(sources) if may_be_withheld(source, rules, case.request.track)]
    for asset in optional if exports or len(optional) == len(sources) else ():
        if asset not in exported:
            kind = withheld_kind(sources[asset], rules, case.request.track)
            yield Finding(code="withheld", channel="case", asset=asset, detail=kind, exempt=kind is not None)


def check_pair(pair: HeaderPair, rules: OracleRules) -> Iterator[Finding]:
    """The damage to one file, and the profile that it claims or that the policy names."""
    yield from check_needed(pair)
    yield from check_validity(pair)
    yield from check_character_sets(pair)
    yield from check_profile(pair, rules)


def check_together(summaries: Sequence[PairSummary], rules: OracleRules) -> Iterator[Finding]:
    """What shows only across files. Give it at least all the files of a patient."""
    yield from check_hierarchy(summaries)
    yield from check_references(summaries)
    yield from check_dates(summaries, rules)


def _headers(files: Sequence[Contents]) -> dict[int, Header]:
    return {index: file.header for index, file in enumerate(files) if file.format == "dicom" and file.header}


def _unread(contents: Contents) -> set[str]:
    """The parts of the header that were cut short or past a limit."""
    unread = (problem for problem in contents.problems if problem.code in {"unreadable_export", "over_limit"})
    return {problem.place for problem in unread if problem.tag is None}
