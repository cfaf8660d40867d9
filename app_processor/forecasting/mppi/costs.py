"""What a rollout costs. Points are [axes, steps, problems, rollouts]; costs [problems, rollouts].

With the rollouts last, every operation runs along contiguous memory.
"""

from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from tickguard.app_processor.forecasting.mppi.tuning import Tuning
from tickguard.app_processor.forecasting.tubes.mixture import Tubes, interpolate
from tickguard.protocol.arrays import AnyFloats, Floats

Rollouts: TypeAlias = AnyFloats

SHARPNESS = 4.0  # of the softplus: its argument changes by this over one clearance or risk budget
NEGLIGIBLE = 4.5  # standard deviations, beyond which a mode's chance is below 4e-6


def softplus(x: Rollouts) -> Rollouts:
    return np.asarray(np.maximum(x, np.log1p(np.exp(x.clip(-20, 20)))))


def wall_cost(distances: Rollouts, tuning: Tuning) -> Rollouts:
    """`distances` to the nearest wall are in m: [steps, problems, rollouts]."""
    depth = softplus(SHARPNESS - distances * (SHARPNESS / tuning.clearance_m))
    return np.asarray(depth.sum(axis=0) * (tuning.wall_weight / SHARPNESS))


def risk_cost(risks: Rollouts, tuning: Tuning) -> Rollouts:
    """Nearly zero within the risk budget, and quadratic above it.

    Later steps are discounted, since they will be replanned. Without that, a plan would pass close
    to one agent now to avoid an uncertain crowd later.
    """
    excess = softplus(risks * (SHARPNESS / tuning.risk) - SHARPNESS)
    fading = np.exp(-np.arange(len(risks), dtype=risks.dtype) * tuning.step_s / tuning.risk_fade_s)
    return np.tensordot(fading * (tuning.risk_weight / SHARPNESS**2), np.square(excess), 1)


class Agents:
    """Other agents' tubes at the `times` of a plan's steps. All problems have equally many."""

    def __init__(self, tubes: Tubes, starts: Floats, times: Floats, problems: int = 1) -> None:
        """`starts`, [agents, axes], are the last observed, from which the forecasts start."""
        known, first = np.append(0.0, tubes.times), tubes.means[:, :, :1]
        means = np.concatenate([np.zeros_like(first) + starts[:, None, None], tubes.means], axis=2)
        # A covariance grows about as the square of time.
        early = np.square(np.clip(times / tubes.times[0], 0.1, 1))[:, None, None]
        covariances = interpolate(tubes.covariances, tubes.times, times, 2) * early

        def by_step(values: Floats) -> Rollouts:
            split = values.reshape(problems, -1, *values.shape[2:])
            return np.moveaxis(split, 2, 0).astype(np.float32)

        self._means = by_step(interpolate(means, known, times, 2))
        self._covariances = by_step(covariances)
        self._weights = tubes.weights.reshape(problems, -1).astype(np.float32)
        self._reach = NEGLIGIBLE * np.sqrt(np.einsum("...aa", self._covariances))

    def risks(self, points: Rollouts, radius: float) -> Rollouts:
        """A bound on the chance that any agent is within `radius`: [steps, problems, rollouts].

        To be that near, an agent must be past a plane at `radius` from the point. For one mode that
        chance is Phi((radius - distance) / deviation along the line). These are summed by weight.
        """
        points = points[: self._means.shape[-1]]
        axes, steps, problems, rollouts = points.shape
        low, high = (np.moveaxis(x, 0, -1)[:, :, None] for x in (points.min(-1), points.max(-1)))
        gaps = np.linalg.norm(self._means - self._means.clip(low, high), axis=-1)
        near = step, problem, mode = np.nonzero(gaps < radius + self._reach)
        risks = np.zeros((steps * problems, rollouts), np.float32)
        if len(step):
            offsets = points[:, step, problem] - self._means[near].T[..., None]
            spreads = self._covariances[near][..., None]
            squares, variances = np.full((2, *offsets.shape[1:]), 1e-30, np.float32)
            for one in range(axes):
                squares += (square := np.square(offsets[one]))
                variances += spreads[:, one, one] * square
                for other in range(one):
                    variances += 2 * spreads[:, one, other] * offsets[one] * offsets[other]
            scores = (radius - np.sqrt(squares)) * np.sqrt(squares / np.abs(variances))
            chances = ndtr(np.where(squares > 1e-20, scores, np.inf))
            chances *= self._weights[problem, mode, None]
            cells, firsts = np.unique(step * problems + problem, return_index=True)
            risks[cells] = np.add.reduceat(chances, firsts)
        return risks.reshape(steps, problems, rollouts)
