import math

import numpy as np
import pytest
from scipy import stats

from tests.kit import profile_of
from tickguard.app_processor.stats import bounds
from tickguard.app_processor.stats.deadline import Deadline
from tickguard.app_processor.stats.link import residual_errors
from tickguard.app_processor.stats.sequential import SequentialTest
from tickguard.protocol.errors import InputError


def test_the_textbook_figures():
    assert f"{bounds.exposure_needed(1e-9):.3e}" == "2.996e+09"
    assert f"{bounds.exposure_needed(1e-6):.3e}" == "2.996e+06"
    assert round(bounds.exposure_needed(1e-9) / 1000 / bounds.HOURS_A_YEAR, 1) == 342.0
    assert bounds.upper_bound(0, 10**9) * 1e9 == pytest.approx(2.99573, abs=1e-5)
    assert bounds.interval(0, 10**9)[1] * 1e9 == pytest.approx(3.68888, abs=1e-5)
    for chance in (0.3, 0.01, 1e-4, 1e-9):
        assert bounds.trials_needed(chance) == math.ceil(math.log(0.05) / math.log1p(-chance))


@pytest.mark.parametrize(
    ("steps", "rate_hz", "latency", "spare"),
    [(16, 40, 40.4, -15.4), (2, 40, 17.3, 7.7), (16, 15, 40.4, 26.3)],
)
def test_the_textbook_decoder_budget(steps, rate_hz, latency, spare):
    found = Deadline.of(14, 1.65, steps, rate_hz)
    assert (round(found.latency_ms, 1), round(found.spare_ms, 1)) == (latency, spare)


@pytest.mark.parametrize(("failures", "trials"), [(0, 1), (0, 200), (3, 50), (49, 50), (7, 10**7)])
def test_bounds_invert_the_binomial_and_poisson_sums(failures, trials):
    upper = bounds.upper_bound(failures, trials, 0.9)
    assert stats.binom.cdf(failures, trials, upper) == pytest.approx(0.1)
    exact = stats.binomtest(failures, trials).proportion_ci(0.9)
    assert bounds.interval(failures, trials, 0.9) == pytest.approx(tuple(exact), rel=1e-4)
    assert stats.poisson.cdf(failures, bounds.rate_bound(failures, 8) * 8) == pytest.approx(0.05)
    assert bounds.trials_needed(upper * (1 + 1e-9), 0.9, failures) == trials


def test_nothing_is_known_from_no_trials_or_from_failing_all():
    assert bounds.upper_bound(0, 0) == bounds.upper_bound(5, 5) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bounds.upper_bound(3, 2), "more than the 2 trials"),
        (lambda: bounds.upper_bound(-1, 2), "failures: should be 0"),
        (lambda: bounds.upper_bound(0, 2, 95), "write 0.95"),
        (lambda: bounds.trials_needed(1e-20), "takes more than"),
        (lambda: bounds.rate_bound(0, math.nan), "hours: should be"),
        (lambda: SequentialTest(bad=0.01, good=0.1), "should be below bad"),
    ],
)
def test_nonsense_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def simulate(test, chance, random):
    failures = 0
    for trials, failed in enumerate((random.random(test.max_trials) < chance).tolist(), 1):
        failures += failed
        if (decision := test.decide(failures, trials)) != "continue":
            return decision, trials
    raise AssertionError("it ran past its cap")


@pytest.mark.parametrize(
    ("chance", "error", "most"), [(0.2, "accept", 0.05), (0.05, "reject", 0.1)]
)
def test_the_sequential_test_holds_its_error_rates_in_simulation(chance, error, most):
    test = SequentialTest(bad=0.2, good=0.05, alpha=0.05, beta=0.1, max_trials=60)
    random, runs = np.random.default_rng(0), 10_000
    decisions, lengths = zip(*(simulate(test, chance, random) for _ in range(runs)), strict=True)
    assert decisions.count(error) / runs <= most
    exact = test.operating(chance)
    for ending in ("accept", "reject", "inconclusive"):
        assert stats.binomtest(decisions.count(ending), runs, getattr(exact, ending)).pvalue > 1e-3
    assert np.mean(lengths) == pytest.approx(exact.expected_trials, rel=0.02)


def test_the_error_rates_hold_exactly_for_any_design_and_beyond_its_two_hypotheses():
    random = np.random.default_rng(1)
    for _ in range(30):
        bad, alpha, beta = 10 ** random.uniform(-2, -0.3, 3)
        good = bad * random.uniform(0.05, 0.6)
        test = SequentialTest(bad=bad, good=good, alpha=alpha, beta=beta, max_trials=1000)
        assert test.operating(1.5 * bad).accept <= test.operating(bad).accept <= alpha
        assert test.operating(good / 2).reject <= test.operating(good).reject <= beta


def test_the_residual_rate_follows_the_noise_until_the_latch_caps_it():
    quiet, loud = (residual_errors(profile_of(), rate) for rate in (1e-9, 1e-2))
    assert quiet.per_hour == pytest.approx(921_600 * 1e-9 * 3600 / 2**32, rel=1e-6)
    assert loud.per_hour == loud.worst_per_hour == 20 * 3600 / 2**32
    assert (quiet.latches, loud.latches) == (False, True)
