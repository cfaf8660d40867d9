"""A long deployment in which the sensor wears and the tray moves, under two kinds of maintenance.

Scheduled maintenance replaces the sensor and retrains, every time. Monitored maintenance does what
the first alarm advises, and restarts the monitors with a new reference. That is either ready at
once, as in the paper, from extra episodes that are not scored; or it is gathered in use.
"""

from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from tickguard.app_processor.monitors.settings import Settings
from tickguard.app_processor.monitors.state import MonitorState
from tickguard.firmware_sim.arm.scenes import GOAL_RADIUS
from tickguard.hil.benchmarks.reach import TRAY, Episodes, ImagePool, LinearPolicy, World
from tickguard.protocol.arrays import Floats

NOISY = 35.0  # grey levels, of a worn sensor
FIRST_DEMOS, NEW_DEMOS = 300, 40  # demonstrations: at first, and with each retraining
REFERENCE = 100  # episodes of a reference that is ready at once
LEAST_MOVE = 0.25  # of the table
PLANS = ((100, 100), (100, 50), (50, 50))  # mean episodes between shifts, and between maintenance

Maintenance: TypeAlias = int | Literal["reference_at_hand", "reference_gathered"]
MONITORED: tuple[Maintenance, ...] = ("reference_at_hand", "reference_gathered")


class Deployment:
    """`maintenance` is a period in episodes, or else how the monitors get a reference."""

    def __init__(self, pool: ImagePool, maintenance: Maintenance, rng: np.random.Generator) -> None:
        self.world, self.interventions = World(), 0
        self._pool, self._maintenance, self._rng = pool, maintenance, rng
        self._policy = LinearPolicy.train(pool.draw(self.world, FIRST_DEMOS, rng, training=True))
        self._restart_monitors()

    def run_episode(self, number: int) -> float:
        """One episode, and any maintenance after it. Return its error in mm."""
        episode = self._pool.draw(self.world, 1, self._rng, training=False)
        error = float(self._pool.errors_mm(self._policy, episode)[0])
        if isinstance(self._maintenance, int):
            if (number + 1) % self._maintenance == 0:
                self._replace_sensor()
                self._retrain()
        elif cause := self._monitor(episode):
            (self._retrain if cause == "environment" else self._replace_sensor)()
            self._restart_monitors()
        return error

    def _monitor(self, episodes: Episodes) -> str | None:
        taps = self._policy.taps(episodes.images)
        for index in range(len(episodes.images)):
            if self._monitors.take({tap: rows[index] for tap, rows in taps.items()}):
                return self._monitors.findings().cause
        return None

    def _restart_monitors(self) -> None:
        ready = self._maintenance == "reference_at_hand"
        self._monitors = MonitorState(Settings(reference=REFERENCE) if ready else Settings())
        if ready:
            self._monitor(self._pool.draw(self.world, REFERENCE, self._rng, training=False))

    def _replace_sensor(self) -> None:
        self.world = replace(self.world, noise=World().noise)
        self.interventions += 1

    def _retrain(self) -> None:
        dataset = self._pool.draw(self.world, NEW_DEMOS, self._rng, training=True)
        self._policy = self._policy.retrained(dataset, weighted=True)
        self.interventions += 1


def life_cycles(
    pool: ImagePool, lives: int, length: int, rng: np.random.Generator
) -> dict[str, dict[str, dict[str, float]]]:
    """Means over `lives`, for each plan. All kinds of maintenance meet the same shifts."""
    gaps = dict.fromkeys(gap for gap, _ in PLANS)
    schedules = {gap: [_shifts(gap, length, rng) for _ in range(lives)] for gap in gaps}

    def outcome(gap: int, maintenance: Maintenance) -> dict[str, float]:
        runs = [_run(Deployment(pool, maintenance, rng), each, length) for each in schedules[gap]]
        results = np.array(runs)
        names = ("failures", "error_mm", "interventions")
        figures = dict(zip(names, results.mean(axis=0).round(1).tolist(), strict=True))
        return figures | {
            "failures_standard_error": round(float(results[:, 0].std() / lives**0.5), 1)
        }

    monitored = {gap: {str(kind): outcome(gap, kind) for kind in MONITORED} for gap in gaps}
    return {
        f"shifts every {gap}, upkeep every {maintenance}": {
            **monitored[gap],
            "scheduled": outcome(gap, maintenance),
        }
        for gap, maintenance in PLANS
    }


def _shifts(gap: int, length: int, rng: np.random.Generator) -> dict[int, Floats | None]:
    """By episode: the tray's new place, or None where the sensor wears."""
    shifts: dict[int, Floats | None] = {}
    tray = np.zeros(2)
    for episode in np.flatnonzero(rng.random(length) < 1 / gap).tolist():
        shifts[episode] = None
        if rng.random() < 0.5:
            places = rng.uniform(0, 1 - TRAY, (100, 2))
            tray = shifts[episode] = places[np.linalg.norm(places - tray, axis=1) > LEAST_MOVE][0]
    return shifts


def _run(
    deployment: Deployment, shifts: dict[int, Floats | None], length: int
) -> tuple[float, float, float]:
    """Reaches that missed the ball, the mean error in mm, and interventions."""
    errors = np.empty(length)
    for episode in range(length):
        if (tray := shifts.get(episode)) is not None:
            deployment.world = replace(deployment.world, tray=(tray[0], tray[1]))
        elif episode in shifts:
            deployment.world = replace(deployment.world, noise=NOISY)
        errors[episode] = deployment.run_episode(episode)
    misses = float((errors > 1000 * GOAL_RADIUS).sum())
    return misses, float(errors.mean()), deployment.interventions
