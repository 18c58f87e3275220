"""The loop over cases without a pool, for the library and for device trials, whose candidate can't be copied."""

from collections.abc import Callable, Iterable, Iterator

from phigate.candidates.spec import DEFAULT_TIMEOUT_S
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionOutput
from phigate.openphi_vision.judge import Judge, judging_limit
from phigate.openphi_vision.report import CaseResult
from phigate.pool import Lost, OutOfTime, raise_after


def judge_each(
    judge: Judge,
    cases: Iterable[VisionCase],
    output_for: Callable[[VisionCase], VisionOutput],
    timeout_s: float = DEFAULT_TIMEOUT_S,
) -> Iterator[CaseResult]:
    """Get each case's output and judge it, before the next is asked for. No output is kept."""
    for case in cases:
        output = output_for(case)
        try:
            with raise_after(judging_limit(case, timeout_s)):
                result = judge.judge(case, output)
        except OutOfTime:
            result = judge.lost(case, output, Lost.TIMED_OUT)
        yield result
