"""The bets, against their definitions and against every sequence of a fair coin."""

import itertools

import numpy as np
import pytest
from scipy import stats

from tickguard.app_processor.monitors.conformal import p_values, simple_jumper
from tickguard.app_processor.monitors.martingales import BETS, PaperBet, RestartMixture


def settle(bet, guesses):
    """Logarithms, [rounds, streams]."""
    martingale = bet(guesses.shape[1:])
    return np.array([martingale.update(each) for each in guesses])


@pytest.mark.parametrize("bet", BETS.values())
def test_a_bet_on_a_fair_coin_is_worth_exactly_one_at_every_round(bet):
    every = np.array(list(itertools.product([-1.0, 0.0, 1.0], repeat=8))).T
    assert np.exp(settle(bet, every)).mean(axis=1) == pytest.approx(np.ones(8))


def test_the_papers_bet_is_its_equation():
    right = np.random.default_rng(0).random((40, 1)) < 0.7
    rounds = np.arange(1, 41)[:, None]
    expected = np.exp(right.cumsum(axis=0)) / (0.5 + 0.5 * np.e) ** rounds
    assert np.exp(settle(PaperBet, 2.0 * right - 1)) == pytest.approx(expected)


def test_the_restart_mixture_is_a_sum_over_every_start():
    right = np.random.default_rng(1).random(30) < 0.7
    expected = 1 / 31 + np.mean(
        [
            sum(
                np.prod(np.where(right[k:], 2 * q, 2 - 2 * q)) / (k + 1) / (k + 2)
                for k in range(30)
            )
            for q in (0.55, 0.6, 0.7, 0.8, 0.9, 0.99)
        ]
    )
    assert np.exp(settle(RestartMixture, 2.0 * right[:, None] - 1)[-1]) == pytest.approx(expected)


@pytest.mark.parametrize("bet", BETS.values())
def test_no_run_of_luck_overflows(bet):
    assert np.isfinite(settle(bet, np.tile([1.0, -1.0], (3000, 1)))).all()


def test_conformal_p_values_are_uniform_even_with_ties():
    rng = np.random.default_rng(0)
    for draw in (rng.normal, rng.poisson):
        values = p_values(1.0 * draw(size=(40, 3)), 1.0 * draw(size=(800, 3)), rng)
        assert stats.kstest(values, "uniform").pvalue > 0.01


def test_the_simple_jumper_is_fair_and_gains_on_small_p_values():
    every = itertools.product([0.1, 0.9], repeat=8)
    assert np.mean([np.exp(simple_jumper(np.array(p))[-1]) for p in every]) == pytest.approx(1)
    assert simple_jumper(np.zeros(20))[-1] > np.log(100)
