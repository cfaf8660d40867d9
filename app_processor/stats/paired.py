"""A sequential test of two policies on matched starts, designed for a known number of rounds.

In a round each policy tries the same start. One wins it, or they tie. If the policies are equally
good, a round has a winner with some unknown chance, and the winner is a fair coin's. The test
keeps its error rate at every such chance, so also where the policies fail on different starts.

The boundary is the solution of an optimal stopping problem: the fewest rounds and missed
differences, on average over a spread of success rates. It names the leader, or gives up where a
difference has become unlikely to show. Each chance of a winner gives a constraint on the error
rate, with a Lagrange multiplier. For given multipliers, backward induction finds the best boundary,
and counting the paths to it gives its exact error rates.

A state is the round, the `fewer` wins of the two policies, and the other's `lead`.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tickguard.protocol.arrays import Floats

MOST_ROUNDS = 500  # beyond it the design takes many seconds, and a path's chance underflows
WIDEST_LEAD = 5  # times the root of the rounds: equal policies get there once in a million times
MULTIPLIERS, CHECKS = 40, 32  # and the chances of a winner at which each one's error is checked
RATES = 24  # success rates in the spread, closer together near 0 and 1
CORRELATIONS = {0.0: 1.0, 0.5: 0.1, 0.9: 0.05}  # between the two outcomes of a round, with weights
SMOOTHING, SEARCHES = 0.05, 30
FEWEST_ROUNDS = 20  # before it gives up: the success rates are wanted too
# What missing a difference costs, in whole evaluations, for a power near STEP's. It is less in one
# that is too short to give up in.
MISS = {FEWEST_ROUNDS: 0.8, 2 * FEWEST_ROUNDS: 3.0}

Boundary = list[tuple[Floats, Floats]]
"""For each round, two tables of [fewer, lead]: 1 where the leader is named, and where it ends."""


@cache
def design(rounds: int, alpha: float, early: bool = True) -> Boundary:
    """Of two equally good policies, one is named with a chance of at most `alpha`.

    Unless it may end `early`, it looks only after the last round.
    """
    from scipy.optimize import minimize

    problem = _Problem(rounds, early)

    def dual(multipliers: Floats) -> tuple[float, Floats]:
        value, stops = problem.solve(multipliers, SMOOTHING)
        errors = problem.errors(stops)[CHECKS // 2 :: CHECKS]
        return value / alpha + multipliers.sum(), 1 - errors / alpha

    first, positive = np.full(MULTIPLIERS, 2.0), [(0, None)] * MULTIPLIERS
    search = minimize(dual, first, jac=True, bounds=positive, options={"maxfun": SEARCHES})
    # The search stops by chance near the boundary, which makes it smooth. The test never does.
    multipliers, step = 0.95 * search.x, 0.02
    while True:
        stops = problem.solve(multipliers, 0.0)[1]
        excess = problem.errors(stops).reshape(MULTIPLIERS, CHECKS).max(axis=1) / alpha - 0.999
        if excess.max() <= 0:
            return stops
        multipliers += (excess > 0) * (multipliers + 1) * step * np.minimum(1 + 10 * excess, 3)
        step *= 1.1


def endings(boundary: Boundary, wins: Floats, losses: Floats) -> Floats:
    """[2, rounds, cases]: the exact chance that a policy is named in a round, and that it ends.

    In each case it wins and loses a round with the given chances, which add up to less than 1.
    """
    chances = []
    for done, ((named, ends), paths) in enumerate(zip(boundary, _paths(boundary), strict=True), 1):
        by_fewer, ahead, behind = _likelihoods(wins, losses, done, paths.shape[1])
        both = (paths * named) @ ahead, (paths * ends) @ (ahead + behind)
        chances.append((both * by_fewer).sum(axis=1) / 2)
    return np.stack(chances, axis=1)


class _Problem:
    def __init__(self, rounds: int, early: bool) -> None:
        self._early = early
        self._leads = min(rounds + 1, math.ceil(WIDEST_LEAD * math.sqrt(rounds))) + 1
        self._decided = 2 * np.arange(rounds // 2 + 1)[:, None] + np.arange(self._leads)
        wins, losses, weights = _spread()
        miss = rounds * np.interp(rounds, list(MISS), list(MISS.values()))
        weights *= MULTIPLIERS / (miss * weights.sum())  # so that multipliers are near 1
        self._gains = []
        for done in range(1, rounds + 1):
            by_fewer, ahead, behind = _likelihoods(wins, losses, done, self._leads)
            by_fewer *= weights
            possible = self._decided[: len(by_fewer)] <= done
            saved = (rounds - done) * by_fewer @ (ahead + behind).T * possible
            self._gains.append((saved, saved + miss * by_fewer @ ahead.T * possible))
        chances = _toward_the_ends(MULTIPLIERS * CHECKS)
        chances[-1], powers = 1.0, np.arange(rounds + 1)[:, None]
        self._won, self._tied = (chances / 2) ** powers, (1 - chances) ** powers

    def solve(self, multipliers: Floats, smoothing: float) -> tuple[float, Boundary]:
        """The best gain less the price of its errors, and the chance of stopping in each state."""
        leads, rounds = self._leads, len(self._gains)
        won, tied = (each[:, CHECKS // 2 :: CHECKS] for each in (self._won, self._tied))
        prices = (tied * multipliers) @ won.T  # of a path, by rounds tied and decided
        value, stops = np.zeros((rounds // 2 + 2, leads + 1)), []
        for done, (saved, gain) in reversed(list(enumerate(self._gains, 1))):
            rows = len(gain)
            going = value[:rows, :-1] + value[:rows, 1:]
            going[:, 1:] += value[1 : rows + 1, :-2]
            going[:, 0] += value[:rows, 1]
            quits = (saved > going) & (done >= FEWEST_ROUNDS and self._early)
            np.copyto(going, saved, where=quits)
            price = np.zeros(done + leads)
            price[: done + 1] = prices[done::-1].diagonal()
            better = gain - sliding_window_view(price, leads)[::2] - going
            width = smoothing * gain + 1e-300
            stop = np.clip(better + width / 2, 0, width) / width * (self._early or done == rounds)
            stop[:, 0], stop[:, -1] = 0, 1
            value[:rows, :-1] = going + stop * (better + width / 2 * (1 - stop))
            stops.append((stop, np.maximum(stop, quits)))
        return float(value[0, 0] + 2 * value[0, 1]), stops[::-1]

    def errors(self, stops: Boundary) -> Floats:
        """The error rate at each chance of a winner."""
        counts = np.zeros((len(stops) + 1, len(stops) + 1))  # by rounds tied and decided
        for done, ((named, _), paths) in enumerate(zip(stops, _paths(stops), strict=True), 1):
            decided = np.arange(done + 1)
            summed = np.bincount(self._decided[: len(paths)].ravel(), (paths * named).ravel())
            counts[done - decided, decided] = summed[: done + 1]
        return np.asarray(((counts @ self._won) * self._tied).sum(axis=0))


def _paths(stops: Boundary) -> Iterator[Floats]:
    """In each round, how many sequences of wins, losses and ties reach each state."""
    going = np.zeros((len(stops) // 2 + 1, stops[0][0].shape[1] + 1))
    going[0, 0] = 1
    for _, ends in stops:
        before = going[: len(ends)]
        paths = before[:, :-1].copy()
        paths[:, 1:] += before[:, :-2]
        paths[:, 1] += before[:, 0]
        paths[1:] += before[:-1, 1:]
        before[:, :-1] = paths - paths * ends
        yield paths


def _likelihoods(wins: Floats, losses: Floats, done: int, leads: int) -> tuple[Floats, ...]:
    """A path's chance is a factor for its `fewer` wins, times one for a lead ahead or behind."""
    fewer, ties = np.arange(done // 2 + 1)[:, None], 1 - wins - losses
    by_lead = ((each / ties) ** np.arange(leads)[:, None] for each in (wins, losses))
    return (wins * losses) ** fewer * ties ** (done - 2 * fewer), *by_lead


def _spread() -> tuple[Floats, Floats, Floats]:
    """The better policy's chances of winning and losing a round, and a weight, in many cases."""
    low, high = _toward_the_ends(RATES)[np.array(np.triu_indices(RATES, 1))]
    losses = np.concatenate([(1 - each) * low * (1 - high) for each in CORRELATIONS])
    wins = losses + np.tile(high - low, len(CORRELATIONS))
    return wins, losses, np.repeat(list(CORRELATIONS.values()), len(low))


def _toward_the_ends(count: int) -> Floats:
    """Chances spaced by how well a count tells them apart."""
    return np.sin(np.pi / 2 * (np.arange(count) + 0.5) / count) ** 2
