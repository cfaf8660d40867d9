"""Exact bounds on a chance of failure or a rate of failure, and the trials or hours they take."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike

from tickguard.app_processor.stats.checks import (
    MAX_COUNT,
    check_count,
    check_counts,
    check_positive,
    check_probability,
)
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

HOURS_A_YEAR = 365 * 24


def upper_bound(failures: int, trials: int, confidence: float = 0.95) -> float:
    """The one-sided Clopper-Pearson bound on the chance that a trial fails."""
    check_counts(failures, trials)
    check_probability("confidence", confidence)
    if failures == trials:
        return 1.0
    if failures == 0:
        return -math.expm1(math.log1p(-confidence) / trials)
    from scipy.special import betaincinv

    return float(betaincinv(failures + 1, trials - failures, confidence))


def interval(failures: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """The two-sided Clopper-Pearson interval, with equal tails."""
    from scipy.special import betaincinv

    check_probability("confidence", confidence)
    tail = (1 - confidence) / 2
    high = upper_bound(failures, trials, min(1 - tail, math.nextafter(1, 0)))
    return float(betaincinv(failures, trials - failures + 1, tail)) if failures else 0.0, high


def anytime_evidence(count: ArrayLike, trials: ArrayLike, chance: float) -> Floats:
    """Against `chance`: the log of a likelihood ratio, mixed over Jeffreys' prior.

    By Ville's inequality it ever reaches -ln(alpha) with a chance of at most alpha.
    """
    from scipy.special import betaln, xlog1py, xlogy

    count, rest = np.asarray(count), np.subtract(trials, count)
    mixed = betaln(count + 0.5, rest + 0.5) - math.log(math.pi)
    return np.asarray(mixed - xlogy(count, chance) - xlog1py(rest, -chance))


def anytime_interval(count: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """A confidence sequence: it holds after every trial at once, so wherever they were stopped."""

    def end(outside: float) -> float:
        inside = count / max(trials, 1)
        for _ in range(50):
            middle = (inside + outside) / 2
            if anytime_evidence(count, trials, middle) < -math.log1p(-confidence):
                inside = middle
            else:
                outside = middle
        return outside

    return end(0.0), end(1.0)


def trials_needed(probability: float, confidence: float = 0.95, failures: int = 0) -> int:
    """The fewest trials that bound the chance of failure by `probability`, if that many fail."""
    check_probability("probability", probability)
    check_count("failures", failures)

    def enough(trials: int) -> bool:
        return upper_bound(failures, trials, confidence) <= probability

    if not enough(MAX_COUNT):
        raise InputError(f"probability: {probability:g} takes more than {MAX_COUNT:.0e} trials")
    return bisect_left(range(MAX_COUNT), True, lo=failures, key=enough)


def rate_bound(failures: int, hours: float, confidence: float = 0.95) -> float:
    """The one-sided bound on failures an hour, for a Poisson process watched that long."""
    return _mean_over("hours", hours, failures, confidence)


def exposure_needed(rate: float, confidence: float = 0.95, failures: int = 0) -> float:
    """The hours that bound failures an hour by `rate`, if that many happen in them."""
    return _mean_over("--per-hour", rate, failures, confidence)


def _mean_over(name: str, divisor: float, failures: int, confidence: float) -> float:
    """The upper confidence bound on a Poisson mean, divided by `divisor`."""
    from scipy.special import gammaincinv

    check_positive(name, divisor)
    check_count("failures", failures)
    check_probability("confidence", confidence)
    if math.isinf(quotient := float(gammaincinv(failures + 1, confidence)) / divisor):
        raise InputError(f"{name}: {divisor:g} is too small to divide by")
    return quotient
