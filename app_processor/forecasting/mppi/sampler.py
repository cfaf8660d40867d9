"""The MPPI update, for a batch of independent problems whose controls are velocities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tickguard.app_processor.forecasting.mppi.costs import Rollouts
from tickguard.app_processor.forecasting.mppi.route import Route
from tickguard.app_processor.forecasting.mppi.tuning import Tuning
from tickguard.app_processor.forecasting.tubes.mixture import Tubes, interpolate
from tickguard.protocol.arrays import Floats

STEPS_PER_KNOT = 4  # noise is linear between knots: white noise would average out, and jitter

ObstacleCost = Callable[[Rollouts], Rollouts]
"""From positions, [axes, steps, problems, rollouts], to every cost but the goal's."""


class Mppi:
    """`starts` and `goals` are [problems, axes]. `routes`, if given, lead from one to the other.

    Internally, each axis is divided by its entry of `speeds`, and velocities lie in the unit ball.
    """

    def __init__(
        self,
        tuning: Tuning,
        speeds: Floats,
        starts: Floats,
        goals: Floats,
        rng: np.random.Generator,
        routes: Tubes | None = None,
    ) -> None:
        self.tuning, self.goals, self._speeds, self._rng = tuning, goals, speeds, rng
        self.times = tuning.step_s * np.arange(1.0, tuning.horizon + 1)
        knots = np.linspace(self.times[0], self.times[-1], tuning.horizon // STEPS_PER_KNOT + 2)
        spline = interpolate(np.eye(len(knots)), knots, self.times, 0)
        self._spline = (spline / np.linalg.norm(spline, axis=1, keepdims=True)).astype(np.float32)
        self._travel = np.tri(tuning.horizon, dtype=np.float32) * np.float32(tuning.step_s)
        self._nominal = np.zeros((len(starts), tuning.horizon, len(speeds)))
        self._route = None if routes is None else Route.along(routes, starts, goals, speeds)
        if self._route:
            points = self._route.ahead(np.append(0.0, self.times))[0]
            self._nominal = np.diff(points, axis=1) / tuning.step_s

    def plan(self, starts: Floats, obstacle_cost: ObstacleCost) -> Floats:
        """Improve the plan once, and return its positions at `times`: [problems, steps, axes]."""
        tuning, positions = self.tuning, starts / self._speeds
        subgoals, tube = self.goals / self._speeds, None
        if self._route:
            self._route.advance(positions)
            subgoals = self._route.ahead(np.array([tuning.lookahead_s]))[0][:, 0]
            tube = self._route.ahead(self.times)[1] if tuning.tube_gain else None

        velocities = self._explore(tube)
        velocities[..., 0] = 0
        velocities += _as_rollout(self._nominal)
        if tuning.beeline:
            velocities[..., 1:2] = _as_rollout(self._beeline(subgoals - positions))
        velocities /= np.maximum(_lengths(velocities), 1)
        paths = _along_steps(self._travel, velocities) + _as_rollout(positions[:, None])

        costs = _lengths(paths - _as_rollout(subgoals[:, None])).sum(axis=0)
        costs += obstacle_cost(paths * _as_rollout(self._speeds[None, None]))
        weights = np.exp(np.maximum((costs.min(axis=1)[:, None] - costs) / tuning.temperature, -50))
        weights /= weights.sum(axis=1, keepdims=True)
        self._nominal = np.einsum("aspr,pr->psa", velocities, weights).astype(np.float64)
        return np.asarray(starts[:, None] + self._nominal.cumsum(1) * tuning.step_s * self._speeds)

    def shift(self, seconds: float) -> None:
        """Drop the first `seconds` of the plan."""
        self._nominal = interpolate(self._nominal, self.times, self.times + seconds, 1)

    def keep(self, rows: Any) -> None:
        """Keep only the problems in `rows`."""
        self.goals, self._nominal = self.goals[rows], self._nominal[rows]
        self._route = self._route and self._route.take(rows)

    def _explore(self, tube: Floats | None) -> Rollouts:
        """Velocity noise. A tube only adds: it has no width at the goal, where a plan must stop."""
        problems, _, axes = self._nominal.shape
        shape = (axes, self._spline.shape[1], problems, self.tuning.rollouts)
        noise = _along_steps(self._spline, self._rng.standard_normal(shape, np.float32))
        if tube is None:
            return noise * self.tuning.exploration
        least = self.tuning.exploration**2 * np.eye(axes)
        roots = np.linalg.cholesky(least + self.tuning.tube_gain**2 * tube)
        shaped = np.zeros_like(noise)
        for axis in range(axes):
            shaped += _as_rollout(roots[..., axis]) * noise[axis]
        return shaped

    def _beeline(self, gaps: Floats) -> Floats:
        """Velocities that close `gaps` at full speed, and slow down over the last two steps."""
        lengths = np.linalg.norm(gaps, axis=1)[:, None, None] + 1e-12
        left = lengths - (self.times[:, None] - self.times[0])
        return np.asarray(gaps[:, None] / lengths * (left / (2 * self.tuning.step_s)).clip(0, 1))


def _as_rollout(values: Rollouts) -> Rollouts:
    """From [problems, steps, axes] to [axes, steps, problems, 1]."""
    return values.T[..., None].astype(np.float32)


def _lengths(vectors: Rollouts) -> Rollouts:
    return np.asarray(np.sqrt(np.einsum("a...,a...->...", vectors, vectors)))


def _along_steps(matrix: Rollouts, values: Rollouts) -> Rollouts:
    axes, steps, *rest = values.shape
    return (matrix @ values.reshape(axes, steps, -1)).reshape(axes, -1, *rest)
