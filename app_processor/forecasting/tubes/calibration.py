"""Calibration: one scale for each step, fitted by the likelihood of whole trajectories."""

import math

import numpy as np

from tickguard.protocol.arrays import Floats

LEVELS = tuple(level / 10 for level in range(1, 10))  # at which coverage is counted
MAX_SCALE = 100.0


class Likelihood:
    """The likelihood of some trajectories, as a function of the scales.

    A whole trajectory comes from one mode. Scales S turn a covariance C into S C S, which keeps the
    correlations between steps.
    """

    def __init__(self, weights: Floats, misses: Floats, precisions: Floats) -> None:
        """[batch, modes], [batch, modes, steps, axes], and dense [batch, modes, size, size]."""
        steps, self._axes = misses.shape[2:]
        blocks = precisions.reshape(*misses.shape, steps, self._axes)
        self._quadratic_forms = np.einsum("bkta,bktaue,bkue->bktu", misses, blocks, misses)
        log_determinants = np.linalg.slogdet(precisions)[1] - steps * self._axes * math.log(
            2 * math.pi
        )
        self._log_peaks = np.log(np.maximum(weights, 1e-300)) + log_determinants / 2

    def loss(self, scales: Floats) -> float:
        """The mean negative log-likelihood of a trajectory, in nats."""
        return self._loss_and_gradient(np.log(scales))[0]

    def best_scales(self) -> Floats:
        from scipy.optimize import minimize

        steps, most = self._quadratic_forms.shape[-1], math.log(MAX_SCALE)
        best = minimize(
            self._loss_and_gradient, np.zeros(steps), jac=True, bounds=[(-most, most)] * steps
        )
        return np.asarray(np.exp(best.x))

    def _loss_and_gradient(self, logs: Floats) -> tuple[float, Floats]:
        shrink = np.exp(-logs)
        terms = self._quadratic_forms @ shrink * shrink
        each = self._log_peaks - terms.sum(axis=-1) / 2
        total = np.logaddexp.reduce(each, axis=1)
        gradient = np.einsum("bk,bkt->t", np.exp(each - total[:, None]), terms) / len(each)
        return float(self._axes * logs.sum() - total.mean()), self._axes - gradient


def coverage(levels: Floats) -> tuple[float, ...]:
    """The share of `Tubes.levels` inside the region of each of `LEVELS`."""
    return tuple(round(float((levels < level).mean()), 4) for level in LEVELS)
