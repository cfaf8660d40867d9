"""Closed-loop episodes, all seeds at once. The robot is a disc that follows its plan exactly."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tickguard.app_processor.forecasting.mppi.costs import Agents, Rollouts, risk_cost, wall_cost
from tickguard.app_processor.forecasting.mppi.sampler import Mppi, ObstacleCost
from tickguard.app_processor.forecasting.mppi.tuning import Tuning
from tickguard.app_processor.forecasting.tubes.forecaster import Forecaster
from tickguard.app_processor.forecasting.tubes.mixture import Tubes
from tickguard.app_processor.stats.bounds import interval
from tickguard.hil.tubes import corridor, maze
from tickguard.hil.tubes.scores import OBSERVED
from tickguard.protocol.arrays import Floats, Ints

SPEEDS = np.ones(2)  # m/s
STEP_S = corridor.TICK_S
ARRIVED_M = 0.25
CHECKS = np.linspace(0.25, 1, 4)[:, None, None]  # shares of a step at which collisions are checked
AT_ONCE = 1 << 13  # rollouts in one batch of episodes, so that the arrays stay in the cache

Forecast = Callable[[Floats], Tubes]


@dataclass(frozen=True)
class Outcomes:
    reached: Floats
    """For each episode, the seconds that it took; NaN if it never arrived."""
    collided: Ints

    @property
    def score(self) -> tuple[int, float]:
        """Higher is better: successes, and then speed."""
        return int(np.isfinite(self.reached).sum()), -float(np.nansum(self.reached))

    def to_json(self) -> dict[str, Any]:
        (successes, seconds), count = self.score, len(self.reached)
        return {
            "episodes": count,
            "success": successes / count,
            "interval": [round(edge, 3) for edge in interval(successes, count)],
            "collisions": int(self.collided.sum()),
            "timeouts": count - successes - int(self.collided.sum()),
            "seconds": round(-seconds / successes, 2) if successes else None,
        }


def run(scene: "Mazes | Crowds", tuning: Tuning, routes: Tubes | None = None) -> Outcomes:
    count, rng = len(scene.starts), np.random.default_rng(0)
    outcomes = Outcomes(np.full(count, np.nan), np.zeros(count, np.int64))
    for alive in np.array_split(np.arange(count), -(-count * tuning.rollouts // AT_ONCE)):
        positions = scene.starts[alive]
        mppi = Mppi(
            tuning, SPEEDS, positions, scene.goals[alive], rng, routes and routes.take(alive)
        )
        for step in range(scene.steps):
            ends = mppi.plan(positions, scene.obstacle_cost(alive, step, tuning, mppi.times))[:, 0]
            hit = scene.collides(alive, step, positions + CHECKS * (ends - positions))
            arrived = ~hit & (np.linalg.norm(ends - mppi.goals, axis=1) < ARRIVED_M)
            outcomes.collided[alive[hit]] = 1
            outcomes.reached[alive[arrived]] = (step + 1) * STEP_S
            running = ~(hit | arrived)
            if not running.any():
                break
            alive, positions = alive[running], ends[running]  # noqa: PLW2901
            mppi.keep(running)
            mppi.shift(STEP_S)
    return outcomes


class Mazes:
    """One problem in each of `rooms`."""

    radius, steps = 0.15, 100

    def __init__(self, rooms: maze.Grids, seed: int, forecaster: Forecaster) -> None:
        tasks = maze.problems(rooms, np.random.default_rng(seed))
        self.starts, self.goals, self._walls = tasks.starts, tasks.goals, maze.Walls(rooms)
        self.routes = forecaster.forecast(tasks.contexts)

    def obstacle_cost(self, alive: Ints, step: int, tuning: Tuning, times: Floats) -> ObstacleCost:
        return lambda paths: wall_cost(self._walls(alive, paths) - self.radius, tuning)

    def collides(self, alive: Ints, step: int, path: Floats) -> Any:
        return (self._walls(alive, path.T) < self.radius).any(axis=1)


class Crowds:
    """From the stem to one branch. The crowd ignores the robot, so it is simulated beforehand."""

    radius, steps = 0.3, 125
    margin = 0.05  # m, added in planning, which checks only at the steps and not between them
    SPAN = corridor.STRIDE * (OBSERVED - 1)

    def __init__(self, pedestrians: int, seeds: range) -> None:
        ticks = self.SPAN + self.steps + 1
        self._tracks = np.array([corridor.crowd(pedestrians, ticks, seed) for seed in seeds])
        self._seen = corridor.tracked(self._tracks, seeds[0])
        self.starts = np.tile(corridor.ARMS[0] * 5.0, (len(seeds), 1))
        self.goals = corridor.ARMS[1 + np.array(seeds) % 2] * 4.0
        # Start in the lane that stays emptiest for the first second.
        lanes = self.starts[:, None] + np.linspace(-1.2, 1.2, 7)[:, None] * [0, 1]
        early = self._tracks[:, self.SPAN : self.SPAN + 6].reshape(len(seeds), 1, -1, 2)
        gaps = np.linalg.norm(lanes[:, :, None] - early, axis=3).min(axis=2)
        self.starts = lanes[np.arange(len(seeds)), gaps.argmax(axis=1)]
        self._forecast: Forecast
        self._cache: dict[tuple[int, int], Tubes] = {}
        self._scales: Floats = np.ones(1)

    def with_forecast(self, forecast: Forecast) -> Self:
        """The same crowds under `forecast`, whose results are cached from one run to the next."""
        scene = copy.copy(self)
        scene._forecast, scene._cache = forecast, {}
        return scene

    def scaled(self, scales: Floats) -> Self:
        """The same forecasts, with the tubes widened at each step by its entry of `scales`."""
        scene = copy.copy(self)
        scene._scales = scales
        return scene

    def obstacle_cost(self, alive: Ints, step: int, tuning: Tuning, times: Floats) -> ObstacleCost:
        rows = self._seen[alive, step : step + self.SPAN + 1 : corridor.STRIDE]
        histories, count = rows.swapaxes(1, 2), rows.shape[2]
        if new := [i for i, episode in enumerate(alive) if (episode, step) not in self._cache]:
            tubes = self._forecast(histories[new].reshape(-1, OBSERVED, 2))
            for i, episode in enumerate(alive[new]):
                self._cache[episode, step] = tubes.take(slice(i * count, (i + 1) * count))
        tubes = Tubes.join([self._cache[episode, step] for episode in alive])
        squares = np.square(self._scales)[:, None, None]
        tubes = replace(tubes, covariances=tubes.covariances * squares)
        agents = Agents(tubes, rows[:, -1].reshape(-1, 2), times, len(alive))

        def costs(paths: Rollouts) -> Rollouts:
            risks = agents.risks(paths, self.radius + corridor.RADIUS + self.margin)
            walls = wall_cost(corridor.clearance(paths) - self.radius, tuning)
            return walls + risk_cost(risks, tuning)

        return costs

    def collides(self, alive: Ints, step: int, path: Floats) -> Any:
        before, after = (self._tracks[alive, self.SPAN + step + i] for i in (0, 1))
        gaps = np.linalg.norm(
            before + CHECKS[..., None] * (after - before) - path[:, :, None], axis=3
        )
        hit_agent = (gaps < self.radius + corridor.RADIUS).any(axis=(0, 2))
        return hit_agent | (corridor.clearance(path.T) < self.radius).any(axis=1)
