import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from phigate.stats import (
    Rate,
    binomial_tail,
    bootstrap_mean_interval,
    cases_needed,
    nearest_rank,
    paired_exact_p,
    wilson_interval,
)

seeded = settings(derandomize=True, max_examples=60, deadline=None)
readings = st.lists(st.floats(0, 1e6), min_size=1, max_size=40)


@seeded
@given(st.integers(0, 5000), st.integers(0, 5000))
def test_wilson_interval_is_scipys(events, others):
    n = max(events + others, 1)
    assert wilson_interval(events, n) == pytest.approx(binomtest(events, n).proportion_ci(method="wilson"), abs=1e-12)


@pytest.mark.parametrize(("events", "n"), [(0, 5), (2, 70), (70, 70), (1400, 500_000), (5000, 500_000)])
def test_binomial_tail_is_scipys(events, n):
    expected = binomtest(events, n, 1 / 365, alternative="greater").pvalue
    assert binomial_tail(events, n, 1 / 365) == pytest.approx(expected, abs=1e-8)


def test_nothing_counted_has_no_rate():
    assert Rate.of(0, 0).to_json() == {"events": 0, "n": 0, "rate": None, "confidence_interval_95": None}


def test_cases_needed_for_the_usual_claims():
    assert (cases_needed(0.01), cases_needed(0.001)) == (381, 3838)


@seeded
@given(st.floats(0.0005, 0.5), st.integers(0, 30))
def test_cases_needed_is_the_fewest(ceiling, events):
    n = cases_needed(ceiling, events)
    assert wilson_interval(events, n)[1] <= ceiling < wilson_interval(events, n - 1)[1]


@seeded
@given(st.integers(0, 2000), st.integers(1, 2000))
def test_paired_test_is_scipys_exact_binomial(fixed, broken):
    assert paired_exact_p(fixed, broken) == pytest.approx(binomtest(fixed, fixed + broken).pvalue, abs=1e-12)


@seeded
@given(readings)
def test_nearest_rank_is_numpys_inverted_cdf(values):
    assert nearest_rank(values, 95) == np.percentile(values, 95, method="inverted_cdf")


@seeded
@given(readings)
def test_bootstrap_is_repeatable_and_within_the_readings(values):
    low, high = bootstrap_mean_interval(values)
    assert (low, high) == bootstrap_mean_interval(values)
    assert min(values) - 1e-6 <= low <= high <= max(values) + 1e-6
