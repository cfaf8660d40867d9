"""Test martingales, which bet on a classifier's guesses.

If the guesses are a fair coin, the chance that a martingale ever reaches C is at most 1/C.
A guess is 1 if right, -1 if wrong and 0 if the classifier abstained. Guesses come in an array of
any one shape, an element for each martingale. Values are natural logarithms, and cannot overflow.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from tickguard.protocol.arrays import Floats

PAPER_ACCURACY = math.e / (1 + math.e)  # equivalent to Hindy et al.'s exp(S) / ((1 + e) / 2)^n
ACCURACIES = np.array([0.55, 0.6, 0.7, 0.8, 0.9, 0.99])


def log_gain(guesses: Floats, accuracy: float | Floats) -> Floats:
    """The log payoff of a bet on accuracy q: 2q for a right guess, 2(1 - q) for a wrong one."""
    return np.log1p(guesses * (2 * accuracy - 1))


class Martingale(ABC):
    """Every attribute is an array, which `state.py` stores by its name."""

    @abstractmethod
    def __init__(self, shape: tuple[int, ...]) -> None: ...

    @abstractmethod
    def update(self, guesses: Floats) -> Floats:
        """Settle one round, and return the logarithm of each value."""


class PaperBet(Martingale):
    """One fixed bet. Without drift it loses 0.12 nats a round, which delays a later alarm."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.wealth = np.zeros(shape)

    def update(self, guesses: Floats) -> Floats:
        self.wealth = self.wealth + log_gain(guesses, PAPER_ACCURACY)
        return self.wealth


class RestartMixture(Martingale):
    """Round n starts new bets with 1/(n(n+1)) of the capital, spread over several accuracies."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.staked = np.full((*shape, len(ACCURACIES)), -np.inf)
        self.rounds = np.zeros(())

    def update(self, guesses: Floats) -> Floats:
        self.rounds += 1
        n = float(self.rounds)
        fresh = np.logaddexp(self.staked, -math.log(n * (n + 1)))
        self.staked = fresh + log_gain(guesses[..., None], ACCURACIES)
        staked = np.logaddexp.reduce(self.staked, axis=-1) - math.log(len(ACCURACIES))
        return np.asarray(np.logaddexp(staked, -math.log(n + 1)))


BETS: dict[str, type[Martingale]] = {"restart": RestartMixture, "paper": PaperBet}
