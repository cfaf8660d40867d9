"""What the extreme-value models share: return levels, their intervals and caveats."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tickguard.app_processor.stats.checks import check_probability
from tickguard.app_processor.stats.likelihood import confidence_boundary, maximize_likelihood
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

MIN_EXTREMES = 20
MIN_DISTINCT = 8
MAX_EXTREMES = 50_000
MAX_SHAPE = 5.0
MAX_MAGNITUDE = 1e100
MAX_MISFIT = 1.25  # of sqrt(n) times Kolmogorov's distance, which is small for a fitted model
SIGNIFICANCE = 0.01  # of the tests behind `caveats`
MAX_REACH = 100.0  # how many times further from the median than any sample an interval may end
LEAST_SEEN = 4  # samples expected above a level, for the largest to bound it with 98% confidence


class Level(NamedTuple):
    """What one sample exceeds with some chance, and the interval around that estimate."""

    level: float
    low: float
    high: float


class Fit(ABC):
    """A model of `extremes`, whose last parameter is the shape: above 0 for a heavy tail."""

    method: str

    def __init__(self, samples: Floats, extremes: Floats, confidence: float, what: str) -> None:
        check_probability("confidence", confidence)
        if not MIN_EXTREMES <= len(extremes) <= MAX_EXTREMES:
            raise InputError(
                f"{len(samples):,} samples give {len(extremes):,} {what}, "
                f"and a fit takes {MIN_EXTREMES} to {MAX_EXTREMES:,}"
            )
        if (distinct := len(np.unique(extremes))) < MIN_DISTINCT:
            raise InputError(
                f"the {what} take {distinct} different values, and a fit needs {MIN_DISTINCT}; "
                "measure more finely"
            )
        self.samples, self.extremes, self.confidence = samples, extremes, confidence
        self.sorted = np.sort(samples)
        self.effective_count = float(len(extremes))  # the equivalent number of independent ones

    @abstractmethod
    def _cost(self, parameters: Floats) -> Floats:
        """The negative log-likelihood of each row."""

    @abstractmethod
    def _levels(self, parameters: Floats, probability: float) -> Floats:
        """The level under each row."""

    @abstractmethod
    def _survival(self, values: Floats) -> Floats:
        """The fitted chance that one extreme exceeds each value."""

    @property
    @abstractmethod
    def max_probability(self) -> float:
        """The greatest chance for which the model gives a level."""

    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """In the samples' unit, with the choices that led to them."""

    @abstractmethod
    def describe(self) -> str:
        """What was fitted, in a sentence."""

    def observed(self) -> tuple[Floats, Floats]:
        """The largest samples, falling, and the share that is as large as each."""
        return self._ranked(self.sorted[-math.ceil(self.max_probability * len(self.sorted)) :])

    def _ranked(self, rising: Floats) -> tuple[Floats, Floats]:
        return rising[::-1], np.arange(1, len(rising) + 1) / len(self.samples)

    @cached_property
    def _estimate(self) -> Floats:
        return maximize_likelihood(self._cost, [(0, 0, 0.1), (0, -0.5, 0.7)])

    @cached_property
    def _region(self) -> Floats:
        return confidence_boundary(
            self._cost, self._estimate, self.effective_count, self.confidence
        )

    @property
    def shape(self) -> float:
        return float(self._estimate[-1])

    @property
    def shape_interval(self) -> tuple[float, float]:
        return float(self._region[:, -1].min()), float(self._region[:, -1].max())

    def level(self, probability: float) -> Level:
        """From the model, or above `max_probability` from the samples themselves."""
        check_probability("probability", probability)
        if probability > self.max_probability:
            return self._quantile(probability)
        with np.errstate(over="ignore"):
            levels = self._levels(self._region, probability)
        if not np.isfinite(levels).all():
            raise InputError(f"probability: {probability:g} is too far beyond these samples")
        return Level(float(levels[0]), float(levels.min()), float(levels.max()))

    def is_empirical(self, probability: float, reach: float = MAX_REACH) -> bool:
        """Whether `supported_level` has only the samples to go by, and not the model."""
        if probability > self.max_probability or self.shape >= 1 or self._overshoots:
            return True
        with np.errstate(over="ignore"):
            high = self._levels(self._region, probability).max()
        median = np.median(self.sorted)
        return not high - median <= reach * (self.sorted[-1] - median)

    def supported_level(self, probability: float, reach: float = MAX_REACH) -> Level | None:
        """From a model that fits, or else from the samples. None if they are too few for it."""
        check_probability("probability", probability)
        if not self.is_empirical(probability, reach):
            return self.level(probability)
        return self._quantile(probability) if probability * len(self.sorted) >= LEAST_SEEN else None

    @cached_property
    def _overshoots(self) -> bool:
        """Whether no sample passed a level that, by the model, almost surely one should have."""
        return bool(self.level(-math.log(SIGNIFICANCE) / len(self.samples)).low > self.sorted[-1])

    def caveats(self, probability: float) -> list[str]:
        """Reasons not to trust the level at that chance."""
        if probability > self.max_probability:
            return []
        count, caveats = len(self.extremes), []
        survival = self._survival(np.sort(self.extremes)[::-1])
        distance = np.abs(survival - (np.arange(count) + 0.5) / count).max() + 0.5 / count
        if distance * math.sqrt(self.effective_count) > MAX_MISFIT:
            caveats.append(
                f"the model misses the extremes by up to {distance:.0%} in probability; "
                "try a higher threshold or a longer block"
            )
        if survival[0] * count < SIGNIFICANCE:
            caveats.append(
                f"the largest sample, {self.sorted[-1]:.6g}, is larger than the fit can explain; "
                "another cause may govern the rarest events"
            )
        if self._overshoots:
            caveats.append(
                f"the fit expects samples well above the largest, {self.sorted[-1]:.6g}, so its "
                "levels are probably too high; try a higher threshold or a longer block"
            )
        if self.shape >= 1:
            caveats.append(
                "the fitted tail is too heavy to have a mean (shape 1 or more), as when two "
                "causes are mixed; levels beyond the largest sample say little"
            )
        if self.shape < -0.5:
            caveats.append("the tail ends abruptly (shape below -0.5), so the interval is rough")
        if (beyond := 1 / probability / len(self.samples)) > 10:
            caveats.append(f"the level lies {beyond:.3g} times further out than the samples reach")
        return caveats

    def _quantile(self, probability: float) -> Level:
        """Between the order statistics that bracket it, for independent samples."""
        from scipy.stats import binom

        count = len(self.sorted)
        low, high = binom.interval(self.confidence, count, 1 - probability)
        ends = self.sorted[np.clip([int(low) - 1, int(high)], 0, count - 1)]
        return Level(float(np.quantile(self.sorted, 1 - probability)), *map(float, ends))


def check_samples(samples: Floats) -> Floats:
    samples = np.asarray(samples, np.float64)
    if not len(samples):
        raise InputError("there are no samples")
    if not np.abs(samples).max() < MAX_MAGNITUDE:
        raise InputError(f"a sample is not a number within {MAX_MAGNITUDE:g} of zero")
    return samples


def generalized_log(values: Floats, shape: Floats) -> Floats:
    """log(1 + shape * value) / shape, a row for each shape; infinite past the tail's end."""
    shape = _nonzero(shape)[:, None]
    with np.errstate(divide="ignore"):
        return np.asarray(np.log1p(np.maximum(shape * values, -1)) / shape)


def generalized_exp(values: Floats | float, shape: Floats) -> Floats:
    """The inverse of `generalized_log`."""
    return np.asarray(np.expm1(_nonzero(shape) * values) / _nonzero(shape))


def _nonzero(shape: Floats) -> Floats:
    return np.where(shape == 0, 1e-30, shape)


def within_bounds(cost: Floats, shape: Floats) -> Floats:
    """The cost, made infinite outside the allowed shapes. Below -1 there is no maximum."""
    return np.where(np.isfinite(cost) & (shape >= -1) & (shape <= MAX_SHAPE), cost, np.inf)
