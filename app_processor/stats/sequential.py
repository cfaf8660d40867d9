"""Wald's sequential probability ratio test, as a rule for when to stop a campaign."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tickguard.app_processor.stats.checks import check_counts, check_probability
from tickguard.protocol.errors import InputError

MAX_TRIALS = 1_000_000
NEGLIGIBLE = 1e-15  # chance of still running at which `operating` stops adding

Decision = Literal["accept", "reject", "inconclusive", "continue"]


@dataclass(frozen=True)
class OperatingPoint:
    """The chance of each ending, and the mean number of trials, at one true chance of failure."""

    accept: float
    reject: float
    inconclusive: float
    expected_trials: float


@dataclass(frozen=True, kw_only=True)
class SequentialTest:
    """Tests a chance of failure of at most `good` against one of `bad` or more.

    The boundaries are the conservative ones, ln(1/alpha) and ln(beta). By Ville's inequality a
    bad system is accepted with a chance of at most `alpha`, and a good one rejected with at most
    `beta`, whatever the overshoot and wherever the test is cut short.
    """

    bad: float
    good: float
    alpha: float = 0.05
    beta: float = 0.05
    max_trials: int = 10_000

    def __post_init__(self) -> None:
        for name in ("bad", "good", "alpha", "beta"):
            check_probability(name, getattr(self, name))
        if not self._per_failure < 0 < self._per_pass:
            raise InputError(f"good: {self.good:g} should be below bad, which is {self.bad:g}")
        if not 1 <= self.max_trials <= MAX_TRIALS:
            raise InputError(f"max_trials: should be 1 to {MAX_TRIALS:,}, not {self.max_trials}")

    @property
    def accept_at(self) -> float:
        return -math.log(self.alpha)

    @property
    def reject_at(self) -> float:
        return math.log(self.beta)

    @property
    def _per_failure(self) -> float:
        return math.log(self.good) - math.log(self.bad)

    @property
    def _per_pass(self) -> float:
        return math.log1p(-self.good) - math.log1p(-self.bad)

    def evidence(self, failures: int, trials: int) -> float:
        """The log-likelihood ratio, which rises with each pass."""
        return failures * self._per_failure + (trials - failures) * self._per_pass

    def decide(self, failures: int, trials: int) -> Decision:
        """Ask after every trial, in an order fixed beforehand, until it is not `continue`."""
        check_counts(failures, trials)
        evidence = self.evidence(failures, trials)
        if evidence >= self.accept_at:
            return "accept"
        if evidence <= self.reject_at:
            return "reject"
        return "inconclusive" if trials >= self.max_trials else "continue"

    def failures_at(self, evidence: float, trials: int) -> float:
        """The fractional count of failures that gives that evidence."""
        return (trials * self._per_pass - evidence) / (self._per_pass - self._per_failure)

    def operating(self, probability: float) -> OperatingPoint:
        """Computed exactly, by carrying the chance of each failure count from trial to trial."""
        running, fewest = np.ones(1), 0
        accept = reject = expected = 0.0
        step, left = np.array([1 - probability, probability]), 1.0
        for trials in range(1, self.max_trials + 1):
            expected += left
            running = np.convolve(running, step)
            while len(running) and self.evidence(fewest, trials) >= self.accept_at:
                accept, running, fewest = accept + running[0], running[1:], fewest + 1
            while (
                len(running) and self.evidence(fewest + len(running) - 1, trials) <= self.reject_at
            ):
                reject, running = reject + running[-1], running[:-1]
            if (left := float(running.sum())) < NEGLIGIBLE:
                break
        return OperatingPoint(float(accept), float(reject), left, expected)
