"""The library's entry points: cases in memory, and a candidate that runs in this process."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from phigate.candidates.call import call_candidate
from phigate.corpus.source import CorpusSource
from phigate.model.cases import CaseList, Corpus, VisionCase
from phigate.model.exchange import VisionCandidate, VisionOutput
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.assemble import build_report
from phigate.openphi_vision.in_process import judge_each
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.policy import VisionGatePolicy


def synthetic_vision_cases(
    *, cases_per_track: int = 3, suite: str = "controls", seed: int = 0, tracks: Sequence[VisionTrack] | None = None
) -> tuple[VisionCase, ...]:
    """Generate a suite's cases in memory. The same arguments give the same cases."""
    only = None if tracks is None else tuple(tracks)
    return _all_cases(CorpusSource(suite=suite, seed=seed, cases_per_track=cases_per_track, tracks=only).open())


def load_vision_cases(folder: str | Path) -> tuple[VisionCase, ...]:
    """Read a corpus folder's cases into memory."""
    return _all_cases(CorpusSource(folder=Path(folder)).open())


def run_openphi_vision(
    candidate: VisionCandidate,
    cases: Iterable[VisionCase],
    policy: VisionGatePolicy,
    *,
    cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """Run the candidate on every case, inspect its exports, and return the report as JSON-ready values.

    The candidate is trusted code and can't be interrupted: `cancelled` is asked before and after each call.
    """
    corpus = CaseList(tuple(cases))
    require(all(isinstance(case, VisionCase) for case in corpus.cases), "cases: must all be VisionCase records")
    require(isinstance(policy, VisionGatePolicy), "policy: must be a VisionGatePolicy")
    policy = policy.with_known_kinds()
    provenance = _declared_provenance(candidate)

    def require_unchanged() -> None:
        require(_declared_provenance(candidate) == provenance, "provenance: the candidate's changed during the run")

    def output_for(case: VisionCase) -> VisionOutput:
        require_unchanged()
        output = call_candidate(candidate, case.request)
        require_unchanged()
        return output

    results = []
    interrupted = bool(cancelled())
    # What was exported is judged even if the run is cancelled meanwhile: a leak stays a leak.
    for result in judge_each(Judge(corpus, policy), () if interrupted else corpus.cases, output_for):
        results.append(result)
        if interrupted := bool(cancelled()):
            break
    require_unchanged()
    return build_report(results, corpus, policy, provenance, interrupted=interrupted).to_json()


def _declared_provenance(candidate: VisionCandidate) -> ReleaseProvenance:
    require(getattr(candidate, "local_only", None) is True, "local_only: the candidate must declare it true")
    provenance = getattr(candidate, "provenance", None)
    require(isinstance(provenance, ReleaseProvenance), "provenance: the candidate must have a ReleaseProvenance")
    require(callable(getattr(candidate, "process", None)), "process: the candidate must have this method")
    return candidate.provenance


def _all_cases(corpus: Corpus) -> tuple[VisionCase, ...]:
    return tuple(corpus.case(index) for index in range(len(corpus.entries)))
