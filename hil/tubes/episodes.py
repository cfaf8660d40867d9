"""Closed-loop episodes, all seeds at once. The robot is a disc that follows its plan exactly."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tickguard.app_processor.forecasting.mppi.costs import Agents, Rollouts, risk_cost, wall_cost
from tickguard.app_processor.forecasting.mppi.sampler import Hazards, Mppi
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
CHECKS = np.linspace(0.25, 1, 4)[:, None, None]  # for collisions, within a step
AT_ONCE = 1 << 13  # rollouts of all episodes, so that the arrays stay in the cache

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
        (wins, seconds), count = self.score, len(self.reached)
        return {
            "episodes": count,
            "success": wins / count,
            "interval": [round(edge, 3) for edge in interval(wins, count)],
            "collisions": int(self.collided.sum()),
            "timeouts": count - wins - int(self.collided.sum()),
            "seconds": round(-seconds / wins, 2) if wins else None,
        }


def run(scene: "Mazes | Crowds", tuning: Tuning, routes: Tubes | None = None) -> Outcomes:
    count, rng = len(scene.starts), np.random.default_rng(0)
    outcomes = Outcomes(np.full(count, np.nan), np.zeros(count, np.int64))
    for alive in np.array_split(np.arange(count), -(-count * tuning.rollouts // AT_ONCE)):
        places = scene.starts[alive]
        mppi = Mppi(tuning, SPEEDS, places, scene.goals[alive], rng, routes and routes.take(alive))
        for step in range(scene.steps):
            ends = mppi.plan(places, scene.hazards(alive, step, tuning, mppi.times))[:, 0]
            hit = scene.collides(alive, step, places + CHECKS * (ends - places))
            arrived = ~hit & (np.linalg.norm(ends - mppi.goals, axis=1) < ARRIVED_M)
            outcomes.collided[alive[hit]], outcomes.reached[alive[arrived]] = 1, (step + 1) * STEP_S
            going = ~(hit | arrived)
            if not going.any():
                break
            alive, places = alive[going], ends[going]  # noqa: PLW2901
            mppi.keep(going)
            mppi.wait(STEP_S)
    return outcomes


class Mazes:
    """One problem in each of `rooms`."""

    radius, steps = 0.15, 100

    def __init__(self, rooms: maze.Grids, seed: int, forecaster: Forecaster) -> None:
        asked = maze.problems(rooms, np.random.default_rng(seed))
        self.starts, self.goals, self._walls = asked.starts, asked.goals, maze.Walls(rooms)
        self.routes = forecaster.forecast(asked.contexts)

    def hazards(self, alive: Ints, step: int, tuning: Tuning, times: Floats) -> Hazards:
        return lambda paths: wall_cost(self._walls(alive, paths) - self.radius, tuning)

    def collides(self, alive: Ints, step: int, way: Floats) -> Any:
        return (self._walls(alive, way.T) < self.radius).any(axis=1)


class Crowds:
    """From the stem to one branch. Nobody heeds the robot, so the crowd is simulated beforehand."""

    radius, steps = 0.3, 125
    berth = 0.05  # m, added in planning: risk is taken at the steps, and contact between them too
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
        self._known: dict[tuple[int, int], Tubes] = {}
        self._scales: Floats = np.ones(1)

    def heeding(self, forecast: Forecast) -> Self:
        """The same crowds under `forecast`, whose answers are kept from one run to the next."""
        scene = copy.copy(self)
        scene._forecast, scene._known = forecast, {}
        return scene

    def scaled(self, scales: Floats) -> Self:
        """The same forecasts, with the tubes widened at each step by its entry of `scales`."""
        scene = copy.copy(self)
        scene._scales = scales
        return scene

    def hazards(self, alive: Ints, step: int, tuning: Tuning, times: Floats) -> Hazards:
        rows = self._seen[alive, step : step + self.SPAN + 1 : corridor.STRIDE]
        histories, count = rows.swapaxes(1, 2), rows.shape[2]
        if new := [i for i, episode in enumerate(alive) if (episode, step) not in self._known]:
            tubes = self._forecast(histories[new].reshape(-1, OBSERVED, 2))
            for i, episode in enumerate(alive[new]):
                self._known[episode, step] = tubes.take(slice(i * count, (i + 1) * count))
        tubes = Tubes.join([self._known[episode, step] for episode in alive])
        squares = np.square(self._scales)[:, None, None]
        tubes = replace(tubes, covariances=tubes.covariances * squares)
        agents = Agents(tubes, rows[:, -1].reshape(-1, 2), times, len(alive))

        def costs(paths: Rollouts) -> Rollouts:
            risks = agents.risks(paths, self.radius + corridor.RADIUS + self.berth)
            walls = wall_cost(corridor.clearance(paths) - self.radius, tuning)
            return walls + risk_cost(risks, tuning)

        return costs

    def collides(self, alive: Ints, step: int, way: Floats) -> Any:
        before, after = (self._tracks[alive, self.SPAN + step + i] for i in (0, 1))
        gaps = np.linalg.norm(
            before + CHECKS[..., None] * (after - before) - way[:, :, None], axis=3
        )
        struck = (gaps < self.radius + corridor.RADIUS).any(axis=(0, 2))
        return struck | (corridor.clearance(way.T) < self.radius).any(axis=1)
