"""Extreme-value models: what level a sample exceeds only with a given small chance."""

import math
from typing import Any

import numpy as np

from tickguard.app_processor.stats import clusters
from tickguard.app_processor.stats.fit import (
    MIN_EXTREMES,
    Fit,
    check_samples,
    generalized_exp,
    generalized_log,
    within_bounds,
)
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError


class ThresholdFit(Fit):
    """A generalised Pareto distribution of what lies above a threshold, declustered by runs.

    With `peaks_only` it is fitted to each cluster's peak, and a level's chance is that of a
    cluster passing it. Otherwise it is fitted to every exceedance, since peaks overstate the
    single sample, and the likelihood is weighted by the effective number of samples.

    Its parameters are the logarithms of the share above the threshold and of the scale, each
    relative to a first guess, and the shape.
    """

    def __init__(
        self,
        samples: Floats,
        threshold: float | None = None,
        run: int | None = None,
        confidence: float = 0.95,
        *,
        peaks_only: bool = False,
    ) -> None:
        samples = check_samples(samples)
        self.method = "peaks" if peaks_only else "exceedances"
        self.threshold = clusters.default_threshold(samples) if threshold is None else threshold
        indices = np.flatnonzero(samples > self.threshold)
        self.run = clusters.default_run(indices) if run is None else run
        if not 0 <= self.run <= len(samples):
            raise InputError(
                f"--run-length: should be 0 to {len(samples):,} samples, not {self.run}"
            )
        starts = clusters.starts(indices, self.run)
        self.exceedances, self.clusters = len(indices), len(starts)
        if self.clusters < MIN_EXTREMES:
            raise InputError(
                f"{self.exceedances:,} of {len(samples):,} samples are above {self.threshold:.6g}, "
                f"in {self.clusters} separate clusters, and a fit needs {MIN_EXTREMES}; "
                "record more, or lower the threshold"
            )
        extremes, sizes = samples[indices], np.diff(starts, append=len(indices))
        if peaks_only:
            extremes, sizes = np.maximum.reduceat(extremes, starts), np.ones_like(sizes)
        super().__init__(samples, extremes, confidence, f"{self.method} above {self.threshold:.6g}")
        self.effective_count = float(sizes.sum() ** 2 / (sizes**2).sum())  # Kish's effective count
        self._unit = float(np.median(extremes - self.threshold)) / math.log(2)
        self._excess = (extremes - self.threshold) / self._unit

    @property
    def max_probability(self) -> float:
        return len(self.extremes) / len(self.samples)

    def _cost(self, parameters: Floats) -> Floats:
        share, scale, shape = parameters.T
        with np.errstate(all="ignore"):
            mean = generalized_log(self._excess * np.exp(-scale[:, None]), shape).mean(axis=1)
            # The count of clusters is Poisson, which is what makes the share uncertain.
            each = np.expm1(share) - share + scale + (1 + shape) * mean
        return within_bounds(self.effective_count * each, shape)

    def _levels(self, parameters: Floats, probability: float) -> Floats:
        share, scale, shape = parameters.T
        rarity = share + math.log(self.max_probability) - math.log(probability)
        return np.asarray(
            self.threshold + self._unit * np.exp(scale) * generalized_exp(rarity, shape)
        )

    def _survival(self, values: Floats) -> Floats:
        excess = (values - self.threshold) / self.parameters()["scale"]
        return np.asarray(np.exp(-generalized_log(excess, self._estimate[-1:])[0]))

    def parameters(self) -> dict[str, Any]:
        return {
            "threshold": self.threshold,
            "scale": self._unit * math.exp(self._estimate[1]),
            "exceedances": self.exceedances,
            "clusters": self.clusters,
            "run_length": self.run,
        }

    def observed(self) -> tuple[Floats, Floats]:
        return self._ranked(np.sort(self.extremes))

    def describe(self) -> str:
        return (
            f"Generalised Pareto, shape {self.shape:.2f}, of the {self.method} above "
            f"{self.threshold:.6g}: {self.exceedances:,} of {len(self.samples):,} samples, "
            f"in {self.clusters:,} clusters."
        )


class MaximaFit(Fit):
    """A generalised extreme value distribution of the maxima of whole blocks.

    Its parameters are the location and the logarithm of the scale, each relative to a first
    guess, and the shape.
    """

    method = "maxima"

    def __init__(self, samples: Floats, block: int | None = None, confidence: float = 0.95) -> None:
        samples = check_samples(samples)
        count = len(samples)
        self.block = max(1, min(math.isqrt(4 * count), count // 30)) if block is None else block
        if not 1 <= self.block <= count:
            raise InputError(f"block: should be 1 to {count:,} samples, not {self.block}")
        maxima = samples[: count - count % self.block].reshape(-1, self.block).max(axis=1)
        super().__init__(samples, maxima, confidence, f"maxima of blocks of {self.block:,}")
        indices = np.flatnonzero(samples > clusters.default_threshold(samples))
        self.index = clusters.extremal_index(indices) if clusters.default_run(indices) else 1.0
        self._centre = float(np.quantile(maxima, 1 / math.e))
        self._unit = float(np.abs(maxima - self._centre).mean())
        self._maxima = (maxima - self._centre) / self._unit

    @property
    def max_probability(self) -> float:
        return min(1 / (self.block * self.index), 0.5)

    def _cost(self, parameters: Floats) -> Floats:
        location, scale, shape = parameters.T
        with np.errstate(all="ignore"):
            gumbel = generalized_log(
                (self._maxima - location[:, None]) * np.exp(-scale[:, None]), shape
            )
            cost = len(self._maxima) * scale + (1 + shape) * gumbel.sum(axis=1)
            return within_bounds(cost + np.exp(-gumbel).sum(axis=1), shape)

    def _levels(self, parameters: Floats, probability: float) -> Floats:
        location, scale, shape = parameters.T
        rarity = -math.log(-math.log1p(-probability)) - math.log(self.block * self.index)
        standard = location + np.exp(scale) * generalized_exp(rarity, shape)
        return np.asarray(self._centre + self._unit * standard)

    def _survival(self, values: Floats) -> Floats:
        found = self.parameters()
        gumbel = generalized_log(
            (values - found["location"]) / found["scale"], self._estimate[-1:]
        )[0]
        return np.asarray(-np.expm1(-np.exp(-gumbel)))

    def parameters(self) -> dict[str, Any]:
        return {
            "location": self._centre + self._unit * float(self._estimate[0]),
            "scale": self._unit * math.exp(self._estimate[1]),
            "block": self.block,
            "blocks": len(self.extremes),
            "extremal_index": self.index,
        }

    def describe(self) -> str:
        return (
            f"Generalised extreme value, shape {self.shape:.2f}, of the maxima of "
            f"{len(self.extremes):,} blocks of {self.block:,} samples."
        )
