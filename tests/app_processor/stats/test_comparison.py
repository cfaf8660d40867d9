"""The sequential comparison, the intervals that allow for it, and findings among conditions."""

import itertools

import numpy as np
import pytest
from scipy.stats import binom, mannwhitneyu

from tickguard.app_processor.stats.association import associations
from tickguard.app_processor.stats.bounds import anytime_interval
from tickguard.app_processor.stats.comparison import Comparison
from tickguard.app_processor.stats.paired import design, endings

COMPARISONS = 10_000
NOISE = 3 * np.sqrt(0.05 * 0.95 / COMPARISONS)


def matched(wins, losses, rounds, seed=0, count=COMPARISONS):
    """Two policies' successes, where the first wins and loses a round with these chances."""
    draw = np.random.default_rng(seed).random((count, rounds))
    return [draw < wins, draw > 1 - losses]


@pytest.mark.parametrize(
    ("rounds", "early", "decided"),
    [*itertools.product([20, 60], [True], [0.1, 0.32, 0.5, 1.0]), (30, False, 0.5), (501, True, 1)],
)
def test_in_10000_comparisons_of_equals_few_name_one_however_often_they_look(
    rounds, early, decided
):
    successes = matched(decided / 2, decided / 2, rounds)
    beats, _ = Comparison(2, rounds, early=early).standing(successes)
    assert beats.any(axis=(0, 1)).mean() <= 0.05 + NOISE


def test_every_sequence_of_nine_rounds_adds_up_to_an_error_rate_within_alpha():
    rounds = np.array(list(itertools.product([1, 0, -1], repeat=9)))
    beats, _ = Comparison(2, 9).standing([rounds > 0, rounds < 0])
    decided = np.abs(rounds[beats.any(axis=(0, 1))]).sum(axis=1)
    chances = np.linspace(0, 1, 501)[:, None]
    errors = ((chances / 2) ** decided * (1 - chances) ** (9 - decided)).sum(axis=1)
    assert 0.03 < errors.max() <= 0.05


@pytest.mark.parametrize(("rounds", "alpha"), [(1, 0.05), (5, 0.2), (37, 0.0002), (80, 0.05)])
def test_the_exact_error_rate_is_within_alpha_at_chances_that_the_design_never_saw(rounds, alpha):
    wins = np.random.default_rng(1).uniform(0.001, 0.495, 400)
    assert 2 * endings(design(rounds, alpha), wins, wins)[0].sum(axis=0).max() <= alpha


def test_the_exact_power_and_length_are_those_of_simulated_comparisons():
    named, ended = endings(design(40, 0.05), np.array([0.35]), np.array([0.1]))[:, :, 0]
    successes, comparison = matched(0.35, 0.1, 40), Comparison(2, 40)
    assert comparison.standing(successes)[0][0, 1].mean() == pytest.approx(named.sum(), abs=0.015)
    by_25 = comparison.standing([each[:, :25] for each in successes])[1][0, 1].mean()
    assert by_25 == pytest.approx(ended[:25].sum(), abs=0.015)
    assert named.sum() > 0.55


def test_it_needs_fewer_rounds_than_step_and_a_quarter_fewer_on_informative_starts():
    from tickguard.hil.benchmarks import comparison as bench

    rng, step = np.random.default_rng(5), bench.step_boundary(50)
    worse = rng.uniform(0.1, 0.55, 30)
    better = worse + rng.uniform(0.1, 0.4, 30)
    for share, most in ((0.0, 1.0), (0.8, 0.75)):
        both, wins, losses = bench.cells(better, worse, share)
        ours = endings(design(50, 0.05), wins, losses)
        figures = bench.compare(ours, bench.step_endings(step, both, wins, losses))
        assert figures["ratio"] < most
        assert figures["power"] > figures["step_power"] - 0.03


def test_the_benchmark_reads_steps_boundary_as_steps_own_test_does():
    from sequentialized_barnard_tests import Decision, Hypothesis, MirroredStepTest

    from tickguard.hil.benchmarks import comparison as bench

    test, rng = MirroredStepTest(Hypothesis.P0LessThanP1, 200, 0.05), np.random.default_rng(0)
    lengths = []
    for _ in range(1500):
        test.reset()
        test.rng = rng
        results = (test.step(*map(int, rng.random(2) < [0.3, 0.7])) for _ in range(30))
        named = [each.decision == Decision.AcceptAlternative for each in results]
        lengths.append(any(named))
    cells = bench.cells(np.array([0.7]), np.array([0.3]), 0.0)
    exact = bench.step_endings(bench.unpack(test.policy[:31]), *cells)[0].sum()
    assert np.mean(lengths) == pytest.approx(exact, abs=0.035)


@pytest.mark.parametrize("rates", [[0.5] * 3, [0.6, 0.6, 0.1], [0.4] * 5])
def test_among_several_none_is_named_that_is_not_strictly_the_best(rates):
    draws = np.random.default_rng(2).random((len(rates), COMPARISONS, 40))
    beats, _ = Comparison(len(rates), 40).standing(draws < np.array(rates)[:, None, None])
    assert (beats.sum(axis=1) == len(rates) - 1).any(axis=0).mean() <= 0.05


def test_a_policy_that_all_others_have_beaten_is_dropped_and_the_rest_go_on():
    good, bad, comparison = np.ones(10, bool), np.zeros(10, bool), Comparison(3, 50)
    assert comparison.needed([good[:3], bad[:3], good[:3]]) == [0, 1, 2]
    assert comparison.needed([good, bad, good]) == [0, 2]
    assert comparison.best([good, bad, good]) is None
    assert (comparison.needed([bad, bad, good]), comparison.best([bad, bad, good])) == ([], 2)


def test_equals_get_20_rounds_before_it_gives_up_and_then_not_all():
    same, comparison = np.ones(100, bool), Comparison(2, 100)
    assert comparison.needed([same[:19]] * 2) == [0, 1]
    assert comparison.needed([same[:99]] * 2) == []


def test_an_anytime_interval_covers_the_rate_at_every_look_at_once():
    ends = {(k, n): anytime_interval(k, n) for n in range(1, 26) for k in range(n + 1)}
    for rate in (0.03, 0.3, 0.5, 0.88):
        covered = np.ones(1)
        for n in range(1, 26):
            inside = [ends[k, n][0] <= rate <= ends[k, n][1] for k in range(n + 1)]
            covered = np.convolve(covered, binom.pmf([0, 1], 1, rate)) * inside
        assert 0.95 <= covered.sum() < 0.999
    assert anytime_interval(0, 0) == (0, 1)


def test_of_many_conditions_that_do_not_matter_any_is_rarely_found():
    rng = np.random.default_rng(3)
    least = [associations(rng.random((24, 10)), rng.random(24) < 0.4)[1].min() for _ in range(200)]
    assert np.mean(np.array(least) <= 0.05) < 0.08


def test_a_condition_that_matters_is_found_with_mann_and_whitneys_chance():
    rng = np.random.default_rng(4)
    conditions = np.column_stack([rng.integers(0, 4, 40), np.ones(40)])
    failed = rng.random(40) > 0.25 + 0.15 * conditions[:, 0]
    signs, chances = associations(conditions, failed)
    theirs = mannwhitneyu(conditions[failed, 0], conditions[~failed, 0]).pvalue
    assert (signs[0], chances[1]) == (-1, 1)
    assert chances[0] == pytest.approx(theirs, abs=0.02)
