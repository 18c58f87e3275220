"""The statistics that reports state."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import Self

from phigate.model.record import Count, Record, Share

_Z_95 = NormalDist().inv_cdf(0.975)
BOOTSTRAP_RESAMPLES = 512


class Rate(Record):
    """A count out of `n`, with its 95% Wilson interval. With nothing to count, there is no rate."""

    events: Count
    n: Count
    rate: Share | None
    confidence_interval_95: tuple[Share, Share] | None

    @classmethod
    def of(cls, events: int, n: int) -> Self:
        if n == 0:
            return cls(events=events, n=0, rate=None, confidence_interval_95=None)
        return cls(events=events, n=n, rate=events / n, confidence_interval_95=wilson_interval(events, n))


def wilson_interval(events: int, n: int) -> tuple[float, float]:
    scale = n + _Z_95**2
    centre = (events + _Z_95**2 / 2) / scale
    half = _Z_95 * math.sqrt(events * (n - events) / n + _Z_95**2 / 4) / scale
    return 0.0 if events == 0 else centre - half, 1.0 if events == n else centre + half


def cases_needed(ceiling: float, events: int = 0) -> int:
    """The fewest cases for which `events` leaks leave the interval's upper end at or under `ceiling`."""
    # The upper end is p when n * p - events = z * sqrt(n * p * (1 - p)): a quadratic in sqrt(n).
    spread = _Z_95 * math.sqrt(ceiling * (1 - ceiling))
    root = (spread + math.sqrt(spread**2 + 4 * ceiling * events)) / (2 * ceiling)
    return max(math.ceil(root**2), events, 1)


def nearest_rank(values: Sequence[float], percent: float) -> float:
    return sorted(values)[max(math.ceil(len(values) * percent / 100), 1) - 1]


def bootstrap_mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """A descriptive 95% percentile interval for the mean. The seed is fixed, so it is repeatable."""
    draw = random.Random(0)
    means = [fmean(draw.choices(values, k=len(values))) for _ in range(BOOTSTRAP_RESAMPLES)]
    return nearest_rank(means, 2.5), nearest_rank(means, 97.5)


def binomial_tail(events: int, n: int, chance: float) -> float:
    """The chance of at least this many events in `n` tries."""
    # In logarithms: the first term is below the smallest float once `n` is some hundred thousand.
    log_term, below = n * math.log1p(-chance), 0.0
    for k in range(events):
        below += math.exp(log_term)
        log_term += math.log((n - k) / (k + 1) * chance / (1 - chance))
    return max(1 - below, 0.0)


def paired_exact_p(fixed: int, broken: int) -> float:
    """McNemar's exact two-sided p-value, from the two counts of cases on which a pair of runs disagree."""
    changed = fixed + broken
    tail = term = 1
    for k in range(min(fixed, broken)):
        term = term * (changed - k) // (k + 1)
        tail += term
    return min(1.0, 2 * tail / (1 << changed))
