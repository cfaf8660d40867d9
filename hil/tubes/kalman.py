"""The constant-velocity Kalman filter, as a forecaster of one tube."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from tickguard.app_processor.forecasting.tubes.calibration import Likelihood
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.protocol.arrays import Floats


@dataclass(frozen=True)
class Kalman:
    step_s: float
    steps: int
    process_noise: float
    """The deviation of a random acceleration that lasts one step, in m/s²."""
    measurement_noise: float
    """The deviation of a measured position, in m."""

    @classmethod
    def fit(cls, histories: Floats, futures: Floats, step_s: float) -> Self:
        """The two noises under which `futures` are likeliest."""
        grid = itertools.product(np.geomspace(0.05, 2, 25), np.geomspace(0.001, 0.2, 12))
        filters = [cls(step_s, futures.shape[1], float(a), float(b)) for a, b in grid]
        return min(filters, key=lambda each: each._loss(histories, futures))

    def forecast(self, histories: Floats) -> Tubes:
        """From [batch, rows, axes] positions, `step_s` apart."""
        gain, covariance = self._solve(histories.shape[1])
        batch, _, axes = histories.shape
        each = covariance.diagonal()[:, None, None] * np.eye(axes)
        return Tubes(
            times=self.step_s * np.arange(1.0, self.steps + 1),
            weights=np.ones((batch, 1)),
            means=(gain @ histories)[:, None],
            covariances=np.broadcast_to(each, (batch, 1, *each.shape)),
            entropy=np.zeros(batch),
        )

    def likelihood(self, histories: Floats, futures: Floats) -> Likelihood:
        gain, covariance = self._solve(histories.shape[1])
        precision = np.kron(np.linalg.inv(covariance), np.eye(histories.shape[2]))
        precisions = np.broadcast_to(precision, (len(futures), 1, *precision.shape))
        errors = (futures - gain @ histories)[:, None]
        return Likelihood(np.ones((len(futures), 1)), errors, precisions)

    def _loss(self, histories: Floats, futures: Floats) -> float:
        gain, covariance = self._solve(histories.shape[1])
        errors = (futures - gain @ histories).swapaxes(0, 1).reshape(self.steps, -1)
        scatter = np.linalg.solve(covariance, errors @ errors.T / errors.shape[1])
        return float(scatter.trace() + np.linalg.slogdet(covariance)[1])

    def _solve(self, rows: int) -> tuple[Floats, Floats]:
        """The filter and its prediction in one: the future is conditioned on the whole history."""
        times = self.step_s * np.arange(rows + self.steps)
        since = times[:, None] - times - self.step_s / 2
        effects = self.process_noise * self.step_s * np.maximum(since, 0)
        prior = 1e4 * (1 + np.outer(times, times))  # the first position and velocity
        joint = effects @ effects.T + prior + self.measurement_noise**2 * np.eye(len(times))
        gain = np.linalg.solve(joint[:rows, :rows], joint[:rows, rows:]).T
        return gain, joint[rows:, rows:] - gain @ joint[:rows, rows:]
